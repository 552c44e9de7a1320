// What the soak's conductor and its client processes share, in a memfd.
//
// Each client plays episodes of 1 to 3 views and up to 24 frames, with random sizes, formats and engines; on
// a GPU, every second one in GPU memory. Meanwhile clients are stopped for up to 0.5 s, half of them are
// killed, engines are switched, and a module is loaded and rolled back. The seed fixes the choices, but not
// how they interleave. The first of up to 10 rounds goes on until there has been each kind of event. The
// checks:
//
//   - Every frame of a living client is neural, even if the client was stopped or dropped its buffer.
//   - Each view is played again on a second daemon with no module, and every picture has the same bits.
//   - At the end the daemon has no shared mapping, no more descriptors than after the first fifth, and
//     at most 16 MB more resident memory.
//   - Device memory does not grow. On CUDA, the driver gets back at most 32 MB more as the daemon ends than
//     from one that served half a round, so other programs may share the GPU if their use is steady.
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
