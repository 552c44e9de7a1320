#include <algorithm>
#include <iostream>

#include "engines/temporal/overlay.h"
#include "engines/tools/run/engine_runs.h"
#include "engines/tools/scene/host_image.h"
#include "engines/tools/scene/moving_scene.h"
#include "kernels/device/transfer.h"
#include "nlohmann/json.hpp"

namespace d4r {
namespace {

// Together several times a GPU's cache at 4K.
constexpr int kInputSets = 4;

float Quantile(std::vector<float> values, double share) {
  std::ranges::sort(values);
  return values[static_cast<size_t>(share * static_cast<double>(values.size() - 1))];
}

class Bencher {
 public:
  Bencher(bool hold, const Extras& extras) : hold_(hold), extras_(extras) {}

  absl::Status Prepare(Device& device, Engine& engine, const ViewDesc& desc) {
    desc_ = desc;
    D4R_TRY_ASSIGN(stream_, device.CreateStream());
    D4R_TRY_ASSIGN(view_, engine.CreateView(desc));
    D4R_TRY_ASSIGN(latch_, device.AllocateHost(sizeof(uint32_t)));
    D4R_TRY_ASSIGN(start_, device.CreateEvent());
    for (size_t i = 0; i < view_->stage_names().size(); ++i) {
      D4R_TRY_ASSIGN(stage_ends_.emplace_back(), device.CreateEvent());
    }
    const auto upload = [&](const HostImage& image) -> absl::StatusOr<Image> {
      D4R_TRY_ASSIGN(buffers_.emplace_back(), Upload(device, *stream_, image.bytes));
      return image.At(buffers_.back()->address());
    };
    D4R_TRY_ASSIGN(const Image output, upload({desc.output, PixelFormat::kRgba16F}));
    for (int i = 0; i < kInputSets; ++i) {
      const SceneFrame scene = MovingScene{desc.output}.Render(desc.max_render, i);
      Frame& frame =
          frames_.emplace_back(Frame{.output = output, .render = scene.render, .jitter = scene.jitter});
      D4R_TRY_ASSIGN(frame.color, upload({scene.color, scene.render, PixelFormat::kRgba16F}));
      D4R_TRY_ASSIGN(frame.motion, upload({scene.motion, scene.render, PixelFormat::kRg16F}));
      D4R_TRY_ASSIGN(frame.depth, upload({scene.depth, scene.render, PixelFormat::kR32F}));
      Guides& guides = frame.guides;
      D4R_TRY_ASSIGN(guides.diffuse_albedo,
                     upload({scene.diffuse_albedo, scene.render, PixelFormat::kRgba16F}));
      D4R_TRY_ASSIGN(guides.specular_albedo,
                     upload({scene.specular_albedo, scene.render, PixelFormat::kRgba16F}));
      D4R_TRY_ASSIGN(guides.normals, upload({scene.normals, scene.render, PixelFormat::kRgba16F}));
      guides.roughness_in_normals = true;
      if (extras_.reactive) {
        HostImage mask(scene.render, PixelFormat::kR8Unorm, 0, 0);
        std::fill_n(mask.bytes.begin(), mask.bytes.size() / 4, 200);
        D4R_TRY_ASSIGN(frame.reactive, upload(mask));
      }
      if (extras_.no_depth) frame.depth = {};
      frame.encoding = extras_.pq ? Encoding::kPq : extras_.srgb ? Encoding::kSrgb : Encoding::kNone;
      frame.sharpness = extras_.sharpness ? 0.5F : 0;
      if (extras_.resize && i % 2 == 1) frame.output_size = {desc.output.width - 4, desc.output.height - 4};
    }
    return absl::OkStatus();
  }

  // The time of each stage, or one time for all.
  absl::StatusOr<std::vector<float>> TimeFrame(bool by_stage) {
    const std::span<const std::unique_ptr<Event>> all = stage_ends_;
    const auto ends = by_stage ? all : all.last(1);
    ++count_;
    absl::Status status = hold_ ? stream_->WaitWord(latch_->address(), count_) : absl::OkStatus();
    status.Update(stream_->Record(*start_));
    const Frame& frame = frames_[count_ % kInputSets];
    if (by_stage || !extras_.off)
      status.Update(view_->Enqueue(*stream_, frame, by_stage ? all : all.first(0)));
    if (!by_stage) status.Update(Draw(*stream_, MakeOverlay(), desc_, frame, view_->temporal().get()));
    if (!by_stage) status.Update(stream_->Record(*ends[0]));
    *static_cast<volatile uint32_t*>(latch_->host()) = count_;
    status.Update(stream_->Synchronize());
    D4R_TRY(status);
    std::vector<float> times;
    for (size_t i = 0; i < ends.size(); ++i) {
      D4R_TRY_ASSIGN(times.emplace_back(), ends[i]->MillisecondsSince(i == 0 ? *start_ : *ends[i - 1]));
    }
    return times;
  }

  const EngineView& view() const { return *view_; }

 private:
  Overlay MakeOverlay() const {
    return {.plain = extras_.off     ? PlainPart::kAll
                     : extras_.split ? PlainPart::kRightHalf
                                     : PlainPart::kNone,
            .engine_ran = !extras_.off,
            .label_name = extras_.label ? "K" : ""};
  }

  bool hold_;
  Extras extras_;
  ViewDesc desc_;
  std::vector<std::unique_ptr<Buffer>> buffers_;
  std::vector<Frame> frames_;
  std::unique_ptr<EngineView> view_;
  std::unique_ptr<Buffer> latch_;
  std::unique_ptr<Event> start_;
  std::vector<std::unique_ptr<Event>> stage_ends_;
  std::unique_ptr<Stream> stream_;
  uint32_t count_ = 0;
};

}  // namespace

absl::Status Bench(Device& device, Engine& engine, const ViewDesc& desc, int frames, bool hold,
                   const Extras& extras) {
  Bencher bencher(hold, extras);
  D4R_TRY(bencher.Prepare(device, engine, desc));
  for (int i = 0; i <= frames / 4; ++i) D4R_TRY(bencher.TimeFrame(false).status());
  const auto names = bencher.view().stage_names();
  std::vector<float> whole;
  std::vector<std::vector<float>> stages(names.size());
  for (int i = 0; i < frames; ++i) {
    D4R_TRY_ASSIGN(const std::vector<float> total, bencher.TimeFrame(false));
    whole.push_back(total[0]);
    D4R_TRY_ASSIGN(const std::vector<float> times, bencher.TimeFrame(true));
    for (size_t stage = 0; stage < names.size(); ++stage) stages[stage].push_back(times[stage]);
  }

  const auto rounded = [](double milliseconds) { return std::round(milliseconds * 1e4) / 1e4; };
  nlohmann::ordered_json report = {{"backend", device.info().backend},
                                   {"device", device.info().name},
                                   {"target", device.info().target},
                                   {"device_ms",
                                    {{"min", rounded(Quantile(whole, 0))},
                                     {"p50", rounded(Quantile(whole, 0.5))},
                                     {"p99", rounded(Quantile(whole, 0.99))}}},
                                   {"device_bytes", bencher.view().device_bytes()}};
  for (size_t i = 0; i < names.size(); ++i) report["stage_ms"][names[i]] = rounded(Quantile(stages[i], 0.5));
  std::cout << report.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
  return absl::OkStatus();
}

}  // namespace d4r
