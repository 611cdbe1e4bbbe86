// Spin locks, for the workloads that take them.
#pragma once

// They run this many blocks of one warp, each thread taking many items in turn.
constexpr unsigned LOCKING_BLOCKS = 16, LOCKING_THREADS = 32;

__device__ inline bool try_lock(unsigned *lock) { return atomicCAS(lock, 0, 1) == 0; }
__device__ inline void unlock(unsigned *lock) { atomicExch(lock, 0); }
