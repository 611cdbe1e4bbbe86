// CUDA's arrays. Their layout is the implementation's secret, and here is plain: rows and slices with no padding.
#pragma once

#include "sw/runtime/context.h"

// The most texels along each axis, and the most layers, as on a V100.
enum texture_limit {
  MAX_TEXELS_1D = 131072,
  MAX_WIDTH_2D = 131072,
  MAX_HEIGHT_2D = 65536,
  MAX_TEXELS_3D = 16384,
  MAX_TEXELS_LAYERED = 32768,
  MAX_LAYERS = 2048,
  MAX_TEXELS_LINEAR = 1 << 28,
  TEXTURE_PITCH_ALIGNMENT = 32,
};

struct cudaArray {
  struct cudaChannelFormatDesc format;
  struct cudaExtent extent;  // as it was asked for, with 0 for an axis that it lacks
  unsigned flags;
  char *texels;
  size_t row_bytes, rows, slices;
};

// Enters the context, and checks the handle.
cudaError_t gpuvp_enter_array(cudaArray_const_t array);

// 0 if no texel can have the format.
size_t gpuvp_texel_bytes(const struct cudaChannelFormatDesc *format);
