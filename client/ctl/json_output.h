// What --json prints: one object, in ASCII, on the standard output.
#pragma once

#include <string>

#include "nlohmann/json_fwd.hpp"

namespace d4r::ctl {

using Json = nlohmann::ordered_json;

void PrintJson(const Json& object);

// {"error": message}
void PrintJsonError(const std::string& message);

// Keeps digits that mean nothing out of the output.
double Rounded(double value, int decimals);

}  // namespace d4r::ctl
