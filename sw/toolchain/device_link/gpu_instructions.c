// Brings in the instructions that LLVM does not know (models/registers/kernel_abi.h), as inline assembly. This comes
// after the optimiser, which understands loads, stores and atomics and would have to step around assembly.
#include <stdlib.h>
#include <string.h>

#include "models/registers/kernel_abi.h"
#include "sw/toolchain/device_link/ir.h"
#include "sw/toolchain/device_link/memory_space.h"
#include "sw/toolchain/device_link/program.h"

enum { MAX_OPERANDS = 2, OPCODE_ATOMIC = 0x2f };

struct assembly {
  const char *text, *constraints;
  LLVMTypeRef result;  // NULL for none
  LLVMValueRef operands[MAX_OPERANDS];
  bool pure;
};

static LLVMValueRef build_assembly(struct program *program, struct assembly assembly) {
  LLVMTypeRef types[MAX_OPERANDS];
  unsigned count = 0;
  for (; count < MAX_OPERANDS && assembly.operands[count]; count++) types[count] = LLVMTypeOf(assembly.operands[count]);
  LLVMTypeRef result = assembly.result ? assembly.result : LLVMVoidTypeInContext(program->context);
  LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
  LLVMValueRef code =
      LLVMGetInlineAsm(type, assembly.text, strlen(assembly.text), assembly.constraints, strlen(assembly.constraints),
                       !assembly.pure, false, LLVMInlineAsmDialectATT, false);
  LLVMValueRef call = LLVMBuildCall2(program->builder, type, code, assembly.operands, count, "");
  if (assembly.pure) add_function_attribute(call, "memory");
  return call;
}

static void replace(LLVMValueRef instruction, LLVMValueRef value) {
  if (value) LLVMReplaceAllUsesWith(instruction, value);
  LLVMInstructionEraseFromParent(instruction);
}

// These instructions keep their data in integer registers. NULL if a register cannot hold the type.
static LLVMTypeRef carrier_of(struct program *program, LLVMTypeRef type) {
  switch (LLVMGetTypeKind(type)) {
  case LLVMPointerTypeKind: return type;
  case LLVMFloatTypeKind: return LLVMInt32TypeInContext(program->context);
  case LLVMDoubleTypeKind: return LLVMInt64TypeInContext(program->context);
  case LLVMIntegerTypeKind: {
    unsigned bits = LLVMGetIntTypeWidth(type);
    return bits == 8 || bits == 16 || bits == 32 || bits == 64 ? type : NULL;
  }
  default: return NULL;
  }
}

// The funct3 of a load, a store or an atomic.
static int width_of(struct program *program, LLVMTypeRef type) {
  return __builtin_ctzll(bytes_of(program->module, type));
}

static bool must_bypass_l1(struct program *program, LLVMValueRef access, LLVMValueRef pointer, LLVMTypeRef type) {
  if (!LLVMGetVolatile(access) && LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic) return false;
  // Shared memory and stacks are never in L1, so there an ordinary instruction serves.
  enum memory_space space = memory_space_of(pointer);
  if (space == SPACE_SHARED || space == SPACE_STACK) return false;
  return carrier_of(program, type) && LLVMGetAlignment(access) >= bytes_of(program->module, type);
}

static void lower_load(struct program *program, LLVMValueRef load) {
  LLVMValueRef pointer = LLVMGetOperand(load, 0);
  LLVMTypeRef type = LLVMTypeOf(load);
  if (!must_bypass_l1(program, load, pointer, type)) return;
  struct assembly assembly = {
      .text = format_text(".insn i %d, %d, $0, 0($1)", KERNEL_OPCODE_VOLATILE_LOAD, width_of(program, type)),
      .constraints = "=r,r,~{memory}",
      .result = carrier_of(program, type),
      .operands = {pointer},
  };
  replace(load, LLVMBuildBitCast(program->builder, build_assembly(program, assembly), type, ""));
}

static void lower_store(struct program *program, LLVMValueRef store) {
  LLVMValueRef value = LLVMGetOperand(store, 0), pointer = LLVMGetOperand(store, 1);
  LLVMTypeRef type = LLVMTypeOf(value);
  if (!must_bypass_l1(program, store, pointer, type)) return;
  struct assembly assembly = {
      .text = format_text(".insn s %d, %d, $1, 0($0)", KERNEL_OPCODE_VOLATILE_STORE, width_of(program, type)),
      .constraints = "r,r,~{memory}",
      .operands = {pointer, LLVMBuildBitCast(program->builder, value, carrier_of(program, type), "")},
  };
  build_assembly(program, assembly);
  replace(store, NULL);
}

// With x0 as its result, the SM need not wait for the answer.
static void lower_float_add(struct program *program, LLVMValueRef atomic) {
  LLVMTypeRef type = LLVMTypeOf(atomic), carrier = carrier_of(program, type);
  if (LLVMGetAtomicRMWBinOp(atomic) != LLVMAtomicRMWBinOpFAdd || !carrier) return;
  bool used = LLVMGetFirstUse(atomic);
  struct assembly assembly = {
      .text = format_text(".insn r %d, %d, %d, %s", OPCODE_ATOMIC, width_of(program, type),
                          KERNEL_ATOMIC_FLOAT_ADD << 2, used ? "$0, $1, $2" : "x0, $0, $1"),
      .constraints = used ? "=r,r,r,~{memory}" : "r,r,~{memory}",
      .result = used ? carrier : NULL,
      .operands = {LLVMGetOperand(atomic, 0),
                   LLVMBuildBitCast(program->builder, LLVMGetOperand(atomic, 1), carrier, "")},
  };
  LLVMValueRef call = build_assembly(program, assembly);
  replace(atomic, used ? LLVMBuildBitCast(program->builder, call, type, "") : NULL);
}

static void lower_register_read(struct program *program, LLVMValueRef call) {
  const char *text = format_text("csrr $0, %llu", LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0)));
  replace(call, build_assembly(program, (struct assembly){text, "=r", LLVMTypeOf(call), {NULL}, true}));
}

// The SM orders accesses by fences alone, so an access that asks for more than relaxed order gets them.
static void add_fences(struct program *program, LLVMValueRef access) {
  bool compares = LLVMIsAAtomicCmpXchgInst(access);
  LLVMAtomicOrdering ordering = compares ? LLVMGetCmpXchgSuccessOrdering(access) : LLVMGetOrdering(access);
  if (ordering <= LLVMAtomicOrderingMonotonic) return;
  LLVMAtomicOrdering full = LLVMAtomicOrderingSequentiallyConsistent;
  LLVMPositionBuilderBefore(program->builder, LLVMGetNextInstruction(access));
  if (ordering != LLVMAtomicOrderingRelease) LLVMBuildFence(program->builder, full, false, "");
  LLVMPositionBuilderBefore(program->builder, access);
  if (ordering != LLVMAtomicOrderingAcquire) LLVMBuildFence(program->builder, full, false, "");
}

static void lower(struct program *program, LLVMValueRef instruction, LLVMValueRef reader) {
  LLVMPositionBuilderBefore(program->builder, instruction);
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  if (opcode == LLVMLoad || opcode == LLVMStore || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg) {
    add_fences(program, instruction);
  }
  if (opcode == LLVMLoad) lower_load(program, instruction);
  if (opcode == LLVMStore) lower_store(program, instruction);
  if (opcode == LLVMAtomicRMW) lower_float_add(program, instruction);
  if (opcode == LLVMCall && LLVMGetCalledValue(instruction) == reader) lower_register_read(program, instruction);
}

void use_gpu_instructions(struct program *program) {
  LLVMValueRef window = LLVMGetNamedGlobal(program->module, ARGUMENT_WINDOW);
  if (window) LLVMReplaceAllUsesWith(window, constant_address(program->context, KERNEL_ARGUMENT_WINDOW));
  LLVMValueRef reader = LLVMGetNamedFunction(program->module, READ_REGISTER);
  EACH_FUNCTION (function, program->module) {
    value_list instructions = instructions_of(function);
    LIST_EACH (instruction, instructions) lower(program, *instruction, reader);
    free(instructions.items);
  }
}
