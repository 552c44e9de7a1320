// What upscale and bench found, and how they print it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/ctl/cli/json_output.h"
#include "client/ctl/game/game.h"
#include "client/ctl/reports/conventions.h"
#include "client/ctl/reports/percentiles.h"
#include "client/ctl/reports/score_report.h"
#include "proto/clip/file.h"

namespace d4r::ctl {

struct UpscaleReport {
  Setup setup;
  int frames = 0;
  Percentiles device_ms;
  std::vector<FrameScores> scores;
  clip::Path directory;
  clip::Path picture;
  std::vector<std::string> warnings;
  std::optional<BetterConventions> better;
};

struct StageTime {
  std::string name;
  double median_ms = 0;
};

// A time that one of the two runs may lack.
struct Change {
  std::string name;
  std::optional<double> old_ms;
  std::optional<double> new_ms;

  // Positive if the new run is slower.
  std::optional<double> Percent() const;
  // The name, both times and the percentage, for a table.
  std::vector<std::string> ToCells() const;
};

struct Comparison {
  clip::Path file;
  std::vector<std::string> differences;  // in what was measured, and on what
  std::vector<Change> totals;
  std::vector<Change> stages;
};

struct BenchReport {
  Setup setup;
  int frames = 0;
  Percentiles device_ms;
  Percentiles round_trip_ms;
  std::vector<StageTime> stages;
  uint64_t device_bytes = 0;      // as the daemon reckons it
  int64_t memory_rise_bytes = 0;  // as the driver does
  std::vector<FrameTimes> timed;
  std::optional<Comparison> comparison;
};

Json ToJson(const BenchReport& report);

void PrintReport(const UpscaleReport& report, bool json);
void PrintReport(const BenchReport& report, bool json);

}  // namespace d4r::ctl
