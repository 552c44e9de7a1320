#include "client/ctl/daemon/metric_samples.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace d4r::ctl {
namespace {

absl::string_view TakeUntil(absl::string_view& rest, absl::string_view stops) {
  const absl::string_view taken = rest.substr(0, rest.find_first_of(stops));
  rest.remove_prefix(taken.size());
  return taken;
}

// name{label="value",...} number
std::optional<MetricSample> ParseSample(absl::string_view rest) {
  MetricSample sample = {.name = std::string(TakeUntil(rest, "{ "))};
  while (absl::ConsumePrefix(&rest, "{") || absl::ConsumePrefix(&rest, ",")) {
    std::string& value = sample.labels[std::string(TakeUntil(rest, "="))];
    if (!absl::ConsumePrefix(&rest, "=\"")) return std::nullopt;
    while (!absl::ConsumePrefix(&rest, "\"")) {
      const bool escaped = absl::ConsumePrefix(&rest, "\\");
      if (rest.empty()) return std::nullopt;
      value += escaped && rest[0] == 'n' ? '\n' : rest[0];
      rest.remove_prefix(1);
    }
  }
  absl::ConsumePrefix(&rest, "}");
  rest = absl::StripLeadingAsciiWhitespace(rest);
  if (!absl::SimpleAtod(TakeUntil(rest, " "), &sample.value)) return std::nullopt;
  return sample;
}

}  // namespace

absl::StatusOr<std::vector<MetricSample>> ParseMetricSamples(absl::string_view text) {
  std::vector<MetricSample> samples;
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipWhitespace())) {
    if (line[0] == '#') continue;
    std::optional<MetricSample> sample = ParseSample(line);
    if (!sample) return absl::InternalError(absl::StrCat("the daemon sent a malformed metric: ", line));
    samples.push_back(*std::move(sample));
  }
  return samples;
}

}  // namespace d4r::ctl
