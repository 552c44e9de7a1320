// The checks that keep a reader of shared memory inside it. Both ends read the client's buffers, so both
// make them. Each returns true, or false with the cause in `why`.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/ring.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct d4r_why {
  char text[200];
} d4r_why;

// The first `bytes` of `fd` can be mapped and will never raise SIGBUS.
bool d4r_check_memfd(int fd, uint64_t bytes, d4r_why* why);

// Every byte of a `width` x `height` rectangle is inside its row and inside the buffer. Gives the place of
// its first pixel. The sizes are from 1 to D4R_MAX_SIDE.
bool d4r_check_image(const d4r_ring_image* image, uint32_t pixel_bytes, uint32_t width, uint32_t height,
                     uint64_t buffer_bytes, uint64_t* start, d4r_why* why);

// "color", "depth", ... for D4R_RING_COLOR, D4R_RING_DEPTH, ...
const char* d4r_role_name(int role);

#ifdef __cplusplus
}
#endif
