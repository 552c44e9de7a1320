// OnePassOp. A group takes 2x2 tiles, and a thread one quad. MATRICES, perhaps with FRAGMENTS, chooses the
// form of the network.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_ballot : require
#ifdef MATRICES
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#endif

#define HALF_TEXELS
#include "words.glsl"

// Without it, the op has no options and its images are of the usual kind.
layout(constant_id = 1) const bool kOptions = true;
#define ANY_IMAGE kOptions

// As in ShaderForm.
layout(constant_id = 2) const bool kScalarLoads = true;

#include "planes.glsl"
#include "images.glsl"

ARGUMENTS(OnePassOp)

#include "one_pass/shared.glsl"
#include "one_pass/window.glsl"
#include "one_pass/warp.glsl"
#include "one_pass/alpha.glsl"
#include "one_pass/channels.glsl"
#if defined(FRAGMENTS)
#include "one_pass/fragments.glsl"
#elif defined(MATRICES)
#include "one_pass/coarse.glsl"
#include "one_pass/matrices.glsl"
#else
#include "one_pass/coarse.glsl"
#include "one_pass/tiles.glsl"
#include "one_pass/halves.glsl"
#endif

void StoreHistory(ivec2 quad, QuadHistory history) {
  [[unroll]] for (int row = 0; row < 2; ++row) {
    FourWordsOut(Element(op.history.color, (2 * quad.y + row) * QuadGrid().x + quad.x, 16)).value =
        uvec4(PackHalves(history.pixels[2 * row]), PackHalves(history.pixels[2 * row + 1]));
  }
  StoreTexel(op.history.memory, IndexOf(QuadGrid(), quad), history.memory);
}

void StoreAlpha(ivec2 quad, QuadAlpha alpha) {
  [[unroll]] for (int p = 0; p < 4; ++p) {
    const ivec2 pixel = 2 * quad + ivec2(p % 2, p / 2);
    if (IsInside(pixel, Size(op.sampling.output)))
      StoreHalf(op.alpha, IndexOf(Size(op.sampling.output), pixel), alpha.pixels[p]);
  }
}

// The usual output, with a row's two pixels in one store. False if it is another.
bool PresentRows(ivec2 quad, Texel pixels[4]) {
  const Image image = op.output;
  const bool usual = !kOptions && image.format == kRgba16F && op.hdr != 0;
  const bool aligned = (uint(image.address) | image.pitch) % 16 == 0 && op.sampling.output.width % 2 == 0;
  if (!usual || !aligned) return false;
  const float inverse_gain = 1 / StateIn(op.state).value.gain;
  [[unroll]] for (int row = 0; row < 2; ++row) {
    uvec2 words[2];
    [[unroll]] for (int x = 0; x < 2; ++x) {
      const vec3 color = ShownColor(vec3(pixels[2 * row + x].rgb), inverse_gain, true, kNone);
      words[x] = EncodePixel(kRgba16F, vec4(color, 1)).xy;
    }
    const ivec2 place = 2 * quad + ivec2(0, row);
    if (IsInside(place, Size(op.sampling.output)))
      FourWordsOut(PixelAddress(WithFormat(image, kRgba16F), place)).value =
          uvec4(words[0], words[1]);
  }
  return true;
}

void Present(ivec2 quad, Texel pixels[4], QuadAlpha alpha) {
  if (PresentRows(quad, pixels)) return;
  [[unroll]] for (int p = 0; p < 4; ++p)
    pixels[p] = WithLast(pixels[p], alpha.pixels[p]);
  const float inverse_gain = 1 / StateIn(op.state).value.gain;
  [[unroll]] for (int p = Zero(); p < 4; ++p) {
    const ivec2 place = 2 * quad + ivec2(p & 1, p >> 1);
    const Texel pixel = p < 2 ? (p == 0 ? pixels[0] : pixels[1]) : (p == 2 ? pixels[2] : pixels[3]);
    if (IsInside(place, Size(op.sampling.output))) {
      StorePixel(op.output, place,
                 vec4(ShownColor(vec3(pixel.rgb), inverse_gain, op.hdr != 0, Encoding()), pixel.a));
    }
  }
}

// The same values, by way of a branch that is never taken. A compiler then widens their halves again after
// the network, and does not keep them as floats. That lets two groups share NVIDIA's registers.
void KeepPacked(inout Neighborhood near, inout QuadHistory warped) {
  if (kScalarLoads) return;
  [[dont_flatten]] if (op.weights == 0) {
    [[unroll]] for (int i = 0; i < 9; ++i)
      near.taps.at[i] = UnpackHalves(group_memory[i].xy);
    [[unroll]] for (int p = 0; p < 4; ++p)
      warped.pixels[p] = UnpackHalves(group_memory[p].zw);
  }
  near = WithRange(near.taps);
}

void main() {
  ReadOp();
  const ivec2 quad = min(PlaceInGrid(), QuadGrid() - 1);
  const Window window = FindWindow();
  FillWindow(window);
  barrier();
  const Surroundings around = ReadWindow(window, quad);
  barrier();  // the network takes the window's memory

  Neighborhood near = WithRange(around.taps);
  QuadAlpha alpha = {{1, 1, 1, 1}};
  if (HasAlpha()) alpha = UpscaleAlpha(quad, around);
  QuadHistory warped = WarpQuad(quad, around.motion, DepthOf(near));
  if (around.drop != 0 && op.reset == 0) warped = Forget(near.taps, warped, KeptShare(around.drop));

  QuadFeatures features = DescribeQuad(near, warped);
  features.range_or_blur = op.reset != 0 ? 0 : WarpBlur(around.motion.x, around.motion.y);
  const uint own_row = OwnRow();
  Predict(PackFeatures(features), own_row);
  if (quad != PlaceInGrid()) return;

  KeepPacked(near, warped);
  const ColorControls controls = LoadControls(own_row);
  QuadHistory history = NewHistory(ResolveColors(near, warped, controls), near, controls.quad);
  if (around.held) history.pixels = warped.pixels;
  StoreHistory(quad, history);
  if (HasAlpha()) StoreAlpha(quad, alpha);
  if (op.output.format != kNone) Present(quad, history.pixels, alpha);
}
