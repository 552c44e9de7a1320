#include "daemon/metrics/series.h"

#include "absl/strings/str_cat.h"
#include "proto/protocol.h"

namespace d4r {
namespace {

// From a fast GPU to a large frame on the CPU.
const Histogram::BucketBoundaries kSecondBuckets = {0.0001, 0.0002, 0.0003, 0.0005, 0.00075, 0.001, 0.0015,
                                                    0.002,  0.003,  0.005,  0.008,  0.016,   0.033, 0.066,
                                                    0.125,  0.25,   0.5,    1,      2,       5};

// A frame that has the device to itself waits for microseconds.
const Histogram::BucketBoundaries kWaitBuckets = {0.00001, 0.00003, 0.0001, 0.0003, 0.001, 0.002, 0.004,
                                                  0.008,   0.016,   0.033,  0.125,  0.5,   2};

}  // namespace

FailureCounters::FailureCounters(prometheus::Family<Counter>& family, const prometheus::Labels& labels) {
  const auto add = [&](const char* reason) {
    prometheus::Labels all = labels;
    all["reason"] = reason;
    return &family.Add(all);
  };
  invalid_ = add("invalid");
  not_ready_ = add("not_ready");
  cancelled_ = add("cancelled");
  device_ = add("device");
}

Counter& FailureCounters::For(absl::StatusCode code) const {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kUnimplemented:  // no guides for the engine that the view was switched to
      return *invalid_;
    case absl::StatusCode::kDeadlineExceeded:
      return *not_ready_;
    case absl::StatusCode::kCancelled:
      return *cancelled_;
    default:
      return *device_;
  }
}

GameSeries::GameSeries(std::shared_ptr<prometheus::Registry> registry, const std::string& name,
                       std::span<const std::string> engine_names)
    : Families(std::move(registry)) {
  const prometheus::Labels game = {{"game", name}};
  const auto with = [&](const char* label, const std::string& value) {
    return prometheus::Labels{{"game", name}, {label, value}};
  };
  auto& by_engine = Counters("d4r_game_frames_total", "A game's frames that an engine upscaled.");
  for (const std::string& engine : engine_names) frames.push_back(&by_engine.Add(with("engine", engine)));
  failed = {Counters("d4r_game_failed_frames_total", "A game's frames that were answered with an error."),
            game};
  auto& fallbacks = Counters("d4r_game_fallback_frames_total", "Frames that a game did without the daemon.");
  absent = &fallbacks.Add(with("reason", "absent"));
  late = &fallbacks.Add(with("reason", "late"));
  device_seconds = &Histograms("d4r_game_device_seconds", "Time of a game's frame on the device.")
                        .Add(game, kSecondBuckets);
  round_trip_seconds = &Histograms("d4r_game_round_trip_seconds", "Time from a game's submit to the answer.")
                            .Add(game, kSecondBuckets);
  queue_seconds =
      &Histograms("d4r_game_queue_wait_seconds", "Time from the arrival of a game's frame to its start.")
           .Add(game, kWaitBuckets);
  pause_seconds = &Histograms("d4r_game_pause_seconds", "Time from the cut in a game's queue to the resume.")
                       .Add(game, kSecondBuckets);
  clients = &Gauges("d4r_game_clients", "Connected clients of this name.").Add(game);
  auto& memory = Gauges("d4r_game_memory_bytes", "A game's memory by its use.");
  view_bytes = &memory.Add(with("use", "views"));
  buffer_bytes = &memory.Add(with("use", "buffers"));
}

ModuleSeries::ModuleSeries(std::shared_ptr<prometheus::Registry> registry, const std::string& id)
    : Families(std::move(registry)),
      device_seconds(Histograms("d4r_module_device_seconds", "Time of a whole frame that ran a module.")
                         .Add({{"module", id}}, kSecondBuckets)),
      in_service(Gauges("d4r_module_in_service", "1 while a module is in service.").Add({{"module", id}})) {}

Metrics::Series::Series(Device& device, const std::string& backend_reason,
                        std::span<const std::string> engine_names)
    : Families(std::make_shared<prometheus::Registry>()),
      names_of_engines(engine_names.begin(), engine_names.end()),
      device_(device) {
  AddInfoSeries(backend_reason);
  AddEngineSeries(engine_names);
  AddErrorSeries();
  AddLevelSeries();
  AddModuleSeries();
  AddNativeKernelSeries();
  AddCacheSeries();
}

std::vector<prometheus::MetricFamily> Metrics::Series::Collect() const {
  if (const auto bytes = device_.MemoryInUse(); bytes.ok()) in_use_->Set(static_cast<double>(*bytes));
  std::vector<prometheus::MetricFamily> families = registry().Collect();
  games.CollectInto(families);
  modules.CollectInto(families);
  return families;
}

Metrics::Series::OfStage Metrics::Series::Stage(size_t engine, const std::string& name) {
  const std::scoped_lock lock(stages_mutex_);
  std::map<std::string, OfStage>& known = stages_[engine];
  if (const auto found = known.find(name); found != known.end()) return found->second;
  const prometheus::Labels labels = {{"engine", names_of_engines[engine]}, {"stage", name}};
  return known.emplace(name, OfStage{stage_seconds_->Add(labels), stage_runs_->Add(labels)}).first->second;
}

void Metrics::Series::AddInfoSeries(const std::string& backend_reason) {
  const DeviceInfo& device = device_.info();
  Gauges("d4r_info", "The release and the device; always 1.")
      .Add({{"version", D4R_RELEASE},
            {"backend", device.backend},
            {"backend_reason", backend_reason},
            {"device", device.name},
            {"target", device.target},
            {"pci_address", device.pci_address},
            {"driver", device.driver_version}})
      .Set(1);
  Gauges("d4r_build_info", "How the daemon was built; always 1.")
      .Add({{"version", D4R_RELEASE}, {"protocol", absl::StrCat(D4R_PROTOCOL)}, {"compiler", __VERSION__}})
      .Set(1);
  Gauges("d4r_start_time_seconds", "When counting began, in seconds since 1970.").Add({}).SetToCurrentTime();
}

void Metrics::Series::AddEngineSeries(std::span<const std::string> engine_names) {
  auto& frames = Counters("d4r_frames_total", "Frames upscaled by an engine.");
  auto& repaired = Counters("d4r_repaired_frames_total", "Frames with input values that had to be replaced.");
  auto& device = Histograms("d4r_device_seconds", "Time of all of a frame's stages on the device.");
  auto& round_trip = Histograms("d4r_round_trip_seconds", "Time from a frame's submit to its answer.");
  auto& queue = Histograms("d4r_queue_wait_seconds", "Time from a frame's arrival to its start.");
  auto& pause =
      Histograms("d4r_pause_seconds", "Time from the cut to the resume: what a frame costs its game.");
  auto& switches = Counters("d4r_engine_switches_total", "Views that were switched to an engine.");
  auto& views = Gauges("d4r_engine_views", "Views whose next frame will run on an engine.");
  served = &Gauges("d4r_engine_served", "1 if an engine is served, 0 if the self-test withholds it.");
  weights = &Gauges("d4r_weights_info", "The weights that an engine runs on; always 1.");
  for (const std::string& name : engine_names) {
    const prometheus::Labels labels = {{"engine", name}};
    engines.push_back({frames.Add(labels), repaired.Add(labels), device.Add(labels, kSecondBuckets),
                       round_trip.Add(labels, kSecondBuckets), queue.Add(labels, kWaitBuckets),
                       pause.Add(labels, kSecondBuckets), switches.Add(labels), views.Add(labels)});
    served->Add(labels).Set(1);
  }
  withheld_engines = &Gauges("d4r_withheld_engines", "Engines that have not passed the self-test.").Add({});
  stage_seconds_ =
      &Counters("d4r_stage_seconds_total", "Device time of a stage, in frames that asked for it.");
  stage_runs_ = &Counters("d4r_stage_runs_total", "Runs of a stage that were timed.");
}

void Metrics::Series::AddErrorSeries() {
  fallback_frames =
      &Counters("d4r_fallback_frames_total", "Frames that clients did while the daemon was absent or late.")
           .Add({});
  failed_frames = {Counters("d4r_failed_frames_total", "Frames that the daemon answered with an error."), {}};
  auto& family = Counters("d4r_errors_total", "Refused connections, failed calls and broken sessions.");
  errors = {{ErrorKind::kConnection, &family.Add({{"kind", "connection"}})},
            {ErrorKind::kCall, &family.Add({{"kind", "call"}})},
            {ErrorKind::kProtocol, &family.Add({{"kind", "protocol"}})}};
}

void Metrics::Series::AddLevelSeries() {
  auto& memory = Gauges("d4r_memory_bytes", "Memory by its use; buffers belong to the clients.");
  clients = &Gauges("d4r_clients", "Connected clients.").Add({});
  buffers = &Gauges("d4r_buffers", "Buffers of all clients.").Add({});
  buffer_bytes = &memory.Add({{"use", "buffers"}});
  levels = {{Level::kWeightBytes, &memory.Add({{"use", "weights"}})},
            {Level::kWarmViewBytes, &memory.Add({{"use", "plans"}})}};
  views = &Gauges("d4r_views", "Views of all clients.").Add({});
  view_bytes = &memory.Add({{"use", "views"}});
  in_use_ = &Gauges("d4r_device_memory_in_use_bytes",
                    "The daemon's allocations; on CUDA, the driver's count for every process.")
                 .Add({});
}

void Metrics::Series::AddModuleSeries() {
  using enum ModuleEvent;
  modules_in_service = &Gauges("d4r_modules", "Modules in service.").Add({});
  auto& checks = Counters("d4r_module_checks_total", "Modules that were taken through the gate.");
  auto& rollbacks = Counters("d4r_module_rollbacks_total", "Modules that were taken out of service.");
  module_events = {
      {kPassed, &checks.Add({{"result", "passed"}})},
      {kRefused, &checks.Add({{"result", "failed"}})},
      {kLoaded, &Counters("d4r_module_loads_total", "Modules that were put in service.").Add({})},
      {kFrame, &Counters("d4r_module_frames_total", "Frames that ran a module.").Add({})},
      {kRolledBack, &rollbacks.Add({{"cause", "asked"}})},
      {kNotFinite, &rollbacks.Add({{"cause", "not_finite"}})},
      {kFault, &rollbacks.Add({{"cause", "fault"}})}};
}

void Metrics::Series::AddNativeKernelSeries() {
  auto& served =
      Counters("d4r_native_kernels_served_total", "Native kernels that the CUDA bridge was given.");
  auto& declined =
      Counters("d4r_native_kernels_declined_total", "Native kernels that exist but were not given.");
  native_kernels = {{NativeOutcome::kServed, &served.Add({})},
                    {NativeOutcome::kNotListed, &declined.Add({{"reason", "not_listed"}})},
                    {NativeOutcome::kNoManifest, &declined.Add({{"reason", "no_manifest"}})},
                    {NativeOutcome::kBadFile, &declined.Add({{"reason", "bad_file"}})}};
  levels[Level::kNativeKernelBytes] =
      &Gauges("d4r_native_kernel_bytes", "Native kernels that are kept in the host's memory.").Add({});
}

void Metrics::Series::AddCacheSeries() {
  using enum CacheKind;
  auto& family = Counters("d4r_cache_lookups_total", "Times that a cache had what was needed, or had not.");
  for (const auto& [cache, name] : {std::pair{kWarmViews, "plans"},
                                    {kSelfTest, "self_test"},
                                    {kModuleGate, "module_gate"},
                                    {kNativeKernels, "native_kernels"}}) {
    lookups[{cache, true}] = &family.Add({{"cache", name}, {"result", "hit"}});
    lookups[{cache, false}] = &family.Add({{"cache", name}, {"result", "miss"}});
  }
}

}  // namespace d4r
