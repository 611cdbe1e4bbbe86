// tex2D and its kin, for texture objects and for references.
#pragma once

#include "texture_references.h"
#include "texture_sampler.h"

#ifdef __CUDACC__
namespace __gpuvp {

// What fetching a reference's texel gives: itself, or as many floats as it has channels.
template <class T, cudaTextureReadMode MODE, int CHANNELS = __gpuvp_texel<T>::CHANNELS>
struct Fetched {
  using Type = T;
};
template <class T>
struct Fetched<T, cudaReadModeNormalizedFloat, 1> {
  using Type = decltype(__builtin_choose_expr(__is_class(T), float1(), float()));
};
template <class T>
struct Fetched<T, cudaReadModeNormalizedFloat, 2> {
  using Type = float2;
};
template <class T>
struct Fetched<T, cudaReadModeNormalizedFloat, 4> {
  using Type = float4;
};

}  // namespace __gpuvp

#define GPUVP_UNWRAP(...) __VA_ARGS__

// `result` may use the type T, the descriptor `source`, and the parameters.
#define GPUVP_OBJECT_FETCH(name, parameters, ...)                                                               \
  template <class T>                                                                                            \
  static __device__ __forceinline__ T name(cudaTextureObject_t object, GPUVP_UNWRAP parameters) {               \
    const gpuvp_texture &source = *(const gpuvp_texture *)object;                                               \
    return __VA_ARGS__;                                                                                         \
  }                                                                                                             \
  template <class T>                                                                                            \
  static __device__ __forceinline__ void name(T *result, cudaTextureObject_t object, GPUVP_UNWRAP parameters) { \
    const gpuvp_texture &source = *(const gpuvp_texture *)object;                                               \
    *result = __VA_ARGS__;                                                                                      \
  }
#define GPUVP_FETCH(name, shape, parameters, ...)                                                            \
  GPUVP_OBJECT_FETCH(name, parameters, __VA_ARGS__)                                                          \
  template <class Stored, cudaTextureReadMode MODE, class T = typename __gpuvp::Fetched<Stored, MODE>::Type> \
  static __device__ __forceinline__ T name(const texture<Stored, cudaTextureType##shape, MODE> &reference,   \
                                           GPUVP_UNWRAP parameters) {                                        \
    const gpuvp_texture &source = reference.descriptor;                                                      \
    return __VA_ARGS__;                                                                                      \
  }

// clang-format off
GPUVP_FETCH(tex1Dfetch, 1D, (int x), __gpuvp::fetch_element<T>(source, x))
GPUVP_FETCH(tex1D, 1D, (float x), __gpuvp::fetch<T, 1>(source, x, 0, 0, 0))
GPUVP_FETCH(tex2D, 2D, (float x, float y), __gpuvp::fetch<T, 2>(source, x, y, 0, 0))
GPUVP_FETCH(tex3D, 3D, (float x, float y, float z), __gpuvp::fetch<T, 3>(source, x, y, z, 0))
GPUVP_FETCH(tex1DLayered, 1DLayered, (float x, int layer),
            __gpuvp::fetch<T, 1>(source, x, 0, 0, __gpuvp::clamp_index(layer, source.size[2])))
GPUVP_FETCH(tex2DLayered, 2DLayered, (float x, float y, int layer),
            __gpuvp::fetch<T, 2>(source, x, y, 0, __gpuvp::clamp_index(layer, source.size[2])))
GPUVP_FETCH(texCubemap, Cubemap, (float x, float y, float z), __gpuvp::fetch_from_cube<T>(source, x, y, z, 0))
GPUVP_FETCH(texCubemapLayered, CubemapLayered, (float x, float y, float z, int layer),
            __gpuvp::fetch_from_cube<T>(source, x, y, z, layer))
GPUVP_OBJECT_FETCH(tex2Dgather, (float x, float y, int channel = 0),
                   __gpuvp::Texel<T>::from(__gpuvp::gather(source, x, y, channel)))
// clang-format on

#undef GPUVP_FETCH
#undef GPUVP_OBJECT_FETCH
#undef GPUVP_UNWRAP
#endif
