// Each operation unpacks its operands, finds a result that is exact or carries a sticky bit, and rounds it once.
#include "models/isa/soft_float.h"

#include "models/isa/integer.h"

typedef __uint128_t wide;

enum kind { ZERO, FINITE, INFINITE, QUIET_NAN, SIGNALLING_NAN };

// A finite number is significand * 2^exponent.
struct number {
  enum kind kind;
  bool negative;
  int exponent;
  wide significand;
};

static uint64_t bit(unsigned index) { return UINT64_C(1) << index; }
static int bias(struct float_format format) { return (1 << (format.exponent_bits - 1)) - 1; }
static uint64_t sign_bit(struct float_format format) { return bit(format.exponent_bits + format.fraction_bits); }
static uint64_t infinity(struct float_format format) { return sign_bit(format) - bit(format.fraction_bits); }
static uint64_t canonical_nan(struct float_format format) { return infinity(format) | bit(format.fraction_bits) >> 1; }
static bool is_nan(struct number x) { return x.kind >= QUIET_NAN; }

static int top_bit(wide value) {
  uint64_t high = (uint64_t)(value >> 64);
  return high ? 127 - __builtin_clzll(high) : 63 - __builtin_clzll((uint64_t)value);
}

// The same finite number, with its leading one raised to bit `top`.
static struct number normalised(struct number x, int top) {
  int shift = top - top_bit(x.significand);
  x.significand <<= shift;
  x.exponent -= shift;
  return x;
}

// Whatever is shifted out survives as a one in the lowest bit.
static wide shift_right_sticky(wide value, int count) {
  if (count >= 128) return value != 0;
  return value >> count | ((value & (((wide)1 << count) - 1)) != 0);
}

static struct number unpack(struct float_format format, uint64_t bits, unsigned *flags) {
  uint64_t magnitude = bits & (sign_bit(format) - 1), hidden = bit(format.fraction_bits);
  int field = (int)(magnitude >> format.fraction_bits);
  struct number x = {
      .kind = magnitude ? FINITE : ZERO,
      .negative = (bits & sign_bit(format)) != 0,
      .exponent = (field ? field : 1) - bias(format) - format.fraction_bits,
      .significand = (magnitude & (hidden - 1)) | (field ? hidden : 0),
  };
  if (magnitude == infinity(format)) x.kind = INFINITE;
  if (magnitude > infinity(format)) x.kind = magnitude & hidden >> 1 ? QUIET_NAN : SIGNALLING_NAN;
  if (x.kind == SIGNALLING_NAN) *flags |= FLAG_INVALID;
  return x;
}

static struct number special(enum kind kind, bool negative) { return (struct number){kind, negative, 0, 0}; }

static struct number invalid(unsigned *flags) {
  *flags |= FLAG_INVALID;
  return special(QUIET_NAN, false);
}

// |x| / 2^unit, rounded to an integer, which must be below 2^126.
static wide round_to_unit(struct number x, int unit, enum isa_rounding rounding, bool *inexact) {
  int shift = unit - 2 - x.exponent;
  wide quarters = shift > 0 ? shift_right_sticky(x.significand, shift) : x.significand << -shift;
  wide whole = quarters >> 2;
  unsigned rest = (unsigned)(quarters & 3);
  *inexact = rest != 0;
  switch (rounding) {
  case ROUND_NEAREST_EVEN: return whole + (rest > 2 || (rest == 2 && (whole & 1)));
  case ROUND_NEAREST_AWAY: return whole + (rest >= 2);
  case ROUND_DOWN: return whole + (rest && x.negative);
  case ROUND_UP: return whole + (rest && !x.negative);
  default: return whole;
  }
}

static uint64_t round_magnitude(struct float_format format, struct number x, struct float_environment environment) {
  int scale = x.exponent + top_bit(x.significand), least_scale = 1 - bias(format);
  enum isa_rounding rounding = environment.rounding;
  bool inexact = false, tiny = scale < least_scale;
  if (tiny) {
    wide unbounded = round_to_unit(x, scale - format.fraction_bits, rounding, &inexact);
    tiny = scale + top_bit(unbounded) - format.fraction_bits < least_scale;
    scale = least_scale;
  }
  // The hidden bit, and any carry out of it, add themselves to the exponent field.
  wide magnitude = ((wide)(unsigned)(scale - least_scale) << format.fraction_bits) +
                   round_to_unit(x, scale - format.fraction_bits, rounding, &inexact);
  if (magnitude >= infinity(format)) {
    *environment.flags |= FLAG_OVERFLOW | FLAG_INEXACT;
    bool towards_zero = rounding == ROUND_TO_ZERO || rounding == (x.negative ? ROUND_UP : ROUND_DOWN);
    return infinity(format) - towards_zero;
  }
  if (inexact) *environment.flags |= tiny ? FLAG_UNDERFLOW | FLAG_INEXACT : FLAG_INEXACT;
  return (uint64_t)magnitude;
}

static uint64_t pack(struct float_format format, struct number x, struct float_environment environment) {
  uint64_t sign = x.negative ? sign_bit(format) : 0;
  switch (x.kind) {
  case ZERO: return sign;
  case FINITE: return sign | round_magnitude(format, x, environment);
  case INFINITE: return sign | infinity(format);
  default: return canonical_nan(format);
  }
}

static struct number sum(struct number x, struct number y, struct float_environment environment) {
  const struct number cancelled = special(ZERO, environment.rounding == ROUND_DOWN);
  bool opposite = x.negative != y.negative;
  if (is_nan(x) || is_nan(y)) return special(QUIET_NAN, false);
  if (x.kind == INFINITE && y.kind == INFINITE && opposite) return invalid(environment.flags);
  if (x.kind == ZERO && y.kind == ZERO && opposite) return cancelled;
  if (x.kind == INFINITE || y.kind == ZERO) return x;
  if (y.kind == INFINITE || x.kind == ZERO) return y;

  // Bit 125 leaves room above for a carry, and below a product's 106 bits for the sticky bit.
  x = normalised(x, 125);
  y = normalised(y, 125);
  bool x_is_larger = x.exponent != y.exponent ? x.exponent > y.exponent : x.significand > y.significand;
  struct number larger = x_is_larger ? x : y, smaller = x_is_larger ? y : x;
  wide aligned = shift_right_sticky(smaller.significand, larger.exponent - smaller.exponent);
  larger.significand = opposite ? larger.significand - aligned : larger.significand + aligned;
  return larger.significand ? larger : cancelled;
}

static struct number product(struct number x, struct number y, unsigned *flags) {
  bool negative = x.negative != y.negative, has_zero = x.kind == ZERO || y.kind == ZERO;
  if (is_nan(x) || is_nan(y)) return special(QUIET_NAN, false);
  if (x.kind == INFINITE || y.kind == INFINITE) return has_zero ? invalid(flags) : special(INFINITE, negative);
  return (struct number){has_zero ? ZERO : FINITE, negative, x.exponent + y.exponent, x.significand * y.significand};
}

static struct number quotient(struct number x, struct number y, unsigned *flags) {
  bool negative = x.negative != y.negative;
  if (is_nan(x) || is_nan(y)) return special(QUIET_NAN, false);
  if (x.kind == y.kind && x.kind != FINITE) return invalid(flags);
  if (x.kind == FINITE && y.kind == ZERO) *flags |= FLAG_DIVIDE_BY_ZERO;
  if (x.kind == INFINITE || y.kind == ZERO) return special(INFINITE, negative);
  if (x.kind == ZERO || y.kind == INFINITE) return special(ZERO, negative);
  x = normalised(x, 125);
  wide significand = x.significand / y.significand | (x.significand % y.significand != 0);
  return (struct number){FINITE, negative, x.exponent - y.exponent, significand};
}

static struct number square_root(struct number x, unsigned *flags) {
  if (is_nan(x) || x.kind == ZERO) return x;
  if (x.negative) return invalid(flags);
  if (x.kind == INFINITE) return x;
  x = normalised(x, 120);
  if (x.exponent % 2) x = normalised(x, 121);
  uint64_t root = 0;
  for (uint64_t digit = bit(60); digit; digit >>= 1) {
    if ((wide)(root | digit) * (root | digit) <= x.significand) root |= digit;
  }
  return (struct number){FINITE, false, x.exponent / 2, root | ((wide)root * root != x.significand)};
}

uint64_t soft_add(struct float_format format, uint64_t a, uint64_t b, struct float_environment environment) {
  unsigned *flags = environment.flags;
  return pack(format, sum(unpack(format, a, flags), unpack(format, b, flags), environment), environment);
}

uint64_t soft_multiply(struct float_format format, uint64_t a, uint64_t b, struct float_environment environment) {
  unsigned *flags = environment.flags;
  return pack(format, product(unpack(format, a, flags), unpack(format, b, flags), flags), environment);
}

uint64_t soft_multiply_add(struct float_format format, uint64_t a, uint64_t b, uint64_t c,
                           struct float_environment environment) {
  unsigned *flags = environment.flags;
  struct number exact = product(unpack(format, a, flags), unpack(format, b, flags), flags);
  return pack(format, sum(exact, unpack(format, c, flags), environment), environment);
}

uint64_t soft_divide(struct float_format format, uint64_t a, uint64_t b, struct float_environment environment) {
  unsigned *flags = environment.flags;
  return pack(format, quotient(unpack(format, a, flags), unpack(format, b, flags), flags), environment);
}

uint64_t soft_square_root(struct float_format format, uint64_t a, struct float_environment environment) {
  return pack(format, square_root(unpack(format, a, environment.flags), environment.flags), environment);
}

// Rises with the value, and puts -0 just below +0.
static int64_t rank(struct float_format format, uint64_t bits) {
  int64_t magnitude = (int64_t)(bits & (sign_bit(format) - 1));
  return bits & sign_bit(format) ? -1 - magnitude : magnitude;
}

enum float_order soft_compare(struct float_format format, uint64_t a, uint64_t b, bool quiet, unsigned *flags) {
  struct number x = unpack(format, a, flags), y = unpack(format, b, flags);
  if (is_nan(x) || is_nan(y)) {
    if (!quiet) *flags |= FLAG_INVALID;
    return FLOAT_UNORDERED;
  }
  if (a == b || (x.kind == ZERO && y.kind == ZERO)) return FLOAT_EQUAL;
  return rank(format, a) < rank(format, b) ? FLOAT_LESS : FLOAT_GREATER;
}

uint64_t soft_select(struct float_format format, uint64_t a, uint64_t b, enum float_order wanted, unsigned *flags) {
  struct number x = unpack(format, a, flags), y = unpack(format, b, flags);
  if (is_nan(x)) return is_nan(y) ? canonical_nan(format) : b;
  if (is_nan(y)) return a;
  return (rank(format, a) < rank(format, b)) == (wanted == FLOAT_LESS) ? a : b;
}

uint64_t soft_classify(struct float_format format, uint64_t a) {
  unsigned unused_flags = 0;
  struct number x = unpack(format, a, &unused_flags);
  if (is_nan(x)) return x.kind == QUIET_NAN ? bit(9) : bit(8);
  // From the middle outwards: zero, subnormal, normal, infinite.
  unsigned distance = (unsigned)((x.kind != ZERO) + ((a & infinity(format)) != 0) + (x.kind == INFINITE));
  return bit(x.negative ? 3 - distance : 4 + distance);
}

uint64_t soft_convert(struct float_format to, struct float_format from, uint64_t a,
                      struct float_environment environment) {
  return pack(to, unpack(from, a, environment.flags), environment);
}

uint64_t soft_to_integer(struct integer_format to, struct float_format from, uint64_t a,
                         struct float_environment environment) {
  struct number x = unpack(from, a, environment.flags);
  bool negative = x.negative && !is_nan(x), inexact = false;
  uint64_t limit = UINT64_MAX >> (64 - to.bits + to.is_signed);
  if (negative) limit = to.is_signed ? limit + 1 : 0;

  wide magnitude = x.kind == ZERO ? 0 : ~(wide)0;
  if (x.kind == FINITE && x.exponent <= 64) magnitude = round_to_unit(x, 0, environment.rounding, &inexact);
  if (magnitude > limit) {
    *environment.flags |= FLAG_INVALID;
    magnitude = limit;
  } else if (inexact) {
    *environment.flags |= FLAG_INEXACT;
  }
  uint64_t result = (uint64_t)(negative ? 0 - magnitude : magnitude);
  return to.bits == 32 ? isa_word(result) : result;
}

uint64_t soft_from_integer(struct float_format to, bool is_signed, uint64_t a, struct float_environment environment) {
  bool negative = is_signed && (int64_t)a < 0;
  return pack(to, (struct number){a ? FINITE : ZERO, negative, 0, negative ? 0 - a : a}, environment);
}
