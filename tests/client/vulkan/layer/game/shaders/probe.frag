#version 450
#extension GL_GOOGLE_include_directive : require
#include "probe.glsl"

layout(push_constant) uniform Constants { layout(offset = 8) uint constants[6]; };
layout(location = 0) flat in uint vertex_hash;
layout(location = 0) out vec4 color;

void main() {
  uint hash = Mix(vertex_hash, HashOfDescriptors());
  for (int i = 0; i < 6; ++i) hash = Mix(hash, constants[i]);
  color = vec4(hash & 0xffff, hash >> 16, gl_FrontFacing ? 1 : 2, 1);
}
