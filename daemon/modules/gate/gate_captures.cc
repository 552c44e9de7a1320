#include "daemon/modules/gate/gate_captures.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "engines/tools/capture/recorder.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

struct NamedScene {
  const char* name;
  capture::Scene scene;
  bool large = false;
};

std::vector<NamedScene> OwnScenes(const EngineInfo& engine, bool is_gpu) {
  // With a fixed exposure, since a measured one would undo the brightness.
  std::vector<NamedScene> scenes = {
      {"moving", {.alpha = true}},
      {"dark", {.render = {37, 22}, .output = {61, 37}, .variant = 1, .brightness = 0x1p-12F, .exposure = 1}},
      {"bright",
       {.render = {23, 29}, .output = {67, 83}, .variant = 2, .brightness = 0x1p12F, .exposure = 1}}};
  // Other engines leave these to kernels that no module replaces. The last frame is held.
  if (engine.one_pass) {
    scenes.push_back(
        {"paused", {.render = {47, 19}, .output = {47, 19}, .frames = 7, .alpha = true, .options = true}});
  }
  // Some faults begin only far from the corner, and a GPU's blocks loop over the work only when there is more
  // than the chip holds at once. Timing needs it too.
  if (is_gpu) {
    scenes.push_back({"4K", {.render = {1920, 1080}, .output = {3840, 2160}, .first_captured = 1}, true});
  } else {
    scenes.push_back({"large", {.render = {240, 135}, .output = {480, 270}, .first_captured = 1}, true});
  }
  return scenes;
}

}  // namespace

absl::Status ForEachCapture(const ModuleOrder& order, const ModuleFolder& read, Device& device,
                            const std::filesystem::path& weights_dir,
                            absl::FunctionRef<absl::Status(GateCapture)> visit) {
  const auto replaced = [&](std::string_view /*stage*/, std::string_view kernel) {
    return std::ranges::find(read.kernels, kernel) != read.kernels.end();
  };
  if (!order.captures.empty()) {
    D4R_TRY_ASSIGN(const auto dumps, capture::ListDumps(order.captures));
    for (const std::filesystem::path& dump : dumps) {
      D4R_TRY_ASSIGN(capture::Launch launch, capture::LoadLaunch(dump));
      if (launch.engine != read.engine || !replaced(launch.stage, launch.kernel)) continue;
      D4R_TRY(visit({std::move(launch), dump.filename()}));
    }
    return absl::OkStatus();
  }
  D4R_TRY_ASSIGN(const EngineInfo* engine, FindEngine(read.engine));
  for (const auto& [name, scene, large] : OwnScenes(*engine, device.info().is_gpu)) {
    D4R_TRY_ASSIGN(auto launches, capture::CaptureScene(device, read.engine, weights_dir, scene, replaced));
    for (capture::Launch& launch : launches) {
      std::string source = absl::StrCat("frame ", launch.frame, " of the ", name, " scene");
      D4R_TRY(visit({std::move(launch), std::move(source), large}));
    }
  }
  return absl::OkStatus();
}

}  // namespace d4r
