#include "tests/support/fake_engine.h"

#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "proto/base/status.h"

namespace d4r {
namespace {

enum class Kind : uint8_t { kNearest, kLatched, kReport, kBroken, kHuge, kGuided, kCramped };

struct FakeHistory {
  std::unique_ptr<Buffer> memory;
  int frames = 0;
  std::atomic<uint32_t> repaired_frames = 0;
};

void* PixelAt(const Image& image, int x, int y) {
  return reinterpret_cast<void*>(image.address + size_t{image.pitch} * y + x * BytesPerPixel(image.format));
}

// Images may lie at any address.
float FirstChannel(const Image& image, int x, int y) {
  float value = 0;
  std::memcpy(&value, PixelAt(image, x, y), sizeof value);
  return value;
}

class FakeView final : public EngineView {
 public:
  FakeView(Kind kind, const ViewDesc& desc, std::shared_ptr<FakeHistory> history,
           std::unique_ptr<Buffer> scratch, std::atomic<int>& views)
      : kind_(kind), desc_(desc), history_(std::move(history)), scratch_(std::move(scratch)), views_(views) {
    ++views_;
    if (kind == Kind::kGuided) stage_names_[0] = "guides";
  }
  ~FakeView() override {
    --views_;
    if (!running_) return;
    std::fputs("fake engine: a view was destroyed under its frame\n", stderr);
    std::abort();
  }

  const std::shared_ptr<FakeHistory>& history() const { return history_; }

  // The work rides on Notify, which a host stream calls in order on its own thread.
  absl::Status Enqueue(Stream& stream, const Frame& frame,
                       std::span<const std::unique_ptr<Event>> stage_ends) override {
    D4R_TRY(Validate(desc_, frame));
    if (kind_ == Kind::kBroken) return absl::FailedPreconditionError("the fake launch failed");
    frame_ = frame;
    if (kind_ == Kind::kGuided) frame_.depth = frame.guides.roughness;
    running_ = true;
    if (!stage_ends.empty()) D4R_TRY(stream.Record(*stage_ends[0]));
    D4R_TRY(stream.Notify(
        [](void* self) {
          static_cast<FakeView*>(self)->Run();
          static_cast<FakeView*>(self)->running_ = false;
        },
        this));
    return stage_ends.empty() ? absl::OkStatus() : stream.Record(*stage_ends[1]);
  }

  std::span<const std::string> stage_names() const override { return stage_names_; }
  size_t device_bytes() const override { return history_->memory->size() + scratch_->size(); }
  uint32_t repaired_frames() const override { return history_->repaired_frames; }
  std::shared_ptr<TemporalStages> temporal() const override { return nullptr; }

 private:
  void Run() {
    if (kind_ == Kind::kReport) {
      const FakeReport report = {desc_, frame_};
      std::memcpy(PixelAt(frame_.output, 0, 0), &report, sizeof report);
      return;
    }
    if (kind_ == Kind::kLatched) {
      auto* first = static_cast<float*>(PixelAt(frame_.color, 0, 0));
      std::atomic_ref(first[1]).store(1);
      while (std::atomic_ref(first[2]) != 1) std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    if (std::isnan(FirstChannel(frame_.color, 0, 0))) ++history_->repaired_frames;
    history_->frames = frame_.reset ? 1 : history_->frames + 1;
    for (int y = 0; y < desc_.output.height; ++y) {
      for (int x = 0; x < desc_.output.width; ++x) WritePixel(x, y);
    }
  }

  void WritePixel(int x, int y) const {
    const int from_x = x * frame_.render.width / desc_.output.width;
    const int from_y = y * frame_.render.height / desc_.output.height;
    const float pixel[] = {
        FirstChannel(frame_.color, from_x, from_y),
        frame_.depth.format == PixelFormat::kNone ? 0 : FirstChannel(frame_.depth, from_x, from_y),
        FirstChannel(frame_.motion, from_x, from_y), static_cast<float>(history_->frames)};
    std::memcpy(PixelAt(frame_.output, x, y), pixel, sizeof pixel);
  }

  const Kind kind_;
  const ViewDesc desc_;
  const std::shared_ptr<FakeHistory> history_;
  const std::unique_ptr<Buffer> scratch_;  // so that the fake GPU sees when a view is freed
  std::atomic<int>& views_;
  std::vector<std::string> stage_names_ = {"front", "back"};
  Frame frame_;
  std::atomic<bool> running_ = false;
};

class FakeEngine final : public Engine {
 public:
  FakeEngine(Kind kind, Device& device) : kind_(kind), device_(device) {}

  absl::StatusOr<std::unique_ptr<EngineView>> CreateView(const ViewDesc& desc,
                                                         const EngineView* predecessor) override {
    if (kind_ == Kind::kHuge || (kind_ == Kind::kCramped && views_ > 0)) {
      return absl::ResourceExhaustedError("out of fake memory: 100% in use");
    }
    D4R_TRY_ASSIGN(auto scratch, device_.Allocate(1));
    if (predecessor != nullptr) {
      return std::make_unique<FakeView>(kind_, desc, static_cast<const FakeView*>(predecessor)->history(),
                                        std::move(scratch), views_);
    }
    const auto history = std::make_shared<FakeHistory>();
    D4R_TRY_ASSIGN(history->memory,
                   device_.Allocate(kFakeBytesPerOutputPixel * desc.output.width * desc.output.height -
                                    scratch->size()));
    return std::make_unique<FakeView>(kind_, desc, history, std::move(scratch), views_);
  }

  size_t device_bytes() const override { return kFakeWeightBytes; }

 private:
  const Kind kind_;
  Device& device_;
  std::atomic<int> views_ = 0;
};

}  // namespace

std::vector<LoadedEngine> MakeFakeEngines(Device& device) {
  std::vector<LoadedEngine> engines;
  for (const char* name : {"Nearest", "Latched", "Report", "Broken", "Huge", "Guided", "Cramped"}) {
    const auto kind = static_cast<Kind>(engines.size());
    engines.push_back(
        {{name, "for tests", "f32", kind == Kind::kGuided}, std::make_unique<FakeEngine>(kind, device)});
  }
  return engines;
}

}  // namespace d4r
