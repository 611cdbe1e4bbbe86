// Reductions and scans over a tile or a coalesced group, by shuffles.
#pragma once

#include "../cooperative_groups.h"

#ifdef __CUDACC__
#define GPUVP_DEVICE __device__ __forceinline__

namespace cooperative_groups {

#define GPUVP_OPERATION(name, expression)                                 \
  template <class T>                                                      \
  struct name {                                                           \
    GPUVP_DEVICE T operator()(T a, T b) const { return (T)(expression); } \
  };
GPUVP_OPERATION(plus, a + b)
GPUVP_OPERATION(less, b < a ? b : a)
GPUVP_OPERATION(greater, a < b ? b : a)
GPUVP_OPERATION(bit_and, (a & b))
GPUVP_OPERATION(bit_or, a | b)
GPUVP_OPERATION(bit_xor, a ^ b)
#undef GPUVP_OPERATION

namespace details {

template <class Group, class T, class Operation>
GPUVP_DEVICE T scan_in_warp(const Group &group, T value, Operation operation) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const T earlier = group.shfl_up(value, distance);
    if (group.thread_rank() >= distance) value = operation(earlier, value);
  }
  return value;
}

// Gives the thread's own inclusive result, and what goes before it. `before` is left alone for the first thread.
template <class T, class Operation>
GPUVP_DEVICE T scan(const coalesced_group &group, T value, Operation operation, T &before) {
  value = scan_in_warp(group, value, operation);
  const T earlier = group.shfl_up(value, 1);
  if (group.thread_rank()) before = earlier;
  return value;
}

template <unsigned SIZE, class T, class Operation>
GPUVP_DEVICE T scan(const thread_block_tile<SIZE> &tile, T value, Operation operation, T &before) {
  const thread_block_tile<(SIZE < CHUNK_THREADS ? SIZE : (unsigned)CHUNK_THREADS)> chunk(tile);
  value = scan_in_warp(chunk, value, operation);
  const T earlier = chunk.shfl_up(value, 1);
  if (chunk.thread_rank()) before = earlier;
  if (SIZE <= CHUNK_THREADS) return value;

  T *totals = slots_of_tile<T>(SIZE);
  if (chunk.thread_rank() == CHUNK_THREADS - 1) totals[chunk.meta_group_rank()] = value;
  tile.sync();
  if (chunk.meta_group_rank()) {
    T start = totals[0];
    for (unsigned i = 1; i < chunk.meta_group_rank(); i++) start = operation(start, totals[i]);
    value = operation(start, value);
    before = chunk.thread_rank() ? (T)operation(start, earlier) : start;
  }
  tile.sync();
  return value;
}

}  // namespace details

template <class Group, class T, class Operation = plus<T>>
GPUVP_DEVICE T inclusive_scan(const Group &group, T value, Operation operation = {}) {
  T before = value;
  return details::scan(group, value, operation, before);
}

template <class Group, class T, class Operation = plus<T>>
GPUVP_DEVICE T exclusive_scan(const Group &group, T value, Operation operation = {}) {
  T before{};
  details::scan(group, value, operation, before);
  return before;
}

template <class T, class Operation>
GPUVP_DEVICE T reduce(const coalesced_group &group, T value, Operation operation) {
  return group.shfl(details::scan_in_warp(group, value, operation), group.size() - 1);
}

template <unsigned SIZE, class T, class Operation>
GPUVP_DEVICE T reduce(const thread_block_tile<SIZE> &tile, T value, Operation operation) {
  const unsigned chunk_size = SIZE < details::CHUNK_THREADS ? SIZE : (unsigned)details::CHUNK_THREADS;
  const thread_block_tile<chunk_size> chunk(tile);
#pragma unroll
  for (unsigned bit = chunk_size / 2; bit; bit /= 2) value = operation(value, chunk.shfl_xor(value, bit));
  if (SIZE == chunk_size) return value;

  T *totals = details::slots_of_tile<T>(SIZE);
  if (chunk.thread_rank() == 0) totals[chunk.meta_group_rank()] = value;
  tile.sync();
  value = totals[0];
  for (unsigned i = 1; i < SIZE / chunk_size; i++) value = operation(value, totals[i]);
  tile.sync();
  return value;
}

}  // namespace cooperative_groups

#undef GPUVP_DEVICE
#endif
