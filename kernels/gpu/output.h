// Writes a quad's four pixels to the game's image.
#pragma once

#include "kernels/gpu/quad.h"

namespace d4r::gpu {

// Takes values: an index that is not constant, or a choice of references, would move an array out of
// registers.
D4R_DEVICE float Pick(int index, float first, float second, float third, float fourth) {
  return index < 2 ? (index == 0 ? first : second) : (index == 2 ? third : fourth);
}

// In any format, and one by one.
template <typename Op>
D4R_DEVICE void WritePixels(const Op& op, Encoding encoding, int left, int top, const QuadColors& quad,
                            float inverse_gain) {
  const auto& pixels = quad.pixels;
  const Extent size = op.sampling.output;
  D4R_NO_UNROLL for (int p = 0; p < 4; ++p) {
    const int x = left + p % 2;
    const int y = top + p / 2;
    if (x >= size.width || y >= size.height) continue;
    const auto decode = [&](int c) {
      const float encoded =
          Pick(p, pixels[0].color[c], pixels[1].color[c], pixels[2].color[c], pixels[3].color[c]);
      return FromLinear(encoding, Decode(encoded, inverse_gain, op.hdr != 0));
    };
    const float alpha = op.alpha == 0 ? 1 : HalfToFloat(At<const uint16_t>(op.alpha)[y * size.width + x]);
    StorePixel(op.output, x, y, {decode(0), decode(1), decode(2), alpha});
  }
}

D4R_DEVICE void WriteOutput(const BackOp& op, int quad_x, int quad_y, const QuadColors& quad,
                            float inverse_gain) {
  const auto& pixels = quad.pixels;
  const Extent size = op.sampling.output;
  const int left = 2 * quad_x;
  const int top = 2 * quad_y;
  if (op.output.format == PixelFormat::kRgba16F && IsAligned(op.output, sizeof(TexelPair)) && op.alpha == 0 &&
      op.hdr != 0 && left + 1 < size.width && top + 1 < size.height) {
    const auto decode = [&](const WeightedColor& pixel) {
      const auto linear = [&](int c) { return Decode(pixel.color[c], inverse_gain, true); };
      return Higher(Lower(MakeTexel(linear(0), linear(1), linear(2), 1), Fill(kLargestHalf)),
                    Fill(-kLargestHalf));
    };
    At<TexelPair>(RowAddress(op.output, top))[quad_x] = {{decode(pixels[0]), decode(pixels[1])}};
    At<TexelPair>(RowAddress(op.output, top + 1))[quad_x] = {{decode(pixels[2]), decode(pixels[3])}};
    return;
  }
  WritePixels(op, Encoding::kNone, left, top, quad, inverse_gain);
}

}  // namespace d4r::gpu
