// The samples that a patch of OnePassOp reads. A group ingests each of them once, into shared memory.
#pragma once

#include "kernels/gpu/one_pass_patch.h"
#include "kernels/gpu/texel.h"
#include "kernels/ops/optional_rules.h"

namespace d4r::gpu {

D4R_DEVICE int ThreadInGroup() { return isa::ThreadIndex() & (tile::kGroupThreads - 1); }

// The samples of a patch along one axis. Those beyond the render repeat the nearest one inside.
struct SampleSpan {
  // The patches at the ends take in all that is left, since the state and the marks tell of every sample.
  D4R_DEVICE SampleSpan(int first_quad, int patch_quads, int quads, float scale, float jitter, int render) {
    const int last_quad = Min(first_quad + patch_quads, quads) - 1;
    const int begin = isa::Uniform(FindNearestSample(first_quad, scale, jitter).index) - 1;
    const int end = isa::Uniform(FindNearestSample(last_quad, scale, jitter).index) + 2;
    first = first_quad == 0 ? Min(begin, 0) : begin;
    count = (last_quad == quads - 1 ? Max(end, render) : end) - first;
  }

  // With jitter of up to a sample, and rounding.
  D4R_INLINE static constexpr int Most(int patch_quads, float scale) {
    const auto between = static_cast<int>(static_cast<float>(2 * patch_quads - 2) * scale + 0.01F) + 4;
    const auto at_an_end = static_cast<int>(static_cast<float>(2 * patch_quads - 1) * scale + 0.01F) + 3;
    return between > at_an_end ? between : at_an_end;
  }

  int first, count;
};

struct Footprint {
  D4R_DEVICE Footprint(const Sampling& sampling, Offset first_quad)
      : x(first_quad.x, kQuadPatch.width, QuadGrid(sampling).width, sampling.scale_x, sampling.jitter_x,
          sampling.render.width),
        y(first_quad.y, kQuadPatch.height, QuadGrid(sampling).height, sampling.scale_y, sampling.jitter_y,
          sampling.render.height) {}

  SampleSpan x, y;
};

// In shared memory. `Extra` is what else a kernel keeps of a sample.
template <typename Extra, int kColumns, int kRows>
struct SampleStore {
  static constexpr int kPitch = kColumns;

  // Of the first of a quad's 3x3 samples, and from there to another.
  D4R_DEVICE static int Corner(const Footprint& footprint, const Taps& taps) {
    return isa::ShortMulAdd(taps.y.index - 1 - footprint.y.first, kPitch,
                            taps.x.index - 1 - footprint.x.first);
  }
  D4R_DEVICE static constexpr int Step(int tap) { return tap / 3 * kPitch + tap % 3; }

  D4R_DEVICE Taps LoadTaps(const Footprint& footprint, const Sampling& sampling, Offset quad) const {
    Taps taps;
    taps.x = FindNearestSample(quad.x, sampling.scale_x, sampling.jitter_x);
    taps.y = FindNearestSample(quad.y, sampling.scale_y, sampling.jitter_y);
    D4R_UNROLL for (int tap = 0; tap < 9; ++tap) taps.at[tap] = (texels + Corner(footprint, taps))[Step(tap)];
    return taps;
  }

  Texel texels[kColumns * kRows];
  // Once all quads have their features, these two are free for other uses.
  alignas(16) Motion motions[kColumns * kRows];
  Extra extras[kColumns * kRows];
};

// The usual kernel keeps each sample's tone.
struct UsualSamples : SampleStore<float, SampleSpan::Most(kQuadPatch.width, kLargestUsualScale),
                                  SampleSpan::Most(kQuadPatch.height, kLargestUsualScale)> {
  D4R_DEVICE void Put(int slot, Texel texel) {
    texels[slot] = texel;
    extras[slot] = ToneOf(texel);
  }

  D4R_DEVICE static int UnrestAround(const OnePassOp& /*op*/, int /*corner*/) { return 1; }

  D4R_DEVICE QuadFeatures Describe(int corner, const Neighborhood& near, const QuadHistory& warped) const {
    float tones[9];
    D4R_UNROLL for (int tap = 0; tap < 9; ++tap) tones[tap] = (extras + corner)[Step(tap)];
    return DescribeWithTones(near, tones, warped);
  }
};

// The general one keeps a sample's *unrest*: twice its drop, and 1 more unless its picture may be held.
struct GeneralSamples
    : SampleStore<uint16_t, SampleSpan::Most(kQuadPatch.width, 1), SampleSpan::Most(kQuadPatch.height, 1)> {
  D4R_DEVICE void Put(int slot, Texel texel) { texels[slot] = texel; }

  // The largest of a quad's samples.
  D4R_DEVICE int UnrestAround(const OnePassOp& op, int corner) const {
    if ((op.repeats | op.marks) == 0) return 1;
    int largest = 0;
    D4R_UNROLL for (int tap = 0; tap < 9; ++tap) largest = Max(largest, (extras + corner)[Step(tap)]);
    return largest;
  }

  D4R_DEVICE static QuadFeatures Describe(int /*corner*/, const Neighborhood& near,
                                          const QuadHistory& warped) {
    return DescribeQuad(near, warped);
  }
};

// One thread's share of a footprint.
template <typename Samples>
class Ingestion {
 public:
  D4R_DEVICE Ingestion(const OnePassOp& op, const Footprint& footprint, Samples& samples)
      : op_(op),
        footprint_(footprint),
        samples_(samples),
        conventions_(ConventionsOf(IngestOf(op))),
        count_(footprint.x.count * footprint.y.count),
        per_row_(isa::Reciprocal(ToReal(footprint.x.count))) {}

  D4R_DEVICE void AddAll() {
    const FrameState state = *At<const FrameState>(op_.state);
    good_ = state.repaired == 0;
    using enum PixelFormat;
    if (!(AddIfFormatsAre<kRgba16F, kRg16F>() || AddIfFormatsAre<kR11G11B10F, kRg16F>() ||
          AddIfFormatsAre<kRgba16F, kRg32F>())) {
      ForEachPlace([&](const Place& place) { Add(conventions_, place.slot, ReadAnyFormat(place.pixel)); });
    }
    // Few pixels are above the peak that ExposureOp has left.
    if (peak_ > state.peak) RaisePeak(op_.state, peak_);
    // All threads may find bad values, and their exchanges would queue up.
    const volatile uint32_t& repaired = At<FrameState>(op_.state)->repaired;
    if (!good_ && repaired != kRepairCounted) CountRepair(op_.state, op_.repaired_frames);
  }

  // After AddAll, in the same thread.
  D4R_DEVICE void AddUnrest() const {
    ForEachPlace([&](const Place& place) {
      Motion& motion = samples_.motions[place.slot];
      bool restless = true;
      if (op_.repeats != 0) {
        const Repeats repeats = RepeatsAt(op_.repeats, op_.sampling.render, place.pixel.x, place.pixel.y);
        if (repeats.same != 0) motion = {0, 0};
        restless = repeats.wait != 0 || motion.x != 0 || motion.y != 0;
      }
      // Patches that share a sample store the same mark.
      const int drop = op_.marks == 0 ? 0 : MarkSample(ReactiveOf(op_), place.pixel.x, place.pixel.y, motion);
      samples_.extras[place.slot] = static_cast<uint16_t>(2 * drop + (restless ? 1 : 0));
    });
  }

 private:
  // Pixels whose loads are in flight at once: all of a thread's at ratio 2.
  static constexpr int kBatch = 3;

  struct Place {
    Offset pixel;
    int slot;
  };

  // Past the last of the footprint, the pixel is still one of the render's.
  D4R_DEVICE Place Find(int index) const {
    const int row = ToWhole(Fma(ToReal(index), per_row_, 0.5F * per_row_));
    const auto column = static_cast<int>(index - isa::ShortMulAdd(row, footprint_.x.count, 0));
    return {{Clamp(footprint_.x.first + column, 0, op_.sampling.render.width - 1),
             Clamp(footprint_.y.first + row, 0, op_.sampling.render.height - 1)},
            static_cast<int>(isa::ShortMulAdd(row, Samples::kPitch, column))};
  }

  template <typename Visit>
  D4R_DEVICE void ForEachPlace(Visit visit) const {
    D4R_NO_UNROLL for (int index = ThreadInGroup(); index < count_; index += tile::kGroupThreads)
        visit(Find(index));
  }

  D4R_DEVICE static bool Holds(const Image& image, PixelFormat format) {
    return Both(image.format == format, IsAligned(image, BytesPerPixel(format)));
  }

  // With the formats known there is no branch between the loads, so a batch's are in flight at once.
  template <PixelFormat kColor, PixelFormat kMotion>
  D4R_DEVICE bool AddIfFormatsAre() {
    constexpr PixelFormat kDepth = PixelFormat::kR32F;
    const bool plain = Both(Both(op_.hdr != 0, op_.encoding == Encoding::kNone),
                            Both(op_.motion_size.width == op_.sampling.render.width,
                                 op_.motion_size.height == op_.sampling.render.height));
    if (!Both(Both(plain, Holds(op_.depth, kDepth)),
              Both(Holds(op_.color, kColor), Holds(op_.motion, kMotion))))
      return false;
    PixelConventions conventions = conventions_;
    conventions.hdr = true;
    D4R_NO_UNROLL for (int first = 0; first < count_; first += kBatch * tile::kGroupThreads) {
      const auto index = [&](int i) { return first + i * tile::kGroupThreads + ThreadInGroup(); };
      int slots[kBatch];
      RawPixel raw[kBatch];
      D4R_UNROLL for (int i = 0; i < kBatch; ++i) {
        const Place place = Find(index(i));
        const auto read = [&](const Image& image, PixelFormat format) {
          return LoadPixel<true>({image.address, image.pitch, format}, place.pixel.x, place.pixel.y);
        };
        slots[i] = place.slot;
        raw[i] = MakeRawPixel(read(op_.color, kColor), read(op_.depth, kDepth), read(op_.motion, kMotion));
      }
      isa::WaveBarrier();  // or the compiler moves each load down to its use
      D4R_UNROLL for (int i = 0; i < kBatch; ++i) {
        if (index(i) < count_) Add(conventions, slots[i], raw[i]);
      }
    }
    return true;
  }

  D4R_DEVICE RawPixel ReadAnyFormat(Offset pixel) const {
    RawPixel raw = ReadPixel(IngestOf(op_), pixel.x, pixel.y);
    if (op_.encoding == Encoding::kNone) return raw;
    // In halves, as DecodeOp leaves it.
    const Float4 linear = LinearPixel(op_.encoding, {raw.color[0], raw.color[1], raw.color[2], 0});
    const Texel rounded = MakeTexel(linear.x, linear.y, linear.z, 0);
    D4R_UNROLL for (int c = 0; c < 3; ++c) raw.color[c] = Channel(rounded, c);
    return raw;
  }

  D4R_DEVICE void Add(const PixelConventions& conventions, int slot, const RawPixel& raw) {
    const CleanPixel clean = Ingest(conventions, raw);
    samples_.Put(slot, MakeTexel(clean.color[0], clean.color[1], clean.color[2], clean.depth));
    samples_.motions[slot] = {clean.motion_x, clean.motion_y};
    good_ = Both(good_, clean.good);
    peak_ = Max(peak_, clean.peak);
  }

  const OnePassOp& op_;
  const Footprint& footprint_;
  Samples& samples_;
  PixelConventions conventions_;
  int count_;
  float per_row_;
  bool good_ = true;
  float peak_ = 0;
};

}  // namespace d4r::gpu
