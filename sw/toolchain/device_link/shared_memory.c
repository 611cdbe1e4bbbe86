// Gives `__shared__` variables their addresses in the shared window. A kernel pays only for those that it can reach.
// A variable that several kernels reach, through a function that was not inlined, has one address in all of them.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "models/registers/kernel_abi.h"
#include "sw/toolchain/device_link/ir.h"
#include "sw/toolchain/device_link/program.h"

struct layout {
  struct program *program;
  value_list pointer_callers;  // functions that call through a pointer
  value_list entries;          // of the kernels, in their order
  uint64_t *used_bytes;        // for each kernel
};

struct placement {
  LLVMValueRef variable;
  size_t order;  // in the module
  value_list reaching;
  size_t kernel_count;
};

static value_list find_pointer_callers(LLVMModuleRef module) {
  value_list callers = {0};
  EACH_FUNCTION (function, module) {
    value_list instructions = instructions_of(function);
    LIST_EACH (instruction, instructions) {
      LLVMValueRef callee = LLVMIsACallInst(*instruction) ? LLVMGetCalledValue(*instruction) : NULL;
      if (callee && !LLVMIsAConstant(callee) && !LLVMIsAInlineAsm(callee)) values_add_once(&callers, function);
    }
    free(instructions.items);
  }
  return callers;
}

// Adds the value, and every function and constant that leads to it.
static void find_reaching(const struct layout *layout, LLVMValueRef value, value_list *reaching) {
  if (!values_add_once(reaching, value)) return;
  EACH_USE (use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    find_reaching(layout, LLVMIsAInstruction(user) ? function_of(user) : user, reaching);
    bool address_is_taken = LLVMIsAFunction(value) && !values_hold(&layout->entries, value) &&
                            !(LLVMIsACallInst(user) && LLVMGetCalledValue(user) == value);
    if (!address_is_taken) continue;
    LIST_EACH (caller, layout->pointer_callers) find_reaching(layout, *caller, reaching);
  }
}

static bool reaches(const struct layout *layout, size_t kernel, const struct placement *placement) {
  return values_hold(&placement->reaching, layout->entries.items[kernel]);
}

static struct placement survey(const struct layout *layout, LLVMValueRef variable, size_t order) {
  struct placement placement = {.variable = variable, .order = order};
  find_reaching(layout, variable, &placement.reaching);
  for (size_t i = 0; i < layout->entries.count; i++) placement.kernel_count += reaches(layout, i, &placement);
  return placement;
}

// The variable is about to go, so its debugging information moves to a symbol that has its address.
static void keep_for_debugger(struct program *program, LLVMValueRef variable, uint64_t address) {
  unsigned kind = LLVMGetMDKindIDInContext(program->context, "dbg", strlen("dbg"));
  size_t count;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(variable, &count);
  for (unsigned i = 0; i < count; i++) {
    if (LLVMValueMetadataEntriesGetKind(entries, i) != kind) continue;
    LLVMValueRef symbol = LLVMAddGlobal(program->module, LLVMGlobalGetValueType(variable), ".Lshared");
    LLVMGlobalSetMetadata(symbol, kind, LLVMValueMetadataEntriesGetMetadata(entries, i));
    const char *definition = format_text(".set %s, %#" PRIx64 "\n", name_of(symbol), address);
    LLVMAppendModuleInlineAsm(program->module, definition, strlen(definition));
  }
  LLVMDisposeValueMetadataEntries(entries);
}

// At the lowest offset that is free in all the kernels that reach it.
static void place(struct layout *layout, const struct placement *placement) {
  LLVMValueRef variable = placement->variable;
  uint64_t offset = 0;
  for (size_t i = 0; i < layout->entries.count; i++) {
    if (reaches(layout, i, placement) && layout->used_bytes[i] > offset) offset = layout->used_bytes[i];
  }
  offset = round_up(offset, LLVMGetAlignment(variable) ? LLVMGetAlignment(variable) : 1);
  uint64_t end = offset + bytes_of(layout->program->module, LLVMGlobalGetValueType(variable));
  for (size_t i = 0; i < layout->entries.count; i++) {
    if (reaches(layout, i, placement)) layout->used_bytes[i] = end;
  }
  if (layout->program->keeps_lines) keep_for_debugger(layout->program, variable, KERNEL_SHARED_WINDOW + offset);
  LLVMReplaceAllUsesWith(variable, constant_address(layout->program->context, KERNEL_SHARED_WINDOW + offset));
  LLVMDeleteGlobal(variable);
}

// The most widely shared go first, so that they leave no gaps.
static int compare_placements(const void *left_item, const void *right_item) {
  const struct placement *left = left_item, *right = right_item;
  if (left->kernel_count != right->kernel_count) return left->kernel_count > right->kernel_count ? -1 : 1;
  return left->order < right->order ? -1 : 1;
}

static void place_static(struct layout *layout, LLVMValueRef dynamic) {
  LIST(struct placement) placements = {0};
  EACH_VARIABLE (variable, layout->program->module) {
    if (is_shared(variable) && variable != dynamic) LIST_APPEND(placements, survey(layout, variable, placements.count));
  }
  if (placements.count == 0) return;
  qsort(placements.items, placements.count, sizeof *placements.items, compare_placements);
  LIST_EACH (placement, placements) place(layout, placement);
}

// The dynamic array starts where a kernel's static ones end, so each kernel's own code gets a variable of its own.
static void place_dynamic(struct layout *layout, LLVMValueRef dynamic) {
  struct program *program = layout->program;
  value_list own = {0};
  LIST_EACH (entry, layout->entries) {
    LLVMValueRef variable = LLVMAddGlobal(program->module, LLVMGlobalGetValueType(dynamic), "");
    LLVMSetAlignment(variable, LLVMGetAlignment(dynamic));
    LIST_APPEND(own, variable);
    value_list instructions = instructions_of(*entry);
    replace_in_instructions(program->builder, &instructions, dynamic, variable);
    free(instructions.items);
  }
  // This brings the kernels that reach it through other functions to one offset, which their own variables then get.
  struct placement common = survey(layout, dynamic, 0);
  place(layout, &common);
  LIST_EACH (variable, own) {
    struct placement placement = survey(layout, *variable, 0);
    place(layout, &placement);
  }
}

bool lay_out_shared_memory(struct program *program) {
  struct layout layout = {.program = program, .pointer_callers = find_pointer_callers(program->module)};
  LIST_EACH (kernel, program->kernels) {
    LIST_APPEND(layout.entries, LLVMGetNamedFunction(program->module, kernel->link_name));
  }
  layout.used_bytes = allocate(program->kernels.count, sizeof *layout.used_bytes);

  LLVMValueRef dynamic = LLVMGetNamedGlobal(program->module, DYNAMIC_SHARED);
  place_static(&layout, dynamic);
  if (dynamic) place_dynamic(&layout, dynamic);

  for (size_t i = 0; i < program->kernels.count; i++) {
    struct kernel *kernel = &program->kernels.items[i];
    if (layout.used_bytes[i] > KERNEL_WINDOW_BYTES) {
      return report_error("kernel '%s' declares more than %d MiB of shared memory", kernel->name,
                          KERNEL_WINDOW_BYTES >> 20);
    }
    kernel->entry.shared_bytes = (uint32_t)layout.used_bytes[i];
  }
  return true;
}
