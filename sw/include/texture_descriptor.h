// How the runtime tells kernels about a texture or a surface. Usable from C and C++.
//
// Texels lie row after row, and rows slice after slice. A slice is a plane of a 3-D texture, a layer, or a face of a
// cube. Objects that users have compiled hold this layout.
#pragma once

// The formats of a channel. The bytes that it takes are 1 << (format & GPUVP_CHANNEL_SIZE).
enum gpuvp_channel {
  GPUVP_CHANNEL_SIZE = 0x3,
  GPUVP_CHANNEL_SIGNED = 0x4,
  GPUVP_CHANNEL_FLOAT = 0x8,
};

// Names a texel of `channels`, 1, 2 or 4, that each have that format.
#define GPUVP_TEXEL(channel_format, channels) ((channel_format) | (channels) << 4)

struct gpuvp_texture {
  const char *texels;
  unsigned long long slice_bytes;
  unsigned row_bytes;
  int size[3];  // in texels, and 1 at least unless nothing is bound. The third counts slices
  // The GPUVP_TEXEL, if a fetch only has to clamp its coordinates and load one; otherwise 0.
  unsigned char plain_texel;
  unsigned char channel_format, channels;
  unsigned char normalizes_values, has_normalized_coordinates, is_filtered;
  unsigned char address_modes[3];  // enum cudaTextureAddressMode
  unsigned char reserved[7];
  unsigned border[4];  // as a fetch returns it
};
