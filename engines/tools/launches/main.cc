// d4r-launches: lists every engine's launches for kernels/tools/radeon_report.
#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "engines/engine.h"
#include "engines/plan/stage_names.h"
#include "kernels/backends/host/host_device.h"
#include "kernels/backends/open_device.h"
#include "kernels/gpu/launch.h"
#include "kernels/gpu/plane_bytes.h"
#include "nlohmann/json.hpp"
#include "proto/base/status.h"
#include "proto/command_line/command_line.h"

namespace d4r {
namespace {

class Recorder final : public HostExecutor {
 public:
  explicit Recorder(std::vector<Op>& ops) : ops_(ops) {}

  absl::StatusOr<std::vector<std::byte>> PackWeights(const Network& /*network*/) override {
    return std::vector<std::byte>(1);
  }
  absl::Status Check(const Op& /*op*/) override { return absl::OkStatus(); }
  void Run(const Op& op) override { ops_.push_back(op); }

 private:
  std::vector<Op>& ops_;
};

nlohmann::json Describe(std::string_view engine, const std::string& stage, const Op& op) {
  const gpu::Launch launch = gpu::PlanLaunch(op);
  const size_t bytes = std::visit([](const auto& kind) { return sizeof kind; }, op.kind);
  return {{"engine", engine},
          {"stage", stage},
          {"kernel", launch.kernel.c_str()},
          {"items", launch.items},
          {"arguments", absl::BytesToHexString({static_cast<const char*>(launch.argument), bytes})},
          {"plane_bytes", gpu::PlaneBytes(op)}};
}

// In the formats that d4r-engine times. No op runs, so the images need no memory.
Frame MakeFrame(const ViewDesc& desc) {
  const auto image = [](Extent size, PixelFormat format) {
    return Image{uint64_t{1} << 32, static_cast<uint32_t>(size.width * BytesPerPixel(format)), format};
  };
  return {.color = image(desc.max_render, PixelFormat::kRgba16F),
          .depth = image(desc.max_render, PixelFormat::kR32F),
          .motion = image(desc.max_render, PixelFormat::kRg16F),
          .output = image(desc.output, PixelFormat::kRgba16F),
          .render = desc.max_render,
          .guides = {.diffuse_albedo = image(desc.max_render, PixelFormat::kRgba16F),
                     .specular_albedo = image(desc.max_render, PixelFormat::kRgba16F),
                     .normals = image(desc.max_render, PixelFormat::kRgba16F),
                     .roughness_in_normals = true}};
}

// Frame 1 has a new size, and frame 2 repeats its jitter.
void AddOptions(Frame& frame, const ViewDesc& desc, int index) {
  frame.reactive = frame.depth;
  frame.encoding = Encoding::kSrgb;
  frame.sharpness = 0.5F;
  if (index == 0) return;
  frame.jitter = {0.25F, 0.25F};
  frame.output_size = {std::max(desc.output.width - 1, frame.render.width), desc.output.height};
}

absl::Status ListFrame(std::string_view name, const ViewDesc& desc, nlohmann::json& listing) {
  std::vector<Op> ops;
  const auto device =
      MakeHostDevice({.backend = "recorder", .is_gpu = true}, std::make_unique<Recorder>(ops));
  D4R_TRY_ASSIGN(const auto engine, LoadEngine(name, *device, DefaultDataDir() / "weights"));
  D4R_TRY_ASSIGN(const auto view, engine->CreateView(desc));
  D4R_TRY_ASSIGN(const auto stream, device->CreateStream());
  for (int index = 0; index < (desc.alpha ? 3 : 2); ++index) {
    ops.clear();
    Frame frame = MakeFrame(desc);
    if (desc.alpha) AddOptions(frame, desc, index);
    D4R_TRY(view->Enqueue(*stream, frame));
    D4R_TRY(stream->Synchronize());
    if (index == 0) continue;
    StageNames names(view->stage_names());
    for (const Op& op : ops) {
      D4R_TRY_ASSIGN(const std::string stage, names.Next(op));
      listing.push_back(Describe(name, stage, op));
    }
  }
  return absl::OkStatus();
}

absl::Status Run(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const Size render, ParseSize("RENDER", arguments.operands[0]));
  D4R_TRY_ASSIGN(const Size output, ParseSize("OUTPUT", arguments.operands[1]));
  ViewDesc desc = {.alpha = arguments.Has("optional-ops")};
  desc.max_render = {render.width, render.height};
  desc.output = {output.width, output.height};
  nlohmann::json listing;
  for (const EngineInfo& engine : ListEngines()) D4R_TRY(ListFrame(engine.name, desc, listing));
  std::cout << listing.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
  return absl::OkStatus();
}

Verb Declaration() {
  return {
      "",
      "RENDER OUTPUT",
      "Prints, as JSON, every engine's GPU launches for a frame with history, at two sizes as WxH. It needs "
      "no GPU.",
      {{"optional-ops", nullptr, "instead, those of two frames that have alpha and all that adds a launch"}},
      Run};
}

}  // namespace
}  // namespace d4r

int main(int argc, char** argv) {
  return d4r::RunCommandLine({.name = "d4r-launches", .verbs = {d4r::Declaration()}}, argc, argv);
}
