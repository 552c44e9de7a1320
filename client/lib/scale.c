#include "client/lib/scale.h"

#include "client/lib/blend_avx2.h"
#include "client/lib/pixels.h"

// An output pixel lies between source pixels `index` and `index` + 1.
typedef struct {
  uint32_t index;
  float weight;  // of the second
} tap;

static tap find_tap(uint32_t to, uint32_t from_size, uint32_t to_size, float jitter) {
  const double shift = jitter >= -1 && jitter <= 1 ? jitter : 0;
  const double position = (to + 0.5) * from_size / to_size + shift - 0.5;
  if (position <= 0) return (tap){0, 0};
  if (position >= from_size - 1) return (tap){from_size - 1, 0};
  return (tap){(uint32_t)position, (float)(position - (uint32_t)position)};
}

static inline d4r_rgba mix(d4r_rgba first, d4r_rgba second, float weight) {
  return first + (second - first) * weight;
}

// One source row with a spare pixel, two widened rows, one finished row, and the taps of a row.
size_t d4r_scale_scratch_bytes(uint32_t max_from_width, uint32_t to_width) {
  return (max_from_width + 1 + 3 * (size_t)to_width) * sizeof(d4r_rgba) + to_width * sizeof(tap);
}

void d4r_scale(const d4r_pixels* from, const d4r_pixels* to, const float jitter[2], bool alpha,
               void* scratch) {
  const uint32_t width = to->width;
  d4r_rgba* source = scratch;
  d4r_rgba* widened[2] = {source + from->width + 1, source + from->width + 1 + width};  // by row parity
  d4r_rgba* finished = widened[1] + width;
  tap* taps = (tap*)(finished + width);
  for (uint32_t x = 0; x < width; ++x) taps[x] = find_tap(x, from->width, width, jitter[0]);

  uint32_t next_row = 0;
  for (uint32_t y = 0; y < to->height; ++y) {
    const tap upper = find_tap(y, from->height, to->height, jitter[1]);
    const uint32_t lower = upper.index + 1 < from->height ? upper.index + 1 : upper.index;
    for (; next_row <= lower; ++next_row) {
      d4r_decode_row(from->format, from->first + (size_t)next_row * from->pitch, from->width, source);
      for (uint32_t x = 0; x < from->width && !alpha; ++x) source[x][3] = 1;
      source[from->width] = source[from->width - 1];
      d4r_rgba* row = widened[next_row % 2];
      for (uint32_t x = 0; x < width; ++x) {
        row[x] = mix(source[taps[x].index], source[taps[x].index + 1], taps[x].weight);
      }
    }
    const d4r_rgba* above = widened[upper.index % 2];
    const d4r_rgba* below = widened[lower % 2];
    uint8_t* row = to->first + (size_t)y * to->pitch;
    const uint32_t done = d4r_blend_avx2(to->format, above, below, upper.weight, width, row);
    for (uint32_t x = done; x < width; ++x) finished[x] = mix(above[x], below[x], upper.weight);
    d4r_encode_row(to->format, finished + done, width - done,
                   row + (size_t)done * d4r_format_bytes(to->format));
  }
}
