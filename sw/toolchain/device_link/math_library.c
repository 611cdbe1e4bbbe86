// Puts the functions of sw/device/math in the place of the C library's. They join the program as bitcode, before the
// optimiser runs, so that they are inlined and share their constants.
#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

#include "sw/toolchain/device_link/ir.h"
#include "sw/toolchain/device_link/program.h"

#define PREFIX "__gpuvp_"

// What C calls the function: `llvm.exp.f32` is `expf`. NULL if the instruction calls none that a library could supply.
static const char *c_name_of(LLVMValueRef instruction) {
  LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(instruction));
  if (LLVMGetInstructionOpcode(instruction) == LLVMFDiv) return kind == LLVMFloatTypeKind ? "fdivf" : NULL;
  LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
  if (!callee || !LLVMIsDeclaration(callee)) return NULL;
  const char *name = name_of(callee);
  if (!LLVMGetIntrinsicID(callee)) return name + (*name == '\1');  // that marks a name given by `asm`
  if (kind != LLVMFloatTypeKind && kind != LLVMDoubleTypeKind) return NULL;
  name += strlen("llvm.");
  return format_text("%.*s%s", (int)strcspn(name, "."), name, kind == LLVMFloatTypeKind ? "f" : "");
}

static LLVMValueRef find_function(struct program *program, const char *variant, const char *name) {
  LLVMValueRef function = LLVMGetNamedFunction(program->math_library, format_text(PREFIX "%s%s", variant, name));
  return function && !LLVMIsDeclaration(function) ? function : NULL;
}

static LLVMValueRef build_library_call(struct program *program, LLVMValueRef instruction) {
  const char *name = c_name_of(instruction);
  if (!name) return NULL;
  bool may_be_fast =
      LLVMCanValueUseFastMathFlags(instruction) && LLVMGetFastMathFlags(instruction) & LLVMFastMathApproxFunc;
  LLVMValueRef found = may_be_fast ? find_function(program, "fast_", name) : NULL;
  if (!found) found = find_function(program, "", name);
  if (!found) return NULL;
  LLVMTypeRef type = LLVMGlobalGetValueType(found);
  if (LLVMIsACallInst(instruction) && LLVMGetCalledFunctionType(instruction) != type) return NULL;

  LLVMValueRef function = LLVMGetNamedFunction(program->module, name_of(found)), operands[4];
  if (!function) function = LLVMAddFunction(program->module, name_of(found), type);
  unsigned count = LLVMCountParamTypes(type);
  for (unsigned i = 0; i < count; i++) operands[i] = LLVMGetOperand(instruction, i);
  return LLVMBuildCall2(program->builder, type, function, operands, count, "");
}

bool link_math_library(struct program *program, const char *device_library) {
  const char *folder_end = strrchr(device_library, '/');
  int folder_bytes = folder_end ? (int)(folder_end + 1 - device_library) : 0;
  struct bytes bitcode;
  if (!read_file(format_text("%.*s%s", folder_bytes, device_library, MATH_LIBRARY), &bitcode)) return false;
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(bitcode.data, bitcode.size, MATH_LIBRARY);
  if (LLVMGetBitcodeModuleInContext2(program->context, buffer, &program->math_library)) return false;

  // Only those that are called then come across.
  EACH_FUNCTION (function, program->math_library) {
    if (LLVMIsDeclaration(function) || LLVMGetLinkage(function) != LLVMExternalLinkage) continue;
    LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
  }
  replace_instructions(program, build_library_call);
  if (LLVMLinkModules2(program->module, program->math_library)) return false;
  EACH_FUNCTION (function, program->module) {
    if (LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage) LLVMSetLinkage(function, LLVMInternalLinkage);
  }
  return true;
}
