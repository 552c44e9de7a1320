// What the daemon tells Prometheus. The labels `game` and `module` take values from outside, and are bounded
// as series_table.h says; all others are fixed. Usable from any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "kernels/device/device.h"

namespace prometheus {
class Collectable;
}

namespace d4r {

// Of one engine.
struct FrameSample {
  double device_seconds = 0;
  double round_trip_seconds = 0;
  double queue_seconds = 0;
  uint32_t repaired = 0;
};

enum class ErrorKind : uint8_t { kConnection, kCall, kProtocol };

enum class NativeOutcome : uint8_t { kServed, kNotListed, kNoManifest, kBadFile };

enum class CacheKind : uint8_t { kWarmViews, kSelfTest, kModuleGate, kNativeKernels };

enum class Level : uint8_t { kWeightBytes, kWarmViewBytes, kNativeKernelBytes };

enum class ModuleEvent : uint8_t { kPassed, kRefused, kLoaded, kFrame, kRolledBack, kNotFinite, kFault };

// Holding one keeps its series in the output.
struct GameSeries;
struct ModuleSeries;

class Metrics {
 public:
  // `device` is asked for its memory at each scrape. Engines are later named by their index.
  Metrics(Device& device, const std::string& backend_reason, std::span<const std::string> engine_names);
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;

  std::shared_ptr<prometheus::Collectable> collectable() const;
  // In Prometheus's text format.
  std::string Text() const;

  // `name` must be UTF-8. Clients of one name share their series.
  std::shared_ptr<GameSeries> OfGame(const std::string& name);
  std::shared_ptr<ModuleSeries> OfModule(const std::string& id);

  void CountFrame(size_t engine, GameSeries& game, const FrameSample& sample);
  // `seconds` is the client's word, and is left out unless it is plausible.
  void CountPause(size_t engine, GameSeries& game, double seconds);
  void CountStages(size_t engine, std::span<const std::string> names, std::span<const float> milliseconds);
  void CountModuleFrame(ModuleSeries& series, double device_seconds);
  void CountFailedFrame(GameSeries& game, absl::StatusCode code);
  // The daemon was late for `late` of them, and absent for the rest.
  void CountFallbackFrames(GameSeries& game, uint32_t frames, uint32_t late);
  void CountLookup(CacheKind cache, bool hit);
  void CountError(ErrorKind kind);
  void CountNativeKernel(NativeOutcome outcome);
  void CountSwitch(size_t to_engine);
  void Count(ModuleEvent event);
  void Add(Level level, double change);
  void Withhold(const std::string& engine);
  // In place of those that were named before. One thread at a time.
  void NameWeights(const std::string& engine, const std::string& sha256, const std::string& path);

  // Something, with the `bytes` that it holds, comes (+1) or goes (-1).
  void AddClient(GameSeries& game, int change);
  void AddBuffer(GameSeries& game, size_t bytes, int change);
  void AddView(size_t engine, GameSeries& game, size_t bytes, int change);
  void AddModule(ModuleSeries& series, int change);

 private:
  class Series;

  std::shared_ptr<Series> series_;
};

}  // namespace d4r
