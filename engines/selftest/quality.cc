#include "engines/selftest/quality.h"

#include <algorithm>
#include <cmath>

#include "engines/selftest/agreement.h"
#include "engines/tools/scene/moving_scene.h"
#include "proto/base/status.h"

namespace d4r::selftest {
namespace {

// A history that goes astray needs some frames to show it.
constexpr int kFramesBefore = 11;

Float4 Mix(Float4 a, Float4 b, float share) {
  return {std::lerp(a.x, b.x, share), std::lerp(a.y, b.y, share), std::lerp(a.z, b.z, share), 0};
}

std::vector<Float4> ScalePlainly(const SceneFrame& frame) {
  const auto place = [](int at, int from, int to) {
    const float centre = (static_cast<float>(at) + 0.5F) * static_cast<float>(from) / static_cast<float>(to);
    return std::clamp(centre - 0.5F, 0.F, static_cast<float>(from - 1));
  };
  std::vector<Float4> picture;
  for (int i = 0; i < kOutput.width * kOutput.height; ++i) {
    const float x = place(i % kOutput.width, kRender.width, kOutput.width);
    const float y = place(i / kOutput.width, kRender.height, kOutput.height);
    const auto row = [&](float whole_y) {
      const Float4* texels = &frame.color[static_cast<size_t>(whole_y) * kRender.width];
      return Mix(texels[static_cast<int>(x)], texels[static_cast<int>(std::ceil(x))], x - std::floor(x));
    };
    picture.push_back(Mix(row(std::floor(y)), row(std::ceil(y)), y - std::floor(y)));
  }
  return picture;
}

}  // namespace

absl::StatusOr<Quality> MeasureQuality(Device& device, Engine& engine, const EngineInfo& info) {
  D4R_TRY_ASSIGN(const auto stream, device.CreateStream());
  D4R_TRY_ASSIGN(Pictures pictures, PlaySequence(device, *stream, engine, info, kFramesBefore + kFrames));
  pictures.erase(pictures.begin(), pictures.begin() + kFramesBefore);
  const MovingScene scene = {.output = kOutput, .noisy = info.needs_guides};
  Pictures plain;
  Pictures truth;
  for (int frame = kFramesBefore; frame < kFramesBefore + kFrames; ++frame) {
    plain.push_back(ScalePlainly(scene.Render(kRender, frame)));
    truth.push_back(scene.Reference(frame));
  }
  // No weights have a part in alpha.
  for (Pictures* side : {&pictures, &truth}) {
    for (std::vector<Float4>& picture : *side) {
      for (Float4& pixel : picture) pixel.w = 0;
    }
  }
  D4R_TRY_ASSIGN(const Agreement of_engine, Compare(pictures, truth));
  D4R_TRY_ASSIGN(const Agreement of_plain, Compare(plain, truth));
  return Quality{of_engine.frame_db, of_plain.frame_db};
}

}  // namespace d4r::selftest
