#include "client/ctl/cli/json_output.h"

#include <cmath>
#include <cstdio>
#include <utility>

#include "nlohmann/json.hpp"

namespace d4r::ctl {

std::string FormatJson(const Json& object) {
  return object.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

void PrintJson(const Json& object) {
  static bool printed = false;
  if (!std::exchange(printed, true)) std::fputs(FormatJson(object).c_str(), stdout);
}

void PrintJsonError(const std::string& message) { PrintJson({{"error", message}}); }

double Rounded(double value, int decimals) {
  const double scale = std::pow(10.0, decimals);
  return std::round(value * scale) / scale;
}

}  // namespace d4r::ctl
