// Parses assignments by recursive descent into trees, with a symbol table, and then folds the trees' constants. The
// argument is the number of lines.
#include <string.h>

#include "common.h"

enum { MOST_LINES = 8000, LINE_BYTES = 400, BUCKETS = 64, NAME_BYTES = 4, NAMES = 512 };

static char source[MOST_LINES * LINE_BYTES / 2], *end = source;
static const char *cursor;

static struct symbol {
  char name[NAME_BYTES];
  int uses;
  struct symbol *next;
} symbols[NAMES], *buckets[BUCKETS];
static int symbol_count;

static struct node {
  char kind;  // an operator, 'n' for a number, or 'v' for a variable
  uint32_t value;
  struct node *left, *right;
} nodes[MOST_LINES * 40], *free_node = nodes, *trees[MOST_LINES];

static void write_name(void) {
  for (uint32_t length = 1 + random_below(3); length; length--) *end++ = (char)('a' + random_below(6));
}

static void write_expression(int depth) {
  if (depth && random_below(4)) {
    *end++ = '(';
    write_expression(depth - 1);
    *end++ = "+-*"[random_below(3)];
    write_expression(depth - 1);
    *end++ = ')';
  } else if (random_below(3)) {
    for (uint32_t digits = 1 + random_below(3); digits; digits--) *end++ = (char)('0' + random_below(10));
  } else {
    write_name();
  }
}

static struct symbol *parse_name(void) {
  char name[NAME_BYTES] = {0};
  unsigned hash = 0;
  for (int length = 0; *cursor >= 'a'; hash = hash * 31 + (unsigned)*cursor++) name[length++] = *cursor;
  struct symbol **link = &buckets[hash % BUCKETS];
  while (*link && strcmp((*link)->name, name) != 0) link = &(*link)->next;
  if (!*link) memcpy((*link = &symbols[symbol_count++])->name, name, sizeof name);
  (*link)->uses++;
  return *link;
}

static struct node *make_node(char kind, uint32_t value, struct node *left, struct node *right) {
  *free_node = (struct node){kind, value, left, right};
  return free_node++;
}

static struct node *parse_sum(void);

static struct node *parse_factor(void) {
  if (*cursor >= 'a') return make_node('v', (uint32_t)(parse_name() - symbols), NULL, NULL);
  if (*cursor == '(') {
    cursor++;
    struct node *inner = parse_sum();
    cursor++;
    return inner;
  }
  uint32_t value = 0;
  while (*cursor >= '0' && *cursor <= '9') value = value * 10 + (uint32_t)(*cursor++ - '0');
  return make_node('n', value, NULL, NULL);
}

static struct node *parse_product(void) {
  struct node *tree = parse_factor();
  while (*cursor == '*') {
    cursor++;
    tree = make_node('*', 0, tree, parse_factor());
  }
  return tree;
}

static struct node *parse_sum(void) {
  struct node *tree = parse_product();
  while (*cursor == '+' || *cursor == '-') {
    char kind = *cursor++;
    tree = make_node(kind, 0, tree, parse_product());
  }
  return tree;
}

// Returns the nodes that are left.
static int fold(struct node *tree) {
  if (!tree->left) return 1;
  int size = 1 + fold(tree->left) + fold(tree->right);
  if (tree->left->kind != 'n' || tree->right->kind != 'n') return size;
  uint32_t a = tree->left->value, b = tree->right->value;
  *tree = (struct node){'n', tree->kind == '+' ? a + b : tree->kind == '-' ? a - b : a * b, NULL, NULL};
  return 1;
}

int main(int count, char **arguments) {
  int lines = size_argument(count, arguments, 1200, MOST_LINES), parsed = 0, size = 0;
  for (int line = 0; line < lines; line++) {
    write_name();
    *end++ = '=';
    write_expression(4);
    *end++ = '\n';
  }
  for (const char *line = source; *line; line = strchr(line, '\n') + 1) {
    cursor = line;
    parse_name();
    cursor++;
    trees[parsed++] = parse_sum();
  }
  for (int line = 0; line < parsed; line++) size += fold(trees[line]);
  printf("%d names, %td nodes, %d once folded\n", symbol_count, free_node - nodes, size);
  return parsed != lines;
}
