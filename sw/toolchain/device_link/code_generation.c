// Runs LLVM's optimiser and code generator, tuned for an SM, and links the result with the libraries.
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sw/toolchain/device_link/ir.h"
#include "sw/toolchain/device_link/program.h"
#include "sw/toolchain/missing_features.h"

#define TRIPLE "riscv64-unknown-linux-gnu"
#define PROCESSOR "generic-rv64"
#define FEATURES "+64bit,+m,+a,+f,+d,+c,+zicsr,+zba,+zbb,+zicond,+zfh,+experimental-zacas,+relax"

static const char *const LLVM_OPTIONS[] = {
    "gpuvp cc",
    // Lanes reconverge by the order of the blocks, so that is kept, and no block is copied to spare a branch.
    "-disable-block-placement",
    "-disable-tail-duplicate",
    "-disable-early-taildup",
    "-jump-threading-threshold=0",
    "-unswitch-threshold=0",
    // A select costs less than lanes that part.
    "-phi-node-folding-threshold=6",
    "-two-entry-phi-node-folding-threshold=8",
    // A stack lies in memory. Inlining and unrolling keep frames and small arrays out of it.
    "-inline-threshold=2500",
    "-inlinehint-threshold=2500",
    "-unroll-threshold=600",
    "-unroll-allow-partial",
    "-unroll-runtime",
    "-unroll-max-count=4",
    "-unroll-partial-threshold=100",
    // A loop keeps the pattern of accesses that its author gave it.
    "-disable-loop-idiom-all",
    // A single is made in registers, which is quicker to simulate than a load from a pool.
    "-riscv-lower-fpimm-cost=3",
    // Instructions stay in the order that load_batches.c gave them.
    "-enable-misched=false",
    "-pre-RA-sched=source",
    // A thread that does the undefined stops, and does not run on into another function.
    "-trap-unreachable",
    // See spare_saved_registers.
    "-enable-ipra",
};

// After LLVM's usual passes, constant offsets are split from addresses, so that the accesses of an unrolled loop share
// one base register. The last pass gives each loop one back edge, where its lanes meet before the next turn.
static const char PASSES[] =
    "default<O3>,function(separate-const-offset-from-gep<lower-gep>,early-cse,loop-mssa(licm),loop-simplify)";

static void report(LLVMDiagnosticInfoRef diagnostic, void *program) {
  LLVMDiagnosticSeverity severity = LLVMGetDiagInfoSeverity(diagnostic);
  if (severity != LLVMDSError && severity != LLVMDSWarning) return;
  char *text = LLVMGetDiagInfoDescription(diagnostic);
  char *message = format_text("%s: in device code: %s", severity == LLVMDSError ? "error" : "warning", text);
  fprintf(stderr, "gpuvp cc: %s\n", message);
  if (!((struct program *)program)->failed) note_missing_features(message);
  free(message);
  LLVMDisposeMessage(text);
  if (severity == LLVMDSError) ((struct program *)program)->failed = true;
}

bool start_llvm(struct program *program) {
  LLVMInitializeRISCVTargetInfo();
  LLVMInitializeRISCVTarget();
  LLVMInitializeRISCVTargetMC();
  LLVMInitializeRISCVAsmPrinter();
  LLVMInitializeRISCVAsmParser();
  LLVMParseCommandLineOptions(sizeof LLVM_OPTIONS / sizeof *LLVM_OPTIONS, LLVM_OPTIONS, NULL);

  LLVMTargetRef target;
  char *error;
  if (LLVMGetTargetFromTriple(TRIPLE, &target, &error)) return report_error("%s", error);
  LLVMTargetMachineOptionsRef options = LLVMCreateTargetMachineOptions();
  LLVMTargetMachineOptionsSetCPU(options, PROCESSOR);
  LLVMTargetMachineOptionsSetFeatures(options, FEATURES);
  LLVMTargetMachineOptionsSetABI(options, "lp64d");
  LLVMTargetMachineOptionsSetCodeGenOptLevel(options, LLVMCodeGenLevelAggressive);
  LLVMTargetMachineOptionsSetRelocMode(options, LLVMRelocStatic);
  LLVMTargetMachineOptionsSetCodeModel(options, LLVMCodeModelMedium);
  program->machine = LLVMCreateTargetMachineWithOptions(target, TRIPLE, options);

  program->context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(program->context, report, program);
  program->builder = LLVMCreateBuilderInContext(program->context);
  return true;
}

static void set_function_option(struct program *program, LLVMValueRef function, const char *key, const char *value) {
  LLVMAttributeRef attribute =
      LLVMCreateStringAttribute(program->context, key, (unsigned)strlen(key), value, (unsigned)strlen(value));
  LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, attribute);
}

bool optimise(struct program *program) {
  EACH_FUNCTION (function, program->module) {
    if (LLVMIsDeclaration(function)) continue;
    set_function_option(program, function, "target-cpu", PROCESSOR);
    set_function_option(program, function, "target-features", FEATURES);
    // Then the only jumps through a register are calls and returns, which the SM and machine_code.c can follow.
    set_function_option(program, function, "no-jump-tables", "true");
    set_function_option(program, function, "disable-tail-calls", "true");
  }
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMPassBuilderOptionsSetLoopVectorization(options, false);
  LLVMPassBuilderOptionsSetLoopInterleaving(options, false);
  LLVMErrorRef error = LLVMRunPasses(program->module, PASSES, program->machine, options);
  if (error) return report_error("%s", LLVMGetErrorMessage(error));
  return !program->failed;
}

static void keep_return_address(struct program *program, LLVMValueRef entry) {
  LLVMContextRef context = program->context;
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
  unsigned id = LLVMLookupIntrinsicID("llvm.returnaddress", strlen("llvm.returnaddress"));
  LLVMValueRef read = LLVMGetIntrinsicDeclaration(program->module, id, NULL, 0);
  LLVMValueRef depth = LLVMConstInt(LLVMInt32TypeInContext(context), 0, false);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, false);
  LLVMValueRef restore =
      LLVMGetInlineAsm(type, "", 0, "{x1}", strlen("{x1}"), true, false, LLVMInlineAsmDialectATT, false);

  value_list instructions = instructions_of(entry);
  LIST_EACH (instruction, instructions) {
    if (!LLVMIsAReturnInst(*instruction)) continue;
    LLVMPositionBuilderBefore(program->builder, *instruction);
    LLVMValueRef address = LLVMBuildCall2(program->builder, LLVMGlobalGetValueType(read), read, &depth, 1, "");
    LLVMBuildCall2(program->builder, type, restore, &address, 1, "");
  }
  free(instructions.items);
}

// An internal function is only compiled if something calls it. The linker drops this caller.
static void add_caller(struct program *program) {
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(program->context), NULL, 0, false);
  LLVMValueRef caller = LLVMAddFunction(program->module, "__gpuvp_call_kernels", type);
  LLVMSetSection(caller, ".discard");
  LLVMSetCurrentDebugLocation2(program->builder, NULL);
  LLVMPositionBuilderAtEnd(program->builder, LLVMAppendBasicBlockInContext(program->context, caller, ""));
  LLVMValueRef arguments = constant_address(program->context, 0);
  LIST_EACH (kernel, program->kernels) {
    LLVMValueRef entry = LLVMGetNamedFunction(program->module, kernel->link_name);
    LLVMBuildCall2(program->builder, LLVMGlobalGetValueType(entry), entry, &arguments, 1, "");
  }
  LLVMBuildRetVoid(program->builder);
}

// A kernel has no caller whose registers it should save. With -enable-ipra, LLVM saves none in an internal function
// that does not recurse, not even ra. So the entries are made such functions, and the others are made weak, which
// keeps them to the usual convention.
static void spare_saved_registers(struct program *program) {
  EACH_FUNCTION (function, program->module) {
    if (LLVMIsDeclaration(function)) continue;
    set_name(function, format_text("%s.device", name_of(function)));  // a static one may be named as one of libm's
    LLVMSetLinkage(function, LLVMWeakAnyLinkage);
    LLVMSetVisibility(function, LLVMHiddenVisibility);
  }
  LIST_EACH (kernel, program->kernels) {
    LLVMValueRef entry = LLVMGetNamedFunction(program->module, format_text("%s.device", kernel->link_name));
    set_name(entry, kernel->link_name);
    LLVMSetLinkage(entry, LLVMInternalLinkage);
    add_function_attribute(entry, "norecurse");
    keep_return_address(program, entry);
  }
  add_caller(program);
}

// image.c reads these sections. Thread-local storage is not initialised, so there is no .tdata.
static const char LINKER_SCRIPT[] =
    // libm checks its stack. Left to the C library, the guard and the handler would bring in all that starts a process.
    "EXTERN(__stack_chk_fail)\n"
    "SECTIONS {\n"
    "  . = %#lx;\n"
    // The SM knows a pool of literals by its place before the code (models/isa/flow.c).
    "  .text : { *(.rodata.cst4 .rodata.cst8 .srodata.cst4 .srodata.cst8) *(.text .text.*)\n"
    "            . = ALIGN(8); __stack_chk_guard = .; QUAD(0) }\n"
    "  . = ALIGN(4096);\n"
    "  .rodata : { *(.rodata .rodata.* .srodata .srodata.* .data.rel.ro .data.rel.ro.* .got .got.*) }\n"
    "  . = ALIGN(4096);\n"
    "  .data : { *(.data .data.* .sdata .sdata.*) }\n"
    "  .tbss : { *(.tbss .tbss.*) }\n"
    "  .bss : { *(.sbss .sbss.* .bss .bss.* COMMON) }\n"
    "  /DISCARD/ : { *(.discard .eh_frame .gcc_except_table* .note.* .comment) }\n"
    "}\n";

bool generate_code(struct program *program, const char *folder, const char *device_library) {
  spare_saved_registers(program);
  char *error;
  if (LLVMTargetMachineEmitToFile(program->machine, program->module, format_text("%s/device.o", folder), LLVMObjectFile,
                                  &error)) {
    return report_error("%s", error);
  }
  const char *script = format_text(LINKER_SCRIPT, (uint64_t)KERNEL_IMAGE_ADDRESS);
  if (program->failed || !write_file(format_text("%s/device.ld", folder), script, strlen(script))) return false;

  word_list command = {0};
  words_add(&command, GPUVP_RISCV_LD, "-static", "--entry=0", "--no-warn-rwx-segments", "-T", "device.ld", "-o",
            "device.elf");
  words_add(&command, "device.o", "--start-group", device_library, GPUVP_RISCV_LIBM, GPUVP_RISCV_LIBC,
            GPUVP_RISCV_LIBGCC, "--end-group");
  return run_command(&command, (struct run_options){.folder = folder});
}
