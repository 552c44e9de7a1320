// What a benchmark of the service found, with the limit of each figure.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/ctl/daemon/daemon.h"
#include "proto/command_line/command_line.h"

namespace d4r::ctl {

struct Figure {
  static constexpr double kNoLimit = std::numeric_limits<double>::infinity();

  bool met() const { return value >= least && value <= most; }

  std::string name;
  double value = 0;
  double most = kNoLimit;
  double least = -kNoLimit;
};

struct Report {
  DeviceInfo device;
  std::vector<Figure> figures;
};

// main.cc has the options of each.
absl::StatusOr<Report> MeasureSoak(const Arguments& arguments);
absl::StatusOr<Report> MeasureKill(const Arguments& arguments);
absl::StatusOr<Report> MeasureScrape(const Arguments& arguments);
absl::StatusOr<Report> MeasureViews(const Arguments& arguments);
absl::StatusOr<Report> MeasureNeighbours(const Arguments& arguments);

}  // namespace d4r::ctl
