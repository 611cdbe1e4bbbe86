// Keeps the sums of sw/include/mma.h packed from one block to the next. The optimiser sees each register of them as a
// vector of two, which the code generator would part at every join, and pack again for each matrix instruction.
#include "sw/toolchain/device_link/ir.h"
#include "sw/toolchain/device_link/program.h"

// The type of the one register that holds such a pair. NULL for any other type.
static LLVMTypeRef packed_type(LLVMContextRef context, LLVMTypeRef type) {
  if (LLVMGetTypeKind(type) != LLVMVectorTypeKind || LLVMGetVectorSize(type) != 2) return NULL;
  switch (LLVMGetTypeKind(LLVMGetElementType(type))) {
  case LLVMFloatTypeKind: return LLVMDoubleTypeInContext(context);
  case LLVMHalfTypeKind: return LLVMFloatTypeInContext(context);
  default: return NULL;
  }
}

static LLVMValueRef build_packed_join(struct program *program, LLVMValueRef join) {
  LLVMTypeRef type = LLVMIsAPHINode(join) ? packed_type(program->context, LLVMTypeOf(join)) : NULL;
  if (!type) return NULL;
  LLVMValueRef packed = LLVMBuildPhi(program->builder, type, "");
  for (unsigned i = 0; i < LLVMCountIncoming(join); i++) {
    LLVMBasicBlockRef from = LLVMGetIncomingBlock(join, i);
    unsigned first = 0;  // a block that comes twice has to give one value
    while (LLVMGetIncomingBlock(join, first) != from) first++;
    LLVMPositionBuilderBefore(program->builder, LLVMGetBasicBlockTerminator(from));
    LLVMValueRef value = first < i ? LLVMGetIncomingValue(packed, first)
                                   : LLVMBuildBitCast(program->builder, LLVMGetIncomingValue(join, i), type, "");
    LLVMAddIncoming(packed, &value, &from, 1);
  }
  LLVMValueRef after = join;
  while (LLVMIsAPHINode(after)) after = LLVMGetNextInstruction(after);
  LLVMPositionBuilderBefore(program->builder, after);
  return LLVMBuildBitCast(program->builder, packed, LLVMTypeOf(join), "");
}

static LLVMValueRef undo_round_trip(struct program *program __attribute__((unused)), LLVMValueRef cast) {
  if (!LLVMIsABitCastInst(cast) || !LLVMIsABitCastInst(LLVMGetOperand(cast, 0))) return NULL;
  LLVMValueRef source = LLVMGetOperand(LLVMGetOperand(cast, 0), 0);
  return LLVMTypeOf(source) == LLVMTypeOf(cast) ? source : NULL;
}

void keep_matrix_tiles_packed(struct program *program) {
  replace_instructions(program, build_packed_join);
  replace_instructions(program, undo_round_trip);
}
