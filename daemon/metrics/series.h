// The series behind Metrics. series.cc has their names, labels and help.
#pragma once

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <map>
#include <mutex>
#include <vector>

#include "daemon/metrics/metrics.h"
#include "daemon/metrics/series_table.h"

namespace d4r {

using prometheus::Counter;
using prometheus::Gauge;
using prometheus::Histogram;

// Makes families in a registry, and keeps it alive.
class Families {
 public:
  explicit Families(std::shared_ptr<prometheus::Registry> registry) : registry_(std::move(registry)) {}

  prometheus::Family<Counter>& Counters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(*registry_);
  }
  prometheus::Family<Gauge>& Gauges(const char* name, const char* help) {
    return prometheus::BuildGauge().Name(name).Help(help).Register(*registry_);
  }
  prometheus::Family<Histogram>& Histograms(const char* name, const char* help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(*registry_);
  }
  const prometheus::Registry& registry() const { return *registry_; }

 private:
  std::shared_ptr<prometheus::Registry> registry_;
};

class FailureCounters {
 public:
  FailureCounters() = default;
  FailureCounters(prometheus::Family<Counter>& family, const prometheus::Labels& labels);

  Counter& For(absl::StatusCode code) const;

 private:
  Counter* invalid_ = nullptr;
  Counter* not_ready_ = nullptr;
  Counter* cancelled_ = nullptr;
  Counter* device_ = nullptr;
};

struct GameSeries : private Families {
  GameSeries(std::shared_ptr<prometheus::Registry> registry, const std::string& name,
             std::span<const std::string> engine_names);

  std::vector<Counter*> frames;  // by engine
  FailureCounters failed;
  Counter *absent, *late;
  Histogram *device_seconds, *round_trip_seconds, *queue_seconds, *pause_seconds;
  Gauge *clients, *view_bytes, *buffer_bytes;
};

struct ModuleSeries : private Families {
  ModuleSeries(std::shared_ptr<prometheus::Registry> registry, const std::string& id);

  Histogram& device_seconds;
  Gauge& in_service;
};

class Metrics::Series final : public prometheus::Collectable, private Families {
 public:
  struct OfEngine {
    Counter& frames;
    Counter& repaired;
    Histogram& device_seconds;
    Histogram& round_trip_seconds;
    Histogram& queue_seconds;
    Histogram& pause_seconds;
    Counter& switches;
    Gauge& views;
  };
  struct OfStage {
    Counter& seconds;
    Counter& runs;
  };

  Series(Device& device, const std::string& backend_reason, std::span<const std::string> engine_names);

  std::vector<prometheus::MetricFamily> Collect() const override;
  // Only a view knows its engine's stages. They are remembered here, since a scrape locks the family.
  OfStage Stage(size_t engine, const std::string& name);

  const std::vector<std::string> names_of_engines;
  std::vector<OfEngine> engines;
  SeriesTable<GameSeries> games;
  SeriesTable<ModuleSeries> modules;
  prometheus::Family<Gauge>* served = nullptr;
  prometheus::Family<Gauge>* weights = nullptr;
  std::map<std::string, Gauge*> weights_of_engine;
  Counter* fallback_frames = nullptr;
  FailureCounters failed_frames;
  std::map<ErrorKind, Counter*> errors;
  std::map<Level, Gauge*> levels;
  std::map<ModuleEvent, Counter*> module_events;
  std::map<NativeOutcome, Counter*> native_kernels;
  std::map<std::pair<CacheKind, bool>, Counter*> lookups;
  Gauge* withheld_engines = nullptr;
  Gauge* modules_in_service = nullptr;
  Gauge* clients = nullptr;
  Gauge* buffers = nullptr;
  Gauge* buffer_bytes = nullptr;
  Gauge* views = nullptr;
  Gauge* view_bytes = nullptr;

 private:
  void AddInfoSeries(const std::string& backend_reason);
  void AddEngineSeries(std::span<const std::string> engine_names);
  void AddErrorSeries();
  void AddLevelSeries();
  void AddModuleSeries();
  void AddNativeKernelSeries();
  void AddCacheSeries();

  Device& device_;
  Gauge* in_use_ = nullptr;
  prometheus::Family<Counter>* stage_seconds_ = nullptr;
  prometheus::Family<Counter>* stage_runs_ = nullptr;
  std::mutex stages_mutex_;
  std::map<size_t, std::map<std::string, OfStage>> stages_;
};

}  // namespace d4r
