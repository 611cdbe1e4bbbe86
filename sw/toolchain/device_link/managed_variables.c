// `__managed__` variables lie at addresses of the host's, which are known only once its program is linked. So each use
// loads a pointer that the runtime fills in, and the variable in the image keeps only the first value.
#include "sw/toolchain/device_link/ir.h"
#include "sw/toolchain/device_link/program.h"

static LLVMValueRef add_pointer(struct program *program, struct variable variable) {
  LLVMTypeRef type = LLVMPointerTypeInContext(program->context, 0);
  const char *link_name = format_text("%s%s", variable.link_name, KERNEL_IMAGE_MANAGED_SUFFIX);
  LLVMValueRef pointer = LLVMAddGlobal(program->module, type, link_name);
  LLVMSetExternallyInitialized(pointer, true);
  LLVMSetGlobalConstant(pointer, true);
  LLVMSetVisibility(pointer, LLVMHiddenVisibility);
  const char *symbol = format_text("%s%s", variable.symbol, KERNEL_IMAGE_MANAGED_SUFFIX);
  LIST_APPEND(program->variables, (struct variable){variable.unit, symbol, link_name, false});
  return pointer;
}

static bool is_in_an_initializer(LLVMValueRef constant) {
  EACH_USE (use, constant) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGlobalVariable(user) || (LLVMIsAConstant(user) && is_in_an_initializer(user))) return true;
  }
  return false;
}

bool redirect_managed_variables(struct program *program) {
  for (size_t i = 0, count = program->variables.count; i < count; i++) {
    if (!program->variables.items[i].is_managed) continue;
    LLVMValueRef variable = LLVMGetNamedGlobal(program->module, program->variables.items[i].link_name);
    LLVMValueRef pointer = add_pointer(program, program->variables.items[i]);
    value_list functions = {0};
    find_functions_using(variable, &functions);
    LIST_EACH (function, functions) {
      value_list instructions = instructions_of(*function);
      LLVMPositionBuilderBefore(program->builder, instructions.items[0]);
      LLVMValueRef address = LLVMBuildLoad2(program->builder, LLVMGlobalGetValueType(pointer), pointer, "");
      replace_in_instructions(program->builder, &instructions, variable, address);
    }
    if (is_in_an_initializer(variable)) {
      return report_error("the address of __managed__ variable '%s' is not a constant, so it cannot initialise another",
                          program->variables.items[i].symbol);
    }
    // Host code that never names the variable may have no stand-in for it, and the one in the image then serves.
    LLVMSetInitializer(pointer, variable);
  }
  return true;
}
