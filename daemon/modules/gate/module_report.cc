#include "daemon/modules/gate/module_report.h"

#include "daemon/loop/log.h"
#include "nlohmann/json.hpp"

namespace d4r {

// NOLINTBEGIN(readability-identifier-naming): the library's names
namespace selftest {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Agreement, frame_db, block_db)
}  // namespace selftest
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModuleReport::Step, name, result, detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModuleReport::Layer, layer, kernel, launches, elements, different,
                                   rms_error, worst_place_error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModuleReport::Timing, layer, baseline_ms, module_ms, ratio, ratio_low,
                                   ratio_high)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModuleReport, id, folder, engine, kernels, weights, backend, device,
                                   target, driver_version, finished, passed, exact, recalled, reason, seconds,
                                   steps, layers, benchmark)
// NOLINTEND(readability-identifier-naming)

namespace {

using Json = nlohmann::json;

constexpr int kFormat = 1;
constexpr size_t kMaxCauseBytes = 2000;

}  // namespace

void ModuleReport::Fail(const std::string& cause) {
  Step& step = steps.back();
  step.result = "failed";
  step.detail = Printable(cause, kMaxCauseBytes);
  reason = absl::StrCat("the module fails step ", steps.size(), " (", step.name, "): ", step.detail,
                        ". The baseline is unchanged, and so is what is in service");
  finished = true;
  passed = exact = false;
}

std::string ToJson(const ModuleReport& report) {
  Json json = report;
  json["format"] = kFormat;
  json["version"] = D4R_RELEASE;
  json["sequence"] = report.sequence ? Json(*report.sequence) : Json();
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

std::optional<ModuleReport> ModuleReportFromJson(const std::string& text) {
  try {
    const Json json = Json::parse(text);
    auto report = json.get<ModuleReport>();
    if (json.at("format") != kFormat || report.steps.empty()) return std::nullopt;
    if (!json.at("sequence").is_null()) report.sequence = json.at("sequence").get<selftest::Agreement>();
    return report;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace d4r
