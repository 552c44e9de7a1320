// Copies one of the game's images into a plane that the daemon reads. NGX promises only that it can be sampled.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "client/lib/linear_depth.h"
#include "common.glsl"

layout(local_size_x = NGX_GROUP_WIDTH, local_size_y = NGX_GROUP_HEIGHT) in;
layout(binding = NGX_BINDING_STAGED) writeonly buffer Staged4 { uint pixels4[]; };
layout(binding = NGX_BINDING_STAGED) writeonly buffer Staged8 { uvec2 pixels8[]; };
layout(binding = NGX_BINDING_STAGED) writeonly buffer Staged16 { uvec4 pixels16[]; };

#define FETCH_ROWS(role)                                                                  \
  for (uint row = 0; row < NGX_ROWS_EACH; ++row) {                                        \
    pixels[row] = FETCH(role, ivec2(Inside(PixelOf(row)) + uvec2(given.x, given.y)));     \
  }                                                                                       \
  break

// An index that is not constant needs a feature which the game may not have enabled.
void Fetch(out vec4 pixels[NGX_ROWS_EACH]) {
  switch (given.role) {
    case 0: FETCH_ROWS(0);
    case 1: FETCH_ROWS(1);
    case 2: FETCH_ROWS(2);
    case 3: FETCH_ROWS(3);
    case 4: FETCH_ROWS(4);
    case 5: FETCH_ROWS(5);
    case 6: FETCH_ROWS(6);
    case 7: FETCH_ROWS(7);
    case 8: FETCH_ROWS(8);
    default: FETCH_ROWS(9);
  }
}

void Store(uint index, vec4 pixel) {
  // Sky is far away, or zero.
  if ((given.options & NGX_INVERT_LINEAR_DEPTH) != 0)
    pixel.x = abs(pixel.x) > 0 ? D4R_LINEAR_NEAR / abs(pixel.x) : 0;

  switch (given.format) {
    case NGX_RGBA16F: pixels8[index] = uvec2(packHalf2x16(pixel.xy), packHalf2x16(pixel.zw)); break;
    case NGX_RGBA32F: pixels16[index] = floatBitsToUint(pixel); break;
    case NGX_RG16F: pixels4[index] = packHalf2x16(pixel.xy); break;
    case NGX_RG32F: pixels8[index] = floatBitsToUint(pixel.xy); break;
    default: pixels4[index] = floatBitsToUint(pixel.x);
  }
}

void main() {
  uint set = given.sets == 1 ? 0 : plan.stage_set;
  if (set == NGX_NO_SET) return;
  vec4 pixels[NGX_ROWS_EACH];
  Fetch(pixels);
  for (uint row = 0; row < NGX_ROWS_EACH; ++row) {
    uvec2 at = PixelOf(row);
    if (at == Inside(at)) Store(PlaneIndex(set, at), pixels[row]);
  }
}
