// The program's kernel image, and which of its kernels and variables each host address stands for.
#pragma once

#include "sw/runtime/context.h"
#include "sw/toolchain/kernel_image.h"

// NULL if the program has no device code.
const struct kernel_image *gpuvp_image(void);
cudaError_t gpuvp_load_image(void);

struct gpuvp_kernel {
  const struct kernel_image_kernel *code;
  const char *name;
  uint32_t name_bytes;
  // What cudaFuncSetAttribute has set, or -1.
  int max_dynamic_shared_bytes;
  int shared_percent;
  enum cudaFuncCache cache_preference;
};

// For when the context has been closed.
void gpuvp_forget_kernel_attributes(void);

// NULL if the address stands for none.
struct gpuvp_kernel *gpuvp_find_kernel(const void *function);
const struct kernel_image_variable *gpuvp_find_variable(const void *symbol);
