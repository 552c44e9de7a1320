// One client with 1, 10 and 64 views of one size. A round is a frame of each.
#include "client/ctl/reports/percentiles.h"
#include "proto/clip/errors.h"
#include "tests/bench/service/report.h"
#include "tests/bench/service/stage.h"

namespace d4r::ctl {
namespace {

// Of a view's cost among many to that of one alone. The tenth is for noise and for the driver's rounding.
constexpr double kMostGrowth = 1.1;
constexpr int kWarmUpRounds = 2;

struct Cost {
  double ms = 0;
  double megabytes = 0;
};

absl::StatusOr<Cost> CostOfAView(const Stage& stage, Player& player, int views, int rounds) {
  std::vector<std::unique_ptr<Track>> tracks(views);
  for (auto& track : tracks) {
    D4R_TRY_ASSIGN(track, Track::Create(player, *stage.footage, /*by_words=*/false));
  }
  D4R_TRY_ASSIGN(const Server before, AskServer(stage.server.socket_dir));
  for (const auto& track : tracks) D4R_TRY(track->OpenView(stage.engine));
  std::vector<double> round_ms;
  for (int round = -kWarmUpRounds; round < rounds; ++round) {
    const Clock::time_point start = Clock::now();
    for (const auto& track : tracks) D4R_TRY(track->Submit());
    for (const auto& track : tracks) D4R_TRY(track->Wait());
    if (round >= 0) round_ms.push_back(Milliseconds(Clock::now() - start));
  }
  D4R_TRY_ASSIGN(const Server after, AskServer(stage.server.socket_dir));
  return Cost{PercentilesOf(round_ms).p50 / views,
              static_cast<double>(after.memory_in_use - before.memory_in_use) / 1e6 / views};
}

}  // namespace

absl::StatusOr<Report> MeasureViews(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const int rounds, CountOr(arguments, "rounds", 30, 100'000));
  D4R_TRY_ASSIGN(const Stage stage, Stage::Open(arguments, {.gpu_output = {1920, 1080}}));
  D4R_TRY_ASSIGN(const auto player, Player::Connect(stage.server, stage.gpu_memory));
  // What a driver allocates for its first launches is no view's.
  D4R_TRY(CostOfAView(stage, *player, 1, rounds).status());
  D4R_TRY_ASSIGN(const Cost one, CostOfAView(stage, *player, 1, rounds));
  Report report = {stage.server.device, {{"one_view_ms", one.ms}, {"one_view_mb", one.megabytes}}};
  for (const int views : {10, 64}) {
    D4R_TRY_ASSIGN(const Cost cost, CostOfAView(stage, *player, views, rounds));
    report.figures.push_back({absl::StrCat("time_per_view_of_", views), cost.ms / one.ms, kMostGrowth});
    report.figures.push_back(
        {absl::StrCat("memory_per_view_of_", views), cost.megabytes / one.megabytes, kMostGrowth});
  }
  return report;
}

}  // namespace d4r::ctl
