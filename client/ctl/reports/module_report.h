// The gate's report, for people.
#pragma once

#include <string>

#include "client/ctl/cli/json_output.h"

namespace d4r::ctl {

// Throws a Json::exception if a field is missing.
std::string FormatModuleReport(const Json& report);

}  // namespace d4r::ctl
