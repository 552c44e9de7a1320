// OnePassOp. A group takes 2x2 tiles, and a thread one quad. MATRICES chooses the form of the network.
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

#include "planes.glsl"
#include "images.glsl"

ARGUMENTS(OnePassOp)

#include "one_pass/shared.glsl"
#include "one_pass/window.glsl"
#include "one_pass/warp.glsl"
#include "one_pass/alpha.glsl"
#include "one_pass/channels.glsl"
#include "one_pass/coarse.glsl"
#ifdef MATRICES
#include "one_pass/matrices.glsl"
#else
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

// Inlined with constants, for the usual output.
void PresentAs(uint format, bool hdr, ivec2 quad, Texel pixels[4]) {
  const float inverse_gain = 1 / StateIn(op.state).value.gain;
  [[unroll]] for (int p = Zero(); p < 4; ++p) {
    const ivec2 place = 2 * quad + ivec2(p & 1, p >> 1);
    const Texel pixel = p < 2 ? (p == 0 ? pixels[0] : pixels[1]) : (p == 2 ? pixels[2] : pixels[3]);
    if (IsInside(place, Size(op.sampling.output))) {
      StorePixel(Image(op.output.address, op.output.pitch, format), place,
                 vec4(ShownColor(vec3(pixel.rgb), inverse_gain, hdr, Encoding()), pixel.a));
    }
  }
}

void Present(ivec2 quad, QuadHistory history, QuadAlpha alpha) {
  Texel pixels[4];
  [[unroll]] for (int p = 0; p < 4; ++p)
    pixels[p] = WithLast(history.pixels[p], alpha.pixels[p]);
  if (!kOptions && op.output.format == kRgba16F && op.hdr != 0) {
    PresentAs(kRgba16F, true, quad, pixels);
  } else {
    PresentAs(op.output.format, op.hdr != 0, quad, pixels);
  }
}

void main() {
  ReadOp();
  const ivec2 quad = min(PlaceInGrid(), QuadGrid() - 1);
  const Window window = FindWindow();
  FillWindow(window);
  barrier();
  const Surroundings around = ReadWindow(window, quad);
  barrier();  // the network takes the window's memory

  const Neighborhood near = WithRange(around.taps);
  QuadAlpha alpha = {{1, 1, 1, 1}};
  if (HasAlpha()) alpha = UpscaleAlpha(quad, around);
  QuadHistory warped = WarpQuad(quad, around.motion, DepthOf(near));
  if (around.drop != 0 && op.reset == 0) warped = Forget(near.taps, warped, KeptShare(around.drop));

  QuadFeatures features = DescribeQuad(near, warped);
  features.range_or_blur = op.reset != 0 ? 0 : WarpBlur(around.motion.x, around.motion.y);
  const uint own_row = OwnRow();
  Predict(PackFeatures(features), own_row);
  if (quad != PlaceInGrid()) return;

  const ColorControls controls = LoadControls(own_row);
  QuadHistory history = NewHistory(ResolveColors(near, warped, controls), near, controls.quad);
  if (around.held) history.pixels = warped.pixels;
  StoreHistory(quad, history);
  if (HasAlpha()) StoreAlpha(quad, alpha);
  if (op.output.format != kNone) Present(quad, history, alpha);
}
