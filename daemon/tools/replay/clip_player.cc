#include "daemon/tools/replay/clip_player.h"

#include <atomic>

#include "daemon/cache/digest.h"
#include "daemon/view/roles.h"
#include "engines/tools/scene/host_image.h"
#include "kernels/device/transfer.h"
#include "proto/spool.h"

namespace d4r::replay {
namespace {

using enum PixelFormat;

absl::Status CutShort() {
  return absl::DataLossError("the clip's frames are cut short, or from another d4rctl");
}

PixelFormat FormatFor(int role, int channels, bool halves) {
  if (role == D4R_RING_DEPTH || role == D4R_RING_SPECULAR_HIT_DISTANCE || role == D4R_RING_REACTIVE)
    return kR32F;
  if (halves) return channels == 1 ? kR16F : channels == 2 ? kRg16F : kRgba16F;
  return channels == 1 ? kR32F : channels == 2 ? kRg32F : kRgba32F;
}

ViewDesc ViewOf(const d4r_spool_frame& header) {
  return {.output = {header.max_output[0], header.max_output[1]},
          .max_render = {header.max_render[0], header.max_render[1]},
          .hdr = (header.flags & D4R_SPOOL_LDR) == 0,
          .depth_inverted = (header.flags & D4R_SPOOL_DEPTH_INVERTED) != 0,
          .motion_jittered = (header.flags & D4R_SPOOL_MOTION_JITTERED) != 0};
}

class Player {
 public:
  Player(std::FILE* spool, Device& device) : spool_(spool), device_(device) {}

  absl::Status ReadHeader() {
    const bool read =
        std::fread(&header_, sizeof header_, 1, spool_) == 1 && header_.magic == D4R_SPOOL_MAGIC;
    if (!read || std::ranges::max(header_.channels) > 3) return CutShort();
    return Validate(ViewDesc{{header_.output[0], header_.output[1]}, {header_.render[0], header_.render[1]}});
  }
  bool at_last_frame() const { return (header_.flags & D4R_SPOOL_LAST) != 0; }

  // After the first header.
  absl::Status Prepare(Engine& engine) {
    const ViewDesc desc = ViewOf(header_);
    D4R_TRY_ASSIGN(view_, engine.CreateView(desc));
    D4R_TRY_ASSIGN(stream_, device_.CreateStream());
    D4R_TRY_ASSIGN(latch_, device_.AllocateHost(sizeof(uint32_t)));
    events_.resize(view_->stage_names().size() + 1);
    for (auto& event : events_) {
      D4R_TRY_ASSIGN(event, device_.CreateEvent());
    }
    const HostImage output(desc.output, halves() ? kRgba16F : kRgba32F);
    D4R_TRY_ASSIGN(output_buffer_, device_.Allocate(output.bytes.size()));
    output_ = output.At(output_buffer_->address());
    return absl::OkStatus();
  }

  absl::StatusOr<Frame> ReadFrame() {
    Frame frame = {.output = output_,
                   .render = {header_.render[0], header_.render[1]},
                   .jitter = std::to_array(header_.jitter),
                   .motion_scale = std::to_array(header_.motion_scale),
                   .pre_exposure = header_.pre_exposure,
                   .exposure = header_.exposure,
                   .reset = (header_.flags & D4R_SPOOL_RESET) != 0,
                   .output_size = {header_.output[0], header_.output[1]},
                   .encoding = static_cast<Encoding>(header_.encoding),
                   .sharpness = header_.sharpness,
                   .guides = {.world_to_view = std::to_array(header_.world_to_view),
                              .view_to_clip = std::to_array(header_.view_to_clip)}};
    inputs_.clear();
    for (int role = 0; role < D4R_RING_ROLES; ++role) {
      const int channels = header_.channels[role];
      if (channels == 0 || role == D4R_RING_OUTPUT) continue;
      HostImage image(frame.render, FormatFor(role, channels, halves()));
      for (int i = 0; i < frame.render.width * frame.render.height; ++i) {
        Float4 pixel = {0, 0, 0, 1};
        if (fread_unlocked(&pixel, channels * sizeof(float), 1, spool_) != 1) return CutShort();
        image.Set(i % frame.render.width, i / frame.render.width, pixel);
      }
      D4R_TRY_ASSIGN(inputs_.emplace_back(), Upload(device_, *stream_, image.bytes));
      ImageOfRole(role, frame) = image.At(inputs_.back()->address());
    }
    return frame;
  }

  // The stream waits until the whole frame is enqueued, so that no layer's time has the host's in it.
  absl::StatusOr<std::vector<float>> Time(const Frame& frame) {
    absl::Status status = stream_->WaitWord(latch_->address(), ++timed_);
    status.Update(stream_->Record(*events_[0]));
    status.Update(view_->Enqueue(*stream_, frame, std::span(events_).subspan(1)));
    std::atomic_ref(*static_cast<uint32_t*>(latch_->host())) = timed_;
    status.Update(stream_->Synchronize());
    D4R_TRY(status);
    std::vector<float> times(events_.size() - 1);
    for (size_t i = 0; i < times.size(); ++i) {
      D4R_TRY_ASSIGN(times[i], events_[i + 1]->MillisecondsSince(*events_[i]));
    }
    return times;
  }

  EngineView& view() const { return *view_; }
  Stream& stream() const { return *stream_; }

 private:
  bool halves() const { return (header_.flags & D4R_SPOOL_HALVES) != 0; }

  std::FILE* spool_;
  Device& device_;
  d4r_spool_frame header_ = {};
  std::unique_ptr<EngineView> view_;
  std::unique_ptr<Buffer> latch_, output_buffer_;
  std::vector<std::unique_ptr<Buffer>> inputs_;
  std::vector<std::unique_ptr<Event>> events_;
  Image output_;
  uint32_t timed_ = 0;
  std::unique_ptr<Stream> stream_;
};

}  // namespace

absl::StatusOr<PlayedClip> PlayClip(std::FILE* spool, Device& device, const std::string& engine,
                                    const std::filesystem::path& weights_dir, const capture::Filter& filter) {
  D4R_TRY_ASSIGN(const EngineInfo* info, FindEngine(engine));
  D4R_TRY_ASSIGN(const WeightFile weights, OpenWeights(engine, weights_dir));
  D4R_TRY_ASSIGN(const auto loaded, LoadEngine(device, weights));
  Player player(spool, device);
  D4R_TRY(player.ReadHeader());
  D4R_TRY(player.Prepare(*loaded));
  const auto layers = player.view().stage_names();
  PlayedClip played = {.times = {.layers = {layers.begin(), layers.end()}},
                       .weights = {Sha256(weights.bytes()), weights.path()}};
  while (!player.at_last_frame()) {
    D4R_TRY_ASSIGN(const Frame frame, player.ReadFrame());
    D4R_TRY_ASSIGN(played.times.milliseconds.emplace_back(), player.Time(frame));
    D4R_TRY(player.ReadHeader());
  }
  D4R_TRY_ASSIGN(const Frame frame, player.ReadFrame());
  const capture::Recording recording(std::string(info->name),
                                     static_cast<int>(played.times.milliseconds.size()));
  D4R_TRY_ASSIGN(played.launches,
                 CaptureFrame(device, player.stream(), player.view(), frame, recording, weights, filter));
  return played;
}

}  // namespace d4r::replay
