// Splits a printf format into conversions, in the same way for the thread that prints and the host that formats.
#pragma once

#include <stdbool.h>

enum print_argument {
  PRINT_NOTHING,  // `%%`, or a conversion that kernels lack
  PRINT_INTEGER,
  PRINT_FLOAT,
  PRINT_POINTER,
  PRINT_TEXT,
};

struct print_conversion {
  const char *options_end;  // past the flags, width and precision
  const char *end;
  unsigned stars;  // each takes an int before the argument
  bool wide;       // an integer has 64 bits
  enum print_argument argument;
};

static inline bool print_is_one_of(char letter, const char *letters) {
  while (*letters && *letters != letter) letters++;
  return *letters;
}

static inline enum print_argument print_argument_of(char letter) {
  if (print_is_one_of(letter, "duxicXo")) return PRINT_INTEGER;
  if (print_is_one_of(letter, "fgeEGFaA")) return PRINT_FLOAT;
  if (letter == 's') return PRINT_TEXT;
  return letter == 'p' ? PRINT_POINTER : PRINT_NOTHING;
}

// `at` points to a percent sign.
static inline struct print_conversion print_scan(const char *at) {
  struct print_conversion conversion = {0};
  for (at++; (*at >= '0' && *at <= '9') || print_is_one_of(*at, ".-+ #*"); at++) conversion.stars += *at == '*';
  conversion.options_end = at;
  for (; print_is_one_of(*at, "lhzjt"); at++) conversion.wide = *at != 'h';
  conversion.argument = print_argument_of(*at);
  conversion.end = *at ? at + 1 : at;
  return conversion;
}
