#include "sw/runtime/arrays.h"

#include "sw/runtime/memory.h"
#include "sw/runtime/resources.h"

#define CUBE_FACES 6

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, enum cudaChannelFormatKind kind) {
  return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

size_t gpuvp_texel_bytes(const struct cudaChannelFormatDesc *format) {
  int bits = format->x, channels = format->z ? 4 : format->y ? 2 : 1;
  bool has_size = bits == 16 || bits == 32 || (bits == 8 && format->f != cudaChannelFormatKindFloat);
  bool is_even =
      format->y == (channels > 1 ? bits : 0) && format->z == format->w && format->z == (channels > 2 ? bits : 0);
  return has_size && is_even && (unsigned)format->f < cudaChannelFormatKindNone ? (size_t)(channels * bits / 8) : 0;
}

cudaError_t gpuvp_enter_array(cudaArray_const_t array) {
  cudaError_t error = gpuvp_enter();
  return error || gpuvp_is_handle(RESOURCE_ARRAY, array) ? error : cudaErrorInvalidResourceHandle;
}

static bool shape_is_valid(struct cudaExtent extent, unsigned flags) {
  size_t width = extent.width, height = extent.height, depth = extent.depth;
  bool is_layered = flags & cudaArrayLayered;
  if (!width ||
      flags & ~(unsigned)(cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayCubemap | cudaArrayTextureGather)) {
    return false;
  }
  if (flags & cudaArrayCubemap && (width != height || depth % CUBE_FACES || (!is_layered && depth != CUBE_FACES))) {
    return false;
  }
  if (is_layered || flags & cudaArrayCubemap) {
    return width <= MAX_TEXELS_LAYERED && height <= MAX_TEXELS_LAYERED && depth && depth <= MAX_LAYERS;
  }
  if (depth) return height && width <= MAX_TEXELS_3D && height <= MAX_TEXELS_3D && depth <= MAX_TEXELS_3D;
  return height ? width <= MAX_WIDTH_2D && height <= MAX_HEIGHT_2D : width <= MAX_TEXELS_1D;
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format, struct cudaExtent extent,
                              unsigned flags) {
  if (!array || !format || !shape_is_valid(extent, flags)) return gpuvp_result(cudaErrorInvalidValue);
  if (!gpuvp_texel_bytes(format)) return gpuvp_result(cudaErrorInvalidChannelDescriptor);
  struct cudaArray made = {.format = *format,
                           .extent = extent,
                           .flags = flags,
                           .row_bytes = extent.width * gpuvp_texel_bytes(format),
                           .rows = extent.height ? extent.height : 1,
                           .slices = extent.depth ? extent.depth : 1};
  cudaError_t error = cudaMalloc((void **)&made.texels, made.row_bytes * made.rows * made.slices);
  if (error) return error;
  *array = gpuvp_create_handle(RESOURCE_ARRAY, sizeof made);
  if (!*array) {
    cudaFree(made.texels);
    return gpuvp_result(cudaErrorMemoryAllocation);
  }
  **array = made;
  return cudaSuccess;
}

cudaError_t cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format, size_t width, size_t height,
                            unsigned flags) {
  return cudaMalloc3DArray(array, format, make_cudaExtent(width, height, 0), flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  cudaError_t error = array ? gpuvp_enter_array(array) : gpuvp_enter();
  if (error || !array) return gpuvp_result(error);
  error = cudaFree(array->texels);
  if (!error) gpuvp_destroy_handle(array);
  return error;
}

cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc *format, struct cudaExtent *extent, unsigned *flags,
                             cudaArray_t array) {
  cudaError_t error = gpuvp_enter_array(array);
  if (!error && format) *format = array->format;
  if (!error && extent) *extent = array->extent;
  if (!error && flags) *flags = array->flags;
  return gpuvp_result(error);
}

cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc *format, cudaArray_const_t array) {
  return format ? cudaArrayGetInfo(format, NULL, NULL, (cudaArray_t)array) : gpuvp_result(cudaErrorInvalidValue);
}

// Finds a rectangle in the array's first slice. Bytes that are counted without rows run on from one row to the next.
static cudaError_t locate(void **start, size_t *pitch, cudaArray_const_t array, size_t x, size_t y,
                          const struct transfer *transfer, bool runs_on) {
  cudaError_t error = gpuvp_enter_array(array);
  if (error) return error;
  if (x > array->row_bytes || y >= array->rows || transfer->rows > array->rows - y) return cudaErrorInvalidValue;
  if (transfer->row_bytes > (runs_on ? array->rows - y : 1) * array->row_bytes - x) return cudaErrorInvalidValue;
  *start = array->texels + y * array->row_bytes + x;
  *pitch = array->row_bytes;
  return cudaSuccess;
}

// The transfer describes the side that is not an array.
static cudaError_t copy_in(cudaArray_t array, size_t x, size_t y, struct transfer transfer, enum cudaMemcpyKind kind,
                           bool runs_on) {
  if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost)
    return gpuvp_result(cudaErrorInvalidMemcpyDirection);
  if (transfer.source_pitch < transfer.row_bytes) return gpuvp_result(cudaErrorInvalidPitchValue);
  cudaError_t error = locate(&transfer.destination, &transfer.destination_pitch, array, x, y, &transfer, runs_on);
  return gpuvp_result(error ? error : gpuvp_copy(transfer, kind));
}

static cudaError_t copy_out(cudaArray_const_t array, size_t x, size_t y, struct transfer transfer,
                            enum cudaMemcpyKind kind, bool runs_on) {
  if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice)
    return gpuvp_result(cudaErrorInvalidMemcpyDirection);
  if (transfer.destination_pitch < transfer.row_bytes) return gpuvp_result(cudaErrorInvalidPitchValue);
  cudaError_t error = locate((void **)&transfer.source, &transfer.source_pitch, array, x, y, &transfer, runs_on);
  return gpuvp_result(error ? error : gpuvp_copy(transfer, kind));
}

static struct transfer rows_at(const void *memory, size_t pitch, size_t row_bytes, size_t rows, cudaStream_t stream,
                               enum pace pace) {
  return (struct transfer){(void *)memory, memory, row_bytes, rows, pitch, pitch, stream, pace};
}

cudaError_t cudaMemcpyToArray(cudaArray_t array, size_t x, size_t y, const void *source, size_t bytes,
                              enum cudaMemcpyKind kind) {
  return copy_in(array, x, y, rows_at(source, bytes, bytes, 1, NULL, BLOCKING), kind, true);
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t array, size_t x, size_t y, const void *source, size_t bytes,
                                   enum cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_in(array, x, y, rows_at(source, bytes, bytes, 1, stream, ASYNCHRONOUS), kind, true);
}

cudaError_t cudaMemcpyFromArray(void *destination, cudaArray_const_t array, size_t x, size_t y, size_t bytes,
                                enum cudaMemcpyKind kind) {
  return copy_out(array, x, y, rows_at(destination, bytes, bytes, 1, NULL, BLOCKING), kind, true);
}

cudaError_t cudaMemcpyFromArrayAsync(void *destination, cudaArray_const_t array, size_t x, size_t y, size_t bytes,
                                     enum cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_out(array, x, y, rows_at(destination, bytes, bytes, 1, stream, ASYNCHRONOUS), kind, true);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t array, size_t x, size_t y, const void *source, size_t pitch,
                                size_t row_bytes, size_t rows, enum cudaMemcpyKind kind) {
  return copy_in(array, x, y, rows_at(source, pitch, row_bytes, rows, NULL, BLOCKING), kind, false);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t array, size_t x, size_t y, const void *source, size_t pitch,
                                     size_t row_bytes, size_t rows, enum cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_in(array, x, y, rows_at(source, pitch, row_bytes, rows, stream, ASYNCHRONOUS), kind, false);
}

cudaError_t cudaMemcpy2DFromArray(void *destination, size_t pitch, cudaArray_const_t array, size_t x, size_t y,
                                  size_t row_bytes, size_t rows, enum cudaMemcpyKind kind) {
  return copy_out(array, x, y, rows_at(destination, pitch, row_bytes, rows, NULL, BLOCKING), kind, false);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *destination, size_t pitch, cudaArray_const_t array, size_t x, size_t y,
                                       size_t row_bytes, size_t rows, enum cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_out(array, x, y, rows_at(destination, pitch, row_bytes, rows, stream, ASYNCHRONOUS), kind, false);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t destination, size_t destination_x, size_t destination_y,
                                     cudaArray_const_t source, size_t source_x, size_t source_y, size_t row_bytes,
                                     size_t rows, enum cudaMemcpyKind kind) {
  struct transfer transfer = rows_at(NULL, 0, row_bytes, rows, NULL, BLOCKING);
  cudaError_t error = locate(&transfer.destination, &transfer.destination_pitch, destination, destination_x,
                             destination_y, &transfer, false);
  return error ? gpuvp_result(error) : copy_out(source, source_x, source_y, transfer, kind, false);
}
