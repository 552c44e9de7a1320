// OnePassOp. A group takes a patch, and a lane two of its quads, one above the other. Compiled with and
// without D4R_GENERAL; one_pass_patch.h says which runs.
#include "kernels/gpu/one_pass_network.h"
#include "kernels/gpu/one_pass_samples.h"
#include "kernels/gpu/output.h"
#include "kernels/gpu/warp.h"
#include "kernels/ops/alpha_rule.h"
#include "kernels/tile/weight_feed.h"

namespace d4r::gpu {
namespace {

constexpr bool kGeneral = D4R_GENERAL;

using Samples = std::conditional_t<kGeneral, GeneralSamples, UsualSamples>;

// How many groups share an NVIDIA multiprocessor's registers without a spill. On Hopper they are one block. A
// fourth fits there only if each lane parks a quad in shared memory, for which the general kernel has no
// room. With mma.sync, whose weights pass through registers, even two need that.
constexpr int kResidentGroups = tile::kMaxGroupsPerBlock == 1 ? 2 : kGeneral ? 3 : 4;
constexpr bool kParks =
    kResidentGroups == 4 || (tile::kFamily == tile::Family::kNvidia && kResidentGroups == 2);
// Groups that started together would wait together, for memory and for their products.
constexpr int kNanosecondsBetweenGroups = 3000;
using Feed = tile::WeightFeed<tile::OnePart<PackedOnePass>, kResidentGroups>;

// What a lane keeps of a quad while the network runs.
struct alignas(16) WaitingQuad {
  Texel warped[4];
  Texel low, high;
};

struct GroupMemory {
  D4R_DEVICE CoarseLevels& coarse() { return *reinterpret_cast<CoarseLevels*>(samples.motions); }

  Samples samples;
  SiblingExchange exchange[tile::kGroupWaves];
  WaitingQuad parked[kParks ? tile::kGroupThreads : 1];
};
static_assert(sizeof(CoarseLevels) <= sizeof(Samples::motions) + sizeof(Samples::extras));

struct Shared {
  Feed::Storage weights;
  GroupMemory groups[Feed::kGroups];
};

// Each step reads the fields that it needs anew: all at once would not fit a Radeon's scalar registers.
D4R_DEVICE OnePassOp ReadOp(const OnePassOp& argument) {
  OnePassOp op = isa::ReadAgain(argument);
  if constexpr (!kGeneral) {
    op.encoding = Encoding::kNone;
    op.alpha = op.repeats = op.marks = 0;
  }
  return op;
}

D4R_DEVICE void KeepAlpha(const OnePassOp& op, Offset quad) {
  const Extent size = op.sampling.output;
  D4R_UNROLL for (int p = 0; p < 4; ++p) {
    const int x = 2 * quad.x + p % 2;
    const int y = 2 * quad.y + p / 2;
    if (x < size.width && y < size.height)
      At<uint16_t>(op.alpha)[y * size.width + x] = At<const uint16_t>(op.previous_alpha)[y * size.width + x];
  }
}

D4R_DEVICE void WriteQuad(const OnePassOp& op, Offset quad, const QuadColors& colors, float gain) {
  using enum PixelFormat;
  const float inverse_gain = isa::Reciprocal(gain);
  const int left = 2 * quad.x;
  const int top = 2 * quad.y;
  const auto linear = [&](int p, int c) { return Decode(colors.pixels[p].color[c], inverse_gain, true); };
  // With a row's two pixels in one store.
  const auto write_rows = [&](auto encode) {
    using Pixel = decltype(encode(0));
    using Pair = pixel_detail::Words<Pixel, 2>;
    const DeviceAddress upper = RowAddress(op.output, top) + static_cast<uint32_t>(quad.x * sizeof(Pair));
    *At<Pair>(upper) = {{encode(0), encode(1)}};
    *At<Pair>(upper + op.output.pitch) = {{encode(2), encode(3)}};
  };
  const bool by_rows = op.hdr != 0 && op.alpha == 0 && op.encoding == Encoding::kNone &&
                       Both(left + 1 < op.sampling.output.width, top + 1 < op.sampling.output.height);
  if (by_rows && op.output.format == kRgba16F && IsAligned(op.output, 2 * sizeof(Texel))) {
    write_rows([&](int p) {
      return Texel{isa::PackFinite(linear(p, 0), linear(p, 1)), isa::PackFinite(linear(p, 2), 1)};
    });
  } else if (by_rows && op.output.format == kR11G11B10F && IsAligned(op.output, 2 * sizeof(uint32_t))) {
    write_rows([&](int p) {
      using pixel_detail::ToSmallFloat;
      return ToSmallFloat(linear(p, 0), 0, 11) | ToSmallFloat(linear(p, 1), 11, 11) |
             ToSmallFloat(linear(p, 2), 22, 10);
    });
  } else if (op.output.format != kNone) {
    WritePixels(op, op.encoding, left, top, colors, inverse_gain);
  }
}

// One lane's part in a patch. `half` is 0 for its upper quad and 1 for its lower.
class Patch {
 public:
  D4R_DEVICE Patch(const OnePassOp& argument, GroupMemory& memory, Offset first_quad)
      : argument_(argument),
        samples_(memory.samples),
        exchange_(memory.exchange[tile::WaveInGroup()]),
        parked_(memory.parked[kParks ? ThreadInGroup() : 0]),
        first_quad_(first_quad),
        footprint_(ReadOp(argument).sampling, first_quad) {}

  D4R_DEVICE void IngestSamples() const {
    Ingestion(ReadOp(argument_), footprint_, samples_).AddAll();
    if constexpr (kGeneral) {
      const OnePassOp op = ReadOp(argument_);
      if ((op.repeats | op.marks) != 0) Ingestion(op, footprint_, samples_).AddUnrest();
    }
  }

  D4R_DEVICE void Upscale(const OnePassNetwork& network) {
    WaitingQuad in_registers = {};
    WaitingQuad& upper = kParks ? parked_ : in_registers;
    WaitingQuad own;
    QuadFeatures features;
    // Loops, so that the code fits the caches. Each ends before what only its first trip needs.
    D4R_NO_UNROLL for (int half = 0;; ++half) {
      features = Begin(half, own);
      if (half == 1) break;
      exchange_.PutFeatures(features);
      upper = own;
    }
    const Siblings upper_features = {{exchange_.Load(0), exchange_.Load(1)}};
    exchange_.PutFeatures(features);
    const Siblings upper_controls = network.Predict(upper_features);
    D4R_NO_UNROLL for (int half = 1;; --half) {
      Finish(half, own, exchange_.TakeControls());
      if (half == 0) break;
      D4R_UNROLL for (int side = 0; side < 2; ++side) exchange_.Store(side, upper_controls.side[side]);
      own = upper;
    }
  }

 private:
  // It may lie beyond the planes.
  D4R_DEVICE Offset QuadOf(int half) const {
    return {first_quad_.x + tile::Lane(), first_quad_.y + 2 * tile::WaveInGroup() + half};
  }

  D4R_DEVICE QuadFeatures Begin(int half, WaitingQuad& waiting) {
    const OnePassOp op = ReadOp(argument_);
    const Extent quads = QuadGrid(op.sampling);
    const Offset place = QuadOf(half);
    const Offset quad = {Min(place.x, quads.width - 1), Min(place.y, quads.height - 1)};
    const float history_scale = At<const FrameState>(op.state)->history_scale;
    const Neighborhood near = WithRange(samples_.LoadTaps(footprint_, op.sampling, quad));
    const int corner = Samples::Corner(footprint_, near.taps);
    const TapStep leader = LeadingTap(near.taps);
    const Motion motion =
        samples_.motions[isa::ShortMulAdd(leader.y + 1, Samples::kPitch, corner + leader.x + 1)];

    const int unrest = samples_.UnrestAround(op, corner);
    if (op.alpha != 0 && place.x < quads.width && place.y < quads.height) {
      if (unrest == 0) {
        KeepAlpha(op, quad);
      } else {
        UpscaleAlphaQuad(AlphaOf(ReadOp(argument_)), quad.x, quad.y, [&] { return motion; });
      }
    }

    const FrontOp front = {
        .history = op.previous, .sampling = op.sampling, .reset = op.reset, .memory_scale = op.memory_scale};
    QuadHistory warped = WarpWave(front, quad.x, quad.y, motion, history_scale, DepthOf(near));
    if (const int drop = unrest / 2; drop != 0 && op.reset == 0)
      warped = Forget(near.taps, warped, KeptShare(drop));
    waiting = {{warped.pixels[0], warped.pixels[1], warped.pixels[2], warped.pixels[3]}, near.low, near.high};
    if (unrest == 0) held_halves_ |= 1 << half;

    QuadFeatures features = samples_.Describe(corner, near, warped);
    features.range_or_blur = op.reset != 0 ? 0 : WarpBlur(motion.x, motion.y);
    return features;
  }

  D4R_DEVICE void Finish(int half, const WaitingQuad& waiting, const ColorControls& controls) const {
    const OnePassOp op = ReadOp(argument_);
    const Offset quad = QuadOf(half);
    if (!Both(quad.x < QuadGrid(op.sampling).width, quad.y < QuadGrid(op.sampling).height)) return;
    const float gain = At<const FrameState>(op.state)->gain;
    const Neighborhood near = {samples_.LoadTaps(footprint_, op.sampling, quad), waiting.low, waiting.high};
    const QuadHistory warped = {{waiting.warped[0], waiting.warped[1], waiting.warped[2], waiting.warped[3]}};
    QuadColors colors = ResolveColors(near, warped, controls);
    if ((held_halves_ >> half & 1) != 0) {
      D4R_UNROLL for (int p = 0; p < 4; ++p) {
        const Texel old = warped.pixels[p];
        colors.pixels[p] = {{Channel(old, 0), Channel(old, 1), Channel(old, 2)}, Channel(old, 3)};
      }
    }
    StoreQuad(NewHistory(colors, near, controls.quad), op.history, op.sampling.tokens, quad.x, quad.y);
    WriteQuad(op, quad, colors, gain);
  }

  const OnePassOp& argument_;
  Samples& samples_;
  SiblingExchange& exchange_;
  WaitingQuad& parked_;
  Offset first_quad_;
  Footprint footprint_;
  int held_halves_ = 0;  // a bit for each quad that keeps its last picture
};

}  // namespace

D4R_EXPORT(tile::LaunchInfo, D4R_LAUNCH) = Feed::Launch<Shared>();

D4R_KERNEL(D4R_NAME, Feed::kThreads, kResidentGroups / Feed::kGroups)(const OnePassOp op) {
  auto& shared = isa::SharedMemory<Shared>();
  const auto& weights = Feed(shared.weights, op.weights).Take<PackedOnePass>(0);
  const int group = Feed::kGroups == 1 ? 0 : tile::GroupInBlock();
  GroupMemory& memory = shared.groups[group];
  isa::AwaitPreviousKernel();

  const Extent patches = TokenPatches(op.sampling.tokens);
  const int first = group * isa::BlockCount() + isa::BlockIndex();
  for (int before = 0; before < group && first < Area(patches); ++before)
    isa::Sleep(kNanosecondsBetweenGroups);
  for (int item = first; item < Area(patches); item += Feed::kGroups * isa::BlockCount()) {
    const int down = static_cast<uint32_t>(item) / static_cast<uint32_t>(patches.width);
    Patch patch(op, memory, {(item - down * patches.width) * kQuadPatch.width, down * kQuadPatch.height});
    patch.IngestSamples();
    isa::GroupBarrier(group);
    // The waves take turns to lead, which spreads that work over the SIMDs.
    patch.Upscale(
        OnePassNetwork(weights, memory.exchange[tile::WaveInGroup()], memory.coarse(), group, item + down));
    if constexpr (!Feed::kResident) break;
    isa::GroupBarrier(group);
  }
}

}  // namespace d4r::gpu
