// Notices that the daemon has been unused for a while. Ending the process is the one sure way to make a GPU's
// runtime give all its memory back, and under socket activation the next client starts another.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "daemon/loop/loop.h"

namespace d4r {

// For the loop's thread. It looks at least every 10 s, so it may be late by two such steps, and is never
// early.
class IdleWatch {
 public:
  struct Context {
    std::chrono::seconds limit;  // above zero
    std::function<bool()> in_use;
    std::function<void()> on_idle;
  };

  static absl::StatusOr<std::unique_ptr<IdleWatch>> Create(Loop& loop, Context context);

  // For a use that may be over before the next look.
  void Touch() { idle_since_.reset(); }

 private:
  explicit IdleWatch(Context context) : context_(std::move(context)) {}

  void Look();

  const Context context_;
  std::optional<Clock::time_point> idle_since_;
  std::unique_ptr<Timer> timer_;
};

}  // namespace d4r
