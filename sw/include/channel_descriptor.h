// The format of a texel, from its C++ type.
#pragma once

#include "cuda_runtime_api.h"

#ifdef __cplusplus
extern "C++" {

// What a texel of type T is made of. The primary template stands for types that cannot be one.
template <class T>
struct __gpuvp_texel {
  typedef T Channel;
  enum { CHANNELS = 0, KIND = cudaChannelFormatKindNone };
};

#define GPUVP_TEXEL_TYPE(type, channel, channels, kind)                 \
  template <>                                                           \
  struct __gpuvp_texel<type> {                                          \
    typedef channel Channel;                                            \
    enum { CHANNELS = (channels), KIND = cudaChannelFormatKind##kind }; \
  };
#define GPUVP_TEXEL_TYPES(name, channel, kind) \
  GPUVP_TEXEL_TYPE(channel, channel, 1, kind)  \
  GPUVP_TEXEL_TYPE(name##1, channel, 1, kind)  \
  GPUVP_TEXEL_TYPE(name##2, channel, 2, kind)  \
  GPUVP_TEXEL_TYPE(name##4, channel, 4, kind)
GPUVP_TEXEL_TYPE(char, char, 1, Signed)
GPUVP_TEXEL_TYPES(char, signed char, Signed)
GPUVP_TEXEL_TYPES(uchar, unsigned char, Unsigned)
GPUVP_TEXEL_TYPES(short, short, Signed)
GPUVP_TEXEL_TYPES(ushort, unsigned short, Unsigned)
GPUVP_TEXEL_TYPES(int, int, Signed)
GPUVP_TEXEL_TYPES(uint, unsigned int, Unsigned)
GPUVP_TEXEL_TYPES(float, float, Float)
#undef GPUVP_TEXEL_TYPES
#undef GPUVP_TEXEL_TYPE

template <class T>
cudaChannelFormatDesc cudaCreateChannelDesc() {
  const int channels = __gpuvp_texel<T>::CHANNELS, bits = 8 * sizeof(typename __gpuvp_texel<T>::Channel);
  cudaChannelFormatDesc format = {channels > 0 ? bits : 0, channels > 1 ? bits : 0, channels > 2 ? bits : 0,
                                  channels > 3 ? bits : 0, (cudaChannelFormatKind)__gpuvp_texel<T>::KIND};
  return format;
}

static inline cudaChannelFormatDesc cudaCreateChannelDescHalf() {
  return cudaCreateChannelDesc(16, 0, 0, 0, cudaChannelFormatKindFloat);
}
static inline cudaChannelFormatDesc cudaCreateChannelDescHalf1() { return cudaCreateChannelDescHalf(); }
static inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() {
  return cudaCreateChannelDesc(16, 16, 0, 0, cudaChannelFormatKindFloat);
}
static inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() {
  return cudaCreateChannelDesc(16, 16, 16, 16, cudaChannelFormatKindFloat);
}
}
#endif
