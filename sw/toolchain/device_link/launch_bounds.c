// __launch_bounds__, which host_defines.h turns into an annotation with the bounds as its arguments.
#include <string.h>

#include "sw/toolchain/device_link/ir.h"
#include "sw/toolchain/device_link/program.h"

enum { ANNOTATED = 0, ANNOTATION = 1, ARGUMENTS = 4 };  // in a row of llvm.global.annotations

// As on Volta.
enum { SM_REGISTERS = 65536, WARP_THREADS = 32, REGISTER_STEP = 8, FEWEST_REGISTERS = 16, MOST_THREADS = 0xffff };

static uint64_t argument(LLVMValueRef arguments, unsigned index) {
  LLVMValueRef value = LLVMGetAggregateElement(arguments, index);
  return value && LLVMIsAConstantInt(value) ? LLVMConstIntGetZExtValue(value) : 0;
}

void read_launch_bounds(LLVMValueRef annotations, LLVMValueRef body, struct kernel *kernel) {
  for (int i = 0; i < LLVMGetNumOperands(annotations); i++) {
    LLVMValueRef row = LLVMGetOperand(annotations, (unsigned)i);
    if (LLVMGetOperand(row, ANNOTATED) != body || LLVMIsNull(LLVMGetOperand(row, ARGUMENTS))) continue;
    size_t length;
    LLVMValueRef text = LLVMGetInitializer(LLVMGetOperand(row, ANNOTATION));
    if (!LLVMIsAConstantDataArray(text) || strcmp(LLVMGetAsString(text, &length), "gpuvp.bounds") != 0) continue;

    LLVMValueRef arguments = LLVMGetInitializer(LLVMGetOperand(row, ARGUMENTS));
    uint64_t threads = argument(arguments, 0), blocks = argument(arguments, 1);
    if (!threads || threads > MOST_THREADS) continue;
    kernel->max_threads = (uint32_t)threads;
    uint64_t registers = SM_REGISTERS / round_up(threads, WARP_THREADS) / (blocks ? blocks : 1);
    if (registers >= FEWEST_REGISTERS) kernel->max_registers = (uint32_t)(registers / REGISTER_STEP * REGISTER_STEP);
  }
}

void apply_launch_bounds(struct kernel *kernel) {
  struct kernel_image_kernel *entry = &kernel->entry;
  entry->flags |= kernel->max_threads << KERNEL_IMAGE_MAX_THREADS_SHIFT;
  if (kernel->max_registers && entry->registers > kernel->max_registers) entry->registers = kernel->max_registers;
}
