// Plays the game's part for upscale and bench: holds frames in host or GPU memory and sends them through
// libd4r, one at a time.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "client/ctl/daemon/daemon.h"
#include "client/ctl/daemon/makers.h"
#include "client/ctl/game/gpu.h"
#include "d4r.h"
#include "proto/clip/clip.h"
#include "proto/clip/frame_reader.h"
#include "proto/command_line/command_line.h"

namespace d4r::ctl {

inline constexpr Option kEngineOption = {"engine", "NAME", "the engine (default: the daemon's)"};
inline constexpr Option kMemoryOption = {
    "memory", "auto|host|gpu",
    "where the frames are kept; gpu needs a GPU's back end; auto, the default, takes it if it can"};

struct GameDesc {
  std::string memory;  // as kMemoryOption
  clip::Size max_render;
  clip::Size output;
  clip::Precision precision = clip::Precision::kHalf;  // of all but depth, hit distance and the mask
  bool guides = false;
  bool reflection_guides = false;  // room for specular motion and hit distance too
  bool reactive = false;
  int input_sets = 1;
  // Its frames make one result: the player's controls leave it alone, and all must have the same makers.
  bool measures = true;
};

// What ran the frames, for reports.
struct Setup {
  std::string engine;
  std::optional<Makers> makers;  // from the first frame on, if the daemon names them
  DeviceInfo device;
  std::string memory;  // "host" or "gpu"
  bool private_daemon = false;
  clip::Size render;
  clip::Size output;
};

struct FrameTimes {
  std::string engine;
  double device_ms = 0;
  // Wall time from before the submit until the game has the output; in GPU memory, until a kernel of the game
  // has read it.
  double round_trip_ms = 0;
  std::vector<float> stage_ms;  // if asked for
};

// Use it on one thread.
class Game {
 public:
  // Connects, and makes and shares all of the game's own memory.
  static absl::StatusOr<std::unique_ptr<Game>> Create(const Daemon& daemon, const GameDesc& desc);

  // Create in two steps, for timing. The first opens the GPU and allocates there, as a game has done long
  // before it connects. Inputs in GPU memory may be written between them.
  static absl::StatusOr<std::unique_ptr<Game>> Prepare(const Daemon& daemon, const GameDesc& desc);
  absl::Status Join();

  // Once, before the first frame. An empty `engine` is the daemon's default; `flags` are D4R_VIEW_*.
  absl::Status CreateView(const std::string& engine, uint32_t flags);
  const d4r_view_info& view_info() const { return view_info_; }
  const Setup& setup() const { return setup_; }

  // Leaves out the pictures that are empty, and those that the GameDesc has no room for.
  absl::Status WriteInputs(int set, const clip::FramePixels& pixels);
  // Fails unless the engine made the picture: the library's fallback is an error here.
  absl::StatusOr<FrameTimes> Upscale(int set, const clip::FrameInfo& info, bool time_stages = false);
  // RGB, of the latest frame.
  absl::StatusOr<clip::Picture> ReadOutput();

 private:
  struct Input {
    clip::Picture clip::FramePixels::* picture;
    d4r_image d4r_frame::* role;
    d4r_image image;
    bool written = false;  // the frame has it
  };
  using InputSet = std::vector<Input>;

  Game(const Daemon& daemon, const GameDesc& desc);

  d4r_image Place(clip::Size size, d4r_format format);
  absl::Status Connect();
  absl::Status PrepareGpuMemory();
  // With --memory auto, notes the error and goes on in host memory.
  absl::Status FallBackToHost(const absl::Status& status);
  absl::Status MapWords();
  absl::Status Write(const d4r_image& image, const clip::Picture& picture);
  d4r_frame Describe(int set, const clip::FrameInfo& info) const;
  absl::Status AwaitOnGpu(const d4r_frame& frame, uint32_t number);
  absl::Status NoteMakers(const d4r_frame_result& result);
  absl::Status Check(d4r_status status) const;

  Setup setup_;
  const std::string socket_dir_;
  const std::string default_engine_;
  const bool insists_on_gpu_;
  const bool measures_;
  std::optional<d4r_frame_result> first_result_;

  // One buffer holds, in this order, a word for the tiny kernel to write, the inputs and the output.
  size_t buffer_bytes_ = sizeof(uint32_t);
  std::vector<InputSet> inputs_;
  d4r_image output_ = {};
  clip::Size output_size_;  // of the latest frame
  d4r_buffer buffer_ = 0;
  std::byte* host_ = nullptr;  // the buffer, or `staging_` if that is on the GPU
  std::vector<std::byte> staging_;

  d4r_view view_ = 0;
  d4r_view_info view_info_ = {.size = sizeof(d4r_view_info)};

  SharedGpuMemory gpu_memory_;
  GpuAddress ready_word_ = 0;
  GpuAddress done_word_ = 0;

  // Destroyed from the bottom up: the GPU may need the watchdog to end a wait, and both need the client.
  std::unique_ptr<d4r_client, decltype(&d4r_client_destroy)> client_{nullptr, d4r_client_destroy};
  std::jthread watchdog_;
  std::unique_ptr<Gpu> gpu_;  // null with host memory
};

}  // namespace d4r::ctl
