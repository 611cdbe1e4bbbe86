#include "models/isa/matrix.h"

#include "models/isa/half.h"
#include "models/registers/kernel_abi.h"

enum { SIDE = 8, DEPTH = 16, TERMS_PER_ROUNDING = 4 };

// Either operand, as [depth][row of A, or column of B].
static void unpack(double to[DEPTH][SIDE], const uint64_t *lanes, bool runs_along_depth) {
  for (unsigned i = 0; i < DEPTH * SIDE; i++) {
    double value = isa_double_of_half(lanes[i / 4] >> 16 * (i % 4));
    *(runs_along_depth ? &to[i % DEPTH][i / DEPTH] : &to[i / SIDE][i % SIDE]) = value;
  }
}

static double element_of(const uint64_t *c, unsigned i, bool is_half) {
  if (is_half) return isa_double_of_half(c[i / 2] >> 16 * (i % 2));
  float value;
  memcpy(&value, &(uint32_t){(uint32_t)(c[i / 2] >> 32 * (i % 2))}, sizeof value);
  return value;
}

static uint64_t bits_of(double value, bool is_half) {
  if (is_half) return isa_half_of_double(value);
  uint32_t bits;
  memcpy(&bits, &(float){(float)value}, sizeof bits);
  return isnan(value) ? FLOAT32_CANONICAL_NAN : bits;
}

void isa_matrix_multiply_add(const uint64_t *a, const uint64_t *b, uint64_t *c, unsigned layout, bool sums_in_half) {
  double left[DEPTH][SIDE], right[DEPTH][SIDE], sums[SIDE];
  unpack(left, a, !(layout & KERNEL_MATRIX_A_BY_COLUMNS));
  unpack(right, b, layout & KERNEL_MATRIX_B_BY_COLUMNS);
  for (unsigned row = 0; row < SIDE; row++) {
    for (unsigned column = 0; column < SIDE; column++) sums[column] = element_of(c, row * SIDE + column, sums_in_half);
    for (unsigned k = 0; k < DEPTH; k++) {
      for (unsigned column = 0; column < SIDE; column++) sums[column] += left[k][row] * right[k][column];
      if ((k + 1) % TERMS_PER_ROUNDING) continue;
      for (unsigned column = 0; column < SIDE; column++) {
        sums[column] = sums_in_half ? isa_double_of_half(isa_half_of_double(sums[column])) : (float)sums[column];
      }
    }
    for (unsigned column = 0; column < SIDE; column += 2) {
      c[(row * SIDE + column) / 2] = bits_of(sums[column], sums_in_half) | bits_of(sums[column + 1], sums_in_half)
                                                                               << (sums_in_half ? 16 : 32);
    }
  }
}
