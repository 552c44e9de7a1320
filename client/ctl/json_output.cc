#include "client/ctl/json_output.h"

#include <cmath>
#include <cstdio>

#include "nlohmann/json.hpp"

namespace d4r::ctl {

void PrintJson(const Json& object) {
  std::puts(object.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace).c_str());
}

void PrintJsonError(const std::string& message) { PrintJson({{"error", message}}); }

double Rounded(double value, int decimals) {
  const double scale = std::pow(10.0, decimals);
  return std::round(value * scale) / scale;
}

}  // namespace d4r::ctl
