// d4rctl selftest: has d4rd check each engine, times those that pass, and writes a report for a bug.
#include <sys/utsname.h>

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/cli/interrupt.h"
#include "client/ctl/verbs/bench.h"
#include "client/ctl/verbs/verbs.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"

namespace d4r::ctl {
namespace {

struct Timing {
  GameDesc game;
  int frames = 0;
};

Timing DefaultTiming(bool is_gpu) {
  if (is_gpu) return {{.memory = "auto", .max_render = {1920, 1080}, .output = {3840, 2160}}, 100};
  return {{.memory = "auto", .max_render = {128, 72}, .output = {256, 144}}, 3};
}

absl::StatusOr<Timing> ChooseTiming(const Arguments& arguments, bool is_gpu) {
  Timing timing = DefaultTiming(is_gpu);
  if (arguments.Has("render")) {
    D4R_TRY_ASSIGN(const clip::Size render, arguments.GetSize("render"));
    timing.game.max_render = render;
    timing.game.output = {2 * render.width, 2 * render.height};
    if (!timing.game.output.FitsIn({clip::kMaxSide, clip::kMaxSide})) {
      return clip::Invalid("--render ", render.ToString(), " is doubled, and an output has at most ",
                           clip::kMaxSide, " a side");
    }
  }
  if (arguments.Has("frames")) {
    D4R_TRY_ASSIGN(timing.frames, arguments.GetCount("frames", kMaxBenchFrames));
  }
  return timing;
}

bool Passed(const Json& engine) { return engine.at("result") == "passed"; }

// A daemon for each engine, so that one that brings it down at this size does not take the others along.
absl::StatusOr<BenchReport> Time(const Json& report, const std::string& engine, const Timing& timing) {
  D4R_TRY_ASSIGN(Daemon daemon, Daemon::StartPrivate(report.at("backend")));
  if (daemon.device().pci_address != report.at("pci_address").get<std::string>())
    return absl::UnavailableError("the daemon does not serve this GPU");
  absl::StatusOr<BenchReport> times =
      Measure(daemon, timing.game, engine, {timing.frames, timing.frames, timing.frames});
  D4R_TRY(daemon.Explain(times.status()));
  return times;
}

std::string SystemName() {
  utsname system = {};
  uname(&system);
  return absl::StrCat(system.sysname, " ", system.release, " ", system.machine);
}

// A line for each engine that has not passed, or could not be timed.
std::vector<std::string> Problems(const Json& report) {
  std::vector<std::string> problems;
  for (const Json& engine : report.at("engines")) {
    const std::string name = engine.at("engine");
    if (!Passed(engine)) {
      problems.push_back(absl::StrCat("engine ", name, ": ", engine.at("reason").get<std::string>()));
    } else if (engine.at("timing").contains("error")) {
      problems.push_back(absl::StrCat(
          "engine ", name, " could not be timed: ", engine.at("timing").at("error").get<std::string>()));
    }
  }
  return problems;
}

// 1 is at the limit.
double ShareOfLimit(const Json& launch) {
  const auto share = [&](const char* key) {
    return launch.at("error").at(key).get<double>() / launch.at("limit").at(key).get<double>();
  };
  return std::max(share("channel"), share("place"));
}

std::string WorstLaunch(const Json& launches) {
  if (launches.empty()) return "-";
  const Json& worst = *std::max_element(launches.begin(), launches.end(), [](const Json& a, const Json& b) {
    return ShareOfLimit(a) < ShareOfLimit(b);
  });
  return absl::StrFormat("%.2f of its limit (%s)", ShareOfLimit(worst), worst.at("stage").get<std::string>());
}

std::string LaunchTable(const Json& report) {
  std::vector<std::vector<std::string>> rows = {
      {"Engine", "Frame", "Launch", "Worst channel", "Worst place", "Of the limit", "Fault"}};
  for (const Json& engine : report.at("engines")) {
    for (const Json& launch : engine.at("launches")) {
      const auto percent = [&](const char* key) {
        return absl::StrFormat("%.3f%% of %g%%", 100 * launch.at("error").at(key).get<double>(),
                               100 * launch.at("limit").at(key).get<double>());
      };
      rows.push_back({engine.at("engine"), launch.at("frame"), launch.at("stage"), percent("channel"),
                      percent("place"), absl::StrFormat("%.2f", ShareOfLimit(launch)), launch.at("fault")});
    }
  }
  return FormatTable(rows) + "\n";
}

std::string ToText(const Json& report, const Timing& timing) {
  const auto text = [&](const char* key) { return report.at(key).get<std::string>(); };
  std::vector<std::vector<std::string>> rows = {
      {"Engine", "Result", "Worst frame", "Worst block", "Worst launch", "Took",
       absl::StrCat(timing.game.max_render.ToString(), " -> ", timing.game.output.ToString())}};
  for (const Json& engine : report.at("engines")) {
    const auto decibels = [&](const char* key) -> std::string {
      if (engine.at("agreement").is_null()) return "-";
      return absl::StrFormat("%.1f dB (needs %.0f)", engine.at("agreement").at(key).get<double>(),
                             engine.at("tolerance").at(key).get<double>());
    };
    const Json& timing = engine.at("timing");
    rows.push_back({engine.at("engine"), engine.at("result"), decibels("frame_db"), decibels("block_db"),
                    WorstLaunch(engine.at("launches")),
                    absl::StrFormat("%.1f s", engine.at("seconds").get<double>()),
                    timing.contains("device_ms")
                        ? absl::StrFormat("%.3f ms", timing.at("device_ms").at("p50").get<double>())
                        : "-"});
  }
  return absl::StrCat(
      FormatTable(
          {{"Back end", absl::StrCat(text("backend"), " (", text("backend_reason"), ")")},
           {"Device", absl::StrCat(text("device"), " (", text("target"), ") ", text("driver_version"))}}),
      "\n", FormatTable(rows));
}

absl::Status RunSelfTest(const Arguments& arguments) {
  D4R_TRY(ChooseTiming(arguments, /*is_gpu=*/false).status());  // bad options fail before any work
  DeferInterrupts();
  D4R_TRY_ASSIGN(const std::string verdicts, PrivateDaemon::RunSelfTest(arguments.Get("backend", "auto")));
  Json report = Json::parse(verdicts, nullptr, /*allow_exceptions=*/false);
  if (!report.is_object() || report.at("format") != 1)
    return absl::InternalError("d4rd's report is not one that this d4rctl reads");
  report["system"] = SystemName();

  D4R_TRY_ASSIGN(const Timing timing, ChooseTiming(arguments, report.at("backend") != "cpu"));
  for (Json& engine : report.at("engines")) {
    engine["timing"] = nullptr;
    if (!Passed(engine)) continue;
    const absl::StatusOr<BenchReport> times = Time(report, engine.at("engine"), timing);
    D4R_TRY(CheckInterrupt());
    engine["timing"] = times.ok() ? ToJson(*times) : Json{{"error", std::string(times.status().message())}};
  }
  std::vector<std::string> problems = Problems(report);
  report["passed"] = problems.empty();

  // A report that cannot be saved is still shown.
  const std::string file = arguments.Get("report", "d4r-selftest.json");
  const absl::Status saved = WriteFile(file, FormatJson(report));
  if (!saved.ok()) problems.emplace_back(saved.message());
  if (saved.ok()) report["report"] = file;
  if (!problems.empty()) report["error"] = absl::StrJoin(problems, "\n");
  if (arguments.Has("json")) {
    PrintJson(report);
  } else {
    Print(absl::StrCat(arguments.Has("launches") ? LaunchTable(report) : "", ToText(report, timing),
                       saved.ok() ? absl::StrCat("\nThe report is in ", file, "\n") : ""));
  }
  return problems.empty() ? absl::OkStatus() : absl::UnknownError(report.at("error").get<std::string>());
}

constexpr Paragraph kSelfTestDetails[] = {
    {"It runs the daemon's self-test on every engine, whatever is remembered, and times those that pass as "
     "bench does. The CPU is checked against the plain reference. D4R_GPU=ADDRESS chooses among GPUs. Close "
     "games first, or they disturb the times."},
    {"The exit status is 1 if an engine does not pass or cannot be timed; the report is written all the "
     "same. The new verdicts replace the remembered ones, and a running daemon takes them at its next "
     "start."},
    {"JSON, and the report:"},
    {"format", "1"},
    {"version, system, backend, backend_reason, device, target, pci_address, driver_version",
     "what was checked. If a GPU did not open, backend_reason says why"},
    {"engines",
     "for each: engine; result (passed, failed or unknown) and its reason; agreement and tolerance, each "
     "with frame_db and block_db; launches, each with frame, stage, kernel, error and limit (both with "
     "channel and place) and its fault, if any; the check's seconds; timing, which is bench's object, or has "
     "an error, or is null"},
    {"passed", "whether all is well"}};

}  // namespace

Verb SelfTestVerb() {
  return {"selftest",
          nullptr,
          "Checks each engine on the GPU against the CPU, times it, and writes a report.",
          {{"report", "FILE", "where to write it (default: d4r-selftest.json)", 'o'},
           {"backend", kBackends, "the back end to check (default: the best that opens)"},
           {"render", "WxH", "timed frames, which are doubled (default: 1920x1080; on the CPU, 128x72)"},
           {"frames", "N", "for each of the warm-up, timed and stage passes (default: 100; on the CPU, 3)"},
           {"launches", nullptr, "also print the error of each launch, beside its limit"}},
          RunSelfTest,
          kSelfTestDetails};
}

}  // namespace d4r::ctl
