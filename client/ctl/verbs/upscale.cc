// d4rctl upscale: sends a clip through the daemon, and writes and scores the result.
#include <optional>
#include <utility>
#include <vector>

#include "client/ctl/cli/console.h"
#include "client/ctl/cli/interrupt.h"
#include "client/ctl/daemon/daemon.h"
#include "client/ctl/game/game.h"
#include "client/ctl/reports/conventions.h"
#include "client/ctl/reports/judge.h"
#include "client/ctl/reports/reports.h"
#include "client/ctl/reports/result_folder.h"
#include "client/ctl/scoring/frame_folder.h"
#include "client/ctl/scoring/png.h"
#include "client/ctl/verbs/verbs.h"
#include "nlohmann/json.hpp"
#include "proto/clip/clip.h"
#include "proto/clip/errors.h"
#include "proto/clip/frame_reader.h"

namespace d4r::ctl {
namespace {

struct Job {
  const clip::Clip& clip;
  ResultFolder results;
  std::optional<clip::FrameFolder> other;
  clip::Inputs inputs = clip::Inputs::kClean;
  clip::FileSurvey survey;
  std::vector<std::string> warnings;

  int frames() const { return static_cast<int>(clip.frames.size()); }
  const clip::FrameFolder* other_or_null() const { return other ? &*other : nullptr; }
  void Warn(const std::vector<std::string>& more) {
    warnings.insert(warnings.end(), more.begin(), more.end());
  }
};

// Everything that can be known to fail before a daemon has said what the engine reads.
absl::StatusOr<Job> ReadJob(const clip::Clip& clip, const Arguments& arguments) {
  Job job = {
      .clip = clip, .results = {arguments.Get("output"), arguments.Has("png")}, .warnings = clip.warnings};
  InputFiles inputs = FilesOf(clip);
  if (arguments.Has("score")) {
    D4R_TRY_ASSIGN(clip::FrameFolder other, clip::FrameFolder::Open(arguments.Get("score"), clip));
    other.AddTo(inputs);
    job.Warn(other.warnings());
    job.other = std::move(other);
  }
  if (arguments.Has("output")) D4R_TRY(job.results.Check(job.frames(), inputs, job.warnings));
  return job;
}

absl::Status SurveyInputs(const Daemon& daemon, const std::string& engine, Job& job) {
  D4R_TRY_ASSIGN(const bool needs_guides, daemon.NeedsGuides(engine));
  if (needs_guides) job.inputs = clip::Inputs::kNoisyWithGuides;
  D4R_TRY_ASSIGN(job.survey, CheckFiles(job.clip, job.inputs));
  job.Warn(job.survey.warnings);
  return absl::OkStatus();
}

uint32_t ViewFlags(const clip::Clip& clip) {
  return (clip.hdr ? 0 : D4R_VIEW_LDR) | (clip.depth_inverted ? D4R_VIEW_DEPTH_INVERTED : 0) |
         (clip.motion_jittered ? D4R_VIEW_MOTION_JITTERED : 0);
}

absl::StatusOr<FrameTimes> Send(Game& game, const clip::FrameInfo& info, const clip::FramePixels& input) {
  D4R_TRY(game.WriteInputs(0, input));
  return game.Upscale(0, info);
}

// Returns the device's time.
absl::StatusOr<double> UpscaleFrame(const Job& job, int frame, Game& game, Judge& judge) {
  const clip::FrameInfo& info = job.clip.frames[frame];
  D4R_TRY_ASSIGN(const clip::FramePixels input, ReadFrame(info, job.inputs));
  const absl::StatusOr<FrameTimes> times = Send(game, info, input);
  D4R_TRY(clip::At(absl::StrCat("frame ", frame, " was not upscaled"), times.status()));
  D4R_TRY_ASSIGN(clip::Picture output, game.ReadOutput());
  D4R_TRY(job.results.WriteFrame(frame, info, output, input.primaries, job.survey.precision));
  D4R_TRY(judge.Add(frame, input, std::move(output)));
  return times->device_ms;
}

// Also prints the warning, and adds it to `warnings`.
absl::StatusOr<std::optional<BetterConventions>> AdviseOn(const Job& job, const Judge& judge,
                                                          const Upscaler& upscale,
                                                          std::vector<std::string>& warnings) {
  D4R_TRY_ASSIGN(std::optional<BetterConventions> better,
                 CheckConventions(job.clip, job.inputs, job.survey, judge.scores(), upscale));
  if (better) Note("warning: " + warnings.emplace_back(better->warning));
  return better;
}

absl::StatusOr<UpscaleReport> UpscaleClip(const Job& job, const Daemon& daemon, const Arguments& arguments) {
  const GameDesc desc = {.memory = arguments.Get("memory", "auto"),
                         .max_render = job.clip.max_render,
                         .output = job.clip.output,
                         .precision = job.survey.precision,
                         .guides = job.inputs == clip::Inputs::kNoisyWithGuides,
                         .reflection_guides = job.survey.has_reflection_guides,
                         .reactive = job.survey.has_reactive};
  D4R_TRY_ASSIGN(const std::unique_ptr<Game> game, Game::Create(daemon, desc));
  D4R_TRY(game->CreateView(arguments.Get("engine"), ViewFlags(job.clip)));
  D4R_TRY(job.results.Make());

  Judge judge(job.clip, game->setup().engine, arguments.Has("peers"), job.other_or_null());
  std::vector<double> device_ms;
  for (ProgressBar progress("Upscaling", job.frames()); std::ssize(device_ms) < job.frames();
       progress.Step()) {
    D4R_TRY(CheckInterrupt());
    D4R_TRY_ASSIGN(const double ms, UpscaleFrame(job, static_cast<int>(device_ms.size()), *game, judge));
    device_ms.push_back(ms);
  }
  D4R_TRY(WritePng(job.results.PicturePath(), judge.DrawComparison()));
  UpscaleReport report = {.setup = game->setup(),
                          .frames = job.frames(),
                          .device_ms = PercentilesOf(std::move(device_ms)),
                          .scores = judge.scores(),
                          .directory = job.results.path(),
                          .picture = job.results.PicturePath(),
                          .warnings = job.warnings};
  const Upscaler again = [&](const auto& info, const auto& input) -> absl::StatusOr<clip::Picture> {
    D4R_TRY(Send(*game, info, input).status());
    return game->ReadOutput();
  };
  D4R_TRY_ASSIGN(report.better, AdviseOn(job, judge, again, report.warnings));
  return report;
}

// Needs no daemon, and writes nothing.
absl::Status OnlyScore(Job& job, const Arguments& arguments) {
  for (const auto& [option, value] : arguments.options) {
    if (option != "score" && option != "peers" && option != "json")
      return clip::Invalid("--", option, " needs --output; without it, no engine runs");
  }
  D4R_TRY_ASSIGN(job.survey, CheckFiles(job.clip));
  job.Warn(job.survey.warnings);
  for (const std::string& warning : job.warnings) Note("warning: " + warning);
  Judge judge(job.clip, "", arguments.Has("peers"), job.other_or_null());
  for (int frame = 0; frame < job.frames(); ++frame) {
    if (!judge.Needs(frame)) continue;
    D4R_TRY_ASSIGN(const clip::FramePixels input, ReadFrame(job.clip.frames[frame]));
    D4R_TRY(judge.Add(frame, input, {}));
  }
  D4R_TRY_ASSIGN(const auto better, AdviseOn(job, judge, nullptr, job.warnings));
  Json json = {{"frames", job.frames()}};
  AddScores(judge.scores(), json);
  json["better_with"] = ToJson(better);
  json["warnings"] = job.warnings;
  arguments.Has("json") ? PrintJson(json) : Print(FormatScores(judge.scores()));
  return absl::OkStatus();
}

absl::Status RunUpscale(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const clip::Clip clip, clip::LoadClip(arguments.operands[0]));
  D4R_TRY_ASSIGN(Job job, ReadJob(clip, arguments));
  if (!arguments.Has("output")) return OnlyScore(job, arguments);
  DeferInterrupts();
  D4R_TRY_ASSIGN(Daemon daemon, Daemon::ForMeasuring(arguments));
  D4R_TRY(daemon.Explain(SurveyInputs(daemon, arguments.Get("engine"), job)));
  for (const std::string& warning : job.warnings) Note("warning: " + warning);
  const absl::StatusOr<UpscaleReport> report = UpscaleClip(job, daemon, arguments);
  D4R_TRY(daemon.Explain(report.status()));
  PrintReport(*report, arguments.Has("json"));
  return absl::OkStatus();
}

constexpr Paragraph kUpscaleDetails[] = {
    {"It sends the clip through libd4r to the daemon, and prints scores for each frame that has a reference "
     "and their mean, beside bilinear's. It warns of mistakes in jitter and motion. Engine RR reads the "
     "clip's noisy layer and guides in place of R, G and B, and the peers get that layer too."},
    {"First it checks that every file of the clip is there, is not cut short, and has the right size and "
     "channels. It refuses a folder that holds an input, and replaces no picture but its own earlier "
     "results. If the engine fails on a frame, the run stops there: a plainly scaled frame is never "
     "written."},
    {"It writes:"},
    {"0000.exr, ...",
     "R, G and B in the input's scale: halves if all of the clip's colour and motion are, else floats"},
    {"0000.png, ...", "with --png, the same in 8 bits, after the scores' tone curve"},
    {"compare.png",
     "the last frame that has a reference, or else the last: input, peers, ours and the reference, each "
     "whole and in two enlarged crops"},
    {"--score takes the folder's EXR files or, if it has none, its PNG files, which count as being on the "
     "tone curve. The last number in a name is the frame's, from 0; if every frame has a picture, the "
     "numbers may start anywhere. Without --output no engine runs, and nothing is written."},
    {"The JSON has the fields from engine to device_ms that d4rctl bench --help lists, and:"},
    {"scores",
     "for each scored frame: frame, and ours, bilinear, taau and other, each with psnr, ssim and flicker (or "
     "null)"},
    {"mean", "each method's means of those, or null"},
    {"better_with",
     "null, or the factors for jitter and motion that mend the clip, and gain_db if it was measured"},
    {"directory, picture", "what was written"},
    {"warnings", "what was ignored or assumed"}};

}  // namespace

Verb UpscaleVerb() {
  return {"upscale",
          "CLIP.json",
          "Upscales a clip and scores the frames that have a reference.",
          {{"output", "DIR", "the folder for 0000.exr, 0001.exr, ... and compare.png", 'o', /*required=*/true,
            /*unless=*/"score"},
           kEngineOption,
           kWeightsOption,
           {"peers", nullptr, "compare with a classic temporal upscaler (TAAU) as well as bilinear"},
           {"png", nullptr, "also write 0000.png, 0001.png, ..."},
           {"score", "DIR", "also score another upscaler's EXR or PNG frames; without --output, only those"},
           kBackendOption,
           kMemoryOption},
          RunUpscale,
          kUpscaleDetails};
}

}  // namespace d4r::ctl
