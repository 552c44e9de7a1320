#include "client/ctl/verbs/bench.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "client/ctl/cli/console.h"
#include "client/ctl/cli/interrupt.h"
#include "client/ctl/daemon/daemon.h"
#include "client/ctl/game/bench_scene.h"
#include "client/ctl/game/game.h"
#include "client/ctl/reports/baseline.h"
#include "client/ctl/reports/bench_page.h"
#include "client/ctl/verbs/verbs.h"
#include "proto/clip/errors.h"

namespace d4r::ctl {
namespace {

// A GPU needs many frames to raise its clocks; on a CPU so many would take minutes.
constexpr FrameCounts kGpuCounts = {.warm_up = 100, .timed = 500, .staged = 50};
constexpr FrameCounts kCpuCounts = {.warm_up = 2, .timed = 20, .staged = 5};

// Plays the scene round and round.
class Player {
 public:
  Player(Game& game, const FrameCounts& counts)
      : game_(game), progress_("Timing", counts.warm_up + counts.timed + counts.staged) {}

  absl::StatusOr<std::vector<FrameTimes>> Play(int frames, bool time_stages) {
    std::vector<FrameTimes> times(frames);
    for (FrameTimes& frame : times) {
      D4R_TRY(CheckInterrupt());
      D4R_TRY_ASSIGN(frame, game_.Upscale(next_, BenchFrameInfo(next_, game_.setup().render), time_stages));
      next_ = (next_ + 1) % kBenchSceneFrames;
      progress_.Step();
    }
    return times;
  }

 private:
  Game& game_;
  ProgressBar progress_;
  int next_ = 0;
};

template <typename Field>
Percentiles Summarize(const std::vector<FrameTimes>& times, Field field) {
  std::vector<double> samples(times.size());
  std::ranges::transform(times, samples.begin(), field);
  return PercentilesOf(std::move(samples));
}

absl::StatusOr<std::vector<StageTime>> SummarizeStages(const d4r_view_info& view,
                                                       const std::vector<FrameTimes>& times) {
  if (std::ranges::any_of(times,
                          [&](const FrameTimes& t) { return t.stage_ms.size() != view.stage_count; })) {
    return absl::InternalError("the daemon did not time every stage");
  }
  std::vector<StageTime> stages(view.stage_count);
  for (size_t i = 0; i < stages.size(); ++i) {
    stages[i] = {view.stage_names[i],
                 Summarize(times, [i](const FrameTimes& t) { return t.stage_ms[i]; }).p50};
  }
  return stages;
}

// So that a long run is not spent on a page that cannot be saved.
absl::Status CheckPagePath(const Arguments& arguments) {
  InputFiles inputs;
  for (const char* option : {"compare", "weights"}) inputs.Add(arguments.Get(option));
  return inputs.CheckOutput(arguments.Get("report"));
}

absl::Status RunBench(const Arguments& arguments) {
  GameDesc desc = {.memory = arguments.Get("memory", "auto")};
  BenchReport baseline;
  if (arguments.Has("compare")) {
    D4R_TRY_ASSIGN(baseline, ReadBaseline(arguments.Get("compare")));
  }
  D4R_TRY_ASSIGN(desc.max_render,
                 arguments.Has("render") ? arguments.GetSize("render") : baseline.setup.render);
  D4R_TRY_ASSIGN(desc.output, arguments.Has("output") ? arguments.GetSize("output") : baseline.setup.output);
  D4R_TRY(clip::CheckRatio("--render", desc.max_render, desc.output));
  int frames = 0;
  if (arguments.Has("frames")) {
    D4R_TRY_ASSIGN(frames, arguments.GetCount("frames", kMaxBenchFrames));
  }
  if (arguments.Has("report")) D4R_TRY(CheckPagePath(arguments));

  DeferInterrupts();
  D4R_TRY_ASSIGN(Daemon daemon, Daemon::ForMeasuring(arguments));
  FrameCounts counts = daemon.device().is_gpu ? kGpuCounts : kCpuCounts;
  if (frames > 0) counts.timed = frames;
  counts.staged = std::min(counts.staged, counts.timed);
  const std::string engine = arguments.Get("engine", arguments.Has("weights") ? "" : baseline.setup.engine);
  absl::StatusOr<BenchReport> report = Measure(daemon, desc, engine, counts);
  D4R_TRY(daemon.Explain(report.status()));
  if (arguments.Has("compare")) {
    report->comparison = Compare(arguments.Get("compare"), baseline, *report);
    for (const std::string& difference : report->comparison->differences) Note("warning: " + difference);
  }
  PrintReport(*report, arguments.Has("json") || isatty(STDOUT_FILENO) == 0);
  if (!arguments.Has("report")) return absl::OkStatus();
  return WriteFile(arguments.Get("report"), FormatBenchPage(*report));
}

constexpr Paragraph kBenchDetails[] = {
    {"It plays the part of a game. Four sets of generated inputs (textured, jittered, HDR, with two layers "
     "in motion; RGBA16F colour and output) take turns, one frame at a time. RR gets them noisy, with "
     "albedos and normals in RGBA16F and roughness in R16F. There are three passes:"},
    {"warm-up", "100 frames on a GPU, 2 on the CPU"},
    {"timed", "--frames, up to 1,000,000"},
    {"stages", "up to 50 on a GPU, 5 on the CPU; apart, since timing the stages slows a frame"},
    {"With frames in GPU memory, a round trip is: submit; on the game's stream a tiny kernel, a write of the "
     "ready word, a wait for the done word and a tiny kernel that reads the output; then a wait for that "
     "stream. It includes both switches between the two processes."},
    {"--compare shows each time beside the old one; a positive change is slower. It warns if the engine, "
     "weights, modules, sizes, back end, device, target or kind of memory differ. It does not judge noise: "
     "compare two runs of one build to see how much there is. The file, of at most 1 MiB, is checked before "
     "any work."},
    {"--report plots the round trip and the device time, in order and sorted, and each stage's median; with "
     "--compare also the old stages and the changes. The page has no script and fetches nothing. Beyond 700 "
     "frames, a column spans its frames' least and greatest times, so no spike is lost. The usual output "
     "comes first, even if the page cannot be written."},
    {"JSON, which can be the next run's --compare:"},
    {"format", "1"},
    {"engine, backend, device, target", "what ran the frames"},
    {"weights, modules",
     "the sha256 and path of the weights' file; the id and folder of each module whose kernels ran. Both are "
     "null from a daemon of 0.1"},
    {"memory, private_daemon", "how the frames got there"},
    {"render, output, frames", "their sizes and number"},
    {"device_ms", "p50 and p99 of the engine's time for a whole frame"},
    {"round_trip_ms", "p50 and p99 of the wall time from the submit until the game has the output"},
    {"stages", "name and median ms of each stage, in order"},
    {"device_bytes", "the view's history and scratch, by the daemon's count"},
    {"memory_rise_bytes",
     "the rise of the driver's count over making and running the view, without the game's context and frames "
     "or the weights. Other programs on the GPU disturb it. On the CPU the count is the daemon's"},
    {"comparison",
     "with --compare: file; differences, which are the warnings; totals (round_trip_p50, round_trip_p99, "
     "device_p50, device_p99) and stages, each as name, old_ms, new_ms and change_percent, with null where "
     "one run lacks a stage"}};

}  // namespace

absl::StatusOr<BenchReport> Measure(const Daemon& daemon, GameDesc desc, const std::string& engine,
                                    const FrameCounts& counts) {
  desc.input_sets = kBenchSceneFrames;
  D4R_TRY_ASSIGN(desc.guides, daemon.NeedsGuides(engine));
  const clip::Inputs inputs = desc.guides ? clip::Inputs::kNoisyWithGuides : clip::Inputs::kClean;
  D4R_TRY_ASSIGN(const std::unique_ptr<Game> game, Game::Create(daemon, desc));
  for (int set = 0; set < kBenchSceneFrames; ++set) {
    D4R_TRY(CheckInterrupt());
    D4R_TRY(game->WriteInputs(set, RenderBenchFrame(set, desc.max_render, inputs)));
  }
  D4R_TRY_ASSIGN(const int64_t memory_before, daemon.MemoryInUse());
  D4R_TRY(game->CreateView(engine, D4R_VIEW_DEPTH_INVERTED));

  Player player(*game, counts);
  D4R_TRY(player.Play(counts.warm_up, /*time_stages=*/false).status());
  D4R_TRY_ASSIGN(const std::vector<FrameTimes> timed, player.Play(counts.timed, /*time_stages=*/false));
  D4R_TRY_ASSIGN(const std::vector<FrameTimes> staged, player.Play(counts.staged, /*time_stages=*/true));
  D4R_TRY_ASSIGN(const int64_t memory_after, daemon.MemoryInUse());
  D4R_TRY_ASSIGN(std::vector<StageTime> stages, SummarizeStages(game->view_info(), staged));
  return BenchReport{.setup = game->setup(),
                     .frames = counts.timed,
                     .device_ms = Summarize(timed, &FrameTimes::device_ms),
                     .round_trip_ms = Summarize(timed, &FrameTimes::round_trip_ms),
                     .stages = std::move(stages),
                     .device_bytes = game->view_info().device_bytes,
                     .memory_rise_bytes = memory_after - memory_before,
                     .timed = timed};
}

Verb BenchVerb() {
  return {"bench",
          nullptr,
          "Times an engine on moving frames. Prints JSON unless the output is a terminal.",
          {{.name = "render",
            .value = "WxH",
            .help = "the size of the game's frames",
            .required = true,
            .unless = "compare"},
           {.name = "output",
            .value = "WxH",
            .help = "the size of the result",
            .required = true,
            .unless = "compare"},
           kEngineOption,
           kWeightsOption,
           {"frames", "N", "how many frames to time (default: 500 on a GPU, 20 on the CPU)"},
           {"compare", "OLD.json",
            "show the change from this earlier result; its sizes and engine are the defaults"},
           {"report", "PAGE.html", "also write a page with plots of frame time and stages"},
           kBackendOption,
           kMemoryOption},
          RunBench,
          kBenchDetails};
}

}  // namespace d4r::ctl
