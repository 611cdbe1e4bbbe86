// Gathers the independent loads of a block into batches. A warp issues in order and stalls at the first use of a value
// that has not arrived, so it waits once for a batch where it would have waited for each load. LLVM's own schedulers
// assume a load of a few cycles, and are turned off.
#include <stdlib.h>
#include <string.h>

#include "sw/toolchain/device_link/ir.h"
#include "sw/toolchain/device_link/memory_space.h"
#include "sw/toolchain/device_link/program.h"

// Each load of a batch holds registers until its use.
enum { MAX_BATCH_LOADS = 8, MAX_BATCH_BYTES = 64, MAX_PASSED_INSTRUCTIONS = 64 };

struct batch {
  value_list loads;
  uint64_t bytes;
  value_list passed;  // what lies between the batch and the instruction in question
};

static bool is_plain(LLVMValueRef access) {
  return !LLVMGetVolatile(access) && LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic;
}

static bool is_plain_load(LLVMValueRef instruction) { return LLVMIsALoadInst(instruction) && is_plain(instruction); }

// It takes no time, so nothing is gained by starting it early, and a load that needs it need not wait.
static bool reads_argument(LLVMValueRef instruction) {
  return is_plain_load(instruction) && memory_space_of(LLVMGetOperand(instruction, 0)) == SPACE_ARGUMENTS;
}

static bool computes_only(LLVMValueRef instruction) {
  if (LLVMIsACallInst(instruction)) {
    bool gives_value = LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMVoidTypeKind;
    return (LLVMIsAIntrinsicInst(instruction) && gives_value && LLVMGetNumArgOperands(instruction) > 0) ||
           strcmp(name_of(LLVMGetCalledValue(instruction)), READ_REGISTER) == 0;
  }
  if (reads_argument(instruction)) return true;
  return LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction) || LLVMIsACastInst(instruction) ||
         LLVMIsACmpInst(instruction) || LLVMIsASelectInst(instruction) || LLVMIsAGetElementPtrInst(instruction) ||
         LLVMIsAFreezeInst(instruction) || LLVMIsAExtractElementInst(instruction) ||
         LLVMIsAInsertElementInst(instruction);
}

static value_list scopes_of(LLVMValueRef access, const char *kind) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(access));
  LLVMValueRef node = LLVMGetMetadata(access, LLVMGetMDKindIDInContext(context, kind, (unsigned)strlen(kind)));
  value_list scopes = {.count = node ? LLVMGetMDNodeNumOperands(node) : 0};
  scopes.items = allocate(scopes.count, sizeof(LLVMValueRef));
  if (node) LLVMGetMDNodeOperands(node, scopes.items);
  return scopes;
}

// Whether __restrict__ promises that one access leaves alone all that the other may touch.
static bool is_restricted_from(LLVMValueRef access, LLVMValueRef other) {
  value_list avoided = scopes_of(access, "noalias"), touched = scopes_of(other, "alias.scope");
  bool apart = touched.count > 0;
  LIST_EACH (scope, touched) apart &= values_hold(&avoided, *scope);
  free(avoided.items);
  free(touched.items);
  return apart;
}

static bool may_overlap(LLVMValueRef load, LLVMValueRef store) {
  enum memory_space read = memory_space_of(LLVMGetOperand(load, 0)),
                    written = memory_space_of(LLVMGetOperand(store, 1));
  if (read == SPACE_ARGUMENTS || read == SPACE_CONSTANT) return false;
  if (read != written && read != SPACE_UNKNOWN && written != SPACE_UNKNOWN) return false;
  return !is_restricted_from(load, store) && !is_restricted_from(store, load);
}

// Adds the passed instructions that the value is computed from, in an order that works. False if it waits for a load.
static bool find_inputs(const struct batch *batch, LLVMValueRef value, value_list *inputs) {
  if (values_hold(&batch->loads, value)) return false;
  if (!values_hold(&batch->passed, value) || values_hold(inputs, value)) return true;
  if (!computes_only(value)) return false;
  for (int i = 0; i < LLVMGetNumOperands(value); i++) {
    if (!find_inputs(batch, LLVMGetOperand(value, (unsigned)i), inputs)) return false;
  }
  LIST_APPEND(*inputs, value);
  return true;
}

static void move_up(LLVMBuilderRef builder, struct batch *batch, LLVMValueRef instruction) {
  size_t kept = 0;
  LIST_EACH (passed, batch->passed) {
    if (*passed != instruction) batch->passed.items[kept++] = *passed;
  }
  batch->passed.count = kept;
  if (kept == 0) return;
  LLVMInstructionRemoveFromParent(instruction);
  LLVMPositionBuilderBefore(builder, batch->passed.items[0]);
  LLVMInsertIntoBuilder(builder, instruction);
}

static void add_load(struct batch *batch, LLVMValueRef load) {
  LIST_APPEND(batch->loads, load);
  batch->bytes += bytes_of(LLVMGetGlobalParent(function_of(load)), LLVMTypeOf(load));
}

static bool join(LLVMBuilderRef builder, struct batch *batch, LLVMValueRef load) {
  LIST_EACH (passed, batch->passed) {
    if (LLVMIsAStoreInst(*passed) && may_overlap(load, *passed)) return false;
  }
  value_list inputs = {0};
  bool ready = find_inputs(batch, LLVMGetOperand(load, 0), &inputs);
  if (ready) {
    LIST_EACH (input, inputs) move_up(builder, batch, *input);
    move_up(builder, batch, load);
    add_load(batch, load);
  }
  free(inputs.items);
  return ready;
}

// Returns the batch's last load.
static LLVMValueRef fill_batch(LLVMBuilderRef builder, LLVMValueRef first) {
  struct batch batch = {0};
  add_load(&batch, first);
  LLVMValueRef next = LLVMGetNextInstruction(first);
  while (batch.loads.count < MAX_BATCH_LOADS && batch.bytes < MAX_BATCH_BYTES &&
         batch.passed.count < MAX_PASSED_INSTRUCTIONS) {
    LLVMValueRef instruction = next;
    next = LLVMGetNextInstruction(next);
    bool accesses = LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction);
    if (accesses ? !is_plain(instruction) : !computes_only(instruction)) break;
    bool joins = LLVMIsALoadInst(instruction) && !reads_argument(instruction) && join(builder, &batch, instruction);
    if (!joins) LIST_APPEND(batch.passed, instruction);
  }
  LLVMValueRef last = batch.loads.items[batch.loads.count - 1];
  free(batch.loads.items);
  free(batch.passed.items);
  return last;
}

void batch_loads(struct program *program, LLVMValueRef function) {
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block)) {
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
      if (is_plain_load(at) && !reads_argument(at)) at = fill_batch(program->builder, at);
    }
  }
}
