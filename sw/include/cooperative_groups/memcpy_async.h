// Copies that a group makes together. As on Volta, they pass through registers, and are done when the call returns.
#pragma once

#include "../cooperative_groups.h"

#ifdef __CUDACC__
namespace cooperative_groups {

template <class Group, class T>
__device__ __forceinline__ void memcpy_async(const Group &group, T *to, size_t room, const T *from, size_t count) {
  for (size_t i = group.thread_rank(); i < min(room, count); i += group.size()) to[i] = from[i];
}

template <class Group>
__device__ __forceinline__ void memcpy_async(const Group &group, void *to, const void *from, size_t bytes) {
  if (((size_t)to | (size_t)from | bytes) % sizeof(int)) {
    memcpy_async(group, (char *)to, bytes, (const char *)from, bytes);
  } else {
    memcpy_async(group, (int *)to, bytes / sizeof(int), (const int *)from, bytes / sizeof(int));
  }
}

template <class Group>
__device__ __forceinline__ void wait(const Group &group) {
  group.sync();
}

template <unsigned STAGES, class Group>
__device__ __forceinline__ void wait_prior(const Group &group) {
  group.sync();
}

}  // namespace cooperative_groups
#endif
