// Reads Prometheus's text format, which prometheus-cpp only writes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace d4r::ctl {

struct MetricSample {
  std::string name;
  std::map<std::string, std::string> labels;
  double value = 0;
};

absl::StatusOr<std::vector<MetricSample>> ParseMetricSamples(absl::string_view text);

}  // namespace d4r::ctl
