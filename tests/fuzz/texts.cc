// Files that people edit, and text that d4r writes and reads back.
#include <cmath>

#include "daemon/modules/gate/module_report.h"
#include "daemon/selftest/verdict.h"
#include "proto/base/status.h"
#include "proto/clip/clip.h"
#include "proto/settings/settings.h"
#include "proto/text.h"
#include "tests/fuzz/fuzzer.h"

namespace d4r::fuzz {
namespace {

// Each ASCII text also with a byte-order mark, and in UTF-16.
Inputs InEachEncoding(const Inputs& texts) {
  Inputs all;
  for (const std::string& text : texts) {
    std::string wide = "\xff\xfe";
    for (const char letter : text) wide += {letter, 0};
    all.insert(all.end(), {text, "\xef\xbb\xbf" + text, wide});
  }
  return all;
}

Inputs SettingsSeeds() {
  return InEachEncoding(
      {"[d4r]\nFormat = 1\n[DLSS]\nModel = K ; a comment\r\n[Daemon]\nMetrics = 127.0.0.1:9464\nThreads = 2\n"
       "IdleSeconds = 5\nGpu = 0000:03:00.0\nSelfTest = off\nDataDir = ~/d4r\nModle = 1\n"
       "[Game C:\\games\\a.exe]\nModel = \"M\"\nFrameAge = 0\n[Env a.exe]\nHUD = fps\n"});
}

absl::Status ReadSettings(std::string_view input) {
  const auto text = DecodeText({input.data(), input.size()});
  Require(!text.ok() || IsUtf8(*text), "decoded text is UTF-8");
  D4R_TRY_ASSIGN(const Settings settings, Settings::Read(Put("d4r.ini", input)));
  for (const auto& [game, model] : settings.ByGame("Model")) settings.Variables(game);
  for (const char* key : {"Threads", "IdleSeconds"}) {
    const std::string number = settings.Get(key);
    Require(number.empty() || std::stoi(number) >= 0, "d4rd can convert its numbers");
  }
  return absl::OkStatus();
}

const Fuzzer settings("settings", SettingsSeeds, ReadSettings);

Inputs ClipSeeds() {
  return InEachEncoding(
      {R"({"render": [8, 4], "output": [16, 8], "hdr": true, "depth_inverted": "yes", "motion_jittered": 0,
           "motion_scale": [1, -1], /* a comment */ "frames": [
         {"file": "0.exr", "jitter": [0.25, -0.1], "reset": true, "exposure": NaN, "pre_exposure": 2},
         {"file": "a\\1.exr", "render": [7, 3], "reference": "r.exr",
          "world_to_view": [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1],
          "view_to_clip": [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]},]})",
       R"({"output": [16, 8], "frames": {"color": "c", "motion": "m", "depth": "d", "render": [8, 4], "bits": 32,
           "motion_offset": [0, 1], "motion_scale": [2, 2], "color_exposure": 1.5, "sharpness": 1}})"});
}

absl::Status ReadClip(std::string_view input) {
  D4R_TRY_ASSIGN(const clip::Clip read, clip::LoadClip(Put("clip.json", input)));
  Require(!read.frames.empty(), "a clip has a frame");
  for (const clip::FrameInfo& frame : read.frames) {
    Require(clip::CheckRatio("render", frame.render, frame.output).ok(), "the ratio is allowed");
    Require(frame.output.FitsIn(read.output), "no output is above the largest");
    Require(frame.render.width <= read.max_render.width && frame.render.height <= read.max_render.height,
            "no frame is above the largest");
    Require(frame.pre_exposure > 0 && std::isfinite(frame.pre_exposure), "the pre-exposure is usable");
  }
  return absl::OkStatus();
}

const Fuzzer clip_json("clip", ClipSeeds, ReadClip);

Inputs ReportSeeds() {
  return {
      ToJson(Verdict{.engine = "K", .result = Verdict::Result::kPassed, .agreement = selftest::Agreement()}),
      ToJson(ModuleReport{.kernels = {"back"},
                          .steps = {{"load", "passed", ""}},
                          .layers = {{"enc1", "back"}},
                          .sequence = selftest::Agreement(),
                          .benchmark = {{"enc1"}}})};
}

absl::Status ReadReport(std::string_view input) {
  const std::optional<Verdict> verdict = VerdictFromJson(std::string(input));
  const std::optional<ModuleReport> report = ModuleReportFromJson(std::string(input));
  if (verdict) Require(VerdictFromJson(ToJson(*verdict)).has_value(), "a verdict can be passed on");
  if (report) Require(ModuleReportFromJson(ToJson(*report)).has_value(), "a report can be passed on");
  return verdict || report ? absl::OkStatus() : absl::InvalidArgumentError("it is neither");
}

const Fuzzer reports("reports", ReportSeeds, ReadReport);

}  // namespace
}  // namespace d4r::fuzz
