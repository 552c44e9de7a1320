// d4r-switch-bench: switches a private daemon between two engines under a running game, and prints JSON.
#include "absl/strings/ascii.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/game/game.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "tests/bench/bench_main.h"
#include "tests/bench/switching/switching.h"

namespace d4r::ctl {
namespace {

absl::Status Run(const Arguments& arguments) {
  SwitchPlan plan = {{absl::AsciiStrToUpper(arguments.Get("first", "K")),
                      absl::AsciiStrToUpper(arguments.Get("second", "M"))}};
  if (plan.engines[0] == plan.engines[1]) return clip::Invalid("--first and --second must differ");
  D4R_TRY_ASSIGN(plan.switches, arguments.GetCount("switches", 10'000, "100"));
  D4R_TRY_ASSIGN(const int rate, arguments.GetCount("rate", 10'000, "120"));
  D4R_TRY_ASSIGN(const clip::Size render, arguments.GetSize("render", "1920x1080"));
  D4R_TRY_ASSIGN(const clip::Size output, arguments.GetSize("output", "3840x2160"));
  D4R_TRY_ASSIGN(const clip::Size scored_render, arguments.GetSize("scored-render", "96x54"));
  D4R_TRY_ASSIGN(const clip::Size scored_output, arguments.GetSize("scored-output", "192x108"));

  // Private, so that no game of the user's is switched.
  D4R_TRY_ASSIGN(Daemon daemon, Daemon::StartPrivate(arguments.Get("backend", "auto")));
  Json report = {
      {"backend", daemon.device().backend}, {"device", daemon.device().name}, {"engines", plan.engines}};
  const absl::StatusOr<Json> timing = TimeSwitches(daemon, plan, render, output, rate);
  D4R_TRY(daemon.Explain(timing.status()));
  const absl::StatusOr<Json> quality = ScoreSwitches(daemon, plan, scored_render, scored_output);
  D4R_TRY(daemon.Explain(quality.status()));
  report["timing"] = *timing;
  report["quality"] = *quality;
  PrintJson(report);
  return absl::OkStatus();
}

constexpr Paragraph kDetails[] = {
    {"The daemon is a private one. The JSON has:"},
    {"timing.switching.lost_frames", "frames that were not neural"},
    {"timing.round_trip, timing.device",
     "worst_ratio, the worst frame over the slower engine's median, and frames_over_twice that median, "
     "beside the count in the passes without switches"},
    {"quality.worst_margin_db",
     "the least by which a frame's PSNR is above the weaker engine's on the same frame"}};

Verb Benchmark() {
  return {"",
          nullptr,
          "Times and scores switches between two engines under a running game. Prints JSON.",
          {{"first", "NAME", "one engine (default: K)"},
           {"second", "NAME", "the other (default: M)"},
           {"switches", "N", "in each of the two passes (default: 100)"},
           {"rate", "N", "timed frames a second (default: 120)"},
           {"render", "WxH", "of the timed frames (default: 1920x1080)"},
           {"output", "WxH", "of their result (default: 3840x2160)"},
           {"scored-render", "WxH", "of the scored frames (default: 96x54)"},
           {"scored-output", "WxH", "of their result (default: 192x108)"},
           kBackendOption},
          Run,
          kDetails};
}

}  // namespace
}  // namespace d4r::ctl

int main(int argc, char** argv) {
  return d4r::ctl::BenchMain({.name = "d4r-switch-bench", .verbs = {d4r::ctl::Benchmark()}}, argc, argv);
}
