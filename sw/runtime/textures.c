// Descriptors, and texture and surface objects.
#define _GNU_SOURCE
#include "sw/runtime/textures.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "sw/runtime/arrays.h"
#include "sw/runtime/memory.h"

struct texture_object {
  uint64_t address;  // of its descriptor
  bool is_surface;
  struct cudaResourceDesc resource;
  struct cudaTextureDesc sampling;
};

static void *objects;  // a tree of tsearch's

static cudaError_t describe_rows(struct gpuvp_texture *descriptor, const void *start,
                                 const struct cudaChannelFormatDesc *format, size_t row_bytes, struct cudaExtent size) {
  size_t texel_bytes = gpuvp_texel_bytes(format);
  if (!texel_bytes) return cudaErrorInvalidChannelDescriptor;
  if (!gpuvp_gpu_reaches(start) || address_of(start) % texel_bytes || !size.width || !size.height ||
      size.width > row_bytes / texel_bytes || row_bytes > UINT32_MAX) {
    return cudaErrorInvalidValue;
  }
  int kind = format->f == cudaChannelFormatKindFloat ? GPUVP_CHANNEL_FLOAT : 0;
  if (format->f == cudaChannelFormatKindSigned) kind = GPUVP_CHANNEL_SIGNED;
  *descriptor = (struct gpuvp_texture){.texels = start,
                                       .slice_bytes = row_bytes * size.height,
                                       .row_bytes = (unsigned)row_bytes,
                                       .size = {(int)size.width, (int)size.height, (int)size.depth},
                                       .channel_format = (unsigned char)(kind | format->x / 16),
                                       .channels = (unsigned char)(texel_bytes * 8 / (size_t)format->x)};
  return cudaSuccess;
}

static cudaError_t describe_memory(struct gpuvp_texture *descriptor, const struct cudaResourceDesc *resource) {
  switch (resource->resType) {
  case cudaResourceTypeArray: {
    cudaArray_const_t array = resource->res.array.array;
    cudaError_t error = gpuvp_enter_array(array);
    if (error) return error;
    struct cudaExtent size = {array->extent.width, array->rows, array->slices};
    return describe_rows(descriptor, array->texels, &array->format, array->row_bytes, size);
  }
  case cudaResourceTypeLinear: {
    size_t texel_bytes = gpuvp_texel_bytes(&resource->res.linear.desc), bytes = resource->res.linear.sizeInBytes;
    struct cudaExtent size = {texel_bytes ? bytes / texel_bytes : 0, 1, 1};
    if (size.width > MAX_TEXELS_LINEAR) return cudaErrorInvalidValue;
    return describe_rows(descriptor, resource->res.linear.devPtr, &resource->res.linear.desc, bytes, size);
  }
  case cudaResourceTypePitch2D: {
    size_t pitch = resource->res.pitch2D.pitchInBytes;
    struct cudaExtent size = {resource->res.pitch2D.width, resource->res.pitch2D.height, 1};
    if (pitch % TEXTURE_PITCH_ALIGNMENT || size.width > MAX_WIDTH_2D || size.height > MAX_HEIGHT_2D) break;
    return describe_rows(descriptor, resource->res.pitch2D.devPtr, &resource->res.pitch2D.desc, pitch, size);
  }
  }
  return cudaErrorInvalidValue;
}

// Wrapping and mirroring need normalised coordinates, and clamp without them.
static unsigned char address_mode(const struct cudaTextureDesc *sampling, int axis, bool is_cube) {
  enum cudaTextureAddressMode mode = sampling->addressMode[axis];
  bool clamps = is_cube || (mode != cudaAddressModeBorder && !sampling->normalizedCoords);
  return (unsigned char)(clamps ? cudaAddressModeClamp : mode);
}

static cudaError_t describe_sampling(struct gpuvp_texture *descriptor, const struct cudaResourceDesc *resource,
                                     const struct cudaTextureDesc *sampling) {
  if ((unsigned)sampling->filterMode > cudaFilterModeLinear ||
      (unsigned)sampling->readMode > cudaReadModeNormalizedFloat) {
    return cudaErrorInvalidValue;
  }
  if (sampling->sRGB || sampling->seamlessCubemap) return cudaErrorNotSupported;
  bool is_float = descriptor->channel_format & GPUVP_CHANNEL_FLOAT;
  descriptor->normalizes_values = sampling->readMode == cudaReadModeNormalizedFloat && !is_float;
  if (descriptor->normalizes_values && (descriptor->channel_format & GPUVP_CHANNEL_SIZE) == 2)
    return cudaErrorInvalidNormSetting;

  bool is_plain = !descriptor->normalizes_values;
  if (resource->resType != cudaResourceTypeLinear) {
    bool is_cube = resource->resType == cudaResourceTypeArray && resource->res.array.array->flags & cudaArrayCubemap;
    bool gives_floats = is_float || descriptor->normalizes_values;
    descriptor->is_filtered = sampling->filterMode == cudaFilterModeLinear;
    if (descriptor->is_filtered && !gives_floats) return cudaErrorInvalidFilterSetting;
    descriptor->has_normalized_coordinates = sampling->normalizedCoords != 0;
    is_plain &= !descriptor->is_filtered && !descriptor->has_normalized_coordinates;
    for (int axis = 0; axis < 3; axis++) {
      if ((unsigned)sampling->addressMode[axis] > cudaAddressModeBorder) return cudaErrorInvalidValue;
      descriptor->address_modes[axis] = address_mode(sampling, axis, is_cube);
      is_plain &= descriptor->address_modes[axis] == cudaAddressModeClamp;
    }
    memcpy(descriptor->border, sampling->borderColor, sizeof descriptor->border);
  }
  if (is_plain) descriptor->plain_texel = (unsigned char)GPUVP_TEXEL(descriptor->channel_format, descriptor->channels);
  return cudaSuccess;
}

cudaError_t gpuvp_describe_texture(struct gpuvp_texture *descriptor, const struct cudaResourceDesc *resource,
                                   const struct cudaTextureDesc *sampling) {
  if (!sampling && resource->resType != cudaResourceTypeArray) return cudaErrorInvalidValue;
  cudaError_t error = describe_memory(descriptor, resource);
  return error || !sampling ? error : describe_sampling(descriptor, resource, sampling);
}

// An object begins with its address, so a pointer to either is a key.
static int compare_objects(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

static bool add_object(struct texture_object made) {
  struct texture_object *object = malloc(sizeof *object);
  if (!object) return false;
  *object = made;
  gpuvp_lock();
  bool added = tsearch(object, &objects, compare_objects);
  gpuvp_unlock();
  if (!added) free(object);
  return added;
}

static cudaError_t create_object(unsigned long long *handle, const struct cudaResourceDesc *resource,
                                 const struct cudaTextureDesc *sampling) {
  struct gpuvp_texture descriptor;
  cudaError_t error = handle && resource ? gpuvp_enter() : cudaErrorInvalidValue;
  if (!error) error = gpuvp_describe_texture(&descriptor, resource, sampling);
  if (!error && address_of(descriptor.texels) % GPUVP_ALLOCATION_ALIGNMENT) error = cudaErrorInvalidValue;
  void *place = NULL;
  if (!error) error = cudaMalloc(&place, sizeof descriptor);
  if (error) return error;

  struct texture_object object = {.address = address_of(place), .is_surface = !sampling, .resource = *resource};
  if (sampling) object.sampling = *sampling;
  error = gpuvp_upload(object.address, &descriptor, sizeof descriptor);
  if (!error && !add_object(object)) error = cudaErrorMemoryAllocation;
  if (error) cudaFree(place);
  *handle = error ? 0 : object.address;
  return error;
}

static cudaError_t enter_object(struct texture_object **object, uint64_t handle, bool is_surface) {
  cudaError_t error = gpuvp_enter();
  gpuvp_lock();
  struct texture_object **found = tfind(&handle, &objects, compare_objects);
  *object = found && (*found)->is_surface == is_surface ? *found : NULL;
  gpuvp_unlock();
  return error || *object ? error : cudaErrorInvalidValue;
}

static cudaError_t destroy_object(uint64_t handle, bool is_surface) {
  if (!handle) return gpuvp_enter();
  struct texture_object *object;
  cudaError_t error = enter_object(&object, handle, is_surface);
  if (error) return error;
  gpuvp_lock();
  tdelete(object, &objects, compare_objects);
  gpuvp_unlock();
  free(object);
  return cudaFree(pointer_to(handle));
}

static cudaError_t get_resource(struct cudaResourceDesc *resource, uint64_t handle, bool is_surface) {
  struct texture_object *object;
  cudaError_t error = resource ? enter_object(&object, handle, is_surface) : cudaErrorInvalidValue;
  if (!error) *resource = object->resource;
  return error;
}

void gpuvp_forget_texture_objects(void) {
  tdestroy(objects, free);
  objects = NULL;
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *object, const struct cudaResourceDesc *resource,
                                    const struct cudaTextureDesc *sampling, const struct cudaResourceViewDesc *view) {
  if (view) return gpuvp_result(cudaErrorNotSupported);
  return gpuvp_result(sampling ? create_object(object, resource, sampling) : cudaErrorInvalidValue);
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *object, const struct cudaResourceDesc *resource) {
  return gpuvp_result(create_object(object, resource, NULL));
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) { return gpuvp_result(destroy_object(object, false)); }
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t object) { return gpuvp_result(destroy_object(object, true)); }

cudaError_t cudaGetTextureObjectResourceDesc(struct cudaResourceDesc *resource, cudaTextureObject_t object) {
  return gpuvp_result(get_resource(resource, object, false));
}

cudaError_t cudaGetSurfaceObjectResourceDesc(struct cudaResourceDesc *resource, cudaSurfaceObject_t object) {
  return gpuvp_result(get_resource(resource, object, true));
}

cudaError_t cudaGetTextureObjectTextureDesc(struct cudaTextureDesc *sampling, cudaTextureObject_t object) {
  struct texture_object *found;
  cudaError_t error = sampling ? enter_object(&found, object, false) : cudaErrorInvalidValue;
  if (!error) *sampling = found->sampling;
  return gpuvp_result(error);
}
