// LZ77 with hash chains, then a prefix code for each block of tokens. The argument is the text's size in KiB.
#include <string.h>

#include "common.h"

enum {
  MOST_KIB = 256,
  WINDOW = 4096,
  HASHES = 4096,
  SHORTEST = 3,
  LONGEST = 34,
  CHAIN = 24,
  BLOCK = 512,
  SYMBOLS = 288
};

static unsigned char text[MOST_KIB * 1024 + LONGEST], restored[sizeof text];
static int heads[HASHES], previous[WINDOW];
static struct token {
  uint16_t symbol, distance;
} tokens[sizeof text];

static void write_text(int bytes) {
  static char words[300][10];
  for (int word = 0; word < 300; word++) {
    for (uint32_t i = 0, length = 2 + random_below(7); i < length; i++)
      words[word][i] = "eeeettaaoinshrdlcumw"[random_below(20)];
  }
  for (int at = 0; at < bytes; text[at++] = ' ') {
    for (const char *letter = words[random_below(1 + random_below(300))]; *letter; letter++)
      text[at++] = (unsigned char)*letter;
  }
}

static int insert(int at) {
  int hash = (text[at] << 8 ^ text[at + 1] << 4 ^ text[at + 2]) % HASHES, head = heads[hash];
  heads[hash] = at + 1;
  return previous[at % WINDOW] = head;
}

static int longest_match(int at, int candidate, int most, int *distance) {
  int best = 0;
  for (int tries = CHAIN; candidate && at - candidate < WINDOW - 1 && tries; tries--) {
    int from = candidate - 1, length = 0;
    while (length < most && text[from + length] == text[at + length]) length++;
    if (length > best) {
      best = length;
      *distance = at - from;
    }
    candidate = previous[from % WINDOW];
  }
  return best;
}

static int tokenise(int bytes) {
  int count = 0;
  for (int at = 0; at < bytes; count++) {
    int distance = 0, length = longest_match(at, insert(at), bytes - at < LONGEST ? bytes - at : LONGEST, &distance);
    if (length < SHORTEST) {
      tokens[count] = (struct token){text[at++], 0};
      continue;
    }
    tokens[count] = (struct token){(uint16_t)(256 + length - SHORTEST), (uint16_t)distance};
    for (at++; --length; at++) insert(at);
  }
  return count;
}

// Huffman's method. The sum of the merged weights is the number of bits.
static long block_bits(const struct token *block, int count) {
  int counts[SYMBOLS] = {0}, weights[SYMBOLS], left = 0;
  long bits = 0;
  for (int i = 0; i < count; i++) {
    counts[block[i].symbol]++;
    if (block[i].distance) bits += 12;
  }
  for (int symbol = 0; symbol < SYMBOLS; symbol++) {
    if (counts[symbol]) weights[left++] = counts[symbol];
  }
  while (left > 1) {
    int merged = 0;
    for (int taken = 0; taken < 2; taken++) {
      int least = 0;
      for (int i = 1; i < left; i++) least = weights[i] < weights[least] ? i : least;
      merged += weights[least];
      weights[least] = weights[--left];
    }
    bits += weights[left++] = merged;
  }
  return bits;
}

static int restore(int count) {
  int at = 0;
  for (const struct token *token = tokens; token != tokens + count; token++) {
    if (!token->distance) restored[at++] = (unsigned char)token->symbol;
    for (int left = token->distance ? token->symbol - 256 + SHORTEST : 0; left; left--, at++) {
      restored[at] = restored[at - token->distance];
    }
  }
  return at;
}

int main(int count, char **arguments) {
  int bytes = 1024 * size_argument(count, arguments, 24, MOST_KIB);
  write_text(bytes);
  int token_count = tokenise(bytes);
  long bits = 0;
  for (int first = 0; first < token_count; first += BLOCK) {
    bits += block_bits(tokens + first, token_count - first < BLOCK ? token_count - first : BLOCK);
  }
  printf("%d bytes to %ld\n", bytes, bits / 8);
  return restore(token_count) != bytes || memcmp(text, restored, (size_t)bytes) != 0;
}
