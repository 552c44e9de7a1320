#include "daemon/tools/replay/report.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "absl/strings/str_format.h"
#include "daemon/loop/log.h"
#include "nlohmann/json.hpp"
#include "proto/files/files.h"

namespace d4r::replay {
namespace {

using capture::Difference;
using Json = nlohmann::ordered_json;
using Row = std::vector<std::string>;

constexpr int kFormat = 1;
constexpr size_t kMaxShownPath = 4096;

std::string Format(const Json& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

void PrintJson(const Json& json) { absl::PrintF("%s", Format(json, 2)); }

void PrintTable(const std::vector<Row>& rows) {
  std::vector<size_t> widths(rows[0].size());
  for (const Row& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += row[i] + std::string(i + 1 < row.size() ? widths[i] + 2 - row[i].size() : 0, ' ');
    }
    absl::PrintF("%s\n", Printable(line, line.size()));
  }
}

double Rounded(double milliseconds) { return std::round(milliseconds * 1e4) / 1e4; }
float Median(const std::vector<float>& sorted) { return sorted[sorted.size() / 2]; }

float MedianFrame(const FrameTimes& frames) {
  std::vector<float> sums(frames.milliseconds.size());
  std::ranges::transform(frames.milliseconds, sums.begin(), [](const auto& layers) {
    return std::accumulate(layers.begin(), layers.end(), 0.F);
  });
  std::ranges::sort(sums);
  return Median(sums);
}

Json ToJson(const Difference& difference) {
  Json json = {{"name", difference.operand},
               {"elements", difference.elements},
               {"different", difference.different},
               {"not_finite", difference.not_finite},
               {"max_steps", difference.max_steps},
               {"max_error", difference.max_error},
               {"relative_error", difference.relative_error()}};
  if (const auto& first = difference.first) {
    json["first"] = {{"x", first->x},
                     {"y", first->y},
                     {"channel", first->channel},
                     {"code", first->code},
                     {"expected_code", first->expected_code}};
  }
  return json;
}

Json ToJson(const ByteDifference& difference) {
  Json json = {
      {"allocation", difference.allocation}, {"bytes", difference.bytes}, {"changed", difference.changed}};
  if (difference.compared) json["different"] = difference.different;
  if (difference.different > 0) json["first"] = difference.first;
  return json;
}

Json ToJson(const LaunchReport& launch) {
  Json json = {{"kernel", launch.kernel}};
  if (!launch.dump.empty()) json["dump"] = launch.dump;
  if (!launch.layer.empty()) {
    json.update({{"engine", launch.engine},
                 {"layer", launch.layer},
                 {"frame", launch.frame},
                 {"replaced", launch.replaced}});
  }
  if (!launch.milliseconds.empty()) {
    json["device_ms"] = {{"min", Rounded(launch.milliseconds[0])},
                         {"p50", Rounded(Median(launch.milliseconds))}};
  }
  for (const Difference& output : launch.outputs) json["outputs"].push_back(ToJson(output));
  for (const ByteDifference& allocation : launch.allocations)
    json["allocations"].push_back(ToJson(allocation));
  if (!launch.fault.empty()) json["fault"] = launch.fault;
  return json;
}

// One for each output that differs, or one for all.
Row Findings(const LaunchReport& launch) {
  Row findings;
  if (!launch.fault.empty()) findings.push_back("FAILED: " + launch.fault);
  for (const Difference& output : launch.outputs) {
    if (output.different == 0) continue;
    findings.push_back(absl::StrFormat("%s: %d of %d differ, by up to %.3g; relative error %.2g",
                                       output.operand, output.different, output.elements, output.max_error,
                                       output.relative_error()));
  }
  bool compared = !launch.outputs.empty();
  size_t changed = 0;
  for (const ByteDifference& bytes : launch.allocations) {
    compared |= bytes.compared;
    changed += bytes.changed;
    if (bytes.different == 0) continue;
    findings.push_back(absl::StrFormat("allocation %d: %d of %d bytes differ, from byte %d on",
                                       bytes.allocation, bytes.different, bytes.bytes, bytes.first));
  }
  if (!findings.empty()) return findings;
  if (compared) return {"none"};
  return {launch.layer.empty() ? absl::StrFormat("no expected/ to compare with; it changed %d bytes", changed)
                               : "not compared"};
}

void PrintText(const Report& report) {
  absl::PrintF("On %s (%s, %s), against: %s\n", report.device.name, report.device.backend,
               report.device.target, report.against);
  if (!report.weights.sha256.empty())
    absl::PrintF("Weights %.16s from %s\n", report.weights.sha256,
                 Printable(report.weights.path, kMaxShownPath));
  if (!report.frames.milliseconds.empty()) {
    absl::PrintF("Before the last frame, %d ran whole: median %.3f ms\n", report.frames.milliseconds.size(),
                 MedianFrame(report.frames));
  }
  std::vector<Row> rows = {{"Frame", "Layer", "Kernel", "ms", "Differences"}};
  for (const LaunchReport& launch : report.launches) {
    const bool foreign = launch.layer.empty();
    Row row = {foreign ? "-" : std::to_string(launch.frame),
               foreign ? launch.dump.substr(0, launch.dump.rfind("-" + launch.kernel)) : launch.layer,
               launch.kernel + (launch.replaced ? " (--code)" : ""),
               launch.milliseconds.empty() ? "-" : absl::StrFormat("%.4f", Median(launch.milliseconds))};
    for (const std::string& finding : Findings(launch)) {
      row.push_back(finding);
      rows.push_back(std::exchange(row, Row(4)));
    }
  }
  absl::PrintF("\n");
  PrintTable(rows);
  const auto failed =
      std::ranges::count_if(report.launches, [](const LaunchReport& one) { return !one.fault.empty(); });
  absl::PrintF("\nLaunches: %d; differing: %d; failed: %d.\n", report.launches.size(),
               std::ranges::count_if(report.launches, &LaunchReport::differs), failed);
  for (const LaunchReport& launch : report.launches) {
    const auto output =
        std::ranges::find_if(launch.outputs, [](const Difference& one) { return one.different > 0; });
    if (output == launch.outputs.end()) continue;
    absl::PrintF("The first is %s of frame %d: %s.\n", launch.layer, launch.frame,
                 Describe(*output, *output->first));
    break;
  }
}

// Lays slices end to end, in whole nanoseconds so that none overlaps the next.
class Track {
 public:
  Track(Json& events, int number, const char* name) : events_(events), number_(number) {
    events_.push_back(
        {{"name", "thread_name"}, {"ph", "M"}, {"pid", 1}, {"tid", number}, {"args", {{"name", name}}}});
  }

  static int64_t Nanoseconds(float milliseconds) { return std::llround(milliseconds * 1e6); }

  void Span(const std::string& name, int64_t nanoseconds, const Json& details = Json::object()) {
    events_.push_back({{"name", name},
                       {"ph", "X"},
                       {"pid", 1},
                       {"tid", number_},
                       {"ts", static_cast<double>(now_) / 1e3},
                       {"dur", static_cast<double>(nanoseconds) / 1e3},
                       {"args", details}});
  }
  void Advance(int64_t nanoseconds) { now_ += nanoseconds; }

 private:
  Json& events_;
  int number_;
  int64_t now_ = 0;
};

}  // namespace

bool LaunchReport::differs() const {
  const auto any = [](const auto& difference) { return difference.different > 0; };
  return std::ranges::any_of(outputs, any) || std::ranges::any_of(allocations, any);
}

void Print(const Report& report, bool json, const std::string& error) {
  if (!json) return PrintText(report);
  Json object = {{"format", kFormat},
                 {"backend", report.device.backend},
                 {"device", report.device.name},
                 {"target", report.device.target},
                 {"against", report.against},
                 {"differing_launches", std::ranges::count_if(report.launches, &LaunchReport::differs)}};
  if (!report.weights.sha256.empty())
    object["weights"] = {{"sha256", report.weights.sha256}, {"path", report.weights.path}};
  if (!report.frames.milliseconds.empty()) {
    object["timed_frames"] = report.frames.milliseconds.size();
    object["frame_ms"] = Rounded(MedianFrame(report.frames));
  }
  for (const LaunchReport& launch : report.launches) object["launches"].push_back(ToJson(launch));
  if (!error.empty()) object["error"] = error;
  PrintJson(object);
}

void Print(const std::vector<capture::Relations>& relations, uint32_t wave, bool json) {
  Json object = {{"wave", wave}};
  for (const capture::Relations& one : relations) {
    if (!json) absl::PrintF("%s\n", Describe(one));
    object["phases"].push_back({{"phase", one.phase},
                                {"m", one.m},
                                {"n", one.n},
                                {"k", one.k},
                                {"a", one.a},
                                {"b", one.b},
                                {"c", one.c}});
  }
  if (json) PrintJson(object);
}

void PrintPhases(const capture::Launch& launch, const std::vector<std::string>& products,
                 const std::string& file, bool json) {
  if (json) {
    return PrintJson({{"file", file},
                      {"layer", launch.stage},
                      {"kernel", launch.kernel},
                      {"frame", launch.frame},
                      {"phases", products}});
  }
  absl::PrintF("Wrote %s, from %s of frame %d (%s):\n", Printable(file, kMaxShownPath), launch.stage,
               launch.frame, launch.kernel);
  for (size_t i = 0; i < products.size(); ++i) absl::PrintF("  phase %d is %s\n", i + 1, products[i]);
}

void PrintJsonError(const std::string& message) { PrintJson({{"error", message}}); }

absl::Status WriteTrace(const std::filesystem::path& file, const Report& report) {
  Json events = Json::array();
  events.push_back(
      {{"name", "process_name"}, {"ph", "M"}, {"pid", 1}, {"args", {{"name", report.device.name}}}});
  if (!report.frames.milliseconds.empty()) {
    Track frames(events, 1, "frames");
    Track layers(events, 2, "layers");
    for (int frame = 0; const std::vector<float>& times : report.frames.milliseconds) {
      int64_t whole = 0;
      for (size_t i = 0; i < times.size(); ++i) {
        const int64_t length = Track::Nanoseconds(times[i]);
        layers.Span(report.frames.layers[i], length);
        layers.Advance(length);
        whole += length;
      }
      frames.Span(absl::StrFormat("frame %d", frame++), whole);
      frames.Advance(whole);
    }
  }
  Track launches(events, 3, "launches, each alone");
  for (const LaunchReport& launch : report.launches) {
    if (launch.milliseconds.empty()) continue;
    const int64_t length = Track::Nanoseconds(Median(launch.milliseconds));
    launches.Span(launch.layer.empty() ? launch.kernel : launch.layer, length, ToJson(launch));
    launches.Advance(length);
  }
  return WriteFile(file, Format({{"traceEvents", events}, {"displayTimeUnit", "ms"}}, -1));
}

}  // namespace d4r::replay
