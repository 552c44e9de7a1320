// What a replay has found, and how it is printed.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engines/tools/capture/difference.h"
#include "engines/tools/capture/relations.h"

namespace d4r::replay {

// Of an allocation of a foreign dump, whose elements nobody knows.
struct ByteDifference {
  size_t allocation;
  size_t bytes;
  size_t changed;  // by the launch
  bool compared;   // the dump has expected/ for it
  size_t different;
  size_t first;  // of those
};

struct LaunchReport {
  bool differs() const;

  std::string dump;  // its folder's name; empty for a clip
  std::string kernel;
  std::string engine, layer;  // empty for a foreign dump
  int frame = 0;
  bool replaced = false;            // it ran on --code
  std::vector<float> milliseconds;  // sorted; empty if it did not run
  std::vector<capture::Difference> outputs;
  std::vector<ByteDifference> allocations;
  std::string fault;  // why it did not run, or what it did that no kernel may
};

// The frames of a clip that ran whole and undisturbed.
struct FrameTimes {
  std::vector<std::string> layers;
  std::vector<std::vector<float>> milliseconds;  // [frame][layer]
};

// Those that a clip was played on. Dumps hold their own.
struct WeightsName {
  std::string sha256, path;
};

struct Report {
  DeviceInfo device;
  std::string against;
  FrameTimes frames;
  WeightsName weights;
  std::vector<LaunchReport> launches;
};

// With `json`, an `error` that is not empty becomes a field.
void Print(const Report& report, bool json, const std::string& error);
void Print(const std::vector<capture::Relations>& relations, uint32_t wave, bool json);
void PrintPhases(const capture::Launch& launch, const std::vector<std::string>& products,
                 const std::string& file, bool json);
void PrintJsonError(const std::string& message);

// In the Trace Event format, which Perfetto opens.
absl::Status WriteTrace(const std::filesystem::path& file, const Report& report);

}  // namespace d4r::replay
