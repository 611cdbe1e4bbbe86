// Memory in rows, and in slices of rows.
#include "sw/runtime/memory.h"

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t row_bytes, size_t rows) {
  if (!pitch) return gpuvp_result(cudaErrorInvalidValue);
  size_t padded_bytes = row_bytes + -row_bytes % GPUVP_ALLOCATION_ALIGNMENT, bytes;
  if (padded_bytes < row_bytes || __builtin_mul_overflow(padded_bytes, rows, &bytes)) bytes = SIZE_MAX;
  cudaError_t error = cudaMalloc(pointer, bytes);
  if (!error) *pitch = padded_bytes;
  return error;
}

static cudaError_t copy_rows(struct transfer transfer, enum cudaMemcpyKind kind) {
  bool fits = transfer.row_bytes <= transfer.destination_pitch && transfer.row_bytes <= transfer.source_pitch;
  return gpuvp_result(fits ? gpuvp_copy(transfer, kind) : cudaErrorInvalidPitchValue);
}

cudaError_t cudaMemcpy2D(void *destination, size_t destination_pitch, const void *source, size_t source_pitch,
                         size_t row_bytes, size_t rows, enum cudaMemcpyKind kind) {
  return copy_rows(
      (struct transfer){destination, source, row_bytes, rows, destination_pitch, source_pitch, NULL, BLOCKING}, kind);
}

cudaError_t cudaMemcpy2DAsync(void *destination, size_t destination_pitch, const void *source, size_t source_pitch,
                              size_t row_bytes, size_t rows, enum cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rows(
      (struct transfer){destination, source, row_bytes, rows, destination_pitch, source_pitch, stream, ASYNCHRONOUS},
      kind);
}

static cudaError_t fill_rows(void *destination, size_t pitch, int value, size_t row_bytes, size_t rows,
                             cudaStream_t stream, enum pace pace) {
  if (row_bytes > pitch) return gpuvp_result(cudaErrorInvalidValue);
  return gpuvp_result(gpuvp_fill((struct transfer){destination, NULL, row_bytes, rows, pitch, 0, stream, pace}, value));
}

cudaError_t cudaMemset2D(void *destination, size_t pitch, int value, size_t row_bytes, size_t rows) {
  return fill_rows(destination, pitch, value, row_bytes, rows, NULL, BLOCKING);
}

cudaError_t cudaMemset2DAsync(void *destination, size_t pitch, int value, size_t row_bytes, size_t rows,
                              cudaStream_t stream) {
  return fill_rows(destination, pitch, value, row_bytes, rows, stream, ASYNCHRONOUS);
}
