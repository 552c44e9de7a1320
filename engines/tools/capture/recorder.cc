#include "engines/tools/capture/recorder.h"

#include <algorithm>
#include <cstring>

#include "engines/plan/forwarding_stream.h"
#include "engines/plan/stage_names.h"
#include "engines/tools/scene/host_image.h"
#include "engines/tools/scene/moving_scene.h"
#include "kernels/device/transfer.h"

namespace d4r::capture {
namespace {

// In the engine's weight file.
std::string TensorPrefixOf(const Launch& launch) {
  const auto& kind = launch.op.kind;
  if (std::holds_alternative<StemOp>(kind) || std::holds_alternative<OnePassOp>(kind)) return "";
  return std::holds_alternative<EmbedOp>(kind) ? "front" : launch.stage;
}

}  // namespace

// Stands between an engine and its stream.
class Recording::Tap final : public ForwardingStream {
 public:
  Tap(Recording& recording, Stream& stream, std::span<const std::string> stages, const Filter& filter,
      Room& room)
      : ForwardingStream(stream), recording_(recording), stages_(stages), filter_(filter), room_(room) {}

  absl::Status Run(const Op& op) override {
    D4R_TRY_ASSIGN(const std::string stage, stages_.Next(op));
    if (filter_ && !filter_(stage, KernelOf(op))) return inner().Run(op);
    std::vector<Copy>& copies = recording_.launches_.emplace_back(Pending{stage, op, PlanCopies(op)}).copies;
    for (Copy& copy : copies) {
      if (!copy.read) continue;
      D4R_TRY_ASSIGN(copy.before, Fetch(copy));
    }
    D4R_TRY(inner().Run(op));
    for (Copy& copy : copies) {
      if (!copy.written) continue;
      D4R_TRY_ASSIGN(copy.after, Fetch(copy));
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<const uint8_t*> Fetch(const Copy& copy) {
    if (copy.is_host_word) return room_.CopyHostWord(inner(), copy.base);
    return room_.Copy(inner(), copy.base, 0, copy.bytes, 1);
  }

  static std::vector<Copy> PlanCopies(const Op& op) {
    std::vector<Operand> operands = UsedOperandsOf(op);
    std::ranges::sort(operands, {}, &Operand::address);
    std::vector<Copy> copies;
    for (const Operand& operand : operands) {
      if (copies.empty() || operand.address >= copies.back().base + copies.back().bytes) {
        copies.push_back({.base = operand.address, .is_host_word = operand.is_host_word()});
      }
      Copy& copy = copies.back();
      copy.bytes = std::max(copy.bytes, operand.address - copy.base + operand.bytes());
      copy.read |= operand.read;
      copy.written |= operand.written;
    }
    return copies;
  }

  Recording& recording_;
  StageNames stages_;
  const Filter& filter_;
  Room& room_;
};

Filter Matching(std::string word) {
  return [word = std::move(word)](std::string_view stage, std::string_view kernel) {
    return stage == word || kernel.find(word) != std::string_view::npos;
  };
}

absl::Status Recording::Enqueue(EngineView& view, Stream& stream, const Frame& frame, const Filter& filter,
                                Room& room, std::span<const std::unique_ptr<Event>> stage_ends) {
  Tap tap(*this, stream, view.stage_names(), filter, room);
  return view.Enqueue(tap, frame, stage_ends);
}

absl::StatusOr<Launch> Recording::Collect(size_t index, const WeightFile& weights) const {
  const Pending& pending = launches_[index];
  Launch launch = {engine_, pending.stage, KernelOf(pending.op), frame_, pending.op};
  for (const Copy& copy : pending.copies) {
    if ((copy.read && !copy.before) || (copy.written && !copy.after)) {
      return absl::FailedPreconditionError("the recording ran out of room");
    }
    Bytes before = copy.read ? Bytes(copy.before, copy.before + copy.bytes) : Bytes(copy.bytes, kPoison);
    Bytes after = copy.written ? before : Bytes();
    launch.memory.push_back({copy.base, std::move(before), std::move(after)});
  }
  // Only the outputs' own rows: what lies between them is the game's, and may change at any time.
  for (const Operand& operand : UsedOperandsOf(launch.op)) {
    if (!operand.written) continue;
    const size_t place = launch.IndexOf(operand);
    operand.ForEachRow(launch.memory[place].base, [&](size_t row) {
      std::memcpy(&launch.memory[place].after[row], pending.copies[place].after + row, operand.row_bytes());
    });
  }
  if (std::optional<Network> network = BlankWeightsOf(launch.op)) {
    D4R_TRY(weights.Fill(TensorPrefixOf(launch), *network));
    launch.weights = std::make_shared<Network>(*std::move(network));
  }
  return launch;
}

absl::StatusOr<std::vector<Launch>> CaptureFrame(Device& device, Stream& stream, EngineView& view,
                                                 const Frame& frame, Recording recording,
                                                 const WeightFile& weights, const Filter& filter) {
  Room room(&device);
  // Even after a failure, what was enqueued must end before the room does.
  absl::Status status = recording.Enqueue(view, stream, frame, filter, room);
  status.Update(stream.Synchronize());
  D4R_TRY(status);
  std::vector<Launch> launches(recording.size());
  for (size_t i = 0; i < launches.size(); ++i) {
    D4R_TRY_ASSIGN(launches[i], recording.Collect(i, weights));
  }
  return launches;
}

absl::StatusOr<std::vector<Launch>> CaptureScene(Device& device, std::string_view engine_name,
                                                 const std::filesystem::path& weights_dir, const Scene& scene,
                                                 const Filter& filter) {
  using enum PixelFormat;
  D4R_TRY_ASSIGN(const EngineInfo* info, FindEngine(engine_name));
  D4R_TRY_ASSIGN(const WeightFile weights, OpenWeights(engine_name, weights_dir));
  D4R_TRY_ASSIGN(const auto engine, LoadEngine(device, weights));
  D4R_TRY_ASSIGN(const auto view, engine->CreateView({.output = scene.output,
                                                      .max_render = scene.render,
                                                      .depth_inverted = true,
                                                      .alpha = scene.alpha}));
  D4R_TRY_ASSIGN(const auto stream, device.CreateStream());
  const MovingScene world = {.output = scene.output, .variant = scene.variant, .noisy = info->needs_guides};
  const Filter nothing = [](auto... /*names*/) { return false; };
  std::vector<Launch> launches;
  for (int index = 0; index < scene.frames; ++index) {
    SceneFrame shot = world.Render(scene.render, scene.options ? std::min(index, 1) : index);
    for (Float4& pixel : shot.color) {
      for (float* channel : {&pixel.x, &pixel.y, &pixel.z}) *channel *= scene.brightness;
    }
    Frame frame = {.render = scene.render,
                   .jitter = shot.jitter,
                   .exposure = scene.exposure,
                   .guides = {.roughness_in_normals = true}};
    const std::pair<Image&, HostImage> images[] = {
        {frame.color, {shot.color, scene.render, kRgba16F}},
        {frame.depth, {shot.depth, scene.render, kR32F}},
        {frame.motion, {shot.motion, scene.render, kRg16F}},
        {frame.guides.diffuse_albedo, {shot.diffuse_albedo, scene.render, kRgba16F}},
        {frame.guides.specular_albedo, {shot.specular_albedo, scene.render, kRgba16F}},
        {frame.guides.normals, {shot.normals, scene.render, kRgba16F}},
        {frame.reactive, {shot.color, scene.render, kR8Unorm}},
        {frame.output, {scene.output, kRgba16F}}};
    std::vector<std::unique_ptr<Buffer>> buffers;
    for (const auto& [image, pixels] : images) {
      D4R_TRY_ASSIGN(buffers.emplace_back(), Upload(device, *stream, pixels.bytes));
      image = pixels.At(buffers.back()->address());
    }
    if (scene.options) frame.encoding = Encoding::kSrgb;
    if (!scene.options || index > 1) frame.reactive = {};
    D4R_TRY_ASSIGN(std::vector<Launch> own,
                   CaptureFrame(device, *stream, *view, frame, {std::string(info->name), index}, weights,
                                index < scene.first_captured ? nothing : filter));
    std::ranges::move(own, std::back_inserter(launches));
  }
  return launches;
}

}  // namespace d4r::capture
