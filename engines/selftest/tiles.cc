#include "engines/selftest/tiles.h"

#include <algorithm>
#include <cmath>

#include "kernels/ops/convolution.h"

namespace d4r::selftest {
namespace {

using capture::Operand;

int Area(const Operand& operand) { return operand.size.width * operand.size.height; }

// The grid that tiles are measured in.
Extent CoarsestGrid(const Op& op) {
  // A block that both merges and expands has no plane of its own size.
  if (const auto* block = std::get_if<SwinOp>(&op.kind)) return block->grid;
  if (const auto* block = std::get_if<Fp8BlockOp>(&op.kind)) return block->grid;
  std::vector<Operand> planes = capture::UsedOperandsOf(op);
  const bool is_product = std::holds_alternative<ProductOp>(op.kind);
  std::erase_if(planes,
                [&](const Operand& plane) { return Area(plane) == 1 || (is_product && !plane.written); });
  return planes.empty() ? Extent{1, 1} : std::ranges::min(planes, {}, Area).size;
}

// How far into a tile its edges are felt: through the history's filter, or through a shifted window. A window
// with a border feels them all over, and so does the network of a OnePassOp.
int MarginOf(const Op& op) {
  static_assert(kWindowSide % kTileQuads == 0, "a cut must not move the network's tiles");
  if (std::holds_alternative<OnePassOp>(op.kind)) return kWindowSide;
  const auto* block = std::get_if<Fp8BlockOp>(&op.kind);
  return block != nullptr && block->shape.windows == Windows::kBordered ? kWindowSide : kWindowSide / 2;
}

// A rectangle of the coarsest grid, whose origin is a multiple of the windows' side.
struct Cutter {
  // Every plane is finer than the grid by a power of two, but for rounding at its end.
  int ScaleOf(Extent plane) const {
    return 1 << std::max(std::lround(std::log2(static_cast<double>(plane.width) / grid.width)), 0L);
  }

  void Shrink(Extent& plane) const {
    if (plane == Extent()) return;
    const int scale = ScaleOf(plane);
    plane = {std::min(scale * size.width, plane.width - scale * origin.x),
             std::min(scale * size.height, plane.height - scale * origin.y)};
  }

  void Shrink(Sampling& sampling) const {
    Shrink(sampling.render);
    Shrink(sampling.output);
    sampling = MakeSampling(sampling.render, sampling.output, sampling.jitter_x, sampling.jitter_y);
  }

  // An engine's products are square convolutions that keep the size of their image.
  void Shrink(ProductOp& op) const {
    Extent image = grid;
    Shrink(image);
    const auto inputs = static_cast<int>(op.left.channels());
    const int taps = op.inner() / inputs;
    const auto side = static_cast<int>(std::lround(std::sqrt(taps)));
    const auto axis = [&](int input) {
      return ConvolutionAxis{.input = input, .filter = side, .left_pad = side / 2, .right_pad = side / 2};
    };
    const ProductOp small =
        ForwardProduct({.outputs = op.columns(),
                        .inputs = inputs,
                        .axis = {ConvolutionAxis(), axis(image.height), axis(image.width)},
                        .element = op.element},
                       {op.left.address, op.right.address, op.result.address});
    op.left = small.left;
    op.result = small.result;
  }

  void Shrink(auto& op) const {
    if constexpr (requires { op.sampling; }) Shrink(op.sampling);
    if constexpr (requires { op.render; }) Shrink(op.render);
    if constexpr (requires { op.motion_size; }) Shrink(op.motion_size);
    if constexpr (requires { op.grid; }) Shrink(op.grid);
    if constexpr (requires { op.finer_grid; }) Shrink(op.finer_grid);
    if constexpr (requires { op.level.size; }) Shrink(op.level.size);
    if constexpr (requires { op.finer.size; }) Shrink(op.finer.size);
    if constexpr (requires { op.coarser.size; }) Shrink(op.coarser.size);
    if constexpr (requires { op.previous.size; }) Shrink(op.previous.size);
  }

  Tile CutOut(const Op& op) const {
    Tile tile = WholeTile(op);
    std::visit([this](auto& kind) { this->Shrink(kind); }, tile.op.kind);
    const std::vector<Operand> parts = capture::UsedOperandsOf(tile.op);
    for (size_t i = 0; i < parts.size(); ++i) {
      Cut& cut = tile.cuts[i];
      cut.part = parts[i];
      const Extent whole = cut.whole.size;
      const Extent part = cut.part.size;
      if (part == whole) {
        // Such as the frame's state, which every place may raise.
        if (origin.x > 0 || origin.y > 0 || size != grid) cut.end = cut.first;
        continue;
      }
      const int scale = ScaleOf(whole);
      const int margin = scale * MarginOf(op);
      cut.origin = {scale * origin.x, scale * origin.y};
      cut.first = {origin.x > 0 ? margin : 0, origin.y > 0 ? margin : 0};
      cut.end = {part.width - (cut.origin.x + part.width < whole.width ? margin : 0),
                 part.height - (cut.origin.y + part.height < whole.height ? margin : 0)};
    }
    return tile;
  }

  Extent grid;
  Offset origin;
  Extent size;
};

}  // namespace

Tile WholeTile(const Op& op) {
  Tile tile = {op};
  for (const Operand& operand : capture::UsedOperandsOf(op)) {
    tile.cuts.push_back({operand, operand, {0, 0}, {0, 0}, {operand.size.width, operand.size.height}});
  }
  return tile;
}

std::vector<Tile> SampleTiles(const Op& op, std::mt19937& random) {
  // It reads a few places from all over the frame.
  if (std::holds_alternative<ExposureOp>(op.kind)) return {WholeTile(op)};
  const Extent grid = CoarsestGrid(op);
  const int margin = MarginOf(op);
  const auto align = [](int place) { return std::max(place, 0) / kWindowSide * kWindowSide; };
  const Offset corner = {align(grid.width - kWindowSide - margin), align(grid.height - kWindowSide - margin)};
  std::vector<Tile> tiles = {Cutter{grid, corner, grid}.CutOut(op)};

  // Coarse levels get fewer, since each of their places costs the reference the most.
  constexpr int kPlacesForEach = 240;
  constexpr int kMost = 4;
  const int side = kWindowSide + 2 * margin;
  const auto anywhere = [&](int last) { return align(std::uniform_int_distribution(0, last)(random)); };
  for (int i = 0; i < std::min(grid.width / kPlacesForEach, kMost); ++i) {
    tiles.push_back(Cutter{grid, {anywhere(corner.x), anywhere(corner.y)}, {side, side}}.CutOut(op));
  }
  return tiles;
}

}  // namespace d4r::selftest
