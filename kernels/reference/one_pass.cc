#include "kernels/ops/optional_rules.h"
#include "kernels/reference/layers.h"
#include "kernels/reference/quad.h"

namespace d4r::reference {
namespace {

// A level of a tile, in reading order.
using Level = std::vector<Vector>;

int ChildOf(int side, int place, int child) {
  return (2 * (place / side) + child / 2) * 2 * side + 2 * (place % side) + child % 2;
}

Level Descend(const Linear& down, const Level& finer, int side) {
  Level coarser;
  for (int place = 0; place < side * side; ++place) {
    Vector joined;
    for (int child = 0; child < 4; ++child) {
      const Vector& one = finer[ChildOf(side, place, child)];
      joined.insert(joined.end(), one.begin(), one.end());
    }
    coarser.push_back(Relu(Apply(down, joined)));
  }
  return coarser;
}

void Ascend(const Linear& up, const Level& coarser, int side, Level& finer) {
  for (int place = 0; place < side * side; ++place) {
    const Vector shares = Apply(up, coarser[place]);
    for (int child = 0; child < 4; ++child) {
      Vector& one = finer[ChildOf(side, place, child)];
      Add(one, std::span(shares).subspan(child * one.size(), one.size()));
      one = Relu(one);
    }
  }
}

std::vector<ColorControls> Predict(const OnePassWeights& weights, const std::vector<QuadFeatures>& features) {
  Level levels[kCoarseLevels + 1];
  for (const QuadFeatures& quad : features) levels[0].push_back(Relu(ApplyToFeatures(weights.first, quad)));
  for (int i = 0; i < kCoarseLevels; ++i)
    levels[i + 1] = Descend(weights.down[i], levels[i], kTileQuads >> (i + 1));
  for (int i = kCoarseLevels - 1; i >= 0; --i)
    Ascend(weights.up[i], levels[i + 1], kTileQuads >> (i + 1), levels[i]);

  std::vector<ColorControls> controls;
  for (size_t quad = 0; quad < features.size(); ++quad) {
    Vector mixed = ApplyToFeatures(weights.again, features[quad]);
    Add(mixed, Apply(weights.mix, levels[0][quad]));
    Vector both = levels[0][quad];
    std::ranges::copy(Relu(mixed), std::back_inserter(both));
    FloatsOf<ColorControls> bounded;
    std::ranges::transform(Apply(weights.controls, Relu(Apply(weights.hidden, both))), bounded.at,
                           [](float value) { return Clamp(value, -kLargestControl, kLargestControl); });
    controls.push_back(BitCast<ColorControls>(bounded));
  }
  return controls;
}

// The op, with the planes that kernels never store.
class Frame {
 public:
  explicit Frame(const OnePassOp& op) : op_(op), sampling_(op.sampling) {}

  void Ingest() const {
    IngestOp ingest = IngestOf(op_);
    ingest.samples = samples_;
    ingest.vectors = vectors_;
    if (op_.encoding != Encoding::kNone) {
      Run(DecodeOp{op_.color, warped_.color, sampling_.render, op_.encoding});
      ingest.color = {warped_.color, static_cast<uint32_t>(8 * sampling_.render.width),
                      PixelFormat::kRgba16F};
    }
    Run(ingest);
    if (At<FrameState>(op_.state)->repaired != 0) CountRepair(op_.state, op_.repaired_frames);
    for (int y = 0; op_.repeats != 0 && y < sampling_.render.height; ++y) {
      for (int x = 0; x < sampling_.render.width; ++x) {
        if (RepeatsAt(op_.repeats, sampling_.render, x, y).same != 0)
          At<Motion>(vectors_)[y * sampling_.render.width + x] = {0, 0};
      }
    }
  }

  void UpscaleAlpha() const {
    AlphaOp alpha = AlphaOf(op_);
    alpha.samples = samples_;
    alpha.vectors = vectors_;
    Run(alpha);
  }

  void Warp() const {
    Run(FrontOp{0, op_.state, samples_, vectors_, op_.previous, warped_, 0, sampling_, op_.reset,
                TokenKind::kSamples, op_.memory_scale});
    if (op_.marks == 0) return;
    ReactiveOp reactive = ReactiveOf(op_);
    reactive.vectors = vectors_;
    reactive.drop = drop_;
    Run(reactive);
    if (op_.reset == 0) Run(ForgetOp{drop_, samples_, warped_, sampling_});
  }

  void BlendTile(const OnePassWeights& weights, int left, int top) const {
    const QuadPlanes warped(warped_, sampling_.tokens);
    std::vector<QuadFeatures> features;
    for (int place = 0; place < kTileQuads * kTileQuads; ++place) {
      const int x = Min(left + place % kTileQuads, warped.quads.width - 1);
      const int y = Min(top + place / kTileQuads, warped.quads.height - 1);
      const Neighborhood near = WithRange(ReadTaps(samples_, sampling_, x, y));
      const Motion motion = ReadMotion(vectors_, sampling_.render, near.taps);
      features.push_back(DescribeQuad(near, warped.Load(x, y)));
      features.back().range_or_blur = op_.reset != 0 ? 0 : WarpBlur(motion.x, motion.y);
    }
    for (int place = 0; const ColorControls& controls : Predict(weights, features)) {
      const int x = left + place % kTileQuads;
      const int y = top + place++ / kTileQuads;
      if (x >= warped.quads.width || y >= warped.quads.height) continue;
      const Neighborhood near = WithRange(ReadTaps(samples_, sampling_, x, y));
      const QuadColors resolved = ResolveColors(near, warped.Load(x, y), controls);
      QuadPlanes(op_.history, sampling_.tokens).Store(x, y, NewHistory(resolved, near, controls.quad));
    }
  }

  void Hold() const {
    Run(HoldOp{op_.repeats, vectors_, op_.marks == 0 ? 0 : drop_, warped_.color, op_.history.color,
               op_.previous_alpha, op_.alpha, sampling_});
  }

 private:
  // Of 8 bytes for each place.
  DeviceAddress NewPlane(Extent size) {
    return AddressOf(planes_.emplace_back(static_cast<size_t>(size.width) * size.height).data());
  }

  const OnePassOp& op_;
  const Sampling& sampling_;
  std::vector<std::vector<uint64_t>> planes_;
  DeviceAddress samples_ = NewPlane(sampling_.render);
  DeviceAddress vectors_ = NewPlane(sampling_.render);
  DeviceAddress drop_ = NewPlane(sampling_.render);
  HistoryPlanes warped_ = {NewPlane(HistorySize(sampling_.output)), NewPlane(QuadGrid(sampling_))};
};

}  // namespace

void Run(const OnePassOp& op, const OnePassWeights& weights) {
  const Frame frame(op);
  frame.Ingest();
  if (op.alpha != 0) frame.UpscaleAlpha();
  frame.Warp();
  for (int y = 0; y < TileGrid(op.sampling).height; ++y) {
    for (int x = 0; x < TileGrid(op.sampling).width; ++x)
      frame.BlendTile(weights, kTileQuads * x, kTileQuads * y);
  }
  if (op.repeats != 0) frame.Hold();
  if (op.output.format == PixelFormat::kNone) return;
  Run(PresentOp{op.state, op.history.color, op.alpha, op.output, op.sampling.output, 0, op.encoding, op.hdr});
}

}  // namespace d4r::reference
