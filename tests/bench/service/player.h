// Plays a game's part, as Game does, but with any number of views, and with each step of a frame in the
// caller's hands. Use a player and its tracks on one thread.
#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <thread>

#include "client/ctl/game/gpu.h"
#include "d4r.h"
#include "tests/bench/service/calls.h"
#include "tests/bench/service/footage.h"

namespace d4r::ctl {

using Clock = std::chrono::steady_clock;

inline double Milliseconds(Clock::duration time) {
  return std::chrono::duration<double, std::milli>(time).count();
}

class Player {
 public:
  // With `gpu_memory`, its tracks are on the daemon's GPU.
  static absl::StatusOr<std::unique_ptr<Player>> Connect(const Server& server, bool gpu_memory);

  d4r_client* client() const { return client_.get(); }
  bool gpu_memory() const { return context_ != nullptr; }
  absl::StatusOr<std::unique_ptr<Gpu>> OpenStream() const;
  absl::Status Check(d4r_status status) const;

 private:
  DeviceInfo device_;
  std::unique_ptr<Gpu> context_;  // keeps the GPU open between tracks
  std::unique_ptr<d4r_client, decltype(&d4r_client_destroy)> client_{nullptr, d4r_client_destroy};
  std::jthread watchdog_;
};

// A buffer and a view, with one frame at a time. The player and the footage must outlive it.
class Track {
 public:
  // Makes the buffer, and writes the first frame's inputs.
  static absl::StatusOr<std::unique_ptr<Track>> Create(Player& player, const Footage& footage, bool by_words);
  ~Track();

  absl::Status OpenView(const std::string& engine);

  // The steps of the footage's next frame. If it is ordered by words, its inputs are written only in Draw.
  absl::Status Submit();
  absl::Status Draw();
  // Fails unless the picture is neural. With `read`, it is in output() afterwards.
  absl::Status Wait(bool read = false);
  // All three.
  absl::Status Play(bool read = false);

  // Nothing but Wait may follow.
  absl::Status DropBuffer();

  const d4r_frame_result& result() const { return result_; }
  std::span<const uint8_t> output() const {
    return {host_ + footage_.output_offset(), footage_.output_bytes()};
  }

 private:
  Track(Player& player, const Footage& footage, bool by_words)
      : player_(player), footage_(footage), by_words_(by_words) {}

  absl::Status ShareGpuMemory(size_t bytes);
  absl::Status WriteInputs();

  Player& player_;
  const Footage& footage_;
  const bool by_words_;

  d4r_buffer buffer_ = 0;
  uint8_t* host_ = nullptr;  // the buffer, or `staging_` if that is on the GPU
  std::unique_ptr<uint8_t[]> staging_;
  std::unique_ptr<Gpu> gpu_;
  GpuAddress gpu_buffer_ = 0;
  GpuAddress gpu_words_ = 0;

  d4r_view view_ = 0;
  d4r_view_words words_ = {.size = sizeof(d4r_view_words)};
  uint32_t number_ = 0;
  int frame_ = 0;     // of the footage
  int written_ = -1;  // the frame whose inputs the buffer holds
  d4r_frame_result result_ = {.size = sizeof(d4r_frame_result)};
};

}  // namespace d4r::ctl
