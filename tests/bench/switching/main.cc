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

absl::Status Run(const Arguments& given) {
  Arguments arguments = given;
  arguments.options.insert({{"first", "K"},
                            {"second", "M"},
                            {"switches", "100"},
                            {"rate", "120"},
                            {"render", "1920x1080"},
                            {"output", "3840x2160"},
                            {"scored-render", "96x54"},
                            {"scored-output", "192x108"}});
  SwitchPlan plan = {
      {absl::AsciiStrToUpper(arguments.Get("first")), absl::AsciiStrToUpper(arguments.Get("second"))}};
  if (plan.engines[0] == plan.engines[1]) return clip::Invalid("--first and --second must differ");
  D4R_TRY_ASSIGN(plan.switches, arguments.GetCount("switches", 10'000));
  D4R_TRY_ASSIGN(const int rate, arguments.GetCount("rate", 10'000));
  D4R_TRY_ASSIGN(const clip::Size render, arguments.GetSize("render"));
  D4R_TRY_ASSIGN(const clip::Size output, arguments.GetSize("output"));
  D4R_TRY_ASSIGN(const clip::Size scored_render, arguments.GetSize("scored-render"));
  D4R_TRY_ASSIGN(const clip::Size scored_output, arguments.GetSize("scored-output"));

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
          Run};
}

}  // namespace
}  // namespace d4r::ctl

int main(int argc, char** argv) { return d4r::ctl::BenchMain(d4r::ctl::Benchmark(), argc, argv); }
