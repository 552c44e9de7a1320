#include "engines/selftest/launches.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "engines/plan/forwarding_stream.h"
#include "engines/plan/stage_names.h"
#include "engines/selftest/noise.h"
#include "engines/selftest/tiles.h"
#include "engines/tools/capture/launch.h"
#include "engines/tools/capture/room.h"
#include "engines/tools/capture/scan_outputs.h"
#include "kernels/reference/reference.h"

namespace d4r::selftest {
namespace {

using capture::Operand;

constexpr size_t kWeightsOffset = 0;
// By then a paused picture is held.
constexpr int kPausedFrame = 6;

template <typename... Kinds>
bool IsOneOf(const Op& op) {
  return (std::holds_alternative<Kinds>(op.kind) || ...);
}

bool IsOfTheBody(const Op& op) { return IsOneOf<SwinOp, Fp8BlockOp, StemOp, ProductOp, MaxPoolOp, UpOp>(op); }

void SetAddress(Op& op, size_t offset, DeviceAddress address) {
  std::visit(
      [&](auto& kind) { std::memcpy(reinterpret_cast<char*>(&kind) + offset, &address, sizeof address); },
      op.kind);
}

size_t PlaceBytes(const Operand& operand) { return operand.element_bytes() * operand.channels; }

// A tile, and for each of its cuts what the device held: rows without padding, or null.
struct Sample {
  Tile tile;
  std::vector<const uint8_t*> before, after;
};

// Runs the tile's op on the reference. Each operand has memory of its own, which no op can tell from working
// in place.
absl::Status CompareWithReference(const Sample& sample, const std::optional<Network>& weights,
                                  ErrorTally& tally) {
  const std::vector<Cut>& cuts = sample.tile.cuts;
  Op op = sample.tile.op;
  std::vector<capture::Bytes> memory;
  for (size_t i = 0; i < cuts.size(); ++i) {
    const Operand& part = cuts[i].part;
    capture::Bytes& bytes = memory.emplace_back(part.bytes(), capture::kPoison);
    SetAddress(op, part.offset, AddressOf(bytes.data()));
    for (int y = 0; part.read && y < part.size.height; ++y)
      std::memcpy(&bytes[y * part.pitch], sample.before[i] + y * part.row_bytes(), part.row_bytes());
  }
  const auto reference = reference::MakeExecutor();
  std::vector<std::byte> packed;
  if (weights) {
    D4R_TRY_ASSIGN(packed, reference->PackWeights(*weights));
    SetAddress(op, kWeightsOffset, AddressOf(packed.data()));
  }
  reference->Run(op);

  for (size_t i = 0; i < cuts.size(); ++i) {
    const Cut& cut = cuts[i];
    for (int y = cut.first.y; cut.part.written && y < cut.end.y; ++y) {
      for (int x = cut.first.x; x < cut.end.x; ++x) {
        const size_t in_row = x * PlaceBytes(cut.part);
        tally.AddPlace(cut.part, {cut.origin.x + x, cut.origin.y + y},
                       sample.after[i] + y * cut.part.row_bytes() + in_row,
                       &memory[i][y * cut.part.pitch + in_row]);
      }
    }
  }
  return absl::OkStatus();
}

// Stands between the engine and its stream.
class CheckingStream final : public ForwardingStream {
 public:
  CheckingStream(Device& device, Stream& stream, const Probe& probe, const Filler& filler,
                 std::string_view only_stage, std::vector<LaunchFigures>& figures)
      : ForwardingStream(stream),
        device_(device),
        probe_(probe),
        filler_(filler),
        only_stage_(only_stage),
        figures_(figures),
        room_(&device) {}

  absl::Status Play(EngineView& view, const Frame& frame, int index) {
    stages_ = StageNames(view.stage_names());
    frame_ = index;
    return view.Enqueue(*this, frame);
  }

  absl::Status Run(const Op& given) override {
    D4R_TRY_ASSIGN(const std::string stage, stages_.Next(given));
    const bool checked = Checks(given, stage);
    // Whatever reads the body's results gets noise in their place.
    if (!checked && IsOfTheBody(given)) return absl::OkStatus();

    std::seed_seq seed = {stages_.passed(), static_cast<size_t>(frame_)};
    std::mt19937 random(seed);
    Op op = given;
    // Slim weights may have a kernel of their own. A user's weights may be of either kind.
    const bool slim = device_.info().prefers_slim_network && frame_ > 0;
    const std::optional<Network> weights = NoiseWeights(op, random, slim);
    std::unique_ptr<Buffer> packed;
    if (weights) {
      D4R_TRY_ASSIGN(packed, device_.PackWeights(*weights));
      SetAddress(op, kWeightsOffset, packed->address());
    }
    absl::Status status = Prepare(op, random);
    if (status.ok()) status = checked ? RunAndCompare(op, stage, weights, random) : inner().Run(op);
    // Even after a failure, what was enqueued must end before its memory does.
    status.Update(inner().Synchronize());
    return status;
  }

 private:
  bool Checks(const Op& op, const std::string& stage) const {
    if (!only_stage_.empty() && stage != only_stage_) return false;
    if (probe_.kind != Probe::Kind::kOptions) return frame_ > 0;
    return !IsOfTheBody(op) && (frame_ <= 1 || frame_ == kPausedFrame);
  }

  // Noise comes last, since a block may work in place.
  absl::Status Prepare(const Op& op, std::mt19937& random) const {
    const std::vector<Operand> operands = capture::UsedOperandsOf(op);
    for (const Operand& operand : operands) {
      if (operand.written && !operand.read) D4R_TRY(filler_.Poison(inner(), operand));
    }
    for (const Operand& operand : operands) {
      if (operand.read && (IsOfTheBody(op) || operand.name == "tokens" || operand.name == "controls"))
        D4R_TRY(filler_.FillWithNoise(inner(), operand, random));
    }
    return absl::OkStatus();
  }

  absl::Status RunAndCompare(const Op& op, const std::string& stage, const std::optional<Network>& weights,
                             std::mt19937& random) {
    const bool tiled = probe_.kind == Probe::Kind::kTiled;
    if (!not_finite_) {
      D4R_TRY_ASSIGN(not_finite_, device_.AllocateHost(sizeof(uint32_t)));
    }
    auto* const not_finite = static_cast<uint32_t*>(not_finite_->host());
    *not_finite = 0;
    room_.Rewind();
    std::vector<Sample> samples;
    for (Tile& tile : tiled ? SampleTiles(op, random) : std::vector{WholeTile(op)}) {
      D4R_TRY_ASSIGN(auto before, Fetch(tile, &Operand::read));
      samples.push_back({std::move(tile), std::move(before)});
    }
    D4R_TRY(inner().Run(op));
    for (Sample& sample : samples) {
      D4R_TRY_ASSIGN(sample.after, Fetch(sample.tile, &Operand::written));
    }
    if (tiled) D4R_TRY(capture::ScanOutputs(inner(), op, not_finite_->address(), 1));
    D4R_TRY(inner().Synchronize());

    ErrorTally tally;
    for (const Sample& sample : samples) D4R_TRY(CompareWithReference(sample, weights, tally));
    std::string fault = tally.FindFault(LimitOf(op));
    if (fault.empty() && *not_finite != 0) fault = "a value outside the tiles is unwritten or not finite";
    figures_.push_back({FrameName(), stage, capture::KernelOf(op), tally.Worst(), LimitOf(op), fault});
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<const uint8_t*>> Fetch(const Tile& tile, bool Operand::* wanted) {
    std::vector<const uint8_t*> copies;
    for (const Cut& cut : tile.cuts) {
      const uint8_t*& copy = copies.emplace_back();
      if (!(cut.part.*wanted)) continue;
      const DeviceAddress from =
          cut.whole.address + cut.origin.y * cut.whole.pitch + cut.origin.x * PlaceBytes(cut.whole);
      D4R_TRY_ASSIGN(copy, cut.part.is_host_word() ? room_.CopyHostWord(inner(), from)
                                                   : room_.Copy(inner(), from, cut.whole.pitch,
                                                                cut.part.row_bytes(), cut.part.size.height));
    }
    return copies;
  }

  std::string FrameName() const {
    std::string size = absl::StrCat(probe_.output.width, "x", probe_.output.height);
    if (probe_.kind != Probe::Kind::kOptions) return size;
    return size + (frame_ == 0 ? " after a reset" : frame_ == 1 ? " with options" : " in a pause");
  }

  Device& device_;
  const Probe probe_;
  const Filler& filler_;
  const std::string_view only_stage_;
  std::vector<LaunchFigures>& figures_;
  capture::Room room_;
  std::unique_ptr<Buffer> not_finite_;
  StageNames stages_;
  int frame_ = 0;
};

}  // namespace

absl::Status CheckLaunches(Device& device, Engine& engine, const Probe& probe,
                           std::vector<LaunchFigures>& figures, std::string_view only_stage) {
  const bool options = probe.kind == Probe::Kind::kOptions;
  const ViewDesc desc = {
      .output = probe.output, .max_render = probe.render, .depth_inverted = true, .alpha = options};
  D4R_TRY_ASSIGN(const auto view, engine.CreateView(desc));
  D4R_TRY_ASSIGN(const auto stream, device.CreateStream());
  D4R_TRY_ASSIGN(const Filler filler, Filler::Create(device, *stream));
  CheckingStream checking(device, *stream, probe, filler, only_stage, figures);
  for (int index = 0; index <= (options ? kPausedFrame : 1); ++index) {
    D4R_TRY_ASSIGN(const NoiseFrame noise, MakeNoiseFrame(device, *stream, desc, index, options));
    absl::Status status = checking.Play(*view, noise.frame, index);
    status.Update(stream->Synchronize());
    D4R_TRY(status);
  }
  return absl::OkStatus();
}

absl::Status Judge(const std::vector<LaunchFigures>& figures) {
  for (const LaunchFigures& launch : figures) {
    if (launch.fault.empty()) continue;
    return absl::DataLossError(absl::StrCat("its launch ", launch.stage, " (", launch.kernel,
                                            ") is wrong at ", launch.frame, ": ", launch.fault));
  }
  return absl::OkStatus();
}

}  // namespace d4r::selftest
