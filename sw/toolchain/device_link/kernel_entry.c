// Gives a kernel an entry that takes its arguments from the argument window.
//
// The host passes one value for each parameter of the source, but by now the C ABI has split some structs, dropped
// empty ones and put others behind pointers. The debugging information still has the source's list: it declares each
// parameter, in order, at the point where its value has arrived in a local variable.
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

#include "models/registers/kernel_abi.h"
#include "sw/toolchain/device_link/ir.h"
#include "sw/toolchain/device_link/program.h"

// Where LLVM 19's nodes of debugging information keep their operands.
enum { SUBPROGRAM_NAME = 2, SUBPROGRAM_TYPE = 4, SUBPROGRAM_UNIT = 5 };
enum { SUBROUTINE_TYPES = 3, VARIABLE_TYPE = 3, DERIVED_BASE_TYPE = 3 };

enum { MAX_ALIGNMENT = 16 };

static LLVMValueRef node_operand(LLVMValueRef node, unsigned index) {
  LLVMValueRef *operands = allocate(LLVMGetMDNodeNumOperands(node), sizeof(LLVMValueRef));
  LLVMGetMDNodeOperands(node, operands);
  LLVMValueRef operand = operands[index];
  free(operands);
  return operand;
}

// Typedefs and qualifiers have no size of their own.
static LLVMMetadataRef underlying_type(LLVMValueRef node) {
  LLVMMetadataRef type = LLVMValueAsMetadata(node);
  bool is_alias = LLVMGetMetadataKind(type) == LLVMDIDerivedTypeMetadataKind && LLVMDITypeGetSizeInBits(type) == 0;
  return is_alias ? underlying_type(node_operand(node, DERIVED_BASE_TYPE)) : type;
}

static value_list find_declarations(LLVMValueRef body, size_t count) {
  value_list declarations = {0};
  LLVMValueRef at = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(body));
  for (; at && declarations.count < count; at = LLVMGetNextInstruction(at)) {
    if (LLVMIsADbgDeclareInst(at)) LIST_APPEND(declarations, at);
  }
  return declarations;
}

// The argument that was stored to the variable just before its declaration, if any.
static LLVMValueRef stored_argument(LLVMValueRef declaration, LLVMValueRef variable) {
  LLVMValueRef store = LLVMGetPreviousInstruction(declaration);
  if (!LLVMIsAStoreInst(store) || LLVMGetOperand(store, 1) != variable) return NULL;
  return LLVMIsAArgument(LLVMGetOperand(store, 0));
}

// A type's size is a multiple of its alignment, so this is never too little for one of up to MAX_ALIGNMENT.
static unsigned alignment_for(uint64_t bytes) {
  uint64_t bits = bytes | MAX_ALIGNMENT;
  return (unsigned)(bits & -bits);
}

static LLVMValueRef argument_window(LLVMModuleRef module) {
  LLVMValueRef window = LLVMGetNamedGlobal(module, ARGUMENT_WINDOW);
  if (window) return window;
  LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetModuleContext(module));
  window = LLVMAddGlobal(module, LLVMArrayType2(byte, KERNEL_MAX_ARGUMENT_BYTES), ARGUMENT_WINDOW);
  LLVMSetGlobalConstant(window, true);
  LLVMSetAlignment(window, MAX_ALIGNMENT);
  return window;
}

// From the window as a constant, not through a0, since only then can the optimiser read it in place of the copy.
static void build_copy(struct program *program, LLVMValueRef to, struct kernel_image_argument argument) {
  LLVMValueRef window = argument_window(LLVMGetGlobalParent(function_of(to)));
  LLVMValueRef from = build_offset(program->builder, window, argument.position);
  LLVMValueRef size = LLVMConstInt(LLVMInt64TypeInContext(program->context), argument.bytes, false);
  LLVMBuildMemCpy(program->builder, to, LLVMGetAlignment(to), from, alignment_for(argument.bytes), size);
}

// Makes one parameter of the source get its value, by changing the entry's call or the body.
static bool pass_parameter(struct program *program, LLVMValueRef call, LLVMValueRef declaration,
                           struct kernel *kernel) {
  LLVMValueRef body = LLVMGetCalledValue(call), window = LLVMGetParam(function_of(call), 0);
  LLVMModuleRef module = LLVMGetGlobalParent(body);
  LLVMValueRef variable = node_operand(LLVMGetOperand(declaration, 0), 0);
  LLVMMetadataRef type = underlying_type(node_operand(LLVMGetOperand(declaration, 1), VARIABLE_TYPE));
  LLVMValueRef given = stored_argument(declaration, variable);
  bool by_reference = given && LLVMGetMetadataKind(type) == LLVMDICompositeTypeMetadataKind &&
                      LLVMGetTypeKind(LLVMTypeOf(given)) == LLVMPointerTypeKind;

  uint64_t bytes = by_reference ? LLVMDITypeGetSizeInBits(type) / 8 : bytes_of(module, LLVMGetAllocatedType(variable));
  unsigned alignment = alignment_for(bytes);
  uint64_t position = round_up(kernel->entry.argument_bytes, alignment);
  if (position + bytes > KERNEL_MAX_ARGUMENT_BYTES) {
    return report_error("the parameters of kernel '%s' take more than %d bytes", kernel->name,
                        KERNEL_MAX_ARGUMENT_BYTES);
  }
  struct kernel_image_argument argument = {(uint32_t)position, (uint32_t)bytes};
  LIST_APPEND(kernel->arguments, argument);
  kernel->entry.argument_bytes = argument.position + argument.bytes;

  LLVMBuilderRef builder = program->builder;
  if (!by_reference && (!given || bytes_of(module, LLVMTypeOf(given)) != bytes)) {
    // It comes in pieces, so the body overwrites what the call has passed.
    LLVMPositionBuilderBefore(builder, declaration);
    build_copy(program, variable, argument);
    return true;
  }

  LLVMPositionBuilderBefore(builder, call);
  LLVMSetCurrentDebugLocation2(builder, NULL);
  LLVMValueRef value;
  if (by_reference) {
    // Each thread may change its own copy.
    value = LLVMBuildAlloca(builder, LLVMArrayType2(LLVMInt8TypeInContext(program->context), bytes), "");
    unsigned stated = LLVMDITypeGetAlignInBits(type) / 8;
    LLVMSetAlignment(value, stated > alignment ? stated : alignment);
    build_copy(program, value, argument);
  } else {
    // Passing it for real keeps what the parameter promises, such as __restrict__.
    value = LLVMBuildLoad2(builder, LLVMTypeOf(given), build_offset(builder, window, position), "");
    LLVMSetAlignment(value, alignment);
  }
  unsigned index = 0;
  while (LLVMGetParam(body, index) != given) index++;
  LLVMSetOperand(call, index, value);
  return true;
}

// Clang names a lambda by the path of its file. The folder is dropped, since the program should not depend on it.
static char *without_folders(char *name) {
  for (char *path = name; (path = strstr(path, " at "));) {
    path += strlen(" at ");
    const char *slash = memrchr(path, '/', strcspn(path, ":"));
    if (slash) memmove(path, slash + 1, strlen(slash + 1) + 1);
  }
  return name;
}

// Not so under -G.
static bool is_optimised(LLVMValueRef function) {
  unsigned kind = LLVMGetEnumAttributeKindForName("optnone", strlen("optnone"));
  return !LLVMGetEnumAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, kind);
}

// Returns the entry's call of the body, which passes zeros so far.
static LLVMValueRef build_entry(struct program *program, LLVMValueRef body, const char *name) {
  LLVMContextRef context = program->context;
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, false);
  LLVMValueRef entry = LLVMAddFunction(LLVMGetGlobalParent(body), name, type);
  add_function_attribute(entry, "convergent");
  add_function_attribute(entry, "nounwind");
  LLVMAddAttributeAtIndex(entry, 1, attribute_named(context, "noalias", 0));
  LLVMAddAttributeAtIndex(entry, 1, attribute_named(context, "readonly", 0));
  LLVMAddAttributeAtIndex(entry, 1, attribute_named(context, "align", MAX_ALIGNMENT));
  LLVMAddAttributeAtIndex(entry, 1, attribute_named(context, "dereferenceable", KERNEL_MAX_ARGUMENT_BYTES));

  unsigned count = LLVMCountParams(body);
  LLVMValueRef *zeros = allocate(count, sizeof(LLVMValueRef));
  for (unsigned i = 0; i < count; i++) zeros[i] = LLVMConstNull(LLVMTypeOf(LLVMGetParam(body, i)));
  LLVMPositionBuilderAtEnd(program->builder, LLVMAppendBasicBlockInContext(context, entry, ""));
  LLVMSetCurrentDebugLocation2(program->builder, NULL);
  LLVMValueRef call = LLVMBuildCall2(program->builder, LLVMGlobalGetValueType(body), body, zeros, count, "");
  if (is_optimised(body)) add_function_attribute(call, "alwaysinline");
  LLVMBuildRetVoid(program->builder);
  free(zeros);
  return call;
}

// Tells a debugger that a backtrace ends here.
static void mark_outermost(struct program *program, LLVMValueRef call) {
  const char *text = ".cfi_undefined ra";
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(program->context), NULL, 0, false);
  LLVMValueRef code = LLVMGetInlineAsm(type, text, strlen(text), "", 0, true, false, LLVMInlineAsmDialectATT, false);
  LLVMPositionBuilderBefore(program->builder, call);
  LLVMBuildCall2(program->builder, type, code, NULL, 0, "");
}

// The body keeps its source lines only if it is inlined at a place that has a line too.
static void give_line(struct program *program, LLVMValueRef call) {
  LLVMValueRef entry = function_of(call);
  LLVMMetadataRef body = LLVMGetSubprogram(LLVMGetCalledValue(call)), file = LLVMDIScopeGetFile(body);
  unsigned line = LLVMDISubprogramGetLine(body);
  LLVMDIBuilderRef builder = LLVMCreateDIBuilder(LLVMGetGlobalParent(entry));
  LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(builder, file, NULL, 0, LLVMDIFlagZero);
  // Under a name of its own, so that a breakpoint on the kernel has one place.
  const char *name = "__kernel_entry";
  LLVMMetadataRef subprogram = LLVMDIBuilderCreateFunction(builder, file, name, strlen(name), "", 0, file, line, type,
                                                           true, true, line, LLVMDIFlagArtificial, true);
  LLVMDIBuilderFinalizeSubprogram(builder, subprogram);
  LLVMValueRef unit = node_operand(LLVMMetadataAsValue(program->context, body), SUBPROGRAM_UNIT);
  LLVMReplaceMDNodeOperandWith(LLVMMetadataAsValue(program->context, subprogram), SUBPROGRAM_UNIT,
                               LLVMValueAsMetadata(unit));
  LLVMSetSubprogram(entry, subprogram);
  LLVMInstructionSetDebugLoc(call, LLVMDIBuilderCreateDebugLocation(program->context, line, 0, subprogram, NULL));
}

bool add_kernel_entry(struct program *program, LLVMValueRef body, struct kernel *kernel) {
  // Only in the older format can the C interface see declarations.
  LLVMSetIsNewDbgInfoFormat(LLVMGetGlobalParent(body), false);
  if (!LLVMGetSubprogram(body)) return report_error("kernel '%s' cannot be marked nodebug", kernel->symbol);
  LLVMValueRef subprogram = LLVMMetadataAsValue(program->context, LLVMGetSubprogram(body));
  unsigned name_bytes;
  const char *name = LLVMGetMDString(node_operand(subprogram, SUBPROGRAM_NAME), &name_bytes);
  kernel->name = without_folders(format_text("%.*s", (int)name_bytes, name));

  // The first type is the result's, but the C interface shows a list of `void` alone as empty.
  size_t types = LLVMGetMDNodeNumOperands(node_operand(node_operand(subprogram, SUBPROGRAM_TYPE), SUBROUTINE_TYPES));
  size_t count = types ? types - 1 : 0;
  value_list declarations = find_declarations(body, count);
  if (declarations.count != count) return report_error("cannot find the parameters of kernel '%s'", kernel->name);
  // Where the body stays a function of its own, a debugger must not take the entry's symbol for the kernel's.
  if (!is_optimised(body)) kernel->link_name = format_text("entry.%s", kernel->link_name);
  LLVMValueRef call = build_entry(program, body, kernel->link_name);
  LIST_EACH (declaration, declarations) {
    if (!pass_parameter(program, call, *declaration, kernel)) return false;
  }
  if (program->keeps_lines) give_line(program, call);
  if (program->keeps_lines && !is_optimised(body)) mark_outermost(program, call);
  return true;
}
