// The metrics as data: a sample for each line of Prometheus's text, in its order.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "daemon/metrics/metrics.h"

namespace d4r {

struct MetricSample {
  std::string name;
  std::vector<std::pair<std::string, std::string>> labels;
  double value = 0;
};

std::vector<MetricSample> SamplesOf(const Metrics& metrics);

}  // namespace d4r
