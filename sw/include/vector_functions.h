// make_float4 and its kin. Usable from C and C++.
#pragma once

#include "vector_types.h"

#define GPUVP_VECTOR_MAKER(type, parameters, ...)                     \
  static __inline__ __host__ __device__ type make_##type parameters { \
    type vector = {__VA_ARGS__};                                      \
    return vector;                                                    \
  }
#define GPUVP_VECTOR_MAKERS(name, element)                                \
  GPUVP_VECTOR_MAKER(name##1, (element x), x)                             \
  GPUVP_VECTOR_MAKER(name##2, (element x, element y), x, y)               \
  GPUVP_VECTOR_MAKER(name##3, (element x, element y, element z), x, y, z) \
  GPUVP_VECTOR_MAKER(name##4, (element x, element y, element z, element w), x, y, z, w)
GPUVP_VECTOR_ELEMENTS(GPUVP_VECTOR_MAKERS)
#undef GPUVP_VECTOR_MAKERS
#undef GPUVP_VECTOR_MAKER
