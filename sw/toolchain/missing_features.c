#include "sw/toolchain/missing_features.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>

#include "sw/toolchain/list.h"

static const struct feature {
  const char *name;
  const char *signs;  // a regular expression for the text of an error
} FEATURES[] = {
    {"inline PTX", "<inline asm>|in asm|in inline asm"},
    {"warp shuffles, votes and __syncwarp", "'__(shfl|ballot|any|all|match_|activemask|syncwarp|reduce_)"},
    {"counting barriers", "'__syncthreads_"},
    {"cooperative groups", "'cooperative_groups|'cudaLaunchCooperative"},
    {"textures and surfaces", "'(texture|surface|(tex|surf)[123]D|cuda[A-Za-z]*(Texture|Surface|Array|Channel))"},
    {"half precision and tensor cores", "'(cuda_(fp|bf)16\\.h|mma\\.h|(__)?half2?'|nvcuda)"},
    {"conversion and rounding intrinsics", "'__[a-z0-9]+_r[nzud]'"},
    {"byte, SIMD and cache-hint intrinsics", "'__(u?sad|byte_perm|funnelshift|dp[24]a|v[a-z]+[24]'|(ld|st)c[agsv]')"},
    {"erfinv, normcdfinv, norm3d and their kin", "'(erfc?inv|erfcx|normcdfinv|r?norm[34]d|rhypot|cyl_bessel_i[01])f?'"},
    {"3-D allocations and copies", "'(cudaMalloc3D|cudaMem(cpy|set)3D|(make_)?cuda(Extent|PitchedPtr))"},
    {"graphs and host functions in streams",
     "'(cudaGraph([A-Z_])|cudaStream[A-Za-z]*(Capture|Callback)|cudaLaunchHost)"},
    {"launches from kernels", "reference to __global__ function"},
    {"CUDA's driver interface", "'(cu(Init|Ctx|Device|Module|Mem|Launch)|CU(result|device|context|module|function))"},
    {"NVIDIA's libraries",
     "'(cu(Complex|blas|fft|rand|sparse|solver|dnn)|thrust/|cub/|cuda/|npp|nvrtc|nccl|nvToolsExt|nvtx3/)"},
    {"graphics", "'(GL/|cuda_gl_interop|cudaGraphics)"},
    {"HIP", "'hip/"},
};

void note_missing_features(const char *messages) {
  for (const struct feature *feature = FEATURES; feature < FEATURES + sizeof FEATURES / sizeof *FEATURES; feature++) {
    char *text = format_text("error: .*(%s)", feature->signs);
    regex_t pattern;
    if (regcomp(&pattern, text, REG_EXTENDED | REG_NEWLINE | REG_NOSUB) == 0) {
      if (regexec(&pattern, messages, 0, NULL, 0) == 0) {
        fprintf(stderr, "gpuvp cc: note: gpuvp does not support %s; docs/cuda.md lists what it does\n", feature->name);
      }
      regfree(&pattern);
    }
    free(text);
  }
}
