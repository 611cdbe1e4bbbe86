// NVIDIA's GPUs shift every bit out when the count reaches the width, and programs rely on it, as in
// `word << (32 - used)`. RISC-V takes the count modulo the width. So a 32-bit shift by a variable is made a 64-bit one,
// which agrees with NVIDIA's for counts from -32 to 63 and needs no comparison.
#include <stdlib.h>

#include "sw/toolchain/device_link/ir.h"
#include "sw/toolchain/device_link/program.h"

enum { NARROW_BITS = 32, WIDE_BITS = 64 };

static bool is_in_range(LLVMValueRef count) {
  if (LLVMIsAConstant(count)) return true;
  LLVMValueRef mask = LLVMGetInstructionOpcode(count) == LLVMAnd ? LLVMGetOperand(count, 1) : NULL;
  return LLVMIsAConstantInt(mask) && LLVMConstIntGetZExtValue(mask) < NARROW_BITS;
}

static void widen(struct program *program, LLVMValueRef shift, LLVMOpcode opcode) {
  LLVMBuilderRef builder = program->builder;
  LLVMTypeRef wide = LLVMInt64TypeInContext(program->context);
  LLVMPositionBuilderBefore(builder, shift);
  LLVMValueRef value = LLVMBuildIntCast2(builder, LLVMGetOperand(shift, 0), wide, opcode != LLVMLShr, "");
  LLVMValueRef count = LLVMBuildZExt(builder, LLVMGetOperand(shift, 1), wide, "");
  count = LLVMBuildAnd(builder, count, LLVMConstInt(wide, WIDE_BITS - 1, false), "");  // as the instruction does itself
  LLVMValueRef result = LLVMBuildBinOp(builder, opcode, value, count, "");
  LLVMReplaceAllUsesWith(shift, LLVMBuildTrunc(builder, result, LLVMTypeOf(shift), ""));
  LLVMInstructionEraseFromParent(shift);
}

void widen_shifts(struct program *program, LLVMValueRef function) {
  LLVMTypeRef narrow = LLVMIntTypeInContext(program->context, NARROW_BITS);
  value_list instructions = instructions_of(function);
  LIST_EACH (instruction, instructions) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(*instruction);
    if (opcode != LLVMShl && opcode != LLVMLShr && opcode != LLVMAShr) continue;
    if (LLVMTypeOf(*instruction) == narrow && !is_in_range(LLVMGetOperand(*instruction, 1))) {
      widen(program, *instruction, opcode);
    }
  }
  free(instructions.items);
}
