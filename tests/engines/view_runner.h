// Puts frames of a MovingScene through a view of an engine, one at a time, and scores the pictures.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engines/engine.h"
#include "engines/temporal/overlay.h"
#include "engines/tools/scene/host_image.h"
#include "engines/tools/scene/moving_scene.h"
#include "tests/support/test_devices.h"

namespace d4r::test {

using Picture = std::vector<Float4>;

struct Formats {
  PixelFormat color = PixelFormat::kRgba32F;
  PixelFormat motion = PixelFormat::kRg32F;
  PixelFormat depth = PixelFormat::kR32F;
  PixelFormat output = PixelFormat::kRgba32F;
  int padding = 0;  // bytes after each row; they hold NaN
  PixelFormat reactive = PixelFormat::kR8Unorm;
};

// Images that a game may add. Each is left out if empty.
struct OptionalPlanes {
  Picture exposure;  // one pixel
  Picture specular_motion;
  Picture specular_hit_distance;
  Picture reactive;
};

class ViewRunner {
 public:
  ViewRunner(Device& device, Engine& engine, const ViewDesc& desc, Formats formats = {});

  // `settings` supplies all of the Frame but its size, its jitter and the images that the scene has.
  Picture Run(const SceneFrame& scene, Frame settings = {}, const OptionalPlanes& more = {});

  // For later frames.
  void set_overlay(const Overlay& overlay) { overlay_ = overlay; }
  void set_tap(std::function<absl::Status(EngineView&, Stream&, const Frame&)> tap) { tap_ = std::move(tap); }

  // Replaces the view with a successor of `engine`.
  void SwitchTo(Engine& engine) { view_ = Check(engine.CreateView(desc_, view_.get())); }

  // Which ops the latest frame ran, by their place in Op.
  const std::vector<size_t>& ops() const { return ops_; }

  const EngineView& view() const { return *view_; }

 private:
  Device& device_;
  ViewDesc desc_;
  Formats formats_;
  std::unique_ptr<EngineView> view_;
  std::unique_ptr<Stream> stream_;
  std::vector<size_t> ops_;
  Overlay overlay_;
  std::function<absl::Status(EngineView&, Stream&, const Frame&)> tap_;  // enqueues in the view's place
};

// As clips are scored: over RGB, after (x / (1 + x))^(1 / 2.2).
double Psnr(const Picture& picture, const Picture& reference);
Picture Scaled(Picture picture, float factor);
bool SameBits(const Picture& a, const Picture& b);
bool FiniteAndNotNegative(const Picture& picture);

// The engine is the one that INSTANTIATE_TEST_SUITE_P names first.
class EngineTest : public DeviceTest {
 protected:
  static constexpr Extent kRender = {64, 36};
  static constexpr Extent kOutput = {128, 72};
  static constexpr ViewDesc kView = {.output = kOutput, .max_render = kRender, .depth_inverted = true};
  static constexpr int kFrames = 12;

  // May change frame number `index` and its settings before it runs.
  using Edit = std::function<void(int index, SceneFrame& scene, Frame& settings)>;

  void SetUp() override;
  ViewRunner MakeRunner(const ViewDesc& desc = kView, Formats formats = {}) {
    return {*device_, *engine_, desc, formats};
  }
  // The last picture of kFrames, from a new view.
  Picture Play(const Edit& edit = {}, const ViewDesc& desc = kView, Formats formats = {});
  double LastFramePsnr(const Picture& picture) const { return Psnr(picture, scene_.Reference(kFrames - 1)); }

  // Recurrence spreads a last-bit difference, and FP8 magnifies it, so "the same picture" is not the same
  // bits.
  double SamePicture() const { return UsesFp8() ? 42 : 50; }
  bool UsesFp8() const { return Check(FindEngine(engine_name_))->precision == "fp8"; }

  std::string engine_name_;
  MovingScene scene_ = {kOutput};
  std::unique_ptr<Engine> engine_;
};

}  // namespace d4r::test
