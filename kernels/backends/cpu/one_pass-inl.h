// OnePassOp for one strip. The stages are those of the other engines, with the planes between them in
// scratch.
#if defined(D4R_CPU_ONE_PASS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_ONE_PASS_INL_H_
#undef D4R_CPU_ONE_PASS_INL_H_
#else
#define D4R_CPU_ONE_PASS_INL_H_
#endif

#include <atomic>
#include <new>

#include "kernels/backends/cpu/back-inl.h"
#include "kernels/backends/cpu/ingest-inl.h"
#include "kernels/backends/cpu/one_pass_network-inl.h"
#include "kernels/backends/cpu/warp-inl.h"
#include "kernels/ops/optional_rules.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

// Along one axis, the samples that a strip reads. It owns the first of them, up to where the next strip's
// start, so each sample of the render has one owner.
struct SampleSpan {
  SampleSpan(int strip, int strips, int quads, int render, float scale, float jitter, int largest) {
    const auto center = [&](int quad) { return FindNearestSample(quad, scale, jitter).index; };
    const auto start_of = [&](int one) {
      return one == 0 ? 0 : Clamp(center(one * quads) - 1, 0, render - 1);
    };
    start = start_of(strip);
    owned = (strip + 1 == strips ? render : start_of(strip + 1)) - start;
    const int end = Min(center((strip + 1) * quads - 1) + 2, render);
    count = Clamp(Max(end - start, owned), 1, largest);
  }

  int start, owned, count;
};

class Strip {
 public:
  Strip(const OnePassOp& op, int strip_x, int strip_y)
      : network_(op.weights), tokens_(TokensOfStrip(strip_x, strip_y)), op_(op) {
    const Sampling& sampling = op.sampling;
    const SampleSpan across(strip_x, StripGrid(op).width, kStripQuads.width, sampling.render.width,
                            sampling.scale_x, sampling.jitter_x, kLargestWindow.width);
    const SampleSpan down(strip_y, StripGrid(op).height, kStripQuads.height, sampling.render.height,
                          sampling.scale_y, sampling.jitter_y, kLargestWindow.height);
    window_ = {
        AddressOf(samples_), AddressOf(vectors_), {across.count, down.count}, across.start, down.start};
    owned_ = {across.owned, down.owned};
  }

  void Run() {
    const bool repaired = IngestWindow(IngestOf(op_), op_.encoding, window_);
    // ExposureOp may have made a repair too.
    if (repaired || std::atomic_ref(At<FrameState>(op_.state)->repaired).load(std::memory_order_relaxed) != 0)
      CountRepair(op_.state, op_.repaired_frames);
    if ((op_.marks | op_.repeats) != 0) JudgeSamples();
    for (int quad = 0; quad < 4; ++quad) Front(quad);
    network_.Spread();
    for (int quad = 0; quad < 4; ++quad) Back(quad);
  }

 private:
  static constexpr int kMostSamples = kLargestWindow.width * kLargestWindow.height;

  // The same quad of each token.
  struct Pass {
    QuadBatch quads;
    TapRows taps;
    HistoryRows history;
  };

  // What RepeatOp does to the vectors, ReactiveOp, and what HoldOp asks of each sample.
  void JudgeSamples() {
    const ReactiveOp reactive = ReactiveOf(op_);
    const Extent render = op_.sampling.render;
    for (int row = 0, index = 0; row < window_.size.height; ++row) {
      for (int column = 0; column < window_.size.width; ++column, ++index) {
        const int x = window_.left + column;
        const int y = window_.top + row;
        const Repeats repeats = op_.repeats == 0 ? Repeats{} : RepeatsAt(op_.repeats, render, x, y);
        Motion& motion = vectors_[index];
        if (repeats.same != 0) motion = {0, 0};
        int drop = 0;
        if (op_.marks != 0) {
          const int mark = MarkOf(reactive, x, y);
          if (column < owned_.width && row < owned_.height)
            At<uint8_t>(op_.marks)[y * render.width + x] = static_cast<uint8_t>(mark);
          drop = DropOf(reactive, x, y, mark, motion);
        }
        drops_[index] = static_cast<uint8_t>(drop);
        forgets_ |= drop != 0;
        restless_[index] = repeats.wait != 0 || motion.x != 0 || motion.y != 0 || drop != 0 ? 1 : 0;
      }
    }
  }

  int LargestOfTaps(const uint8_t* plane, const TapRows& taps, int item) const {
    return optional_detail::LargestAround(AddressOf(plane), window_.size, taps.x.index[item],
                                          taps.y.index[item]);
  }

  void Front(int quad) {
    Pass& pass = passes_[quad];
    pass.quads = QuadBatch(tokens_, kBatch, op_.sampling.tokens, quad);
    pass.taps.Load(window_, op_.sampling, pass.quads);
    Row blur;
    Warp({.state = op_.state,
          .history = op_.previous,
          .sampling = op_.sampling,
          .reset = op_.reset,
          .memory_scale = op_.memory_scale},
         window_, pass.quads, pass.taps, pass.history, blur);
    if (forgets_ && op_.reset == 0) DropHistory(pass);
    if (op_.alpha != 0) UpscaleAlpha(pass);
    Describe(pass.taps, pass.history, &blur, network_.features(quad));
    network_.Gather(quad);
  }

  void DropHistory(Pass& pass) const {
    Row kept;
    for (int item = 0; item < kBatch; ++item) kept[item] = KeptShare(LargestOfTaps(drops_, pass.taps, item));
    for (int item = 0; item < kBatch; item += kLanes)
      ToRows(Forget(pass.taps.At(item), pass.history.At(item), Get(kept, item)), pass.history.rows, item);
    pass.history.RoundToHalves();
  }

  void UpscaleAlpha(const Pass& pass) const {
    const AlphaOp alpha = AlphaOf(op_);
    Row motion_x;
    Row motion_y;
    DilateMotion(window_, pass.taps, motion_x, motion_y);
    for (const int item : pass.quads.Own()) {
      const Motion motion = {motion_x[item], motion_y[item]};
      AlphaQuad(alpha, pass.quads.x[item], pass.quads.y[item], &motion);
    }
  }

  void Back(int quad) {
    Pass& pass = passes_[quad];
    Row* const controls = network_.Predict(quad);
    BoundControls(controls, kColorControls);
    HistoryRows warped;
    if (op_.repeats != 0) warped = pass.history;
    Resolve(pass.taps, controls, controls + offsetof(ColorControls, red_detail) / sizeof(float),
            controls + offsetof(ColorControls, blue_detail) / sizeof(float), pass.history);
    if (op_.repeats != 0) Hold(warped, pass);
    pass.history.Store(op_.history, pass.quads);
    if (op_.output.format == PixelFormat::kNone) return;
    // So that a held picture is the one that was last shown.
    pass.history.RoundToHalves();
    WriteOutput({op_.state, 0, op_.alpha, op_.output, op_.sampling.output, 0, op_.encoding, op_.hdr},
                pass.quads, pass.history);
  }

  void Hold(HistoryRows& warped, Pass& pass) const {
    const Extent size = op_.sampling.output;
    for (const int item : pass.quads.Own()) {
      if (LargestOfTaps(restless_, pass.taps, item) != 0) continue;
      for (int p = 0; p < 4; ++p) {
        for (int c = 0; c < 4; ++c) pass.history.pixel(p)[c][item] = warped.pixel(p)[c][item];
        const int x = 2 * pass.quads.x[item] + p % 2;
        const int y = 2 * pass.quads.y[item] + p / 2;
        if (op_.alpha == 0 || x >= size.width || y >= size.height) continue;
        At<uint16_t>(op_.alpha)[y * size.width + x] =
            At<const uint16_t>(op_.previous_alpha)[y * size.width + x];
      }
    }
  }

  StripNetwork network_;
  Places tokens_;
  Pass passes_[4];
  const OnePassOp& op_;
  SampleWindow window_;
  Extent owned_;
  bool forgets_ = false;  // some sample has a drop
  // These four: for each sample of the window.
  Texel samples_[kMostSamples];
  Motion vectors_[kMostSamples];
  uint8_t drops_[kMostSamples];
  uint8_t restless_[kMostSamples];  // not 0 if it keeps its quads from being held
};

// `scratch` has kStripScratchRows rows.
inline void OnePassStrip(const OnePassOp& op, int strip_x, int strip_y, Row* scratch) {
  static_assert(sizeof(Strip) <= kStripScratchRows * sizeof(Row));
  (new (scratch) Strip(op, strip_x, strip_y))->Run();
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
