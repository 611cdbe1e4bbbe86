// What a matrix instruction computes; models/registers/kernel_abi.h gives the layout. As in Volta's tensor cores,
// products are exact, and the sum is rounded after every four. Here it is rounded to nearest, where Volta truncates.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MATRIX_LANES 32

// Each operand has a register for every lane. `layout` is the instruction's funct2. D takes the place of C.
void isa_matrix_multiply_add(const uint64_t *a, const uint64_t *b, uint64_t *c, unsigned layout, bool sums_in_half);
