// d4r-engine: the options of the verbs in engine_runs.h.
#include <climits>
#include <map>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "engines/tools/run/engine_runs.h"
#include "kernels/backends/open_device.h"
#include "proto/base/status.h"
#include "proto/command_line/shared_options.h"

namespace d4r {
namespace {

constexpr int kMaxThreads = 1024;

absl::StatusOr<Extras> ParseExtras(const std::string& list) {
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
  const std::vector<std::string> words = absl::StrSplit(list, ',', absl::SkipEmpty());
  for (const std::string& word : words) {
    if (!known.contains(word)) return absl::InvalidArgumentError("--with knows no " + absl::CHexEscape(word));
    *known.at(word) = true;
  }
  return extras;
}

std::string EngineName(const Arguments& arguments) {
  return arguments.Get("engine", std::string(ListEngines().front().name));
}

// What both verbs drive.
struct Rig {
  ViewDesc desc = {.depth_inverted = true};
  std::unique_ptr<Device> device;
  std::unique_ptr<Engine> engine;
};

absl::StatusOr<Rig> OpenRig(const Arguments& arguments) {
  Rig rig;
  D4R_TRY_ASSIGN(const Size render, arguments.GetSize("render", "1920x1080"));
  D4R_TRY_ASSIGN(const Size output, arguments.GetSize("output", "3840x2160"));
  rig.desc.max_render = {render.width, render.height};
  rig.desc.output = {output.width, output.height};
  const std::filesystem::path data = arguments.Get("data", DefaultDataDir());
  DeviceOptions options = {arguments.Get("backend", "auto"), data / "kernels", arguments.Get("target")};
  if (arguments.Get("threads", "0") != "0") {
    D4R_TRY_ASSIGN(options.cpu_threads, arguments.GetCount("threads", kMaxThreads));
  }
  D4R_TRY_ASSIGN(OpenedDevice opened, OpenDevice(options));
  rig.device = std::move(opened.device);
  D4R_TRY_ASSIGN(rig.engine, LoadEngine(EngineName(arguments), *rig.device, data / "weights"));
  return rig;
}

absl::Status RunBench(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const int frames, arguments.GetCount("frames", INT_MAX, "40"));
  D4R_TRY_ASSIGN(const Extras extras, ParseExtras(arguments.Get("with")));
  D4R_TRY_ASSIGN(const Rig rig, OpenRig(arguments));
  return Bench(*rig.device, *rig.engine, rig.desc, frames, !arguments.Has("nohold"), extras);
}

absl::Status RunFrames(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const EngineInfo* info, FindEngine(EngineName(arguments)));
  D4R_TRY_ASSIGN(const Rig rig, OpenRig(arguments));
  return RunRawFrames(*rig.device, *rig.engine, rig.desc, info->needs_guides, arguments.operands[0],
                      arguments.operands[1]);
}

constexpr Paragraph kRunDetails[] = {
    {"IN has for each frame: jitter x and y, then RGBA, motion and inverted depth planes. For RR, these "
     "follow: diffuse and specular albedo (RGBA), normals with roughness (4 channels), specular motion. OUT "
     "gets an RGBA plane for each."}};

Program Declaration() {
  return {
      .name = "d4r-engine",
      .summary = "Drives an engine without the daemon.",
      .verbs =
          {{"bench",
            nullptr,
            "Times a frame and its stages. Prints JSON.",
            {{"frames", "N", "how many to time (default: 40)"},
             {"nohold", nullptr,
              "start a frame before all of it is enqueued, for profilers that wait for each launch"},
             {"with", "WORD,...",
              "what timed frames have: reactive, no-depth, srgb, pq, sharpness, resize, split, label, off"}},
            RunBench},
           {"run", "IN OUT", "Upscales raw frames of 32-bit floats.", {}, RunFrames, kRunDetails}},
      .common = {{"engine", "NAME", "(default: the first that d4rctl engine list shows)"},
                 {"render", "WxH", "(default: 1920x1080)"},
                 {"output", "WxH", "(default: 3840x2160)"},
                 kOwnBackendOption,
                 {"target", "NAME", "the code to run, such as sm_90 or AVX2 (default: the best)"},
                 {"threads", "N", "for the CPU back end (default: every core)"},
                 {"data", "DIR", "holds kernels/ and weights/ (default: as for d4rd)"}}};
}

}  // namespace
}  // namespace d4r

int main(int argc, char** argv) { return d4r::RunCommandLine(d4r::Declaration(), argc, argv); }
