#include "sw/toolchain/device_link/wide_accesses.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>
#include <string.h>

#include "models/registers/kernel_abi.h"
#include "sw/toolchain/device_link/ir.h"
#include "sw/toolchain/device_link/memory_space.h"

enum { WORD_BYTES = 4, PAIR_BYTES = 8, MAX_PIECES = KERNEL_WIDE_ACCESS_BYTES / WORD_BYTES, MAX_COPY_BYTES = 64 };

static LLVMValueRef pointer_of(LLVMValueRef access) { return LLVMGetOperand(access, LLVMIsAStoreInst(access) ? 1 : 0); }
static LLVMValueRef data_of(LLVMValueRef access) {
  return LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access;
}

static bool is_plain_access(LLVMValueRef instruction) {
  return (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) && !LLVMGetVolatile(instruction) &&
         LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic;
}

// Stacks are interleaved in smaller pieces, and constants are operands.
static bool may_be_wide(LLVMValueRef pointer) {
  enum memory_space space = memory_space_of(pointer);
  return space != SPACE_STACK && space != SPACE_ARGUMENTS && space != SPACE_CONSTANT;
}

static uint64_t stated_alignment(LLVMValueRef call, unsigned operand) {
  LLVMAttributeRef attribute =
      LLVMGetCallSiteEnumAttribute(call, operand + 1, LLVMGetEnumAttributeKindForName("align", strlen("align")));
  return attribute ? LLVMGetEnumAttributeValue(attribute) : 1;
}

// The assignment of a float4 is such a call.
static void expand_small_copy(struct program *program, LLVMValueRef call) {
  LLVMValueRef size = LLVMIsAConstantInt(LLVMGetOperand(call, 2));
  uint64_t bytes = size ? LLVMConstIntGetZExtValue(size) : 0;
  if (!bytes || bytes > MAX_COPY_BYTES || bytes % KERNEL_WIDE_ACCESS_BYTES || !LLVMIsNull(LLVMGetOperand(call, 3)) ||
      stated_alignment(call, 0) < KERNEL_WIDE_ACCESS_BYTES || stated_alignment(call, 1) < KERNEL_WIDE_ACCESS_BYTES) {
    return;
  }
  LLVMBuilderRef builder = program->builder;
  LLVMTypeRef type = LLVMVectorType(LLVMInt64TypeInContext(program->context), 2);
  LLVMValueRef values[MAX_COPY_BYTES / KERNEL_WIDE_ACCESS_BYTES];
  LLVMPositionBuilderBefore(builder, call);
  for (uint64_t i = 0; i < bytes / KERNEL_WIDE_ACCESS_BYTES; i++) {
    LLVMValueRef from = build_offset(builder, LLVMGetOperand(call, 1), i * KERNEL_WIDE_ACCESS_BYTES);
    values[i] = LLVMBuildLoad2(builder, type, from, "");
    LLVMSetAlignment(values[i], KERNEL_WIDE_ACCESS_BYTES);
  }
  for (uint64_t i = 0; i < bytes / KERNEL_WIDE_ACCESS_BYTES; i++) {
    LLVMValueRef to = build_offset(builder, LLVMGetOperand(call, 0), i * KERNEL_WIDE_ACCESS_BYTES);
    LLVMSetAlignment(LLVMBuildStore(builder, values[i], to), KERNEL_WIDE_ACCESS_BYTES);
  }
  LLVMInstructionEraseFromParent(call);
}

static bool run_passes(struct program *program, const char *passes) {
  LLVMErrorRef error = LLVMRunPasses(program->module, passes, program->machine, LLVMCreatePassBuilderOptions());
  return !error || report_error("%s", LLVMGetErrorMessage(error));
}

bool widen_accesses(struct program *program) {
  // LLVM's pass leaves a volatile access alone.
  value_list narrow = {0};
  EACH_FUNCTION (function, program->module) {
    value_list instructions = instructions_of(function);
    LIST_EACH (instruction, instructions) {
      if (LLVMIsAMemCpyInst(*instruction) || LLVMIsAMemMoveInst(*instruction)) {
        expand_small_copy(program, *instruction);
      } else if (is_plain_access(*instruction) && !may_be_wide(pointer_of(*instruction))) {
        LIST_APPEND(narrow, *instruction);
      }
    }
    free(instructions.items);
  }
  LIST_EACH (access, narrow) LLVMSetVolatile(*access, true);
  bool ran = run_passes(program, "function(infer-alignment,load-store-vectorizer)");
  LIST_EACH (access, narrow) LLVMSetVolatile(*access, false);
  free(narrow.items);
  return ran;
}

static bool is_float(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMFloatTypeKind || LLVMGetTypeKind(type) == LLVMDoubleTypeKind;
}

// The first `count` operands are places in memory that hold `type`.
static LLVMValueRef build_assembly(struct program *program, const char *text, const char *constraints,
                                   LLVMTypeRef result, value_list operands, unsigned count, LLVMTypeRef type) {
  LLVMTypeRef types[2 * MAX_PIECES];
  for (size_t i = 0; i < operands.count; i++) types[i] = LLVMTypeOf(operands.items[i]);
  LLVMTypeRef signature = LLVMFunctionType(result, types, (unsigned)operands.count, false);
  LLVMValueRef code = LLVMGetInlineAsm(signature, text, strlen(text), constraints, strlen(constraints), false, false,
                                       LLVMInlineAsmDialectATT, false);
  LLVMValueRef call = LLVMBuildCall2(program->builder, signature, code, operands.items, (unsigned)operands.count, "");
  unsigned kind = LLVMGetEnumAttributeKindForName("elementtype", strlen("elementtype"));
  for (unsigned i = 0; i < count; i++) {
    LLVMAddCallSiteAttribute(call, i + 1, LLVMCreateTypeAttribute(program->context, kind, type));
  }
  free(operands.items);
  return call;
}

// The same pointer, of which LLVM knows nothing. It takes no instruction.
static LLVMValueRef build_hidden(struct program *program, LLVMValueRef pointer) {
  value_list operands = {0};
  LIST_APPEND(operands, pointer);
  LLVMValueRef hidden = build_assembly(program, "", "=r,0", LLVMTypeOf(pointer), operands, 0, NULL);
  add_function_attribute(hidden, "memory");
  return hidden;
}

// Given a variable's address, LLVM would put half of a relocation in the assembly, where it cannot then resolve it.
static LLVMValueRef with_hidden_variable(struct program *program, LLVMValueRef pointer) {
  if (LLVMIsAGlobalValue(pointer)) return build_hidden(program, pointer);
  if (!LLVMIsAConstantExpr(pointer) || LLVMGetConstOpcode(pointer) != LLVMGetElementPtr) return pointer;
  LLVMValueRef base = with_hidden_variable(program, LLVMGetOperand(pointer, 0));
  value_list indices = {0};
  for (int i = 1; i < LLVMGetNumOperands(pointer); i++) LIST_APPEND(indices, LLVMGetOperand(pointer, (unsigned)i));
  pointer = LLVMBuildGEP2(program->builder, LLVMGetGEPSourceElementType(pointer), base, indices.items,
                          (unsigned)indices.count, "");
  free(indices.items);
  return pointer;
}

// How a vector travels: in registers of 4 or 8 bytes, or in a single smaller one. Small elements are packed.
struct pieces {
  LLVMTypeRef type;
  unsigned count, bytes, elements_each;
  LLVMValueRef values[MAX_PIECES];
};

static struct pieces pieces_of(struct program *program, LLVMTypeRef vector) {
  unsigned bytes = (unsigned)bytes_of(program->module, vector), elements = LLVMGetVectorSize(vector);
  if (bytes / elements >= WORD_BYTES)
    return (struct pieces){LLVMGetElementType(vector), elements, bytes / elements, 1, {0}};
  unsigned each = bytes < WORD_BYTES ? bytes : WORD_BYTES;
  return (struct pieces){
      LLVMIntTypeInContext(program->context, 8 * each), bytes / each, each, elements * each / bytes, {0}};
}

static void build_wide_access(struct program *program, struct pieces *pieces, LLVMValueRef pointer, bool stores) {
  bool floats = is_float(pieces->type), pairs = pieces->bytes == PAIR_BYTES;
  const char *text = "", *data_constraints = "", *address_constraints = "";
  value_list operands = {0};
  for (unsigned i = 0; i < pieces->count; i++) {
    // Outputs come first: a load's registers, and a store's places.
    unsigned data = stores ? pieces->count + i : i, address = stores ? i : pieces->count + i;
    const char *start = i ? format_text("%s\n%s%c%c", text, floats ? "f" : "", stores ? 's' : 'l', pairs ? 'd' : 'w')
                          : format_text(".insn %c %d, %d,", stores ? 's' : 'i', KERNEL_OPCODE_WIDE_ACCESS,
                                        floats << 2 | stores << 1 | pairs);
    text = format_text("%s $%u, $%u", start, data, address);
    data_constraints = format_text("%s%s%c,", data_constraints, stores ? "" : "=&", floats ? 'f' : 'r');
    address_constraints = format_text("%s%s*m,", address_constraints, stores ? "=" : "");
    LIST_APPEND(operands, build_offset(program->builder, pointer, (uint64_t)i * pieces->bytes));
  }
  for (unsigned i = 0; stores && i < pieces->count; i++) LIST_APPEND(operands, pieces->values[i]);

  LLVMTypeRef types[MAX_PIECES] = {pieces->type, pieces->type, pieces->type, pieces->type};
  LLVMTypeRef result = stores ? LLVMVoidTypeInContext(program->context)
                              : LLVMStructTypeInContext(program->context, types, pieces->count, false);
  const char *constraints = format_text("%s%s~{memory}", stores ? address_constraints : data_constraints,
                                        stores ? data_constraints : address_constraints);
  LLVMValueRef call = build_assembly(program, text, constraints, result, operands, pieces->count, pieces->type);
  for (unsigned i = 0; !stores && i < pieces->count; i++) {
    pieces->values[i] = LLVMBuildExtractValue(program->builder, call, i, "");
  }
}

static LLVMValueRef number(struct program *program, unsigned value) {
  return LLVMConstInt(LLVMInt32TypeInContext(program->context), value, false);
}

static LLVMValueRef unpack(struct program *program, const struct pieces *pieces, LLVMTypeRef type) {
  LLVMBuilderRef builder = program->builder;
  LLVMValueRef vector = LLVMGetPoison(type);
  unsigned bits = 8 * pieces->bytes / pieces->elements_each;
  for (unsigned i = 0; i < LLVMGetVectorSize(type); i++) {
    LLVMValueRef element = pieces->values[i / pieces->elements_each];
    if (pieces->elements_each > 1) {
      unsigned shift = i % pieces->elements_each * bits;
      element = LLVMBuildLShr(builder, element, LLVMConstInt(pieces->type, shift, false), "");
      element = LLVMBuildTrunc(builder, element, LLVMIntTypeInContext(program->context, bits), "");
      element = LLVMBuildBitCast(builder, element, LLVMGetElementType(type), "");
    }
    vector = LLVMBuildInsertElement(builder, vector, element, number(program, i), "");
  }
  return vector;
}

static void pack(struct program *program, struct pieces *pieces, LLVMValueRef vector) {
  LLVMBuilderRef builder = program->builder;
  unsigned bits = 8 * pieces->bytes / pieces->elements_each;
  for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(vector)); i++) {
    LLVMValueRef *piece = &pieces->values[i / pieces->elements_each];
    LLVMValueRef element = LLVMBuildExtractElement(builder, vector, number(program, i), "");
    if (pieces->elements_each > 1) {
      unsigned shift = i % pieces->elements_each * bits;
      element = LLVMBuildBitCast(builder, element, LLVMIntTypeInContext(program->context, bits), "");
      element = LLVMBuildZExt(builder, element, pieces->type, "");
      element = LLVMBuildShl(builder, element, LLVMConstInt(pieces->type, shift, false), "");
    }
    *piece = *piece ? LLVMBuildOr(builder, *piece, element, "") : element;
  }
}

// LLVM takes any other vector apart by itself.
static bool fits_wide_access(struct program *program, LLVMValueRef access) {
  LLVMTypeRef type = LLVMTypeOf(data_of(access));
  if (LLVMGetTypeKind(type) != LLVMVectorTypeKind || !may_be_wide(pointer_of(access))) return false;
  uint64_t bytes = bytes_of(program->module, type), each = bytes_of(program->module, LLVMGetElementType(type));
  return bytes == each * LLVMGetVectorSize(type) && bytes > each && bytes <= KERNEL_WIDE_ACCESS_BYTES &&
         LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(program->module), type) == 8 * bytes &&
         LLVMGetAlignment(access) >= bytes;
}

static void lower_vector(struct program *program, LLVMValueRef access) {
  LLVMBuilderRef builder = program->builder;
  LLVMValueRef pointer = pointer_of(access), data = data_of(access);
  struct pieces pieces = pieces_of(program, LLVMTypeOf(data));
  bool stores = data != access;
  if (stores) pack(program, &pieces, data);
  if (pieces.count > 1) {
    build_wide_access(program, &pieces, with_hidden_variable(program, pointer), stores);
  } else if (stores) {
    LLVMBuildStore(builder, pieces.values[0], pointer);
  } else {
    pieces.values[0] = LLVMBuildLoad2(builder, pieces.type, pointer, "");
  }
  if (!stores) LLVMReplaceAllUsesWith(access, unpack(program, &pieces, LLVMTypeOf(data)));
  LLVMInstructionEraseFromParent(access);
}

static void lower_constant_load(struct program *program, LLVMValueRef load) {
  LLVMTypeRef type = LLVMTypeOf(load);
  uint64_t bytes = bytes_of(program->module, type);
  bool fits_register =
      is_float(type) || LLVMGetTypeKind(type) == LLVMPointerTypeKind ||
      (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && bytes <= PAIR_BYTES && LLVMGetIntTypeWidth(type) == 8 * bytes);
  if (!fits_register || LLVMGetAlignment(load) < bytes) return;
  int width = __builtin_ctzll(bytes) | (is_float(type) || bytes < WORD_BYTES) << 2;
  value_list operands = {0};
  LIST_APPEND(operands, with_hidden_variable(program, pointer_of(load)));
  const char *text = format_text(".insn i %d, %d, $0, $1", KERNEL_OPCODE_CONSTANT_LOAD, width);
  LLVMReplaceAllUsesWith(load,
                         build_assembly(program, text, is_float(type) ? "=f,*m" : "=r,*m", type, operands, 1, type));
  LLVMInstructionEraseFromParent(load);
}

bool lower_wide_and_constant_accesses(struct program *program) {
  EACH_FUNCTION (function, program->module) {
    value_list instructions = instructions_of(function);
    LIST_EACH (instruction, instructions) {
      if (!is_plain_access(*instruction)) continue;
      LLVMPositionBuilderBefore(program->builder, *instruction);
      if (fits_wide_access(program, *instruction)) {
        lower_vector(program, *instruction);
      } else if (LLVMIsALoadInst(*instruction) && memory_space_of(pointer_of(*instruction)) == SPACE_CONSTANT) {
        lower_constant_load(program, *instruction);
      }
    }
    free(instructions.items);
  }
  return run_passes(program, "function(early-cse,dce)");
}

void keep_shared_bases(struct program *program, LLVMValueRef function) {
  value_list instructions = instructions_of(function);
  LIST_EACH (instruction, instructions) {
    LLVMValueRef base = LLVMIsAGetElementPtrInst(*instruction);
    if (!base || !LLVMIsAConstant(LLVMGetOperand(base, 0)) || memory_space_of(base) != SPACE_SHARED) continue;
    LLVMPositionBuilderBefore(program->builder, LLVMGetNextInstruction(base));
    LLVMValueRef hidden = build_hidden(program, base);
    LLVMReplaceAllUsesWith(base, hidden);
    LLVMSetOperand(hidden, 0, base);
  }
  free(instructions.items);
}
