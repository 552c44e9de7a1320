// A game's frames beside a client that does nothing, one that stalls, and ones that flood.
#include <array>

#include "client/ctl/reports/percentiles.h"
#include "proto/clip/errors.h"
#include "tests/bench/service/report.h"
#include "tests/bench/service/stage.h"

namespace d4r::ctl {
namespace {

constexpr int kNeighbourViews = 16;
constexpr std::chrono::milliseconds kRest(2);

using Tracks = std::vector<std::unique_ptr<Track>>;

// In host memory, so that any thread may play them.
absl::StatusOr<Tracks> OpenTracks(const Stage& stage, Player& player, const Footage& footage, bool by_words) {
  Tracks tracks(kNeighbourViews);
  for (auto& track : tracks) {
    D4R_TRY_ASSIGN(track, Track::Create(player, footage, by_words));
    D4R_TRY(track->OpenView(stage.engine));
  }
  return tracks;
}

// A view has more than one frame in flight here; they all have the same inputs.
absl::Status SubmitAll(const Tracks& tracks, int frames) {
  for (int frame = 0; frame < frames; ++frame) {
    for (const auto& track : tracks) D4R_TRY(track->Submit());
  }
  return absl::OkStatus();
}

absl::Status FinishAll(const Tracks& tracks) {
  for (const auto& track : tracks) D4R_TRY(track->Draw());
  for (const auto& track : tracks) D4R_TRY(track->Wait());
  return absl::OkStatus();
}

absl::Status TimeBeside(Track& track, Clock::duration time, const std::function<absl::Status()>& flood,
                        std::vector<double>& round_trip_ms) {
  Background flooder({}, flood);
  D4R_TRY(TimeFrames(track, time, kRest, round_trip_ms));
  return flooder.Stop().status();
}

}  // namespace

absl::StatusOr<Report> MeasureNeighbours(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const int seconds, CountOr(arguments, "seconds", 10, 86'400));
  D4R_TRY_ASSIGN(const Stage stage, Stage::Open(arguments, {}));
  D4R_TRY_ASSIGN(const Stage::Solo solo, stage.Join());
  const Footage small({.output = {64, 36}, .renders = {{32, 18}}, .guides = stage.footage->desc().guides});
  D4R_TRY_ASSIGN(const auto neighbour, Player::Connect(stage.server, /*gpu_memory=*/false));
  D4R_TRY_ASSIGN(const Tracks stalling, OpenTracks(stage, *neighbour, small, /*by_words=*/true));
  D4R_TRY_ASSIGN(const Tracks flooding, OpenTracks(stage, *neighbour, small, /*by_words=*/false));
  const auto flood_frames = [&] {
    D4R_TRY(SubmitAll(flooding, D4R_MAX_FRAMES_IN_FLIGHT));
    return FinishAll(flooding);
  };
  const auto flood_calls = [&] { return AskServer(stage.server.socket_dir).status(); };

  constexpr std::chrono::milliseconds kTurn(250);
  std::array<std::vector<double>, 4> times;
  for (int turn = 0; turn < seconds; ++turn) {
    D4R_TRY(TimeFrames(*solo.track, kTurn, kRest, times[0]));
    D4R_TRY(SubmitAll(stalling, 1));
    D4R_TRY(TimeFrames(*solo.track, kTurn, kRest, times[1]));
    D4R_TRY(FinishAll(stalling));
    D4R_TRY(TimeBeside(*solo.track, kTurn, flood_frames, times[2]));
    D4R_TRY(TimeBeside(*solo.track, kTurn, flood_calls, times[3]));
  }
  const double idle = PercentilesOf(times[0]).p50;
  const auto ratio = [&](int kind) { return PercentilesOf(times[kind]).p50 / idle; };
  // A flood is work, and is owed its half of the device, or of the cores.
  return Report{stage.server.device,
                {{"p50_beside_idle_ms", idle},
                 {"ratio_beside_stalled_frames", ratio(1), 1.1},
                 {"ratio_beside_flood_of_frames", ratio(2), 2},
                 {"ratio_beside_flood_of_calls", ratio(3), 2}}};
}

}  // namespace d4r::ctl
