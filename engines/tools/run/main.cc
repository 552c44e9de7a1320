#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/flags/usage_config.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "engines/tools/run/engine_runs.h"
#include "kernels/backends/open_device.h"
#include "proto/base/status.h"

// NOLINTBEGIN: Abseil's macros
ABSL_FLAG(std::string, backend, "auto", "auto, hip, cuda or cpu");
ABSL_FLAG(std::string, target, "", "the code to run, such as sm_90 or AVX2; the best one by default");
ABSL_FLAG(std::string, engine, std::string(d4r::ListEngines().front().name), "the engine's name");
ABSL_FLAG(std::string, data, "", "the folder that holds kernels/ and weights/; the daemon's by default");
ABSL_FLAG(std::string, render, "1920x1080", "the render size");
ABSL_FLAG(std::string, output, "3840x2160", "the output size");
ABSL_FLAG(int, frames, 40, "frames to time");
ABSL_FLAG(bool, hold, true,
          "enqueue a whole frame before it starts; profilers that wait for each launch need --nohold");
ABSL_FLAG(std::vector<std::string>, with, {},
          "what timed frames have: reactive, no-depth, srgb, pq, sharpness, resize, split, label, off");
ABSL_FLAG(int, threads, 0, "threads of the CPU back end; 0 for every core");
// NOLINTEND

namespace d4r {
namespace {

constexpr char kUsage[] =
    "drives an engine without the daemon.\n"
    "  d4r-engine bench         times a frame and its stages\n"
    "  d4r-engine run IN OUT    upscales raw frames of 32-bit floats. OUT has an RGBA plane for each.\n"
    "IN has for each: jitter x and y, then RGBA, motion and inverted depth planes. For RR, these follow:\n"
    "diffuse and specular albedo (RGBA), normals with roughness (4 channels), specular motion.";

absl::StatusOr<Extent> ParseSize(const char* flag, const std::string& text) {
  const std::vector<std::string> sides = absl::StrSplit(text, 'x');
  Extent size;
  if (sides.size() == 2 && absl::SimpleAtoi(sides[0], &size.width) &&
      absl::SimpleAtoi(sides[1], &size.height)) {
    return size;
  }
  return absl::InvalidArgumentError(absl::StrCat(flag, " must be WIDTHxHEIGHT"));
}

absl::StatusOr<Extras> ParseExtras(const std::vector<std::string>& words) {
  Extras extras;
  const std::map<std::string, bool*> known = {{"reactive", &extras.reactive},
                                              {"no-depth", &extras.no_depth},
                                              {"srgb", &extras.srgb},
                                              {"pq", &extras.pq},
                                              {"sharpness", &extras.sharpness},
                                              {"resize", &extras.resize},
                                              {"split", &extras.split},
                                              {"label", &extras.label},
                                              {"off", &extras.off}};
  for (const std::string& word : words) {
    if (!known.contains(word)) return absl::InvalidArgumentError("--with knows no " + word);
    *known.at(word) = true;
  }
  return extras;
}

absl::Status Main(const std::vector<std::string>& words) {
  const bool bench = words.size() == 1 && words[0] == "bench";
  if (!bench && (words.size() != 3 || words[0] != "run")) return absl::InvalidArgumentError(kUsage);
  if (absl::GetFlag(FLAGS_frames) < 1) return absl::InvalidArgumentError("--frames must be at least 1");
  ViewDesc desc = {.depth_inverted = true};
  D4R_TRY_ASSIGN(desc.max_render, ParseSize("--render", absl::GetFlag(FLAGS_render)));
  D4R_TRY_ASSIGN(desc.output, ParseSize("--output", absl::GetFlag(FLAGS_output)));
  D4R_TRY_ASSIGN(const Extras extras, ParseExtras(absl::GetFlag(FLAGS_with)));
  std::filesystem::path data = absl::GetFlag(FLAGS_data);
  if (data.empty()) data = DefaultDataDir();

  D4R_TRY_ASSIGN(const OpenedDevice opened,
                 OpenDevice({absl::GetFlag(FLAGS_backend), data / "kernels", absl::GetFlag(FLAGS_target),
                             absl::GetFlag(FLAGS_threads)}));
  D4R_TRY_ASSIGN(const auto engine,
                 LoadEngine(absl::GetFlag(FLAGS_engine), *opened.device, data / "weights"));
  if (bench)
    return Bench(*opened.device, *engine, desc, absl::GetFlag(FLAGS_frames), absl::GetFlag(FLAGS_hold),
                 extras);
  D4R_TRY_ASSIGN(const EngineInfo* info, FindEngine(absl::GetFlag(FLAGS_engine)));
  return RunRawFrames(*opened.device, *engine, desc, info->needs_guides, words[1], words[2]);
}

}  // namespace
}  // namespace d4r

int main(int argc, char** argv) {
  absl::SetProgramUsageMessage(d4r::kUsage);
  absl::SetFlagsUsageConfig({.contains_help_flags = [](absl::string_view file) {
    return file.find("tools/main") != absl::string_view::npos;
  }});
  const std::vector<char*> words = absl::ParseCommandLine(argc, argv);
  const absl::Status status = d4r::Main({words.begin() + 1, words.end()});
  if (!status.ok()) std::cerr << "d4r-engine: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
