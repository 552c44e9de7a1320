// Records the launches of an engine's frames as they run.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engines/engine.h"
#include "engines/model/weight_file.h"
#include "engines/tools/capture/launch.h"
#include "engines/tools/capture/room.h"

namespace d4r::capture {

// Null takes every launch.
using Filter = std::function<bool(std::string_view stage, std::string_view kernel)>;

// Takes a launch whose stage is `word`, or whose kernel's name contains it.
Filter Matching(std::string word);

// The operands of one frame, copied to the host before and after each op. Enqueue waits for nothing, so a
// game's frame is late only by the time of those copies.
class Recording {
 public:
  Recording(std::string engine, int frame) : engine_(std::move(engine)), frame_(frame) {}

  // As view.Enqueue, with the same picture even if the room runs out. Call it once.
  absl::Status Enqueue(EngineView& view, Stream& stream, const Frame& frame, const Filter& filter, Room& room,
                       std::span<const std::unique_ptr<Event>> stage_ends = {});

  size_t size() const { return launches_.size(); }

  // Once the frame has run, if the room sufficed and while it lasts. `weights` is the engine's file.
  absl::StatusOr<Launch> Collect(size_t index, const WeightFile& weights) const;

 private:
  class Tap;
  struct Copy {
    DeviceAddress base;
    size_t bytes;
    bool is_host_word;
    bool read, written;
    const uint8_t* before = nullptr;
    const uint8_t* after = nullptr;
  };
  struct Pending {
    std::string stage;
    Op op;
    std::vector<Copy> copies;
  };

  std::string engine_;
  int frame_;
  std::vector<Pending> launches_;
};

// Runs one frame, waits for it and returns its launches.
absl::StatusOr<std::vector<Launch>> CaptureFrame(Device& device, Stream& stream, EngineView& view,
                                                 const Frame& frame, Recording recording,
                                                 const WeightFile& weights, const Filter& filter);

// Frames of engines/tools/scene/moving_scene.h. The default sizes divide into no tile or window.
struct Scene {
  Extent render = {59, 35};
  Extent output = {110, 66};
  int frames = 2;
  int first_captured = 0;  // earlier frames only make history
  int variant = 0;
  float brightness = 1;  // multiplies the colour
  // As Frame::exposure. With 0 it is measured, which undoes most of `brightness`.
  float exposure = 0;
  bool alpha = false;
  // The colour is taken as sRGB, the first two frames have a reactive mask, and the game pauses on the
  // second.
  bool options = false;
};

// Loads the engine on `device`, and plays the scene on a new view.
absl::StatusOr<std::vector<Launch>> CaptureScene(Device& device, std::string_view engine_name,
                                                 const std::filesystem::path& weights_dir, const Scene& scene,
                                                 const Filter& filter = nullptr);

}  // namespace d4r::capture
