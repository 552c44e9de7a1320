// The arguments of the shim's kernels. Each is launched with D4R_SHIM_THREADS threads a block and any number
// of blocks.
#pragma once

#include <stdint.h>

#define D4R_SHIM_THREADS 256

// Each pixel is aligned to its size.
typedef struct d4r_staged {
  uint64_t address;
  uint32_t pitch;
  uint32_t format;  // a d4r_format
  uint32_t width;
  uint32_t height;
} d4r_staged;

// d4r_copy_word, in one block.
typedef struct d4r_word_job {
  uint64_t to;
  uint64_t from;
} d4r_word_job;

// d4r_scale_unless_written
typedef struct d4r_scale_job {
  d4r_staged from;
  d4r_staged to;
  uint64_t written;  // the address of a word that equals `frame` if the daemon has made the picture
  uint32_t frame;
  uint32_t alpha;
  float step[2];  // output pixel i lies at i * step + origin in the input
  float origin[2];
} d4r_scale_job;

// d4r_invert_depth
typedef struct d4r_depth_job {
  d4r_staged from;       // linear depth, in the first channel
  d4r_staged to;         // one float a pixel
  uint32_t pixel_bytes;  // of `from`
  uint32_t halves;       // whether that has halves, not floats
} d4r_depth_job;

// d4r_read_texture, for a texture of halves or floats, and d4r_write_surface.
typedef struct d4r_array_job {
  d4r_staged staged;
  uint64_t object;
  uint32_t x;  // of the rectangle in the array
  uint32_t y;
  uint32_t pixel_bytes;
  uint32_t channels;
} d4r_array_job;
