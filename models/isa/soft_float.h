// IEEE 754 binary arithmetic in integers, for any format up to 64 bits, with RISC-V's choices: a NaN result is the
// canonical one, tininess is judged after rounding, and conversions to integers saturate. Values are raw bits.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "models/isa/float.h"

struct float_format {
  uint8_t exponent_bits, fraction_bits;
};
#define BINARY16 ((struct float_format){5, 10})
#define BINARY32 ((struct float_format){8, 23})
#define BINARY64 ((struct float_format){11, 52})

struct integer_format {
  uint8_t bits;
  bool is_signed;
};
#define SIGNED(bits) ((struct integer_format){bits, true})
#define UNSIGNED(bits) ((struct integer_format){bits, false})

// The rounding mode to use, and the flags raised so far.
struct float_environment {
  enum isa_rounding rounding;
  unsigned *flags;
};

enum float_order { FLOAT_LESS, FLOAT_EQUAL, FLOAT_GREATER, FLOAT_UNORDERED };

uint64_t soft_add(struct float_format format, uint64_t a, uint64_t b, struct float_environment environment);
uint64_t soft_multiply(struct float_format format, uint64_t a, uint64_t b, struct float_environment environment);
uint64_t soft_multiply_add(struct float_format format, uint64_t a, uint64_t b, uint64_t c,
                           struct float_environment environment);
uint64_t soft_divide(struct float_format format, uint64_t a, uint64_t b, struct float_environment environment);
uint64_t soft_square_root(struct float_format format, uint64_t a, struct float_environment environment);

// A quiet comparison is invalid only for a signalling NaN.
enum float_order soft_compare(struct float_format format, uint64_t a, uint64_t b, bool quiet, unsigned *flags);
// The lesser or the greater, as `wanted` says. A number beats a NaN, and -0 is less than +0.
uint64_t soft_select(struct float_format format, uint64_t a, uint64_t b, enum float_order wanted, unsigned *flags);
// The one-hot mask of fclass.
uint64_t soft_classify(struct float_format format, uint64_t a);

uint64_t soft_convert(struct float_format to, struct float_format from, uint64_t a,
                      struct float_environment environment);
// A 32-bit result is sign-extended, even an unsigned one.
uint64_t soft_to_integer(struct integer_format to, struct float_format from, uint64_t a,
                         struct float_environment environment);
// `a` has been extended to 64 bits.
uint64_t soft_from_integer(struct float_format to, bool is_signed, uint64_t a, struct float_environment environment);
