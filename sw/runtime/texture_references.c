// Texture and surface references: variables that kernels have a copy of, and that the program binds to memory.
#include <stdlib.h>
#include <string.h>

#include "sw/runtime/arrays.h"
#include "sw/runtime/image.h"
#include "sw/runtime/memory.h"
#include "sw/runtime/textures.h"

struct binding {
  struct binding *next;
  struct gpuvp_texture *variable;          // the descriptor that starts the host's, which holds what the GPU's does
  const struct textureReference *texture;  // NULL for a surface
  struct cudaResourceDesc resource;
};

static struct binding *_Atomic bindings;

static cudaError_t describe(struct gpuvp_texture *descriptor, const struct binding *binding) {
  const struct textureReference *reference = binding->texture;
  if (!reference) return gpuvp_describe_texture(descriptor, &binding->resource, NULL);
  struct cudaTextureDesc sampling = {
      .filterMode = reference->filterMode, .readMode = reference->readMode, .normalizedCoords = reference->normalized};
  memcpy(sampling.addressMode, reference->addressMode, sizeof sampling.addressMode);
  return gpuvp_describe_texture(descriptor, &binding->resource, &sampling);
}

// Kernels that were launched earlier must end before their descriptor changes. One that no kernel uses is not on the
// GPU.
static cudaError_t update(const struct binding *binding) {
  struct gpuvp_texture descriptor;
  cudaError_t error = describe(&descriptor, binding);
  if (error == cudaErrorInvalidResourceHandle)
    return cudaSuccess;  // its array was freed, which matters only to a fetch
  if (error || memcmp(&descriptor, binding->variable, sizeof descriptor) == 0) return error;
  const struct kernel_image_variable *variable = gpuvp_find_variable(binding->variable);
  if (variable) error = gpuvp_synchronize(GPUVP_FENCE_ALL_WORK);
  if (variable && !error) error = gpuvp_upload(variable->address, &descriptor, sizeof descriptor);
  if (!error) *binding->variable = descriptor;
  return error;
}

cudaError_t gpuvp_update_references(void) {
  if (!bindings) return cudaSuccess;
  cudaError_t error = cudaSuccess;
  gpuvp_lock();
  for (const struct binding *binding = bindings; binding && !error; binding = binding->next) error = update(binding);
  gpuvp_unlock();
  return error;
}

// The GPU's copy stays as it is, since fetching through a reference that is not bound is undefined.
static void unbind(struct gpuvp_texture *variable) {
  gpuvp_lock();
  struct binding *first = bindings, **link = &first;
  while (*link && (*link)->variable != variable) link = &(*link)->next;
  struct binding *binding = *link;
  if (binding) *link = binding->next;
  bindings = first;
  free(binding);
  *variable = (struct gpuvp_texture){0};
  gpuvp_unlock();
}

void gpuvp_forget_references(void) {
  while (bindings) unbind(bindings->variable);
}

static cudaError_t bind(const void *reference, bool is_texture, struct cudaResourceDesc resource, size_t *offset) {
  if (!reference) return is_texture ? cudaErrorInvalidTexture : cudaErrorInvalidSurface;
  struct binding wanted = {
      .variable = (struct gpuvp_texture *)reference, .texture = is_texture ? reference : NULL, .resource = resource};
  struct gpuvp_texture descriptor;
  cudaError_t error = gpuvp_enter();
  if (!error) error = describe(&descriptor, &wanted);
  if (error) return error;
  if (offset) *offset = 0;

  gpuvp_lock();
  struct binding *binding = bindings;
  while (binding && binding->variable != wanted.variable) binding = binding->next;
  if (binding) {
    binding->resource = resource;
  } else if ((binding = malloc(sizeof *binding))) {
    wanted.next = bindings;
    *binding = wanted;
    bindings = binding;
  }
  gpuvp_unlock();
  return binding ? cudaSuccess : cudaErrorMemoryAllocation;
}

// A size beyond the limit, as the default one is, means all that there is.
cudaError_t cudaBindTexture(size_t *offset, const struct textureReference *reference, const void *pointer,
                            const struct cudaChannelFormatDesc *format, size_t bytes) {
  if (!format) return gpuvp_result(cudaErrorInvalidChannelDescriptor);
  size_t most_bytes = gpuvp_texel_bytes(format) * (MAX_TEXELS_LINEAR - 1);
  struct cudaResourceDesc resource = {
      .resType = cudaResourceTypeLinear,
      .res.linear = {(void *)pointer, *format, bytes < most_bytes ? bytes : most_bytes}};
  return gpuvp_result(bind(reference, true, resource, offset));
}

cudaError_t cudaBindTexture2D(size_t *offset, const struct textureReference *reference, const void *pointer,
                              const struct cudaChannelFormatDesc *format, size_t width, size_t height, size_t pitch) {
  if (!format) return gpuvp_result(cudaErrorInvalidChannelDescriptor);
  struct cudaResourceDesc resource = {.resType = cudaResourceTypePitch2D,
                                      .res.pitch2D = {(void *)pointer, *format, width, height, pitch}};
  return gpuvp_result(bind(reference, true, resource, offset));
}

// With no format, the array's is meant.
static cudaError_t bind_array(const void *reference, bool is_texture, cudaArray_const_t array,
                              const struct cudaChannelFormatDesc *format) {
  cudaError_t error = gpuvp_enter_array(array);
  if (!error && format && memcmp(format, &array->format, sizeof *format) != 0)
    error = cudaErrorInvalidChannelDescriptor;
  struct cudaResourceDesc resource = {.resType = cudaResourceTypeArray, .res.array = {(cudaArray_t)array}};
  return error ? error : bind(reference, is_texture, resource, NULL);
}

cudaError_t cudaBindTextureToArray(const struct textureReference *reference, cudaArray_const_t array,
                                   const struct cudaChannelFormatDesc *format) {
  return gpuvp_result(bind_array(reference, true, array, format));
}

cudaError_t cudaBindSurfaceToArray(const struct surfaceReference *reference, cudaArray_const_t array,
                                   const struct cudaChannelFormatDesc *format) {
  return gpuvp_result(bind_array(reference, false, array, format));
}

cudaError_t cudaUnbindTexture(const struct textureReference *reference) {
  if (!reference) return gpuvp_result(cudaErrorInvalidTexture);
  unbind((struct gpuvp_texture *)&reference->descriptor);
  return gpuvp_result(gpuvp_enter());
}
