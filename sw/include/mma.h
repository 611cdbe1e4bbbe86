// nvcuda::wmma as Volta has it: halves in 16x16x16, 32x8x16 and 8x32x16, summed in float or in half.
//
// A fragment is cut into the 8 x 16, 16 x 8 and 8 x 8 tiles of the SM's matrix instruction (kernel_abi.h), so each
// mma_sync is four instructions. As in CUDA, a program may not count on which element lies where. In a warp of 64
// lanes, each half holds a whole fragment.
#pragma once

#include "cuda_fp16.h"

#ifdef __CUDACC__
namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace details {

#define GPUVP_DEVICE static __device__ __forceinline__

enum { TILE_SIDE = 8, DEPTH = 16, LANES = 32 };

// What one register holds of a tile of sums. It is kept as a vector, since only from one of those can the compiler
// take elements without going through the stack.
template <class T>
struct Register;
template <>
struct Register<float> {
  typedef float Sums __attribute__((vector_size(8)));
  typedef double Operand;
  enum { GROUP = KERNEL_GROUP_MATRIX_SINGLE };
};
template <>
struct Register<__half> {
  typedef _Float16 Sums __attribute__((vector_size(4)));
  typedef float Operand;
  enum { GROUP = KERNEL_GROUP_MATRIX_HALF };
};

template <class T, class Tile, int TILES>
struct Storage {
  enum { num_elements = TILES * sizeof(Tile) / sizeof(T), num_storage_elements = num_elements };
  typedef T element_type;
  typedef T storage_element_type;
  union {
    Tile tiles[TILES];
    T x[num_elements];
  };
};

template <int M, int N, int K>
struct Shape {
  static_assert(K == DEPTH && M * N == 256 && M % TILE_SIDE == 0 && N % TILE_SIDE == 0,
                "Volta's tensor cores take 16x16x16, 32x8x16 and 8x32x16");
  enum { ROWS = M / TILE_SIDE, COLUMNS = N / TILE_SIDE };
};

// Each lane reads four halves that lie together. `along_depth` says that neighbours in memory differ in k.
template <int TILES>
GPUVP_DEVICE void load_factor(unsigned long (&tiles)[TILES], const __half *from, unsigned stride, bool along_depth) {
  const unsigned long first = __gpuvp_lane() % LANES * 4, run = along_depth ? DEPTH : TILE_SIDE;
  from += first / run * stride + first % run;
#pragma unroll
  for (unsigned long tile = 0; tile < TILES; tile++) {
    tiles[tile] = *(const unsigned long *)(from + tile * TILE_SIDE * (along_depth ? stride : 1));
  }
}

// Where the first of a lane's two elements of a tile lies. The second is in the next column.
template <int COLUMNS, class T>
GPUVP_DEVICE T *place_of(T *matrix, unsigned tile, unsigned long stride, layout_t layout) {
  const unsigned long first = __gpuvp_lane() % LANES * 2;
  const unsigned long row_step = layout == mem_row_major ? stride : 1,
                      column_step = layout == mem_row_major ? 1 : stride;
  matrix += first / TILE_SIDE * row_step + first % TILE_SIDE * column_step;
  return matrix + TILE_SIDE * (tile / COLUMNS * row_step + tile % COLUMNS * column_step);
}

template <class T, class Tile, int TILES>
GPUVP_DEVICE void convert(Storage<T, Tile, TILES> &to, const Storage<T, Tile, TILES> &from) {
#pragma unroll
  for (int i = 0; i < TILES; i++) to.tiles[i] = from.tiles[i];
}

template <class T, class Tile, class From, class FromTile, int TILES>
GPUVP_DEVICE void convert(Storage<T, Tile, TILES> &to, const Storage<From, FromTile, TILES> &from) {
#pragma unroll
  for (int i = 0; i < to.num_elements; i++) to.x[i] = (T)(float)from.x[i];
}

GPUVP_DEVICE float clamp_to_finite(float x, float most) { return x != x ? 0 : fminf(fmaxf(x, -most), most); }

}  // namespace details

template <class Use, int M, int N, int K, class T, class Layout = void>
struct fragment {
  static_assert(sizeof(T) == 0, "Volta's tensor cores multiply halves, and sum in float or half");
};

template <int M, int N, int K, class Layout>
struct fragment<matrix_a, M, N, K, __half, Layout>
    : details::Storage<__half, unsigned long, details::Shape<M, N, K>::ROWS> {};

template <int M, int N, int K, class Layout>
struct fragment<matrix_b, M, N, K, __half, Layout>
    : details::Storage<__half, unsigned long, details::Shape<M, N, K>::COLUMNS> {};

template <int M, int N, int K, class T>
struct fragment<accumulator, M, N, K, T>
    : details::Storage<T, typename details::Register<T>::Sums,
                       details::Shape<M, N, K>::ROWS * details::Shape<M, N, K>::COLUMNS> {};

template <class T, class Tile, int TILES>
GPUVP_DEVICE void fill_fragment(details::Storage<T, Tile, TILES> &to,
                                const typename details::Storage<T, Tile, TILES>::element_type &value) {
  details::Storage<T, Tile, 1> one;
#pragma unroll
  for (T &element : one.x) element = value;
#pragma unroll
  for (Tile &tile : to.tiles) tile = one.tiles[0];
}

template <int M, int N, int K, class Layout>
GPUVP_DEVICE void load_matrix_sync(fragment<matrix_a, M, N, K, __half, Layout> &a, const __half *from,
                                   unsigned stride) {
  details::load_factor(a.tiles, from, stride, __is_same(Layout, row_major));
}

template <int M, int N, int K, class Layout>
GPUVP_DEVICE void load_matrix_sync(fragment<matrix_b, M, N, K, __half, Layout> &b, const __half *from,
                                   unsigned stride) {
  details::load_factor(b.tiles, from, stride, __is_same(Layout, col_major));
}

template <int M, int N, int K, class T>
GPUVP_DEVICE void load_matrix_sync(fragment<accumulator, M, N, K, T> &c, const T *from, unsigned stride,
                                   layout_t layout) {
#pragma unroll
  for (unsigned tile = 0; tile < c.num_elements / 2; tile++) {
    const T *place = details::place_of<N / details::TILE_SIDE>(from, tile, stride, layout);
    if (layout == mem_row_major) {
      c.tiles[tile] = __builtin_bit_cast(typename details::Register<T>::Sums,
                                         *(const typename details::Register<T>::Operand *)place);
    } else {
      c.x[2 * tile] = place[0], c.x[2 * tile + 1] = place[stride];
    }
  }
}

template <int M, int N, int K, class T>
GPUVP_DEVICE void store_matrix_sync(T *to, const fragment<accumulator, M, N, K, T> &d, unsigned stride,
                                    layout_t layout) {
#pragma unroll
  for (unsigned tile = 0; tile < d.num_elements / 2; tile++) {
    T *place = details::place_of<N / details::TILE_SIDE>(to, tile, stride, layout);
    if (layout == mem_row_major) {
      *(typename details::Register<T>::Operand *)place =
          __builtin_bit_cast(typename details::Register<T>::Operand, d.tiles[tile]);
    } else {
      place[0] = d.x[2 * tile], place[stride] = d.x[2 * tile + 1];
    }
  }
  __syncwarp(~0u);
}

template <int M, int N, int K, class D, class LayoutA, class LayoutB, class C>
GPUVP_DEVICE void mma_sync(fragment<accumulator, M, N, K, D> &d, const fragment<matrix_a, M, N, K, __half, LayoutA> &a,
                           const fragment<matrix_b, M, N, K, __half, LayoutB> &b,
                           const fragment<accumulator, M, N, K, C> &c, bool saturate_to_finite = false) {
  typedef typename __gpuvp_either<__is_same(C, D), D, float>::type Sum;
  enum {
    COLUMNS = N / details::TILE_SIDE,
    LAYOUT = (__is_same(LayoutA, col_major) ? KERNEL_MATRIX_A_BY_COLUMNS : 0) |
             (__is_same(LayoutB, col_major) ? KERNEL_MATRIX_B_BY_COLUMNS : 0),
  };
  fragment<accumulator, M, N, K, Sum> sums;
  details::convert(sums, c);
  __syncwarp(~0u);
#pragma unroll
  for (int tile = 0; tile < sums.num_elements / 2; tile++) {
    auto operand = __builtin_bit_cast(typename details::Register<Sum>::Operand, sums.tiles[tile]);
    asm volatile(".insn r4 %3, %4, %5, %0, %1, %2, %0"
                 : "+f"(operand)
                 : "r"(a.tiles[tile / COLUMNS]), "r"(b.tiles[tile % COLUMNS]), "i"(KERNEL_OPCODE_WARP),
                   "i"(details::Register<Sum>::GROUP), "i"(LAYOUT));
    sums.tiles[tile] = __builtin_bit_cast(typename details::Register<Sum>::Sums, operand);
  }
  details::convert(d, sums);
  if (!saturate_to_finite) return;
#pragma unroll
  for (D &element : d.x) element = (D)details::clamp_to_finite(element, sizeof(D) == 2 ? 65504 : __FLT_MAX__);
}

#undef GPUVP_DEVICE

}  // namespace wmma
}  // namespace nvcuda
#endif
