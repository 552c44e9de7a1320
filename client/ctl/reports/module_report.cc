#include "client/ctl/reports/module_report.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/ctl/cli/console.h"
#include "nlohmann/json.hpp"

namespace d4r::ctl {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string Figure(const Json& number, int digits) {
  return absl::StrFormat("%.*f", digits, number.get<double>());
}

std::string FormatSteps(const Json& steps) {
  Rows rows;
  for (const Json& step : steps) {
    const bool failed = step.at("result") == "failed";  // the error message says why
    rows.push_back(
        {absl::StrCat(rows.size() + 1), step.at("name"), step.at("result"), failed ? "" : step.at("detail")});
  }
  return FormatTable(rows, "  ");
}

std::string FormatLayers(const Json& layers) {
  Rows rows = {{"Layer", "Kernel", "Launches", "Differing codes", "RMS error", "Worst place"}};
  for (const Json& layer : layers) {
    rows.push_back({layer.at("layer"), layer.at("kernel"), layer.at("launches").dump(),
                    absl::StrCat(layer.at("different").dump(), " of ", layer.at("elements").dump()),
                    Figure(layer.at("rms_error"), 4), Figure(layer.at("worst_place_error"), 4)});
  }
  return layers.empty() ? "" : "\n" + FormatTable(rows, "  ");
}

std::string FormatTimes(const Json& timings) {
  Rows rows = {{"Layer", "Baseline, ms", "Module, ms", "Ratio", "95% interval", ""}};
  for (const Json& timing : timings) {
    rows.push_back(
        {timing.at("layer"), Figure(timing.at("baseline_ms"), 4), Figure(timing.at("module_ms"), 4),
         Figure(timing.at("ratio"), 3),
         absl::StrCat(Figure(timing.at("ratio_low"), 3), " to ", Figure(timing.at("ratio_high"), 3)),
         timing.at("ratio_high") < 1  ? "faster"
         : timing.at("ratio_low") > 1 ? "slower"
                                      : "no difference shown"});
  }
  return timings.empty() ? "" : "\n" + FormatTable(rows, "  ");
}

}  // namespace

std::string FormatModuleReport(const Json& report) {
  const auto text = [&](const char* key) { return report.at(key).get<std::string>(); };
  const std::string heading =
      absl::StrCat("Module ", text(text("id").empty() ? "folder" : "id"), " on ", text("device"), " (",
                   text("target"), ")", report.at("recalled") ? ", as it was checked before" : "");
  return FormatTable({{heading}}) + FormatSteps(report.at("steps")) + FormatLayers(report.at("layers")) +
         FormatTimes(report.at("benchmark"));
}

}  // namespace d4r::ctl
