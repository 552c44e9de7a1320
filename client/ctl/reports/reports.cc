#include "client/ctl/reports/reports.h"

#include "absl/strings/str_format.h"
#include "client/ctl/cli/console.h"
#include "nlohmann/json.hpp"

namespace d4r::ctl {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr int kTimeDecimals = 4;

Json ToJson(const Setup& setup) {
  Json json = {{"engine", setup.engine}};
  json.update(ctl::ToJson(setup.makers));
  json.update({{"backend", setup.device.backend},
               {"device", setup.device.name},
               {"target", setup.device.target},
               {"memory", setup.memory},
               {"private_daemon", setup.private_daemon},
               {"render", {setup.render.width, setup.render.height}},
               {"output", {setup.output.width, setup.output.height}}});
  return json;
}

Json ToJson(const Percentiles& times) {
  return {{"p50", Rounded(times.p50, kTimeDecimals)}, {"p99", Rounded(times.p99, kTimeDecimals)}};
}

Json ToJson(const UpscaleReport& report) {
  Json json = ToJson(report.setup);
  json["frames"] = report.frames;
  json["device_ms"] = ToJson(report.device_ms);
  json["directory"] = report.directory.string();
  json["picture"] = report.picture.string();
  AddScores(report.scores, json);
  json["better_with"] = ctl::ToJson(report.better);
  json["warnings"] = report.warnings;
  return json;
}

Json ToJson(const std::vector<Change>& changes) {
  const auto number = [](std::optional<double> value, int decimals) {
    return value ? Json(Rounded(*value, decimals)) : Json();
  };
  Json json = Json::array();
  for (const Change& change : changes) {
    json.push_back({{"name", change.name},
                    {"old_ms", number(change.old_ms, kTimeDecimals)},
                    {"new_ms", number(change.new_ms, kTimeDecimals)},
                    {"change_percent", number(change.Percent(), 2)}});
  }
  return json;
}

std::string Heading(int frames, const Setup& setup) {
  Rows makers;
  for (const std::string& line : setup.makers ? setup.makers->ToLines() : std::vector<std::string>())
    makers.push_back({line});
  return absl::StrCat(frames, frames == 1 ? " frame, " : " frames, ", setup.render.ToString(), " -> ",
                      setup.output.ToString(), ", in ", setup.memory == "gpu" ? "GPU" : "host",
                      " memory\nEngine ", setup.engine, " on ", setup.device.backend, ": ", setup.device.name,
                      "\n", FormatTable(makers), "\n");
}

std::string ToText(const UpscaleReport& report) {
  return absl::StrCat(Heading(report.frames, report.setup), FormatScores(report.scores), "\n",
                      FormatTable({{"Device time", absl::StrFormat("%.3f ms a frame", report.device_ms.p50)},
                                   {"Frames", report.directory.string()},
                                   {"Picture", report.picture.string()}}));
}

std::string ToText(const Comparison& comparison) {
  Rows rows = {{"", "Old ms", "New ms", "Change"}};
  for (const Change& total : comparison.totals) rows.push_back(total.ToCells());
  for (const Change& stage : comparison.stages) rows.emplace_back(stage.ToCells())[0].insert(0, "  ");
  for (std::vector<std::string>& row : rows) {
    for (size_t i = 1; i < row.size(); ++i) row[i] = absl::StrFormat("%9s", row[i]);
  }
  return absl::StrCat("Against ", comparison.file.string(), "\n", FormatTable(rows));
}

std::string ToText(const BenchReport& report) {
  const auto ms = [](double value) { return absl::StrFormat("%9.3f", value); };
  Rows times = {{"", "   p50 ms", "   p99 ms"},
                {"Round trip", ms(report.round_trip_ms.p50), ms(report.round_trip_ms.p99)},
                {"Device", ms(report.device_ms.p50), ms(report.device_ms.p99)}};
  for (const StageTime& stage : report.stages) times.push_back({"  " + stage.name, ms(stage.median_ms)});
  return absl::StrCat(Heading(report.frames, report.setup),
                      report.comparison ? ToText(*report.comparison) : FormatTable(times),
                      "\nThe view holds ", FormatBytes(report.device_bytes), "; memory in use rose by ",
                      FormatBytes(report.memory_rise_bytes), ".\n");
}

}  // namespace

std::optional<double> Change::Percent() const {
  if (!old_ms || !new_ms || Rounded(*old_ms, kTimeDecimals) == 0) return std::nullopt;
  // The old time was rounded when it was saved.
  return 100 * (Rounded(*new_ms, kTimeDecimals) / Rounded(*old_ms, kTimeDecimals) - 1);
}

std::vector<std::string> Change::ToCells() const {
  const auto ms = [](std::optional<double> time) { return time ? absl::StrFormat("%.3f", *time) : "-"; };
  const std::optional<double> percent = Percent();
  return {name, ms(old_ms), ms(new_ms), percent ? absl::StrFormat("%+.1f%%", *percent) : "-"};
}

Json ToJson(const BenchReport& report) {
  Json json = {{"format", 1}};
  json.update(ToJson(report.setup));
  json["frames"] = report.frames;
  json["device_ms"] = ToJson(report.device_ms);
  json["round_trip_ms"] = ToJson(report.round_trip_ms);
  json["stages"] = Json::array();
  for (const StageTime& stage : report.stages) {
    json["stages"].push_back({{"name", stage.name}, {"ms", Rounded(stage.median_ms, kTimeDecimals)}});
  }
  json["device_bytes"] = report.device_bytes;
  json["memory_rise_bytes"] = report.memory_rise_bytes;
  if (const auto& comparison = report.comparison) {
    json["comparison"] = {{"file", comparison->file.string()},
                          {"differences", comparison->differences},
                          {"totals", ToJson(comparison->totals)},
                          {"stages", ToJson(comparison->stages)}};
  }
  return json;
}

void PrintReport(const UpscaleReport& report, bool json) {
  json ? PrintJson(ToJson(report)) : Print(ToText(report));
}

void PrintReport(const BenchReport& report, bool json) {
  json ? PrintJson(ToJson(report)) : Print(ToText(report));
}

}  // namespace d4r::ctl
