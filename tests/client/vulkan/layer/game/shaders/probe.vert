#version 450
#extension GL_GOOGLE_include_directive : require
#include "probe.glsl"

layout(push_constant) uniform Constants { uint constants[6]; };
layout(location = 0) in uint attributes[2];
layout(location = 0) flat out uint hash;

// Any three vertices in a row cover the viewport.
void main() {
  int corner = gl_VertexIndex % 3;
  gl_Position = vec4(corner == 1 ? 3 : -1, corner == 2 ? 3 : -1, 0, 1);
  hash = Mix(Mix(HashOfDescriptors(), attributes[0]), attributes[1]);
  for (int i = 0; i < 6; ++i) hash = Mix(hash, constants[i]);
}
