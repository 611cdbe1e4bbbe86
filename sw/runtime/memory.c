// Allocation, copies and fills, and the same by the name of a variable.
#include <string.h>

#include "sw/runtime/image.h"
#include "sw/runtime/print.h"
#include "sw/runtime/resources.h"

enum pace { BLOCKING, ASYNCHRONOUS };

static bool is_on_gpu(const void *pointer) {
  return address_of(pointer) >= GPUVP_RESERVED_START && address_of(pointer) < GPUVP_RESERVED_END;
}

static bool gpu_reaches(const void *pointer) { return is_on_gpu(pointer) || gpuvp_is_pinned(pointer); }

cudaError_t cudaMalloc(void **pointer, size_t bytes) {
  if (!pointer) return gpuvp_result(cudaErrorInvalidValue);
  struct gpuvp_allocate_request request = {.bytes = bytes};
  cudaError_t error = bytes ? gpuvp_request(GPUVP_ALLOCATE, &request) : gpuvp_enter();
  *pointer = error ? NULL : pointer_to(request.address);
  return gpuvp_result(error);
}

cudaError_t cudaFree(void *pointer) {
  struct gpuvp_free_request request = {address_of(pointer)};
  return gpuvp_result(pointer ? gpuvp_request(GPUVP_FREE, &request) : gpuvp_enter());
}

cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags) {
  const unsigned known_flags = cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
  if (!pointer || flags & ~known_flags) return gpuvp_result(cudaErrorInvalidValue);
  *pointer = NULL;
  return gpuvp_result(bytes ? gpuvp_allocate_pinned(pointer, bytes) : gpuvp_enter());
}

cudaError_t cudaMallocHost(void **pointer, size_t bytes) { return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault); }

cudaError_t cudaHostGetDevicePointer(void **device_pointer, void *host_pointer, unsigned flags) {
  if (!device_pointer || flags || !gpuvp_is_pinned(host_pointer)) return gpuvp_result(cudaErrorInvalidValue);
  *device_pointer = host_pointer;
  return gpuvp_result(gpuvp_enter());
}

cudaError_t cudaFreeHost(void *pointer) { return gpuvp_result(pointer ? gpuvp_free_pinned(pointer) : gpuvp_enter()); }

cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned flags) {
  const unsigned known_flags = cudaHostRegisterPortable | cudaHostRegisterMapped;
  return gpuvp_result(!pointer || !bytes || flags & ~known_flags ? cudaErrorInvalidValue : gpuvp_pin(pointer, bytes));
}

cudaError_t cudaHostUnregister(void *pointer) { return gpuvp_result(gpuvp_unpin(pointer)); }

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
  struct gpuvp_memory_request request = {0};
  cudaError_t error = gpuvp_request(GPUVP_DESCRIBE_MEMORY, &request);
  if (!error && free_bytes) *free_bytes = request.free_bytes;
  if (!error && total_bytes) *total_bytes = gpuvp_device()->memory_bytes;
  return gpuvp_result(error);
}

// The addresses decide what is copied. The kind only has to be right in what it says lies on the device.
static bool kind_fits(enum cudaMemcpyKind kind, const void *destination, const void *source) {
  bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  return (!to_device || gpu_reaches(destination)) && (!from_device || gpu_reaches(source));
}

static cudaError_t copy(void *destination, const void *source, size_t bytes, enum cudaMemcpyKind kind,
                        cudaStream_t stream, enum pace pace) {
  cudaError_t error = gpuvp_enter_stream(stream);
  if (error) return error;
  if ((unsigned)kind > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
  if (!bytes) return cudaSuccess;
  if (!destination || !source || !kind_fits(kind, destination, source)) return cudaErrorInvalidValue;

  if (!is_on_gpu(destination) && !is_on_gpu(source)) {
    error = gpuvp_synchronize(GPUVP_FENCE_ALL_WORK);
    if (!error) memmove(destination, source, bytes);
    return error;
  }
  bool waits = pace == BLOCKING && !(is_on_gpu(destination) && is_on_gpu(source));
  struct gpuvp_copy_request request = {.flags = waits ? GPUVP_COPY_WAIT : 0,
                                       .destination = address_of(destination),
                                       .source = address_of(source),
                                       .bytes = bytes};
  error = gpuvp_request(GPUVP_COPY, &request);
  if (!error && waits) gpuvp_flush_prints();
  return error;
}

cudaError_t cudaMemcpy(void *destination, const void *source, size_t bytes, enum cudaMemcpyKind kind) {
  return gpuvp_result(copy(destination, source, bytes, kind, NULL, BLOCKING));
}

cudaError_t cudaMemcpyAsync(void *destination, const void *source, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return gpuvp_result(copy(destination, source, bytes, kind, stream, ASYNCHRONOUS));
}

cudaError_t cudaMemsetAsync(void *destination, int value, size_t bytes, cudaStream_t stream) {
  struct gpuvp_fill_request request = {
      .pattern = (uint8_t)value * 0x01010101u, .destination = address_of(destination), .bytes = bytes};
  cudaError_t error = gpuvp_enter_stream(stream);
  return gpuvp_result(error || !bytes ? error : gpuvp_request(GPUVP_FILL, &request));
}

// It waits only if the host could look at the bytes.
cudaError_t cudaMemset(void *destination, int value, size_t bytes) {
  cudaError_t error = cudaMemsetAsync(destination, value, bytes, NULL);
  return error || is_on_gpu(destination) ? error : cudaDeviceSynchronize();
}

// Finds `bytes` at `offset` in a variable.
static cudaError_t locate(void **pointer, const void *symbol, size_t bytes, size_t offset) {
  cudaError_t error = gpuvp_enter();
  if (error) return error;
  const struct kernel_image_variable *variable = gpuvp_find_variable(symbol);
  if (!variable) return cudaErrorInvalidSymbol;
  if (offset > variable->bytes || bytes > variable->bytes - offset) return cudaErrorInvalidValue;
  *pointer = pointer_to(variable->address + offset);
  return cudaSuccess;
}

cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol) {
  return gpuvp_result(pointer ? locate(pointer, symbol, 0, 0) : cudaErrorInvalidValue);
}

cudaError_t cudaGetSymbolSize(size_t *bytes, const void *symbol) {
  const struct kernel_image_variable *variable = gpuvp_find_variable(symbol);
  if (!bytes || !variable) return gpuvp_result(bytes ? cudaErrorInvalidSymbol : cudaErrorInvalidValue);
  *bytes = variable->bytes;
  return gpuvp_result(gpuvp_enter());
}

static cudaError_t copy_to_symbol(const void *symbol, const void *source, size_t bytes, size_t offset,
                                  enum cudaMemcpyKind kind, cudaStream_t stream, enum pace pace) {
  if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost) return cudaErrorInvalidMemcpyDirection;
  void *destination;
  cudaError_t error = locate(&destination, symbol, bytes, offset);
  return error ? error : copy(destination, source, bytes, kind, stream, pace);
}

static cudaError_t copy_from_symbol(void *destination, const void *symbol, size_t bytes, size_t offset,
                                    enum cudaMemcpyKind kind, cudaStream_t stream, enum pace pace) {
  if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice) return cudaErrorInvalidMemcpyDirection;
  void *source;
  cudaError_t error = locate(&source, symbol, bytes, offset);
  return error ? error : copy(destination, source, bytes, kind, stream, pace);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *source, size_t bytes, size_t offset,
                               enum cudaMemcpyKind kind) {
  return gpuvp_result(copy_to_symbol(symbol, source, bytes, offset, kind, NULL, BLOCKING));
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *source, size_t bytes, size_t offset,
                                    enum cudaMemcpyKind kind, cudaStream_t stream) {
  return gpuvp_result(copy_to_symbol(symbol, source, bytes, offset, kind, stream, ASYNCHRONOUS));
}

cudaError_t cudaMemcpyFromSymbol(void *destination, const void *symbol, size_t bytes, size_t offset,
                                 enum cudaMemcpyKind kind) {
  return gpuvp_result(copy_from_symbol(destination, symbol, bytes, offset, kind, NULL, BLOCKING));
}

cudaError_t cudaMemcpyFromSymbolAsync(void *destination, const void *symbol, size_t bytes, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream) {
  return gpuvp_result(copy_from_symbol(destination, symbol, bytes, offset, kind, stream, ASYNCHRONOUS));
}
