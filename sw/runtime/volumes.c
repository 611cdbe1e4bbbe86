// Memory in slices of rows, and copies of boxes between it and arrays. The GPU takes one slice at a time, or all
// together if their rows are evenly spaced.
#include "sw/runtime/arrays.h"
#include "sw/runtime/memory.h"

// A box in one side of a copy or a fill.
struct box {
  char *start;
  size_t pitch, slice_rows;
};

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *memory, struct cudaExtent extent) {
  if (!memory) return gpuvp_result(cudaErrorInvalidValue);
  size_t rows;
  if (__builtin_mul_overflow(extent.height, extent.depth, &rows)) rows = SIZE_MAX;
  *memory = make_cudaPitchedPtr(NULL, 0, extent.width, extent.height);
  return cudaMallocPitch(&memory->ptr, &memory->pitch, extent.width, rows);
}

static bool fits(size_t start, size_t length, size_t room) { return start <= room && length <= room - start; }

// Here the extent's width counts bytes.
static cudaError_t locate_in_memory(struct box *box, struct cudaPitchedPtr memory, struct cudaPos corner,
                                    struct cudaExtent extent) {
  if (!fits(corner.x, extent.width, memory.pitch)) return cudaErrorInvalidPitchValue;
  bool has_slices = corner.z || extent.depth > 1;
  if (has_slices && !fits(corner.y, extent.height, memory.ysize)) return cudaErrorInvalidValue;
  size_t offset = (corner.z * memory.ysize + corner.y) * memory.pitch + corner.x;
  *box = (struct box){pointer_to(address_of(memory.ptr) + offset), memory.pitch, memory.ysize};
  return cudaSuccess;
}

static cudaError_t locate_box(struct box *box, cudaArray_const_t array, struct cudaPitchedPtr memory,
                              struct cudaPos corner, struct cudaExtent extent) {
  if (!array) return locate_in_memory(box, memory, corner, extent);
  if (corner.x > array->extent.width) return cudaErrorInvalidValue;
  corner.x *= gpuvp_texel_bytes(&array->format);
  bool inside = fits(corner.x, extent.width, array->row_bytes) && fits(corner.y, extent.height, array->rows) &&
                fits(corner.z, extent.depth, array->slices);
  memory = make_cudaPitchedPtr(array->texels, array->row_bytes, array->row_bytes, array->rows);
  return inside ? locate_in_memory(box, memory, corner, extent) : cudaErrorInvalidValue;
}

// `from` is null for a fill, and `value` is then its byte; otherwise it is the copy's kind. Only the last slice waits.
static cudaError_t transfer_slices(struct box to, const struct box *from, struct cudaExtent extent, int value,
                                   cudaStream_t stream, enum pace pace) {
  size_t rows;
  if (__builtin_mul_overflow(extent.height, extent.depth, &rows)) return cudaErrorInvalidValue;
  if (!rows || !extent.width || (to.slice_rows == extent.height && (!from || from->slice_rows == extent.height))) {
    extent = make_cudaExtent(extent.width, rows, 1);
  }
  cudaError_t error = cudaSuccess;
  for (size_t slice = 0; slice < extent.depth && !error; slice++) {
    struct transfer transfer = {.destination = to.start + slice * to.slice_rows * to.pitch,
                                .source = from ? from->start + slice * from->slice_rows * from->pitch : NULL,
                                .row_bytes = extent.width,
                                .rows = extent.height,
                                .destination_pitch = to.pitch,
                                .source_pitch = from ? from->pitch : 0,
                                .stream = stream,
                                .pace = slice + 1 == extent.depth ? pace : ASYNCHRONOUS};
    error = from ? gpuvp_copy(transfer, (enum cudaMemcpyKind)value) : gpuvp_fill(transfer, value);
  }
  return error;
}

// The bytes in each unit of the copy's width.
static cudaError_t find_unit(size_t *bytes, const struct cudaMemcpy3DParms *copy) {
  const cudaArray_const_t arrays[] = {copy->srcArray, copy->dstArray};
  *bytes = 1;
  for (int side = 0; side < 2; side++) {
    if (!arrays[side]) continue;
    cudaError_t error = gpuvp_enter_array(arrays[side]);
    if (error) return error;
    size_t texel_bytes = gpuvp_texel_bytes(&arrays[side]->format);
    if (side && arrays[0] && texel_bytes != *bytes) return cudaErrorInvalidValue;
    *bytes = texel_bytes;
  }
  return cudaSuccess;
}

static cudaError_t copy_box(const struct cudaMemcpy3DParms *copy, cudaStream_t stream, enum pace pace) {
  if (!copy || !copy->srcArray == !copy->srcPtr.ptr || !copy->dstArray == !copy->dstPtr.ptr)
    return cudaErrorInvalidValue;
  struct cudaExtent extent = copy->extent;
  struct box to, from;
  size_t unit_bytes;
  cudaError_t error = find_unit(&unit_bytes, copy);
  if (!error && __builtin_mul_overflow(extent.width, unit_bytes, &extent.width)) error = cudaErrorInvalidValue;
  if (!error) error = locate_box(&to, copy->dstArray, copy->dstPtr, copy->dstPos, extent);
  if (!error) error = locate_box(&from, copy->srcArray, copy->srcPtr, copy->srcPos, extent);
  return error ? error : transfer_slices(to, &from, extent, (int)copy->kind, stream, pace);
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *copy) { return gpuvp_result(copy_box(copy, NULL, BLOCKING)); }

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy, cudaStream_t stream) {
  return gpuvp_result(copy_box(copy, stream, ASYNCHRONOUS));
}

static cudaError_t fill_box(struct cudaPitchedPtr memory, int value, struct cudaExtent extent, cudaStream_t stream,
                            enum pace pace) {
  struct box box;
  if (locate_in_memory(&box, memory, make_cudaPos(0, 0, 0), extent)) return cudaErrorInvalidValue;
  return transfer_slices(box, NULL, extent, value, stream, pace);
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr memory, int value, struct cudaExtent extent) {
  return gpuvp_result(fill_box(memory, value, extent, NULL, BLOCKING));
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr memory, int value, struct cudaExtent extent, cudaStream_t stream) {
  return gpuvp_result(fill_box(memory, value, extent, stream, ASYNCHRONOUS));
}
