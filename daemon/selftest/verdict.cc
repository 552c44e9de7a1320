#include "daemon/selftest/verdict.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "nlohmann/json.hpp"

namespace d4r {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kReportFormat = 1;
// By Verdict::Result.
constexpr std::array<std::string_view, 3> kResults = {"passed", "failed", "unknown"};

double Rounded(double value) { return std::round(value * 100) / 100; }

Json Describe(const selftest::Agreement& agreement) {
  return {{"frame_db", Rounded(agreement.frame_db)}, {"block_db", Rounded(agreement.block_db)}};
}

Json Describe(const selftest::LaunchError& error) {
  const auto rounded = [](double share) { return std::round(share * 1e6) / 1e6; };
  return {{"channel", rounded(error.channel)}, {"place", rounded(error.place)}};
}

Json Describe(const selftest::LaunchFigures& launch) {
  return {{"frame", launch.frame},           {"stage", launch.stage},           {"kernel", launch.kernel},
          {"error", Describe(launch.error)}, {"limit", Describe(launch.limit)}, {"fault", launch.fault}};
}

Json Describe(const Verdict& verdict) {
  Json launches = Json::array();
  for (const selftest::LaunchFigures& launch : verdict.launches) launches.push_back(Describe(launch));
  return {{"engine", verdict.engine},
          {"result", kResults[static_cast<size_t>(verdict.result)]},
          {"reason", verdict.reason},
          {"agreement", verdict.agreement ? Describe(*verdict.agreement) : Json()},
          {"tolerance", Describe(verdict.tolerance)},
          {"seconds", Rounded(verdict.seconds)},
          {"launches", launches}};
}

selftest::Agreement ToAgreement(const Json& json) { return {json.at("frame_db"), json.at("block_db")}; }

selftest::LaunchError ToError(const Json& json) { return {json.at("channel"), json.at("place")}; }

std::string Dump(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

}  // namespace

std::string ToJson(const Verdict& verdict) { return Dump(Describe(verdict)); }

std::optional<Verdict> VerdictFromJson(const std::string& text) {
  try {
    const Json json = Json::parse(text);
    const auto* result = std::ranges::find(kResults, json.at("result").get<std::string>());
    if (result == kResults.end()) return std::nullopt;
    Verdict verdict = {.engine = json.at("engine"),
                       .result = static_cast<Verdict::Result>(result - kResults.begin()),
                       .reason = json.at("reason"),
                       .tolerance = ToAgreement(json.at("tolerance")),
                       .seconds = json.at("seconds")};
    if (!json.at("agreement").is_null()) verdict.agreement = ToAgreement(json.at("agreement"));
    for (const Json& launch : json.at("launches")) {
      verdict.launches.push_back({launch.at("frame"), launch.at("stage"), launch.at("kernel"),
                                  ToError(launch.at("error")), ToError(launch.at("limit")),
                                  launch.at("fault")});
    }
    return verdict;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::string ReportAsJson(const DeviceInfo& device, const std::string& backend_reason,
                         std::span<const Verdict> verdicts) {
  Json report = {{"format", kReportFormat},
                 {"version", D4R_RELEASE},
                 {"backend", device.backend},
                 {"backend_reason", backend_reason},
                 {"device", device.name},
                 {"target", device.target},
                 {"pci_address", device.pci_address},
                 {"driver_version", device.driver_version},
                 {"engines", Json::array()}};
  for (const Verdict& verdict : verdicts) report["engines"].push_back(Describe(verdict));
  return Dump(report);
}

}  // namespace d4r
