// Nvcc takes two spellings that clang does not, so clang is given a copy of the file with them changed:
// - spaces within the brackets of a launch, as in `kernel << <1, 32 >> > ()`, which some editors put there;
// - `alignas` after a qualifier, as in `__shared__ alignas(16) char bytes[64]`.
#pragma once

#include <stdbool.h>

// Changes the text in place, so that lines and the columns of all else stay. Returns whether there was anything to do.
bool respell_for_clang(char *source);
