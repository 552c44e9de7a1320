#include "daemon/scheduler/wait_guard.h"

#include <utility>

#include "proto/ring.h"

namespace d4r {
namespace {

// The client may set the word back.
constexpr std::chrono::milliseconds kRepeatInterval(100);

}  // namespace

WaitGuard::~WaitGuard() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void WaitGuard::Arm(uint32_t* word, uint32_t value, Clock::time_point deadline) {
  const std::scoped_lock lock(mutex_);
  word_ = word;
  value_ = value;
  deadline_ = deadline;
  if (deadline < next_look_) changed_.notify_one();
}

bool WaitGuard::Disarm() {
  const std::scoped_lock lock(mutex_);
  word_ = nullptr;
  return std::exchange(stored_, false);
}

void WaitGuard::Watch() {
  std::unique_lock lock(mutex_);
  while (!closing_) {
    if (word_ == nullptr) {
      next_look_ = Clock::time_point::max();
      changed_.wait(lock);
      continue;
    }
    const Clock::time_point now = Clock::now();
    if (now >= deadline_ && !d4r_word_reached(word_, value_)) {
      stored_ = true;
      d4r_word_advance(word_, value_);
    }
    next_look_ = now < deadline_ ? deadline_ : now + kRepeatInterval;
    changed_.wait_until(lock, next_look_);
  }
}

}  // namespace d4r
