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
#include "one_pass/coarse.glsl"
#ifdef MATRICES
#include "one_pass/matrices.glsl"
#else
#include "one_pass/halves.glsl"
#endif

Row PackFeatures(QuadFeatures f) {
  const float values[] = {f.tap_tones[0],       f.tap_tones[1],       f.tap_tones[2],       f.tap_tones[3],
                          f.tap_tones[4],       f.tap_tones[5],       f.tap_tones[6],       f.tap_tones[7],
                          f.tap_tones[8],       f.history_tones[0],   f.history_tones[1],   f.history_tones[2],
                          f.history_tones[3],   f.history_errors[0],  f.history_errors[1],  f.history_errors[2],
                          f.history_errors[3],  f.history_weights[0], f.history_weights[1], f.history_weights[2],
                          f.history_weights[3], f.red_blue_change,    f.green_change,       f.outside_range,
                          f.phase_x,            f.phase_y,            f.ratio,              f.memory[0],
                          f.memory[1],          f.memory[2],          f.memory[3],          f.range_or_blur};
  Row row;
  [[unroll]] for (int i = 0; i < 16; ++i) row.chunk[i / 4].pair[i % 4] = f16vec2(values[2 * i], values[2 * i + 1]);
  return row;
}

// What Predict has left in the quad's row.
ColorControls LoadControls(uint own_row) {
  const f16vec2 largest = f16vec2(kLargestControl);
  float v[kControlChunks * kChunkHalves];
  [[unroll]] for (int c = 0; c < kControlChunks; ++c) {
    const Chunk chunk = LoadChunk(own_row + c);
    [[unroll]] for (int i = 0; i < 4; ++i) {
      const f16vec2 pair = Min(Max(chunk.pair[i], -largest), largest);
      v[kChunkHalves * c + 2 * i] = pair.x;
      v[kChunkHalves * c + 2 * i + 1] = pair.y;
    }
  }
  const ColorControls controls = {
      {v[0], v[1], v[2], v[3], v[4], {v[5], v[6], v[7], v[8]}, {v[9], v[10], v[11], v[12]}, {v[13], v[14], v[15]}},
      {v[16], v[17], v[18], v[19]},
      {v[20], v[21], v[22], v[23]}};
  return controls;
}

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
  [[unroll]] for (int p = 0; p < 4; ++p) pixels[p] = WithLast(history.pixels[p], alpha.pixels[p]);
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
