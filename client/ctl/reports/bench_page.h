// What bench found, as a web page.
#pragma once

#include <string>

#include "client/ctl/reports/reports.h"

namespace d4r::ctl {

// HTML with its plots inside: no script, and nothing to fetch. Its size does not grow with the number of
// frames, of which there must be some.
std::string FormatBenchPage(const BenchReport& report);

}  // namespace d4r::ctl
