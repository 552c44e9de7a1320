// The libuv loop that all of the daemon's state lives on. Unless a method says otherwise, use these classes
// from the loop's thread only. A handle may be destroyed inside its own callback, and before its loop must
// be.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "daemon/loop/unique_fd.h"

struct uv_loop_s;  // NOLINT(readability-identifier-naming): libuv's

namespace d4r {

using Clock = std::chrono::steady_clock;
using Task = absl::AnyInvocable<void()>;

class Loop;

// A callback that the loop calls for as long as this object lives.
class Handle {
 public:
  // Whenever `fd` has input or has hung up. Makes `fd` non-blocking; it must outlive the handle.
  static Handle OnReadable(Loop& loop, int fd, Task callback);
  // The same for a hang-up alone.
  static Handle OnHangUp(Loop& loop, int fd, Task callback);
  static Handle OnSignal(Loop& loop, int signal, Task callback);
  // At least once after each Wake().
  static Handle OnWake(Loop& loop, Task callback);

  Handle() = default;

  // From any thread; does not allocate.
  void Wake() const;

 private:
  struct State;
  struct Closer {
    void operator()(State* state) const;
  };

  explicit Handle(Task callback);
  static Handle OnPoll(Loop& loop, int fd, int events, Task callback);

  std::unique_ptr<State, Closer> state_;
};

class Loop {
 public:
  static absl::StatusOr<std::unique_ptr<Loop>> Create();
  ~Loop();

  // Returns after Stop().
  void Run();
  void Stop();

  // From any thread.
  void Post(Task task);
  // Runs what has been posted, for use after Run().
  void RunPosted();

 private:
  friend class Handle;

  explicit Loop(std::unique_ptr<uv_loop_s> loop);

  std::unique_ptr<uv_loop_s> loop_;
  Handle posted_wake_;
  std::mutex mutex_;
  std::vector<Task> posted_;
};

// Fires once for each Start(). libuv's own timers count whole milliseconds, too coarse for a frame.
class Timer {
 public:
  static absl::StatusOr<std::unique_ptr<Timer>> Create(Loop& loop, Task callback);

  // Replaces an earlier start.
  void Start(Clock::duration delay);
  void Cancel();

 private:
  Timer(Loop& loop, UniqueFd fd, Task callback);

  UniqueFd fd_;
  Handle readable_;
};

}  // namespace d4r
