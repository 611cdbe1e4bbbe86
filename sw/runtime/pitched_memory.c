// Memory in rows. The GPU's copies and fills have one dimension, so each row is one of them.
#include "sw/runtime/context.h"

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t row_bytes, size_t rows) {
  if (!pitch) return gpuvp_result(cudaErrorInvalidValue);
  size_t padded_bytes = row_bytes + -row_bytes % GPUVP_ALLOCATION_ALIGNMENT, bytes;
  if (padded_bytes < row_bytes || __builtin_mul_overflow(padded_bytes, rows, &bytes)) bytes = SIZE_MAX;
  cudaError_t error = cudaMalloc(pointer, bytes);
  if (!error) *pitch = padded_bytes;
  return error;
}

// Rows with no gaps between them are one long row, and empty ones are one empty row.
static void join_rows(size_t *row_bytes, size_t *rows, bool have_gaps) {
  if (have_gaps && *row_bytes && *rows) return;
  if (__builtin_mul_overflow(*row_bytes, *rows, row_bytes)) *row_bytes = SIZE_MAX;
  *rows = 1;
}

// Only the last row waits, if any does.
static cudaError_t copy_rows(char *destination, size_t destination_pitch, const char *source, size_t source_pitch,
                             size_t row_bytes, size_t rows, enum cudaMemcpyKind kind, cudaStream_t stream,
                             bool blocking) {
  if (row_bytes > destination_pitch || row_bytes > source_pitch) return gpuvp_result(cudaErrorInvalidPitchValue);
  join_rows(&row_bytes, &rows, row_bytes < destination_pitch || row_bytes < source_pitch);
  for (; rows > 1; rows--, destination += destination_pitch, source += source_pitch) {
    cudaError_t error = cudaMemcpyAsync(destination, source, row_bytes, kind, stream);
    if (error) return error;
  }
  return blocking ? cudaMemcpy(destination, source, row_bytes, kind)
                  : cudaMemcpyAsync(destination, source, row_bytes, kind, stream);
}

cudaError_t cudaMemcpy2D(void *destination, size_t destination_pitch, const void *source, size_t source_pitch,
                         size_t row_bytes, size_t rows, enum cudaMemcpyKind kind) {
  return copy_rows(destination, destination_pitch, source, source_pitch, row_bytes, rows, kind, NULL, true);
}

cudaError_t cudaMemcpy2DAsync(void *destination, size_t destination_pitch, const void *source, size_t source_pitch,
                              size_t row_bytes, size_t rows, enum cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rows(destination, destination_pitch, source, source_pitch, row_bytes, rows, kind, stream, false);
}

static cudaError_t fill_rows(char *destination, size_t pitch, int value, size_t row_bytes, size_t rows,
                             cudaStream_t stream, bool blocking) {
  if (row_bytes > pitch) return gpuvp_result(cudaErrorInvalidValue);
  join_rows(&row_bytes, &rows, row_bytes < pitch);
  for (; rows > 1; rows--, destination += pitch) {
    cudaError_t error = cudaMemsetAsync(destination, value, row_bytes, stream);
    if (error) return error;
  }
  return blocking ? cudaMemset(destination, value, row_bytes) : cudaMemsetAsync(destination, value, row_bytes, stream);
}

cudaError_t cudaMemset2D(void *destination, size_t pitch, int value, size_t row_bytes, size_t rows) {
  return fill_rows(destination, pitch, value, row_bytes, rows, NULL, true);
}

cudaError_t cudaMemset2DAsync(void *destination, size_t pitch, int value, size_t row_bytes, size_t rows,
                              cudaStream_t stream) {
  return fill_rows(destination, pitch, value, row_bytes, rows, stream, false);
}
