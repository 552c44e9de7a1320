#include "daemon/metrics/metrics.h"

#include <prometheus/text_serializer.h>

#include <algorithm>
#include <utility>

#include "daemon/metrics/series.h"

namespace d4r {
namespace {

// One longer pause, as of a game in a debugger, would spoil the sum for good.
constexpr double kLongestPauseSeconds = 60;

}  // namespace

Metrics::Metrics(Device& device, const std::string& backend_reason, std::span<const std::string> engine_names)
    : series_(std::make_shared<Series>(device, backend_reason, engine_names)) {}

std::shared_ptr<prometheus::Collectable> Metrics::collectable() const { return series_; }

std::string Metrics::Text() const { return prometheus::TextSerializer().Serialize(series_->Collect()); }

std::shared_ptr<GameSeries> Metrics::OfGame(const std::string& name) {
  // To Prometheus, an empty label is none.
  return series_->games.Get(name.empty() ? "(unnamed)" : name, series_->names_of_engines);
}

std::shared_ptr<ModuleSeries> Metrics::OfModule(const std::string& id) { return series_->modules.Get(id); }

void Metrics::CountFrame(size_t engine, GameSeries& game, const FrameSample& sample) {
  const Series::OfEngine& series = series_->engines[engine];
  series.frames.Increment();
  series.repaired.Increment(sample.repaired);
  series.device_seconds.Observe(sample.device_seconds);
  series.round_trip_seconds.Observe(sample.round_trip_seconds);
  series.queue_seconds.Observe(sample.queue_seconds);
  game.frames[engine]->Increment();
  game.device_seconds->Observe(sample.device_seconds);
  game.round_trip_seconds->Observe(sample.round_trip_seconds);
  game.queue_seconds->Observe(sample.queue_seconds);
}

void Metrics::CountPause(size_t engine, GameSeries& game, double seconds) {
  const bool plausible = seconds > 0 && seconds <= kLongestPauseSeconds;  // NaN is not
  if (!plausible) return;
  series_->engines[engine].pause_seconds.Observe(seconds);
  game.pause_seconds->Observe(seconds);
}

void Metrics::CountStages(size_t engine, std::span<const std::string> names,
                          std::span<const float> milliseconds) {
  for (size_t i = 0; i < milliseconds.size(); ++i) {
    const Series::OfStage stage = series_->Stage(engine, names[i]);
    stage.seconds.Increment(milliseconds[i] / 1e3);
    stage.runs.Increment();
  }
}

void Metrics::CountModuleFrame(ModuleSeries& series, double device_seconds) {
  series.device_seconds.Observe(device_seconds);
}

void Metrics::CountFailedFrame(GameSeries& game, absl::StatusCode code) {
  series_->failed_frames.For(code).Increment();
  game.failed.For(code).Increment();
}

void Metrics::CountFallbackFrames(GameSeries& game, uint32_t frames, uint32_t late) {
  late = std::min(late, frames);  // both are the client's word
  series_->fallback_frames->Increment(frames);
  game.absent->Increment(frames - late);
  game.late->Increment(late);
}

void Metrics::CountLookup(CacheKind cache, bool hit) { series_->lookups.at({cache, hit})->Increment(); }

void Metrics::CountError(ErrorKind kind) { series_->errors.at(kind)->Increment(); }

void Metrics::CountNativeKernel(NativeOutcome outcome) { series_->native_kernels.at(outcome)->Increment(); }

void Metrics::CountSwitch(size_t to_engine) { series_->engines[to_engine].switches.Increment(); }

void Metrics::Count(ModuleEvent event) { series_->module_events.at(event)->Increment(); }

void Metrics::Add(Level level, double change) { series_->levels.at(level)->Increment(change); }

void Metrics::Withhold(const std::string& engine) {
  series_->withheld_engines->Increment();
  series_->served->Add({{"engine", engine}}).Set(0);
}

void Metrics::NameWeights(const std::string& engine, const std::string& sha256, const std::string& path) {
  Gauge& named = series_->weights->Add({{"engine", engine}, {"sha256", sha256}, {"path", path}});
  named.Set(1);
  Gauge* before = std::exchange(series_->weights_of_engine[engine], &named);
  if (before != nullptr && before != &named) series_->weights->Remove(before);
}

void Metrics::AddClient(GameSeries& game, int change) {
  series_->clients->Increment(change);
  game.clients->Increment(change);
}

void Metrics::AddBuffer(GameSeries& game, size_t bytes, int change) {
  series_->buffers->Increment(change);
  series_->buffer_bytes->Increment(static_cast<double>(bytes) * change);
  game.buffer_bytes->Increment(static_cast<double>(bytes) * change);
}

void Metrics::AddView(size_t engine, GameSeries& game, size_t bytes, int change) {
  series_->engines[engine].views.Increment(change);
  series_->views->Increment(change);
  series_->view_bytes->Increment(static_cast<double>(bytes) * change);
  game.view_bytes->Increment(static_cast<double>(bytes) * change);
}

void Metrics::AddModule(ModuleSeries& series, int change) {
  series_->modules_in_service->Increment(change);
  series.in_service.Increment(change);
}

}  // namespace d4r
