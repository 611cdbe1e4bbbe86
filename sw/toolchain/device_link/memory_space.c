#include "sw/toolchain/device_link/memory_space.h"

#include <stdlib.h>
#include <string.h>

#include "models/registers/kernel_abi.h"
#include "sw/toolchain/device_link/ir.h"
#include "sw/toolchain/device_link/program.h"

enum { MAX_ORIGINS = 32 };

static LLVMOpcode opcode_of(LLVMValueRef value) {
  return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

static LLVMValueRef base_of(LLVMValueRef pointer) {
  while (opcode_of(pointer) == LLVMGetElementPtr) pointer = LLVMGetOperand(pointer, 0);
  return pointer;
}

static enum memory_space space_of_base(LLVMValueRef base) {
  if (LLVMIsAAllocaInst(base)) return SPACE_STACK;
  if (LLVMIsAGlobalVariable(base)) {
    if (strcmp(name_of(base), ARGUMENT_WINDOW) == 0) return SPACE_ARGUMENTS;
    return LLVMIsGlobalConstant(base) && LLVMIsExternallyInitialized(base) ? SPACE_CONSTANT : SPACE_GLOBAL;
  }
  if (LLVMIsAArgument(base)) {
    return LLVMGetLinkage(LLVMGetParamParent(base)) == LLVMExternalLinkage ? SPACE_ARGUMENTS : SPACE_UNKNOWN;
  }
  // The host has no pointer into a window to pass.
  if (LLVMIsALoadInst(base)) {
    return space_of_base(base_of(LLVMGetOperand(base, 0))) == SPACE_ARGUMENTS ? SPACE_GLOBAL : SPACE_UNKNOWN;
  }
  if (opcode_of(base) != LLVMIntToPtr || !LLVMIsAConstantInt(LLVMGetOperand(base, 0))) return SPACE_UNKNOWN;
  uint64_t address = LLVMConstIntGetZExtValue(LLVMGetOperand(base, 0));
  return address - KERNEL_SHARED_WINDOW < KERNEL_WINDOW_BYTES ? SPACE_SHARED : SPACE_UNKNOWN;
}

// A pointer that a loop advances, or that is one of two, has several origins. They all have to agree.
enum memory_space memory_space_of(LLVMValueRef pointer) {
  value_list origins = {0};
  values_add_once(&origins, base_of(pointer));
  unsigned spaces = 0;
  for (size_t i = 0; i < origins.count && origins.count <= MAX_ORIGINS; i++) {
    LLVMValueRef origin = origins.items[i];
    if (!LLVMIsAPHINode(origin) && !LLVMIsASelectInst(origin)) {
      spaces |= 1u << space_of_base(origin);
      continue;
    }
    for (int k = LLVMIsASelectInst(origin) ? 1 : 0; k < LLVMGetNumOperands(origin); k++) {
      values_add_once(&origins, base_of(LLVMGetOperand(origin, (unsigned)k)));
    }
  }
  free(origins.items);
  bool agree = origins.count <= MAX_ORIGINS && __builtin_popcount(spaces) == 1;
  return agree ? (enum memory_space)__builtin_ctz(spaces) : SPACE_UNKNOWN;
}
