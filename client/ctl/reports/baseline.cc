#include "client/ctl/reports/baseline.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "proto/clip/errors.h"
#include "proto/clip/json_fields.h"
#include "proto/text.h"

namespace d4r::ctl {
namespace {

using clip::JsonFields;

constexpr uint64_t kMaxFileBytes = 1 << 20;
constexpr float kLongestMs = 1e9F;

template <typename Value>
absl::Status ReadRequired(JsonFields& fields, const char* key, Value& value) {
  D4R_TRY(fields.Require(key));
  return fields.Read(key, value);
}

absl::Status ReadTime(JsonFields& fields, const char* key, double& ms) {
  float value = 0;
  D4R_TRY(ReadRequired(fields, key, value));
  ms = value;
  if (value >= 0 && value <= kLongestMs) return absl::OkStatus();
  return clip::Invalid(fields.NameOf(key), " must be a time in milliseconds, not ", value);
}

absl::Status ReadPercentiles(JsonFields& fields, const char* key, Percentiles& times) {
  std::vector<JsonFields> one;
  D4R_TRY(fields.Require(key));
  if (fields.Read(key, one).ok() && one.size() == 1 && ReadTime(one[0], "p50", times.p50).ok() &&
      ReadTime(one[0], "p99", times.p99).ok()) {
    return absl::OkStatus();
  }
  return clip::Invalid(key, " must have p50 and p99, each a time in milliseconds");
}

absl::Status ReadStages(JsonFields& fields, std::vector<StageTime>& stages) {
  std::vector<JsonFields> listed;
  D4R_TRY(fields.Read("stages", listed));
  for (JsonFields& entry : listed) {
    StageTime stage;
    D4R_TRY(ReadRequired(entry, "name", stage.name));
    D4R_TRY(ReadTime(entry, "ms", stage.median_ms));
    stages.push_back(stage);
  }
  return absl::OkStatus();
}

// Release 0.1 did not record them.
absl::Status ReadMakers(JsonFields& fields, std::optional<Makers>& makers) {
  std::vector<JsonFields> weights;
  std::vector<JsonFields> modules;
  D4R_TRY(fields.Read("weights", weights));
  D4R_TRY(fields.Read("modules", modules));
  if (weights.empty()) return absl::OkStatus();
  D4R_TRY(ReadRequired(weights[0], "sha256", makers.emplace().weights.sha256));
  for (JsonFields& entry : modules) D4R_TRY(ReadRequired(entry, "id", makers->modules.emplace_back().id));
  return absl::OkStatus();
}

absl::StatusOr<BenchReport> Parse(const std::string& bytes) {
  D4R_TRY_ASSIGN(const std::string text, DecodeText(bytes));
  D4R_TRY_ASSIGN(const std::string json, clip::ToStrictJson(text));
  D4R_TRY_ASSIGN(JsonFields fields, JsonFields::Of(clip::JsonValue(json), ""));
  if (!fields.Has("round_trip_ms"))
    return clip::Invalid("is not a result of d4rctl bench --json: round_trip_ms is missing");
  float format = 1;
  D4R_TRY(fields.Read("format", format));
  if (format != 1) return clip::Invalid("has format ", format, ", and this d4rctl reads format 1; update it");

  BenchReport report;
  Setup& setup = report.setup;
  D4R_TRY(ReadRequired(fields, "engine", setup.engine));
  D4R_TRY(ReadMakers(fields, setup.makers));
  D4R_TRY(ReadRequired(fields, "render", setup.render));
  D4R_TRY(ReadRequired(fields, "output", setup.output));
  D4R_TRY(fields.Read("backend", setup.device.backend));
  D4R_TRY(fields.Read("device", setup.device.name));
  D4R_TRY(fields.Read("target", setup.device.target));
  D4R_TRY(fields.Read("memory", setup.memory));
  D4R_TRY(ReadPercentiles(fields, "round_trip_ms", report.round_trip_ms));
  D4R_TRY(ReadPercentiles(fields, "device_ms", report.device_ms));
  D4R_TRY(ReadStages(fields, report.stages));
  return report;
}

std::vector<std::string> Differences(const Setup& before, const Setup& now) {
  std::vector<std::string> differences;
  const auto check = [&](const char* name, const std::string& was, const std::string& is) {
    if (!was.empty() && !absl::EqualsIgnoreCase(was, is))
      differences.push_back(absl::StrCat(name, " was ", was, " and is ", is));
  };
  check("engine", before.engine, now.engine);
  if (before.makers && now.makers) {
    check("weights", before.makers->weights.Id(), now.makers->weights.Id());
    check("modules", before.makers->ModuleIds(), now.makers->ModuleIds());
  } else if (now.makers && !now.makers->modules.empty()) {
    check("modules", "not recorded", now.makers->ModuleIds());
  }
  check("render", before.render.ToString(), now.render.ToString());
  check("output", before.output.ToString(), now.output.ToString());
  check("backend", before.device.backend, now.device.backend);
  check("device", before.device.name, now.device.name);
  check("target", before.device.target, now.device.target);
  check("memory", before.memory, now.memory);
  return differences;
}

}  // namespace

absl::StatusOr<BenchReport> ReadBaseline(const clip::Path& file) {
  D4R_TRY_ASSIGN(const std::string bytes, ReadFile(file, kMaxFileBytes));
  absl::StatusOr<BenchReport> report = Parse(bytes);
  D4R_TRY(clip::At(file.string(), report.status()));
  return report;
}

Comparison Compare(const clip::Path& file, const BenchReport& before, const BenchReport& now) {
  Comparison comparison = {.file = file,
                           .differences = Differences(before.setup, now.setup),
                           .totals = {{"round_trip_p50", before.round_trip_ms.p50, now.round_trip_ms.p50},
                                      {"round_trip_p99", before.round_trip_ms.p99, now.round_trip_ms.p99},
                                      {"device_p50", before.device_ms.p50, now.device_ms.p50},
                                      {"device_p99", before.device_ms.p99, now.device_ms.p99}}};
  std::vector<StageTime> unmatched = before.stages;
  for (const StageTime& stage : now.stages) {
    comparison.stages.push_back({stage.name, std::nullopt, stage.median_ms});
    if (const auto old = std::ranges::find(unmatched, stage.name, &StageTime::name); old != unmatched.end()) {
      comparison.stages.back().old_ms = old->median_ms;
      unmatched.erase(old);
    }
  }
  for (const StageTime& gone : unmatched)
    comparison.stages.push_back({gone.name, gone.median_ms, std::nullopt});
  return comparison;
}

}  // namespace d4r::ctl
