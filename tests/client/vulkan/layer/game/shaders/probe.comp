#version 450
#extension GL_GOOGLE_include_directive : require
#include "probe.glsl"

layout(push_constant) uniform Constants { uint constants[8]; };
layout(set = 0, binding = 1) buffer Results { uint results[]; };

void main() {
  uint hash = HashOfDescriptors();
  for (int i = 0; i < 8; ++i) hash = Mix(hash, constants[i]);
  results[gl_WorkGroupID.x] = hash;
}
