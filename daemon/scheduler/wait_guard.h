// Ends a stream's wait for a word at its deadline, from a thread that never calls the driver. A call on
// another thread may wait for that stream with the driver locked, and the loop then stands still at its own
// next call.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

#include "daemon/loop/loop.h"

namespace d4r {

// For one wait at a time. Its thread sleeps while there is none, and is not woken for each.
class WaitGuard {
 public:
  WaitGuard() = default;
  ~WaitGuard();

  // From `deadline` on, keeps the word at `value` or beyond. The word must last until Disarm.
  void Arm(uint32_t* word, uint32_t value, Clock::time_point deadline);
  // Returns whether it has had to store the word.
  bool Disarm();

 private:
  void Watch();

  std::mutex mutex_;
  std::condition_variable changed_;
  uint32_t* word_ = nullptr;
  uint32_t value_ = 0;
  Clock::time_point deadline_;
  Clock::time_point next_look_ = Clock::time_point::max();
  bool stored_ = false;
  bool closing_ = false;
  std::thread thread_{[this] { Watch(); }};
};

}  // namespace d4r
