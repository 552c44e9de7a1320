#include "daemon/metrics/samples.h"

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <cmath>

#include "absl/strings/str_cat.h"

namespace d4r {
namespace {

void Append(const prometheus::MetricFamily& family, const prometheus::ClientMetric& metric,
            std::vector<MetricSample>& samples) {
  const auto add = [&](const char* suffix, double value) -> MetricSample& {
    MetricSample& sample = samples.emplace_back(MetricSample{.name = family.name + suffix, .value = value});
    for (const auto& label : metric.label) sample.labels.emplace_back(label.name, label.value);
    return sample;
  };
  if (family.type != prometheus::MetricType::Histogram) {
    add("", family.type == prometheus::MetricType::Counter ? metric.counter.value : metric.gauge.value);
    return;
  }
  add("_count", static_cast<double>(metric.histogram.sample_count));
  add("_sum", metric.histogram.sample_sum);
  for (const auto& bucket : metric.histogram.bucket) {
    add("_bucket", static_cast<double>(bucket.cumulative_count))
        .labels.emplace_back("le",
                             std::isinf(bucket.upper_bound) ? "+Inf" : absl::StrCat(bucket.upper_bound));
  }
}

}  // namespace

std::vector<MetricSample> SamplesOf(const Metrics& metrics) {
  std::vector<MetricSample> samples;
  for (const prometheus::MetricFamily& family : metrics.collectable()->Collect()) {
    for (const prometheus::ClientMetric& metric : family.metric) Append(family, metric, samples);
  }
  return samples;
}

}  // namespace d4r
