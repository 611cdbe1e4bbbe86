// Loads and stores that say how the caches should treat them: CUDA's own, and gpuvp's __stcp and __ldcc. They take any
// type that can be copied as bytes, and a hint never changes what a program computes.
#pragma once

#include "host_defines.h"

#ifdef __CUDACC__
#include "kernel_abi.h"

#define GPUVP_DEVICE static __device__ __forceinline__

namespace gpuvp_hints {

// A value travels in pieces as wide as its alignment allows, and a float in a float register.
template <unsigned Alignment>
struct Bits {
  typedef unsigned long long Type;
};
template <>
struct Bits<4> {
  typedef unsigned Type;
};
template <>
struct Bits<2> {
  typedef unsigned short Type;
};
template <>
struct Bits<1> {
  typedef unsigned char Type;
};

template <class T>
struct Pieces {
  typedef T Whole;  // also keeps a stored value from taking part in deduction
  typedef typename Bits<alignof(T)>::Type Type;
  Type piece[sizeof(T) / (alignof(T) < 8 ? alignof(T) : 8)];
};
template <>
struct Pieces<float> {
  typedef float Whole, Type;
  Type piece[1];
};
template <>
struct Pieces<double> {
  typedef double Whole, Type;
  Type piece[1];
};

// The operand in memory tells the compiler which bytes the instruction touches.
#define GPUVP_HINTED_PIECE(Piece, registers, kind)                                                               \
  template <int Hint>                                                                                            \
  GPUVP_DEVICE void load_piece(Piece &value, const Piece *address) {                                             \
    asm volatile(".insn r %3, %4, %5, %0, %1, x0"                                                                \
                 : "=" registers(value)                                                                          \
                 : "r"(address), "m"(*(const char(*)[sizeof(Piece)])address), "i"(KERNEL_OPCODE_HINTED),         \
                   "i"(__builtin_ctz(sizeof(Piece))), "i"(kind | Hint));                                         \
  }                                                                                                              \
  template <int Hint>                                                                                            \
  GPUVP_DEVICE void store_piece(Piece value, Piece *address) {                                                   \
    asm volatile(".insn r %3, %4, %5, x0, %1, %2"                                                                \
                 : "=m"(*(char(*)[sizeof(Piece)])address)                                                        \
                 : "r"(address), registers(value), "i"(KERNEL_OPCODE_HINTED), "i"(__builtin_ctz(sizeof(Piece))), \
                   "i"(KERNEL_HINTED_STORE | kind | Hint));                                                      \
  }
GPUVP_HINTED_PIECE(unsigned char, "r", 0)
GPUVP_HINTED_PIECE(unsigned short, "r", 0)
GPUVP_HINTED_PIECE(unsigned, "r", 0)
GPUVP_HINTED_PIECE(unsigned long long, "r", 0)
GPUVP_HINTED_PIECE(float, "f", KERNEL_HINTED_FLOAT)
GPUVP_HINTED_PIECE(double, "f", KERNEL_HINTED_FLOAT)
#undef GPUVP_HINTED_PIECE

enum { AS_VOLATILE = -1 };

template <int Hint, class T>
GPUVP_DEVICE T load(const T *address) {
  typedef typename Pieces<T>::Type Piece;
  Pieces<T> value;
  for (unsigned index = 0; index * sizeof(Piece) < sizeof(T); index++) {
    if (Hint == AS_VOLATILE) {
      value.piece[index] = ((const volatile Piece *)address)[index];
    } else {
      load_piece<Hint & 3>(value.piece[index], (const Piece *)address + index);
    }
  }
  return __builtin_bit_cast(T, value);
}

template <int Hint, class T>
GPUVP_DEVICE void store(T *address, const T &whole) {
  typedef typename Pieces<T>::Type Piece;
  const Pieces<T> value = __builtin_bit_cast(Pieces<T>, whole);
  for (unsigned index = 0; index * sizeof(Piece) < sizeof(T); index++) {
    store_piece<Hint>(value.piece[index], (Piece *)address + index);
  }
}

}  // namespace gpuvp_hints

#define GPUVP_HINTED_LOAD(name, hint)        \
  template <class T>                         \
  GPUVP_DEVICE T name(const T *address) {    \
    return gpuvp_hints::load<hint>(address); \
  }
#define GPUVP_HINTED_STORE(name, hint)                                               \
  template <class T>                                                                 \
  GPUVP_DEVICE void name(T *address, typename gpuvp_hints::Pieces<T>::Whole value) { \
    gpuvp_hints::store<hint>(address, value);                                        \
  }
GPUVP_HINTED_LOAD(__ldca, KERNEL_HINT_NONE)
GPUVP_HINTED_LOAD(__ldcg, KERNEL_HINT_GLOBAL)
GPUVP_HINTED_LOAD(__ldcs, KERNEL_HINT_STREAM)
GPUVP_HINTED_LOAD(__ldlu, KERNEL_HINT_STREAM)
GPUVP_HINTED_LOAD(__ldcv, gpuvp_hints::AS_VOLATILE)
GPUVP_HINTED_LOAD(__ldcc, KERNEL_HINT_SELECTIVE)
GPUVP_HINTED_STORE(__stwb, KERNEL_HINT_NONE)
GPUVP_HINTED_STORE(__stwt, KERNEL_HINT_NONE)
GPUVP_HINTED_STORE(__stcg, KERNEL_HINT_GLOBAL)
GPUVP_HINTED_STORE(__stcs, KERNEL_HINT_STREAM)
GPUVP_HINTED_STORE(__stcp, KERNEL_HINT_SELECTIVE)
#undef GPUVP_HINTED_LOAD
#undef GPUVP_HINTED_STORE

#undef GPUVP_DEVICE
#endif
