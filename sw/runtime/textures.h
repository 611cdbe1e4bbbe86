// Textures and surfaces, as objects and as references. Either way a kernel gets a descriptor in GPU memory
// (sw/include/texture_descriptor.h), and sw/include/texture_sampler.h does the rest.
#pragma once

#include "sw/runtime/context.h"

// Checks the memory and the way to sample it, which is NULL for a surface.
cudaError_t gpuvp_describe_texture(struct gpuvp_texture *descriptor, const struct cudaResourceDesc *resource,
                                   const struct cudaTextureDesc *sampling);

// A program may change a reference's fields at any time, so each launch brings the GPU's copies up to date.
cudaError_t gpuvp_update_references(void);

// For when the context has been closed.
void gpuvp_forget_texture_objects(void);
void gpuvp_forget_references(void);
