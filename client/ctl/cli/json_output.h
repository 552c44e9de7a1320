// What --json prints: one object, in ASCII, on the standard output.
#pragma once

#include <string>

#include "nlohmann/json_fwd.hpp"

namespace d4r::ctl {

using Json = nlohmann::ordered_json;

// Only the first call prints, so a verb that fails after its report adds "error" to that itself.
void PrintJson(const Json& object);

// As PrintJson prints it.
std::string FormatJson(const Json& object);

// {"error": message}
void PrintJsonError(const std::string& message);

// Keeps digits that mean nothing out of the output.
double Rounded(double value, int decimals);

}  // namespace d4r::ctl
