// d4r-layer-bench: the options of the benchmarks in bench.h.
#include <climits>
#include <cstdio>
#include <stdexcept>

#include "absl/strings/numbers.h"
#include "proto/base/status.h"
#include "proto/command_line/command_line.h"
#include "tests/bench/layer/bench.h"

namespace d4r::layer_test {
namespace {

absl::Status ReadSize(const Arguments& arguments, const char* option, VkExtent2D& extent) {
  if (!arguments.Has(option)) return absl::OkStatus();
  D4R_TRY_ASSIGN(const Size size, arguments.GetSize(option));
  extent = {static_cast<uint32_t>(size.width), static_cast<uint32_t>(size.height)};
  return absl::OkStatus();
}

absl::Status ReadMs(const Arguments& arguments, const char* option, double& ms) {
  if (!arguments.Has(option) || (absl::SimpleAtod(arguments.Get(option), &ms) && ms > 0 && ms <= 1000))
    return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("--", option, " must be above 0 and at most 1000"));
}

template <void (*bench)(const BenchOptions&)>
absl::Status Run(const Arguments& arguments) try {
  BenchOptions options;
  if (arguments.Get("driver") == "lavapipe") options.driver = Driver::kLavapipe;
  if (arguments.Get("driver") == "null") options.driver = Driver::kNull;
  if (arguments.Get("route") == "proton") options.view.route = Route::kProtonD3d12;
  if (arguments.Get("route") == "wine") options.view.route = Route::kWineD3d12;
  if (arguments.Has("engine")) options.view.engine = arguments.Get("engine");
  D4R_TRY_ASSIGN(options.repeats, arguments.GetCount("repeats", INT_MAX, "300"));
  D4R_TRY_ASSIGN(options.threads, arguments.GetCount("threads", INT_MAX, "4"));
  D4R_TRY(ReadSize(arguments, "render", options.view.render));
  D4R_TRY(ReadSize(arguments, "output", options.view.output));
  D4R_TRY(ReadMs(arguments, "cpu-ms", options.cpu_ms));
  D4R_TRY(ReadMs(arguments, "gpu-ms", options.gpu_ms));
  bench(options);
  return absl::OkStatus();
} catch (const std::exception& error) {
  return absl::InternalError(error.what());
}

constexpr Paragraph kDetails[] = {
    {"frame and game need a running d4rd with no other client. They fail unless it upscales every frame."}};

Program Declaration() {
  return {.name = "d4r-layer-bench",
          .summary =
              "Measures the Vulkan layer that ../share holds, seen from this program. Prints lines of JSON.",
          .verbs = {{"commands",
                     nullptr,
                     "Gives the nanoseconds for a recorded command, with and without the layer.",
                     {{"threads", "N", "that record at once, in the second half (default: 4)"}},
                     Run<BenchCommands>},
                    {"frame", nullptr, "Gives what one upscale costs the queue.", {}, Run<BenchFrame>},
                    {"game",
                     nullptr,
                     "Gives the frame time of a game with one thread, with and without the upscale.",
                     {{"cpu-ms", "MS", "the game's own work in a frame (default: 8)"},
                      {"gpu-ms", "MS", "the same on the GPU (default: 6)"}},
                     Run<BenchGame>}},
          .common = {{"driver", "system|lavapipe|null", "null is for commands (default: system)"},
                     {"repeats", "N", "frames or command buffers to time (default: 300)"},
                     {"render", "WxH", "(default: 1920x1080)"},
                     {"output", "WxH", "(default: 3840x2160)"},
                     {"engine", "NAME", "(default: the daemon's)"},
                     {"route", "vulkan|proton|wine",
                      "Vulkan's own commands, the default, or those that D3D12 becomes there"}},
          .details = kDetails};
}

}  // namespace
}  // namespace d4r::layer_test

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return d4r::RunCommandLine(d4r::layer_test::Declaration(), argc, argv);
}
