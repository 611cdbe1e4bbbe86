// CUDA's atomic functions. Each returns the old value. The _block and _system forms are the same as the plain one,
// since an atomic is performed where its memory is ordered for everybody.
#pragma once

#include "host_defines.h"

#ifdef __CUDACC__
#include "kernel_abi.h"

// Programs build locks from atomics without fences, so the compiler is kept from moving other accesses across one.
#define GPUVP_ATOMIC(name, T, parameters, ...)          \
  static __device__ __forceinline__ T name parameters { \
    T old;                                              \
    __atomic_signal_fence(__ATOMIC_SEQ_CST);            \
    __VA_ARGS__;                                        \
    __atomic_signal_fence(__ATOMIC_SEQ_CST);            \
    return old;                                         \
  }

#define GPUVP_ATOMIC_FETCH(name, T, builtin) \
  GPUVP_ATOMIC(name, T, (T * address, T value), old = builtin(address, value, __ATOMIC_RELAXED))
#define GPUVP_ATOMIC_EXCHANGE(T) \
  GPUVP_ATOMIC(atomicExch, T, (T * address, T value), __atomic_exchange(address, &value, &old, __ATOMIC_RELAXED))
#define GPUVP_ATOMIC_WRAP(name, operation)                                                            \
  GPUVP_ATOMIC(name, unsigned, (unsigned *address, unsigned limit),                                   \
               asm volatile(".insn r 0x2f, 2, %3, %0, %1, %2" : "=r"(old) : "r"(address), "r"(limit), \
                            "i"(operation << 2) : "memory"))

#define GPUVP_INTEGER_ATOMICS(T)                                                 \
  GPUVP_ATOMIC_FETCH(atomicAdd, T, __atomic_fetch_add)                           \
  GPUVP_ATOMIC_FETCH(atomicSub, T, __atomic_fetch_sub)                           \
  GPUVP_ATOMIC_FETCH(atomicMin, T, __atomic_fetch_min)                           \
  GPUVP_ATOMIC_FETCH(atomicMax, T, __atomic_fetch_max)                           \
  GPUVP_ATOMIC_FETCH(atomicAnd, T, __atomic_fetch_and)                           \
  GPUVP_ATOMIC_FETCH(atomicOr, T, __atomic_fetch_or)                             \
  GPUVP_ATOMIC_FETCH(atomicXor, T, __atomic_fetch_xor)                           \
  GPUVP_ATOMIC_EXCHANGE(T)                                                       \
  GPUVP_ATOMIC(atomicCAS, T, (T * address, T expected, T value), old = expected, \
               __atomic_compare_exchange_n(address, &old, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))

GPUVP_INTEGER_ATOMICS(int)
GPUVP_INTEGER_ATOMICS(unsigned)
GPUVP_INTEGER_ATOMICS(long long)
GPUVP_INTEGER_ATOMICS(unsigned long long)
GPUVP_ATOMIC_FETCH(atomicAdd, float, __atomic_fetch_add)
GPUVP_ATOMIC_FETCH(atomicAdd, double, __atomic_fetch_add)
GPUVP_ATOMIC_EXCHANGE(float)
GPUVP_ATOMIC_WRAP(atomicInc, KERNEL_ATOMIC_INCREMENT)
GPUVP_ATOMIC_WRAP(atomicDec, KERNEL_ATOMIC_DECREMENT)

// The SM swaps no less than 32 bits.
static __device__ __forceinline__ unsigned short atomicCAS(unsigned short *address, unsigned short expected,
                                                           unsigned short value) {
  unsigned *word = (unsigned *)((unsigned long)address & ~3ul);
  unsigned shift = ((unsigned long)address & 2) * 8;
  for (unsigned others = 0;;) {
    unsigned guess = others | (unsigned)expected << shift;
    unsigned old = atomicCAS(word, guess, others | (unsigned)value << shift);
    if (old == guess || (unsigned short)(old >> shift) != expected) return (unsigned short)(old >> shift);
    others = old & ~(0xffffu << shift);
  }
}

#define atomicAdd_block atomicAdd
#define atomicSub_block atomicSub
#define atomicMin_block atomicMin
#define atomicMax_block atomicMax
#define atomicAnd_block atomicAnd
#define atomicOr_block atomicOr
#define atomicXor_block atomicXor
#define atomicExch_block atomicExch
#define atomicCAS_block atomicCAS
#define atomicInc_block atomicInc
#define atomicDec_block atomicDec
#define atomicAdd_system atomicAdd
#define atomicSub_system atomicSub
#define atomicMin_system atomicMin
#define atomicMax_system atomicMax
#define atomicAnd_system atomicAnd
#define atomicOr_system atomicOr
#define atomicXor_system atomicXor
#define atomicExch_system atomicExch
#define atomicCAS_system atomicCAS
#define atomicInc_system atomicInc
#define atomicDec_system atomicDec

#undef GPUVP_INTEGER_ATOMICS
#undef GPUVP_ATOMIC_WRAP
#undef GPUVP_ATOMIC_EXCHANGE
#undef GPUVP_ATOMIC_FETCH
#undef GPUVP_ATOMIC
#endif
