// surf2Dread, surf2Dwrite and their kin, for surface objects and for references. x counts bytes.
#pragma once

#include "texture_references.h"
#include "texture_sampler.h"

#ifdef __CUDACC__
namespace __gpuvp {

// Takes an object or a reference alike.
class Surface {
 public:
  __device__ Surface(cudaSurfaceObject_t object) : array_(*(const gpuvp_texture *)object) {}
  __device__ Surface(const surfaceReference &reference) : array_(reference.descriptor) {}

  template <class T>
  __device__ __forceinline__ T read(int x, int y, int slice, cudaSurfaceBoundaryMode mode) const {
    const T *place = find<T>(x, y, slice, mode);
    return place ? *place : T();
  }

  template <class T>
  __device__ __forceinline__ void write(T value, int x, int y, int slice, cudaSurfaceBoundaryMode mode) const {
    if (T *place = find<T>(x, y, slice, mode)) *place = value;
  }

 private:
  // Null if the access is to be left out. A trap is an illegal address.
  template <class T>
  __device__ __forceinline__ T *find(int x, int y, int slice, cudaSurfaceBoundaryMode mode) const {
    int last_x = (int)array_.row_bytes - (int)sizeof(T);
    if (mode == cudaBoundaryModeClamp) {
      x = clamp_index(x, last_x + 1);
      y = clamp_index(y, array_.size[1]);
      slice = clamp_index(slice, array_.size[2]);
    } else if ((x | y | slice) < 0 || x > last_x || y >= array_.size[1] || slice >= array_.size[2]) {
      if (mode == cudaBoundaryModeTrap) *(volatile char *)1 = 0;
      return nullptr;
    }
    return (T *)(array_.texels + slice * array_.slice_bytes + (size_t)y * array_.row_bytes + x);
  }

  const gpuvp_texture &array_;
};

}  // namespace __gpuvp

// The last arguments are the parameters between the surface and the mode.
#define GPUVP_SURFACE(name, row, slice, ...)                                                                \
  template <class T>                                                                                        \
  static __device__ __forceinline__ T name##read(__gpuvp::Surface array, __VA_ARGS__,                       \
                                                 cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {     \
    return array.read<T>(x, row, slice, mode);                                                              \
  }                                                                                                         \
  template <class T>                                                                                        \
  static __device__ __forceinline__ void name##read(T *value, __gpuvp::Surface array, __VA_ARGS__,          \
                                                    cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {  \
    *value = array.read<T>(x, row, slice, mode);                                                            \
  }                                                                                                         \
  template <class T>                                                                                        \
  static __device__ __forceinline__ void name##write(T value, __gpuvp::Surface array, __VA_ARGS__,          \
                                                     cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) { \
    array.write(value, x, row, slice, mode);                                                                \
  }
GPUVP_SURFACE(surf1D, 0, 0, int x)
GPUVP_SURFACE(surf2D, y, 0, int x, int y)
GPUVP_SURFACE(surf3D, y, z, int x, int y, int z)
GPUVP_SURFACE(surf1DLayered, 0, layer, int x, int layer)
GPUVP_SURFACE(surf2DLayered, y, layer, int x, int y, int layer)
GPUVP_SURFACE(surfCubemap, y, face, int x, int y, int face)
GPUVP_SURFACE(surfCubemapLayered, y, layer_face, int x, int y, int layer_face)
#undef GPUVP_SURFACE
#endif
