// The one copy and the one fill that all of CUDA's come down to.
#pragma once

#include "sw/runtime/context.h"

enum pace { BLOCKING, ASYNCHRONOUS };

// A pitch counts only if there are several rows.
struct transfer {
  void *destination;
  const void *source;  // of a copy
  size_t row_bytes, rows;
  size_t destination_pitch, source_pitch;
  cudaStream_t stream;
  enum pace pace;
};

cudaError_t gpuvp_copy(struct transfer transfer, enum cudaMemcpyKind kind);
cudaError_t gpuvp_fill(struct transfer transfer, int value);

// Writes the runtime's own data to the GPU, in no order with the program's streams, and waits until it is there.
cudaError_t gpuvp_upload(uint64_t destination, const void *source, size_t bytes);

bool gpuvp_gpu_reaches(const void *pointer);

static inline bool is_on_gpu(const void *pointer) {
  return address_of(pointer) >= GPUVP_RESERVED_START && address_of(pointer) < GPUVP_RESERVED_END;
}
