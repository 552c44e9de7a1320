#extension GL_EXT_samplerless_texture_functions : require

#include "interface.h"

layout(push_constant) uniform Constants { NGX_CONSTANT_FIELDS } given;

// What the control shader has chosen for this recording. It is in the GPU's own memory, unlike the mailbox.
layout(binding = NGX_BINDING_PLAN) buffer Plan {
  uint stage_set;
  uint show_set;
} plan;

layout(binding = NGX_BINDING_INPUTS) uniform texture2D inputs[NGX_INPUT_COUNT];

// A game may misstate an image's size.
#define FETCH(role, at) texelFetch(inputs[role], min(at, textureSize(inputs[role], 0) - 1), 0)

uvec2 PixelOf(uint row) {
  return uvec2(gl_GlobalInvocationID.x, gl_GlobalInvocationID.y * NGX_ROWS_EACH + row);
}

// The nearest pixel that exists: loads then wait for no branch.
uvec2 Inside(uvec2 at) { return min(at, uvec2(given.width, given.height) - 1); }

uint PlaneIndex(uint set, uvec2 at) { return given.first + set * given.set_stride + at.y * given.pitch + at.x; }
