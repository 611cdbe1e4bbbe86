// `texture<>` and `surface<>` variables, CUDA's interface before objects, and the C++ calls that bind them.
#pragma once

#include "channel_descriptor.h"

#ifdef __cplusplus
extern "C++" {

// Clang gives kernels a copy of each variable of such a type, and registers it with the runtime.
#ifdef __CUDACC__
#define GPUVP_REFERENCE(kind) __attribute__((device_builtin_##kind##_type))
#else
#define GPUVP_REFERENCE(kind)
#endif

template <class T, int SHAPE = cudaTextureType1D, cudaTextureReadMode MODE = cudaReadModeElementType>
struct GPUVP_REFERENCE(texture) texture : textureReference {
  texture(int has_normalized_coordinates = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
          cudaTextureAddressMode addressing = cudaAddressModeClamp,
          cudaChannelFormatDesc format = cudaCreateChannelDesc<T>())
      : textureReference() {
    normalized = has_normalized_coordinates;
    filterMode = filter;
    addressMode[0] = addressMode[1] = addressMode[2] = addressing;
    channelDesc = format;
    readMode = MODE;
  }
};

template <class T, int SHAPE = cudaSurfaceType1D>
struct GPUVP_REFERENCE(surface) surface : surfaceReference {
  surface() : surfaceReference() {}
};
#undef GPUVP_REFERENCE

static inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &reference, const void *pointer,
                                          const cudaChannelFormatDesc &format, size_t bytes = ~0u) {
  return cudaBindTexture(offset, &reference, pointer, &format, bytes);
}

static inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &reference, const void *pointer,
                                          size_t bytes = ~0u) {
  return cudaBindTexture(offset, &reference, pointer, &reference.channelDesc, bytes);
}

static inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &reference, const void *pointer,
                                            const cudaChannelFormatDesc &format, size_t width, size_t height,
                                            size_t pitch) {
  return cudaBindTexture2D(offset, &reference, pointer, &format, width, height, pitch);
}

static inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &reference, const void *pointer,
                                            size_t width, size_t height, size_t pitch) {
  return cudaBindTexture2D(offset, &reference, pointer, &reference.channelDesc, width, height, pitch);
}

static inline cudaError_t cudaBindTextureToArray(const textureReference &reference, cudaArray_const_t array,
                                                 const cudaChannelFormatDesc &format) {
  return cudaBindTextureToArray(&reference, array, &format);
}

static inline cudaError_t cudaBindTextureToArray(const textureReference &reference, cudaArray_const_t array) {
  return cudaBindTextureToArray(&reference, array, NULL);
}

static inline cudaError_t cudaUnbindTexture(const textureReference &reference) { return cudaUnbindTexture(&reference); }

static inline cudaError_t cudaBindSurfaceToArray(const surfaceReference &reference, cudaArray_const_t array,
                                                 const cudaChannelFormatDesc &format) {
  return cudaBindSurfaceToArray(&reference, array, &format);
}

static inline cudaError_t cudaBindSurfaceToArray(const surfaceReference &reference, cudaArray_const_t array) {
  return cudaBindSurfaceToArray(&reference, array, NULL);
}
}
#endif
