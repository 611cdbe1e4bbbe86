// What a texture fetch does: addressing, conversion and filtering.
//
// Not modelled: a texture unit. A fetch is these instructions, and its texels come through the L1 as any load's do.
#pragma once

#include "channel_descriptor.h"

#ifdef __CUDACC__
namespace __gpuvp {

// Channels as 32 bits each: floats, or integers extended by their sign.
template <int CHANNELS>
struct Words {
  unsigned word[CHANNELS];
};

static __device__ __forceinline__ float as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
static __device__ __forceinline__ unsigned as_word(float value) { return __builtin_bit_cast(unsigned, value); }

static __device__ __forceinline__ int clamp_index(int index, int size) {
  return index < 0 ? 0 : index < size ? index : size - 1;
}

// A NaN gives the lowest.
static __device__ __forceinline__ float clamp_place(float place, float lowest, float highest) {
  return __builtin_fminf(__builtin_fmaxf(place, lowest), highest);
}

static __device__ __forceinline__ unsigned widen_half(unsigned half) {
  unsigned magnitude = (half & 0x7fff) << 13;
  bool is_finite = (half & 0x7c00) != 0x7c00;
  return (half & 0x8000) << 16 | (is_finite ? as_word(as_float(magnitude) * 0x1p112f) : magnitude | 0x7f800000);
}

static __device__ __forceinline__ unsigned read_channel(const gpuvp_texture &source, const char *texel, int channel) {
  unsigned format = source.channel_format, size = format & GPUVP_CHANNEL_SIZE;
  if (channel >= source.channels) return 0;
  if (size == 2) return ((const unsigned *)texel)[channel];
  unsigned bits = size ? ((const unsigned short *)texel)[channel] : ((const unsigned char *)texel)[channel];
  if (format & GPUVP_CHANNEL_FLOAT) return widen_half(bits);
  bool is_signed = format & GPUVP_CHANNEL_SIGNED;
  int value = !is_signed ? (int)bits : size ? (short)bits : (signed char)bits;
  if (!source.normalizes_values) return (unsigned)value;
  return as_word(__builtin_fmaxf((float)value / (float)((size ? 0xffff : 0xff) >> is_signed), -1));
}

// An index below 0 stands for the border. IS_WORDS says that a texel is stored just as it is returned.
template <int CHANNELS, bool IS_WORDS = false>
static __device__ __forceinline__ Words<CHANNELS> read_texel(const gpuvp_texture &source, int x, int y, int slice) {
  Words<CHANNELS> result;
  unsigned bytes = IS_WORDS ? sizeof result : source.channels << (source.channel_format & GPUVP_CHANNEL_SIZE);
  const char *texel = source.texels + slice * source.slice_bytes + (long)y * source.row_bytes + (long)x * bytes;
  bool is_border = (x | y | slice) < 0;
  const unsigned *words = is_border ? source.border : (const unsigned *)texel;
#pragma unroll
  for (int channel = 0; channel < CHANNELS; channel++) {
    result.word[channel] = IS_WORDS || is_border ? words[channel] : read_channel(source, texel, channel);
  }
  return result;
}

// The index is at most two texels outside the texture, or outside it and its mirror image.
static __device__ __forceinline__ int resolve(int index, int size, int mode) {
  if (mode == cudaAddressModeBorder) return index < size ? index : -1;
  if (mode == cudaAddressModeWrap) index += index < 0 ? size : index < size ? 0 : -size;
  if (mode == cudaAddressModeMirror && index >= size) index = 2 * size - 1 - index;
  return clamp_index(index, size);
}

// The two texels on either side of a coordinate, and the share of the second.
struct Span {
  int first, second;
  float weight;
};

// As on NVIDIA's GPUs, a weight has eight bits after the point.
static __device__ __forceinline__ Span locate(const gpuvp_texture &source, int axis, float coordinate, bool filters) {
  int size = source.size[axis];
  float place = coordinate == coordinate ? coordinate : 0;
  if (source.has_normalized_coordinates) {
    int mode = source.address_modes[axis];
    if (mode == cudaAddressModeWrap) place -= __builtin_floorf(place);
    if (mode == cudaAddressModeMirror) place -= 2 * __builtin_floorf(place / 2);
    place *= (float)size;
  }
  // A filter measures from the middles of texels, and rounds to nearest.
  int fixed = (int)__builtin_floorf(clamp_place(place, -1, 2 * (float)size) * 256 + (filters ? -127.5f : 0));
  Span span = {fixed >> 8, (fixed >> 8) + 1, (float)(fixed & 255) / 256};
  if (__builtin_expect((unsigned)span.first >= (unsigned)size - 1, false)) {
    span.first = resolve(span.first, size, source.address_modes[axis]);
    span.second = resolve(span.second, size, source.address_modes[axis]);
  }
  return span;
}

// The bits of `corner` choose between each axis's two texels.
template <int CHANNELS, bool IS_WORDS>
static __device__ __forceinline__ void mix_in(Words<CHANNELS> &sum, const gpuvp_texture &source, Span across, Span down,
                                              Span deep, int corner) {
  float weight = (corner & 1 ? across.weight : 1 - across.weight) * (corner & 2 ? down.weight : 1 - down.weight) *
                 (corner & 4 ? deep.weight : 1 - deep.weight);
  Words<CHANNELS> texel =
      read_texel<CHANNELS, IS_WORDS>(source, corner & 1 ? across.second : across.first,
                                     corner & 2 ? down.second : down.first, corner & 4 ? deep.second : deep.first);
#pragma unroll
  for (int channel = 0; channel < CHANNELS; channel++) {
    unsigned value = weight != 0 ? texel.word[channel] : 0;  // so that a neighbouring infinity makes no NaN
    sum.word[channel] = as_word(as_float(sum.word[channel]) + weight * as_float(value));
  }
}

// With fewer than three axes, `slice` says which layer or face. Out of line, since kernels often fetch many times.
template <int CHANNELS, int AXES>
static __device__ __attribute__((noinline, pure)) Words<CHANNELS> sample(const gpuvp_texture &source, float x, float y,
                                                                         float z, int slice) {
  Words<CHANNELS> sum = {};
  if (!source.texels) return sum;
  bool filters = source.is_filtered;
  Span across = locate(source, 0, x, filters);
  Span down = AXES > 1 ? locate(source, 1, y, filters) : Span{0, 0, 0};
  Span deep = AXES > 2 ? locate(source, 2, z, filters) : Span{slice, slice, 0};
  if ((source.channel_format & GPUVP_CHANNEL_SIZE) == 2 && source.channels == CHANNELS) {
    if (!filters) return read_texel<CHANNELS, true>(source, across.first, down.first, deep.first);
#pragma unroll
    for (int corner = 0; corner < 1 << AXES; corner++) mix_in<CHANNELS, true>(sum, source, across, down, deep, corner);
    return sum;
  }
  if (!filters) return read_texel<CHANNELS>(source, across.first, down.first, deep.first);
#pragma nounroll
  for (int corner = 0; corner < 1 << AXES; corner++) mix_in<CHANNELS, false>(sum, source, across, down, deep, corner);
  return sum;
}

// One channel of the four texels that filtering would mix.
static __device__ __attribute__((noinline, pure, unused)) Words<4> gather(const gpuvp_texture &source, float x, float y,
                                                                          int channel) {
  Words<4> result = {};
  if (!source.texels) return result;
  Span across = locate(source, 0, x, true), down = locate(source, 1, y, true);
#pragma unroll
  for (int corner = 0; corner < 4; corner++) {
    int column = corner == 1 || corner == 2 ? across.second : across.first, row = corner < 2 ? down.second : down.first;
    const Words<4> texel = read_texel<4>(source, column, row, 0);
    result.word[corner] = channel < 2 ? texel.word[0] : texel.word[2];
    if (channel & 1) result.word[corner] = channel < 2 ? texel.word[1] : texel.word[3];
  }
  return result;
}

template <int CHANNELS>
static __device__ __attribute__((noinline, pure)) Words<CHANNELS> convert(const gpuvp_texture &source, int x) {
  return read_texel<CHANNELS>(source, x, 0, 0);
}

template <class T>
struct Texel {
  using Channel = typename __gpuvp_texel<T>::Channel;
  static constexpr int CHANNELS = __gpuvp_texel<T>::CHANNELS, KIND = __gpuvp_texel<T>::KIND;
  static_assert(CHANNELS > 0, "a texel has one, two or four channels: floats, or integers of up to 32 bits");
  static constexpr bool IS_FLOAT = KIND == cudaChannelFormatKindFloat;
  static constexpr int CODE =
      GPUVP_TEXEL(sizeof(Channel) / 2 | (IS_FLOAT                              ? GPUVP_CHANNEL_FLOAT
                                         : KIND == cudaChannelFormatKindSigned ? GPUVP_CHANNEL_SIGNED
                                                                               : 0),
                  CHANNELS);

  static __device__ __forceinline__ T from(Words<CHANNELS> words) {
    Channel channels[CHANNELS];
#pragma unroll
    for (int i = 0; i < CHANNELS; i++)
      channels[i] = IS_FLOAT ? (Channel)as_float(words.word[i]) : (Channel)words.word[i];
    return __builtin_bit_cast(T, channels);
  }
};

static __device__ __forceinline__ int nearest(const gpuvp_texture &source, int axis, float coordinate) {
  return (int)clamp_place(coordinate, 0, (float)(source.size[axis] - 1));
}

template <class T, int AXES>
static __device__ __forceinline__ T fetch(const gpuvp_texture &source, float x, float y, float z, int slice) {
  if (source.plain_texel != Texel<T>::CODE)
    return Texel<T>::from(sample<Texel<T>::CHANNELS, AXES>(source, x, y, z, slice));
  const char *row = source.texels + (AXES > 2 ? nearest(source, 2, z) : slice) * source.slice_bytes;
  if (AXES > 1) row += (size_t)nearest(source, 1, y) * source.row_bytes;
  return ((const T *)row)[nearest(source, 0, x)];
}

// Beyond the ends of linear memory lie zeros.
template <class T>
static __device__ __forceinline__ T fetch_element(const gpuvp_texture &source, int index) {
  if ((unsigned)index >= (unsigned)source.size[0]) return T();
  if (source.plain_texel == Texel<T>::CODE) return ((const T *)source.texels)[(unsigned)index];
  return Texel<T>::from(convert<Texel<T>::CHANNELS>(source, index));
}

// The faces are +x, -x, +y, -y, +z and -z. Filtering stays within one.
template <class T>
static __device__ __forceinline__ T fetch_from_cube(const gpuvp_texture &source, float x, float y, float z, int cube) {
  float length_x = __builtin_fabsf(x), length_y = __builtin_fabsf(y), length_z = __builtin_fabsf(z);
  int axis = length_x > length_y && length_x > length_z ? 0 : length_y > length_z ? 1 : 2;
  float major = axis == 0 ? x : axis == 1 ? y : z, length = __builtin_fabsf(major);
  float across = axis == 0 ? -z / major : axis == 1 ? x / length : x / major;
  float down = axis == 1 ? z / major : -y / length;
  float scale = source.has_normalized_coordinates ? 0.5f : 0.5f * (float)source.size[0];
  int slice = 6 * clamp_index(cube, source.size[2] / 6) + 2 * axis + (major < 0);
  return fetch<T, 2>(source, (across + 1) * scale, (down + 1) * scale, 0, slice);
}

}  // namespace __gpuvp
#endif
