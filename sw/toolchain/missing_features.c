#include "sw/toolchain/missing_features.h"

#include <regex.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "sw/toolchain/list.h"

static const struct feature {
  const char *name;
  const char *signs;  // a regular expression for the text of an error
} FEATURES[] = {
    {"inline PTX", "<inline asm>|in asm|in inline asm"},
    {"what came after Volta: bfloat16, TF32, integer tensor cores, __reduce_*_sync and clusters",
     "'(cuda_(bf16|fp8)\\.h|(__)?nv_bfloat|precision'|__reduce_|(this_)?cluster)|Volta's tensor cores"},
    {"asynchronous barriers and pipelines", "'(cuda_pipeline|cuda_awbarrier|__pipeline_|__mbarrier_)"},
    {"grids over several GPUs", "'((this_)?multi_grid|cudaLaunchCooperativeKernelMultiDevice)"},
    {"graphs", "'(cudaGraph([A-Z_])|cudaStream[A-Za-z]*Capture)"},
    {"mipmaps and resource views", "'(cuda[A-Za-z]*Mipmapped|tex[A-Za-z123]*(Lod|Grad)|cudaRes(ource)?View)"},
    {"memory pools", "'cuda(MallocAsync|FreeAsync|MallocFromPool|MemPool|Device[A-Za-z]*MemPool)"},
    {"memory shared between processes", "'cudaIpc"},
    {"launches from kernels", "reference to __global__ function"},
    {"CUDA's driver interface", "'(cu(Init|Ctx|Device|Module|Mem|Launch)|CU(result|device|context|module|function))"},
    {"NVIDIA's libraries",
     "'(cu(Complex|blas|fft|rand|sparse|solver|dnn)|thrust/|cub/|cuda/|npp|nvrtc|nccl|nvToolsExt|nvtx3/)"},
    {"graphics", "'(GL/|cuda_gl_interop|cudaGraphics)"},
};

static const struct feature LIBRARIES[] = {
    {"NVIDIA's libraries",
     "^(cu(blas|blasLt|fft|fftw|rand|sparse|solver|dnn|tensor|libos|pti)|npp[a-z]+|nv(rtc|jpeg|ToolsExt|idia-ml)|nccl|"
     "(hip|roc)(blas|fft|rand|sparse|solver))(_static)?$"},
    {"graphics", "^(GL|GLU|GLEW|GLESv2|EGL|glut|glfw|vulkan|X11)$"},
};

static bool matches(const char *expression, const char *text) {
  regex_t pattern;
  if (regcomp(&pattern, expression, REG_EXTENDED | REG_NEWLINE | REG_NOSUB) != 0) return false;
  bool found = regexec(&pattern, text, 0, NULL, 0) == 0;
  regfree(&pattern);
  return found;
}

void note_missing_features(const char *messages) {
  for (const struct feature *feature = FEATURES; feature < FEATURES + sizeof FEATURES / sizeof *FEATURES; feature++) {
    char *expression = format_text("error: .*(%s)", feature->signs);
    if (matches(expression, messages)) {
      fprintf(stderr, "gpuvp cc: note: gpuvp does not support %s; docs/cuda.md lists what it does\n", feature->name);
    }
    free(expression);
  }
}

const char *missing_library(const char *name) {
  for (size_t i = 0; i < sizeof LIBRARIES / sizeof *LIBRARIES; i++) {
    if (matches(LIBRARIES[i].signs, name)) return LIBRARIES[i].name;
  }
  return NULL;
}
