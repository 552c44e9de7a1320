// What d4r-profile prints.
#pragma once

#include <string>
#include <vector>

#include "engines/tools/profile/search.h"

namespace d4r::profile {

struct Outcome {
  Job job;
  Findings findings;
};

// As ckProfiler or the older drivers print it.
std::string DescribeInFull(const Outcome& outcome);
// A line of a sweep, and one for each wrong instance.
std::string DescribeBriefly(const Outcome& outcome);
std::string DescribeInstances(const Outcome& outcome);

// `device` is null if none was opened. `error` is empty if all went well.
std::string ToJson(const DeviceInfo* device, const std::vector<Outcome>& outcomes, const std::string& error);

}  // namespace d4r::profile
