// An engine is a network with its front and back stages, loaded on one device. Threading: one thread at a
// time for each object.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "engines/temporal/frame.h"
#include "kernels/device/device.h"

namespace d4r {

class TemporalStages;
class TileSource;
class WeightFile;

// One stream of frames: its history and scratch memory. Must not outlive its engine.
class EngineView {
 public:
  virtual ~EngineView() = default;

  // Validates and enqueues one frame; allocates nothing. A refused frame enqueues nothing and keeps the
  // history. All frames of a view go to one stream. `stage_ends` is empty, or has an event for each stage.
  virtual absl::Status Enqueue(Stream& stream, const Frame& frame,
                               std::span<const std::unique_ptr<Event>> stage_ends = {}) = 0;

  virtual std::span<const std::string> stage_names() const = 0;
  // Counts the history, shared or not.
  virtual size_t device_bytes() const = 0;
  // Finished frames in which a value that was not finite, or negative, had to be replaced.
  virtual uint32_t repaired_frames() const = 0;

  // What a successor shares; null if there is nothing to carry over. From any thread, even during Enqueue.
  virtual std::shared_ptr<TemporalStages> temporal() const = 0;
};

class Engine {
 public:
  virtual ~Engine() = default;

  // Makes every allocation that the view will need.
  //
  // A `predecessor` is a view of any engine, with the same device and `desc`. The new view shares its history
  // and its count of repaired frames, and touches neither, so another thread may go on running the
  // predecessor during this call. From then on the two count as one object with one stream: either may run
  // the next frame, and either may be destroyed first.
  virtual absl::StatusOr<std::unique_ptr<EngineView>> CreateView(const ViewDesc& desc,
                                                                 const EngineView* predecessor = nullptr) = 0;
  // Has `view`, which any Engine of the same name may have made, take this one's weights for the frames that
  // are enqueued from now on. They must end before this object does.
  virtual void LendWeights(EngineView& /*view*/) const {}
  // For later views, in place of the default tiles. An engine that runs no ProductOp never asks it.
  virtual void TakeTilesFrom(const std::shared_ptr<const TileSource>& /*tiles*/) {}
  // Of the weights.
  virtual size_t device_bytes() const = 0;
};

struct EngineInfo {
  std::string_view name;
  std::string_view description;
  std::string_view precision;
  bool needs_guides = false;  // refuses frames that fail ValidateGuides
  bool one_pass = false;      // its network is OnePassOp
};

// The first is the default.
std::span<const EngineInfo> ListEngines();

// `name` is matched in any letter case.
absl::StatusOr<const EngineInfo*> FindEngine(std::string_view name);

// Unimplemented, with the reason, if the device has no kernels for the engine.
absl::Status CheckKernelsFor(const EngineInfo& engine, const DeviceInfo& device);

// `weights` is the file, or a folder with <name in lower case>.safetensors.
absl::StatusOr<WeightFile> OpenWeights(std::string_view name, const std::filesystem::path& weights);

// The file in `folder` that the engine takes on this device: <name>-slim.safetensors where the device prefers
// that and the folder has it. A `folder` that is a file is returned as it is.
std::filesystem::path DefaultWeights(const EngineInfo& engine, const DeviceInfo& device,
                                     const std::filesystem::path& folder);

// The engine that the file names.
absl::StatusOr<std::unique_ptr<Engine>> LoadEngine(Device& device, const WeightFile& file);
absl::StatusOr<std::unique_ptr<Engine>> LoadEngine(std::string_view name, Device& device,
                                                   const std::filesystem::path& weights);

}  // namespace d4r
