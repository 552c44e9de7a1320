// What the benchmarks of the Vulkan layer share.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "tests/client/vulkan/layer/game/view.h"

namespace d4r::layer_test {

struct BenchOptions {
  Driver driver = Driver::kSystem;
  ViewOptions view = {.render = {1920, 1080}, .output = {3840, 2160}, .halves = true, .needs_daemon = true};
  int repeats = 0;
  int threads = 0;
  double cpu_ms = 8;
  double gpu_ms = 6;
};

// Each prints lines of JSON, and throws std::runtime_error if it has not measured what it should.
void BenchCommands(const BenchOptions& options);
void BenchFrame(const BenchOptions& options);
void BenchGame(const BenchOptions& options);

using Clock = std::chrono::steady_clock;

inline double MsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double Percentile(std::vector<double> samples, double percent);
// {"p50": ..., "p99": ...}
std::string Spread(const std::vector<double>& samples);

// Opens the view, or throws with the layer's reason.
void MustOpen(View& view);
void MustRecord(View& view, VkCommandBuffer commands);
// Fills the colour image with noise.
void Paint(Gpu& gpu, const View& view);

// The GPU's time between two places in a command buffer.
class Stopwatch {
 public:
  explicit Stopwatch(Gpu& gpu) : gpu_(gpu), queries_(gpu.MakeQueries(VK_QUERY_TYPE_TIMESTAMP, 2)) {}

  void Start(VkCommandBuffer commands) const;
  void Stop(VkCommandBuffer commands) const;
  double ReadMs() const;

 private:
  const Gpu& gpu_;
  VkQueryPool queries_;
};

// What the running daemon has upscaled since this was made, for all of its clients.
class EngineTally {
 public:
  EngineTally() : start_(Read()) {}

  // The engine's mean time. Throws unless it has run exactly so many frames.
  double MeanMs(int frames) const;

 private:
  struct Sums {
    double frames = 0;
    double seconds = 0;
  };
  static Sums Read();

  Sums start_;
};

}  // namespace d4r::layer_test
