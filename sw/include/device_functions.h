// Barriers, fences, clocks, and the intrinsics on integers and bits.
#pragma once

#include "host_defines.h"

#ifdef __CUDACC__
#include "kernel_abi.h"

#define GPUVP_DEVICE static __device__ __forceinline__

GPUVP_DEVICE void __syncthreads() { asm volatile(".insn r %0, 0, 0, x0, x0, x0" ::"i"(KERNEL_OPCODE_WARP) : "memory"); }

// The SM has one fence, which serves every scope.
GPUVP_DEVICE void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
GPUVP_DEVICE void __threadfence_block() { __threadfence(); }
GPUVP_DEVICE void __threadfence_system() { __threadfence(); }

GPUVP_DEVICE void __trap() { __builtin_debugtrap(); }

// The clobber keeps the accesses that a program times between its two readings.
GPUVP_DEVICE long long clock64() {
  long long cycles;
  asm volatile("rdcycle %0" : "=r"(cycles)::"memory");
  return cycles;
}
GPUVP_DEVICE long clock() { return clock64(); }

template <class T>
GPUVP_DEVICE T __ldg(const T *address) {
  return *address;
}

GPUVP_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
GPUVP_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
GPUVP_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
GPUVP_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
GPUVP_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
GPUVP_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

GPUVP_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
GPUVP_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
GPUVP_DEVICE int __clz(int x) { return __builtin_clzg((unsigned)x, 32); }
GPUVP_DEVICE int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
GPUVP_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
GPUVP_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
GPUVP_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
GPUVP_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }

GPUVP_DEVICE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
GPUVP_DEVICE int __mul24(int x, int y) {
  return (int)((long)((int)((unsigned)x << 8) >> 8) * ((int)((unsigned)y << 8) >> 8));
}
GPUVP_DEVICE int __mulhi(int x, int y) { return (int)((long)x * y >> 32); }
GPUVP_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return (unsigned)((unsigned long)x * y >> 32); }
GPUVP_DEVICE long long __mul64hi(long long x, long long y) { return (long long)((__int128)x * y >> 64); }
GPUVP_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return (unsigned long long)((unsigned __int128)x * y >> 64);
}

#undef GPUVP_DEVICE
#endif
