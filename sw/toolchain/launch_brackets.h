// Nvcc takes spaces within the brackets of a launch, as in `kernel << <1, 32 >> > ()`, and some editors put them there.
// Clang does not, so it is given a copy of the file with the brackets closed up.
#pragma once

#include <stdbool.h>

// Moves such spaces to after their bracket, so that lines and columns stay. Returns whether there were any.
bool close_up_launch_brackets(char *source);
