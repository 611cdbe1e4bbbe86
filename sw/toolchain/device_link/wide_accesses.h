// Makes one access of up to 16 bytes out of neighbouring ones whose alignment is known, as NVIDIA's compiler does, and
// reads `__constant__` variables through the constant cache. models/registers/kernel_abi.h has the instructions.
#pragma once

#include "sw/toolchain/device_link/program.h"

// Makes vectors of the accesses, once shared variables have their addresses.
bool widen_accesses(struct program *program);

// Makes instructions of them, once the loads are in batches.
bool lower_wide_and_constant_accesses(struct program *program);

// LLVM would add each access's constant offset to the address of its shared variable, and then the index to each sum.
// This hides the variable from it, so that neighbours share a base. memory_space_of no longer knows them afterwards.
void keep_shared_bases(struct program *program, LLVMValueRef function);
