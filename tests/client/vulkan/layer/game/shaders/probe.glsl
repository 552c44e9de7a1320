// What the probe's shaders share. probe.h has the layouts.
layout(set = 0, binding = 0) uniform First { uint first; };
layout(set = 1, binding = 0) uniform Second { uint second; };
layout(set = 2, binding = 0) uniform Pushed { uint value; } pushed[2];
layout(set = 2, binding = 1) uniform usamplerBuffer pushed_texels;

uint Mix(uint hash, uint value) { return (hash ^ hash >> 15 ^ value) * 0x9e3779b1u; }

uint HashOfDescriptors() {
  uint hash = Mix(Mix(1, first), second);
  return Mix(Mix(Mix(hash, pushed[0].value), pushed[1].value), texelFetch(pushed_texels, 0).x);
}
