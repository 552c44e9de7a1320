// The picture that a game gets when the daemon gives none: bilinear, with the jitter taken out.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "d4r.h"

typedef struct d4r_pixels {
  uint8_t* first;
  uint32_t pitch;
  d4r_format format;
  uint32_t width;
  uint32_t height;
} d4r_pixels;

size_t d4r_scale_scratch_bytes(uint32_t max_from_width, uint32_t to_width);

// Both formats are colour formats. `scratch` comes from malloc. Without `alpha`, alpha is written as 1.
void d4r_scale(const d4r_pixels* from, const d4r_pixels* to, const float jitter[2], bool alpha,
               void* scratch);
