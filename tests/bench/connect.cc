// d4r-connect-bench: the time from a new client's connect to its first frame, on a private daemon. Prints
// JSON.
#include <chrono>
#include <thread>

#include "client/ctl/cli/console.h"
#include "client/ctl/cli/json_output.h"
#include "client/ctl/daemon/control.h"
#include "client/ctl/game/bench_scene.h"
#include "client/ctl/game/game.h"
#include "client/ctl/reports/percentiles.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/d4r.pb.h"
#include "tests/bench/bench_main.h"

namespace d4r::ctl {
namespace {

using Clock = std::chrono::steady_clock;

struct Trial {
  GameDesc desc;
  std::string engine;
  clip::FramePixels pixels;
  std::chrono::milliseconds rest;
};

// The client's GPU context, memory and inputs are there before the clock starts, as a game's are.
absl::StatusOr<Json> TimeClient(const Daemon& daemon, const Trial& trial) {
  const Clock::time_point rested = Clock::now() + trial.rest;
  D4R_TRY_ASSIGN(const std::unique_ptr<Game> game, Game::Prepare(daemon, trial.desc));
  const bool on_gpu = game->setup().memory == "gpu";
  if (on_gpu) D4R_TRY(game->WriteInputs(0, trial.pixels));
  std::this_thread::sleep_until(rested);

  Clock::time_point last = Clock::now();
  const auto lap = [&] {
    const Clock::time_point now = Clock::now();
    return std::chrono::duration<double, std::milli>(now - std::exchange(last, now)).count();
  };
  D4R_TRY(game->Join());
  const double connect = lap();
  D4R_TRY(game->CreateView(trial.engine, D4R_VIEW_DEPTH_INVERTED));
  const double view = lap();
  if (!on_gpu) D4R_TRY(game->WriteInputs(0, trial.pixels));  // host memory comes with the connection
  lap();
  D4R_TRY(game->Upscale(0, BenchFrameInfo(0, trial.desc.max_render)).status());
  const double frame = lap();
  return Json{{"total_ms", Rounded(connect + view + frame, 2)},
              {"connect_and_share_ms", Rounded(connect, 2)},
              {"view_ms", Rounded(view, 2)},
              {"frame_ms", Rounded(frame, 2)},
              {"memory", game->setup().memory}};
}

absl::StatusOr<Json> Measure(const Daemon& daemon, Trial trial, int clients) {
  D4R_TRY_ASSIGN(trial.desc.guides, daemon.NeedsGuides(trial.engine));
  trial.pixels = RenderBenchFrame(0, trial.desc.max_render,
                                  trial.desc.guides ? clip::Inputs::kNoisyWithGuides : clip::Inputs::kClean);
  v1::WarmRequest request;
  request.set_engine(trial.engine);
  request.mutable_output()->set_width(trial.desc.output.width);
  request.mutable_output()->set_height(trial.desc.output.height);
  request.mutable_max_render()->set_width(trial.desc.max_render.width);
  request.mutable_max_render()->set_height(trial.desc.max_render.height);
  v1::WarmReply reply;
  D4R_TRY(Warm(daemon.socket_dir(), request, reply));

  Json report = {
      {"backend", daemon.device().backend}, {"device", daemon.device().name}, {"engine", trial.engine}};
  std::vector<double> totals;
  for (int client = 0; client < clients; ++client) {
    D4R_TRY_ASSIGN(const Json times, TimeClient(daemon, trial));
    totals.push_back(times.at("total_ms"));
    report["clients"].push_back(times);
  }
  report["total_ms"] = {{"p50", PercentilesOf(totals).p50}, {"max", std::ranges::max(totals)}};

  D4R_TRY(Warm(daemon.socket_dir(), {}, reply));
  report["plan_hits"] = reply.plans().empty() ? 0 : reply.plans(0).hits();
  request.Clear();
  request.set_clear(true);
  D4R_TRY(Warm(daemon.socket_dir(), request, reply));
  D4R_TRY_ASSIGN(report["without_plan"], TimeClient(daemon, trial));
  return report;
}

absl::Status Run(const Arguments& arguments) {
  Trial trial = {.desc = {.memory = arguments.Get("memory", "auto")}, .engine = arguments.Get("engine", "K")};
  D4R_TRY_ASSIGN(trial.desc.max_render, arguments.GetSize("render", "1920x1080"));
  D4R_TRY_ASSIGN(trial.desc.output, arguments.GetSize("output", "3840x2160"));
  D4R_TRY_ASSIGN(const int clients, arguments.GetCount("clients", 1000, "5"));
  D4R_TRY_ASSIGN(const int rest, arguments.GetCount("rest", 60'000, "2500"));
  trial.rest = std::chrono::milliseconds(rest);
  D4R_TRY_ASSIGN(Daemon daemon, Daemon::StartPrivate(arguments.Get("backend", "auto")));
  const absl::StatusOr<Json> report = Measure(daemon, trial, clients);
  D4R_TRY(daemon.Explain(report.status()));
  PrintJson(*report);
  return absl::OkStatus();
}

constexpr Paragraph kDetails[] = {
    {"The daemon is a private one. Each client has made its GPU context and inputs before its time starts. "
     "The last, without_plan, runs after d4rctl warm --clear."}};

Verb Benchmark() {
  return {"",
          nullptr,
          "Times new clients on a warm daemon, from connect to the first frame. Prints JSON.",
          {{"engine", "NAME", "(default: K)"},
           {"render", "WxH", "(default: 1920x1080)"},
           {"output", "WxH", "(default: 3840x2160)"},
           {"clients", "N", "one after another (default: 5)"},
           {"rest", "MS", "before each (default: 2500, so that the daemon has gone to sleep)"},
           kBackendOption,
           kMemoryOption},
          Run,
          kDetails};
}

}  // namespace
}  // namespace d4r::ctl

int main(int argc, char** argv) {
  return d4r::ctl::BenchMain({.name = "d4r-connect-bench", .verbs = {d4r::ctl::Benchmark()}}, argc, argv);
}
