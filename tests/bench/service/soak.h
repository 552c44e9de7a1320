// What the soak's conductor and its client processes share, in a memfd.
#pragma once

#include <array>
#include <atomic>
#include <climits>
#include <cstdint>

#include "proto/clip/picture.h"

namespace d4r::ctl {

inline constexpr char kSoakClientVerb[] = "soak-client";
inline constexpr int kMaxSoakClients = 32;

// What a client is to do to itself in its next frame.
enum class Mishap { kNone, kDieBeforeReady, kDieAfterReady, kStopBeforeReady };

// The place of one client, and of those that replace it.
struct SoakSeat {
  uint32_t seed = 0;
  std::atomic<Mishap> mishap = Mishap::kNone;
  std::atomic<int64_t> steps = 0;  // each is a frame of every view that the client has
};

struct SoakBoard {
  std::array<char, PATH_MAX> socket_dir = {};
  std::array<char, PATH_MAX> reference_dir =
      {};  // of a daemon with no modules, and no client that is switched
  clip::Size largest_output;
  std::array<SoakSeat, kMaxSoakClients> seats;
  std::atomic<bool> leave = false;

  std::atomic<int64_t> checked_frames = 0;
  std::atomic<int64_t> checked_in_gpu_memory = 0;
  std::atomic<int64_t> checked_switches = 0;  // of engine, between two frames of a view
  std::atomic<int64_t> wrong_frames = 0;
  std::atomic<int64_t> lost_frames = 0;
};

// The main function of a client process.
int RunSoakClient(int board_fd, int seat);

}  // namespace d4r::ctl
