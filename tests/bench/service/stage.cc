#include "tests/bench/service/stage.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "proto/clip/errors.h"

namespace d4r::ctl {
namespace {

absl::StatusOr<d4r_format> FindFormat(const std::string& wanted) {
  int format = D4R_FORMAT_RGBA16F;
  std::string known;
  for (const char* name : {"RGBA16F", "RGBA32F", "R11G11B10F", "RGB10A2", "RGBA8", "BGRA8", "RGB9E5"}) {
    if (absl::EqualsIgnoreCase(wanted, name)) return static_cast<d4r_format>(format);
    absl::StrAppend(&known, " ", name);
    ++format;
  }
  return clip::Invalid("--format must be one of:", known);
}

}  // namespace

absl::StatusOr<int> CountOr(const Arguments& arguments, const char* option, int otherwise, int most) {
  return arguments.Has(option) ? arguments.GetCount(option, most) : otherwise;
}

absl::StatusOr<Stage> Stage::Open(const Arguments& arguments, const Options& options) {
  FootageDesc desc;
  D4R_TRY_ASSIGN(desc.format, FindFormat(arguments.Get("format", "RGBA16F")));
  if (arguments.Has("output")) {
    D4R_TRY_ASSIGN(desc.output, arguments.GetSize("output"));
  }
  Stage stage = {.engine = arguments.Get("engine", "K")};
  D4R_TRY_ASSIGN(stage.daemon, PrivateDaemon::Start(arguments.Get("backend", "auto"), options.metrics));
  D4R_TRY_ASSIGN(stage.server, AskServer(stage.daemon->socket_dir()));
  const bool is_gpu = stage.server.device.is_gpu;
  const std::string memory = arguments.Get("memory", "auto");
  stage.gpu_memory = memory == "gpu" || (memory == "auto" && is_gpu);
  if (!arguments.Has("output")) desc.output = is_gpu ? options.gpu_output : options.cpu_output;
  desc.renders = {{(desc.output.width + 1) / 2, (desc.output.height + 1) / 2}};
  desc.guides = std::ranges::any_of(stage.server.engines, [&](const Server::Engine& engine) {
    return engine.needs_guides && absl::EqualsIgnoreCase(engine.name, stage.engine);
  });
  stage.footage.emplace(desc);
  return stage;
}

absl::StatusOr<Stage::Solo> Stage::Join() const {
  Solo solo;
  D4R_TRY_ASSIGN(solo.player, Player::Connect(server, gpu_memory));
  D4R_TRY_ASSIGN(solo.track, Track::Create(*solo.player, *footage, /*by_words=*/gpu_memory));
  D4R_TRY(solo.track->OpenView(engine));
  D4R_TRY(solo.track->Play());
  return solo;
}

absl::Status TimeFrames(Track& track, Clock::duration time, Clock::duration rest,
                        std::vector<double>& round_trip_ms) {
  const Clock::time_point end = Clock::now() + time;
  do {
    std::this_thread::sleep_for(rest);
    const Clock::time_point start = Clock::now();
    D4R_TRY(track.Play());
    round_trip_ms.push_back(Milliseconds(Clock::now() - start));
  } while (Clock::now() < end);
  return absl::OkStatus();
}

Background::Background(Clock::duration period, std::function<absl::Status()> work)
    : thread_([this, period, work = std::move(work)](const std::stop_token& stop) {
        for (; status_.ok() && !stop.stop_requested(); ++runs_) {
          const Clock::time_point next = Clock::now() + period;
          status_ = work();
          failed_ = !status_.ok();
          std::this_thread::sleep_until(next);
        }
      }) {}

absl::StatusOr<int> Background::Stop() {
  thread_ = {};
  D4R_TRY(status_);
  return runs_;
}

}  // namespace d4r::ctl
