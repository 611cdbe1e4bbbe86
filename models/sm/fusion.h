// Macro-operation fusion, which lets RISC-V code take the issue slots that NVIDIA's would. It changes only timing:
// every instruction still runs at its own PC, in order, and counts in gpu.warp_instructions.
//
// An instruction that NVIDIA's code would not have (a constant, a copy, the first half of a three-operand instruction,
// a later element of a wide access) joins the issue of the one before it. Its result is ready when its operands are.
#pragma once

#include "models/sm/kernel.h"

// Sets the fusion of an operation that has just been decoded. The first of a function has all of that function planned.
void fusion_apply(struct kernel *kernel, struct operation *operation);
void fusion_forget(struct kernel *kernel);
