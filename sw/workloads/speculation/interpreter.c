// A stack machine whose values include long numbers, on a script that works out factorials and sums their digits. The
// argument is the greatest factorial.
#include "common.h"

enum operation { PUSH, LOAD, STORE, ADD, MODULO, LESS, JUMP, JUMP_IF_ZERO, SCALE, SUM_DIGITS, HALT };
enum variable { N, LIMIT, TOTAL, A, B, VARIABLES };
enum { LIMB = 10000, MOST_LIMBS = 4096 };

static int limbs[MOST_LIMBS] = {1}, limb_count = 1;

static void scale(int factor) {
  int carry = 0;
  for (int i = 0; i < limb_count || carry; i++) {
    if (i == limb_count) limb_count++;
    carry += limbs[i] * factor;
    limbs[i] = carry % LIMB;
    carry /= LIMB;
  }
}

static int sum_digits(void) {
  int sum = 0;
  for (int i = 0; i < limb_count; i++) {
    for (int limb = limbs[i]; limb; limb /= 10) sum += limb % 10;
  }
  return sum;
}

static void interpret(const int *code, int *variables) {
  int stack[16] = {0}, *top = stack;
  for (const int *next = code;;) {
    switch (*next++) {
    case PUSH: *++top = *next++; break;
    case LOAD: *++top = variables[*next++]; break;
    case STORE: variables[*next++] = *top--; break;
    case ADD: top--, *top += top[1]; break;
    case MODULO: top--, *top %= top[1] ? top[1] : 1; break;
    case LESS: top--, *top = *top < top[1]; break;
    case JUMP: next = code + *next; break;
    case JUMP_IF_ZERO: next = *top-- ? next + 1 : code + *next; break;
    case SCALE: scale(*top--); break;
    case SUM_DIGITS: *++top = sum_digits(); break;
    default: return;
    }
  }
}

// For each n: the number is multiplied by n, and total grows by the sum of its digits modulo each b below 40.
// clang-format off
static const int script[] = {
    /*  0 */ LOAD, N, LOAD, LIMIT, LESS, JUMP_IF_ZERO, 52,
    /*  7 */ LOAD, N, PUSH, 1, ADD, STORE, N, LOAD, N, SCALE, SUM_DIGITS, STORE, A, PUSH, 1, STORE, B,
    /* 24 */ LOAD, B, PUSH, 40, LESS, JUMP_IF_ZERO, 0,
    /* 31 */ LOAD, A, LOAD, B, MODULO, LOAD, TOTAL, ADD, STORE, TOTAL,
    /* 41 */ LOAD, B, PUSH, 1, ADD, STORE, B, JUMP, 24, HALT, HALT,
    /* 52 */ HALT,
};
// clang-format on

int main(int count, char **arguments) {
  int variables[VARIABLES] = {[LIMIT] = size_argument(count, arguments, 260, 4000)};
  interpret(script, variables);
  printf("total %d\n", variables[TOTAL]);
}
