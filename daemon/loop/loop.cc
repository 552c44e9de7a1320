#include "daemon/loop/loop.h"

#include <sys/timerfd.h>
#include <uv.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "daemon/loop/log.h"

namespace d4r {
namespace {

// With a loop made, these calls fail only on a wrong argument.
void Check(int result, const char* what) {
  if (result >= 0) return;
  Log(what, ": ", uv_strerror(result));
  std::abort();
}

}  // namespace

// On the heap, since libuv finishes closing a handle in a later turn of the loop.
struct Handle::State {
  uv_any_handle uv;
  Task callback;

  template <typename UvHandle, typename... Ignored>
  static void Call(UvHandle* handle, Ignored... /*ignored*/) {
    static_cast<State*>(handle->data)->callback();
  }
};

Handle::Handle(Task callback) : state_(new State{.callback = std::move(callback)}) {
  state_->uv.handle.data = state_.get();
}

void Handle::Closer::operator()(State* state) const {
  uv_close(&state->uv.handle, [](uv_handle_t* handle) { delete static_cast<State*>(handle->data); });
}

Handle Handle::OnReadable(Loop& loop, int fd, Task callback) {
  return OnPoll(loop, fd, UV_READABLE, std::move(callback));
}

Handle Handle::OnHangUp(Loop& loop, int fd, Task callback) {
  return OnPoll(loop, fd, UV_DISCONNECT, std::move(callback));
}

Handle Handle::OnPoll(Loop& loop, int fd, int events, Task callback) {
  Handle handle(std::move(callback));
  uv_poll_t* poll = &handle.state_->uv.poll;
  Check(uv_poll_init(loop.loop_.get(), poll, fd), "uv_poll_init");
  Check(uv_poll_start(poll, events, State::Call<uv_poll_t, int, int>), "uv_poll_start");
  return handle;
}

Handle Handle::OnSignal(Loop& loop, int signal, Task callback) {
  Handle handle(std::move(callback));
  uv_signal_t* watcher = &handle.state_->uv.signal;
  Check(uv_signal_init(loop.loop_.get(), watcher), "uv_signal_init");
  Check(uv_signal_start(watcher, State::Call<uv_signal_t, int>, signal), "uv_signal_start");
  return handle;
}

Handle Handle::OnWake(Loop& loop, Task callback) {
  Handle handle(std::move(callback));
  Check(uv_async_init(loop.loop_.get(), &handle.state_->uv.async, State::Call<uv_async_t>), "uv_async_init");
  return handle;
}

void Handle::Wake() const { uv_async_send(&state_->uv.async); }

absl::StatusOr<std::unique_ptr<Loop>> Loop::Create() {
  auto loop = std::make_unique<uv_loop_t>();
  if (const int error = uv_loop_init(loop.get()); error < 0) {
    return absl::ErrnoToStatus(-error, "cannot make the event loop");
  }
  return std::unique_ptr<Loop>(new Loop(std::move(loop)));
}

Loop::Loop(std::unique_ptr<uv_loop_t> loop)
    : loop_(std::move(loop)), posted_wake_(Handle::OnWake(*this, [this] { RunPosted(); })) {}

Loop::~Loop() {
  posted_wake_ = Handle();
  uv_run(loop_.get(), UV_RUN_DEFAULT);
  uv_loop_close(loop_.get());
}

void Loop::Run() { uv_run(loop_.get(), UV_RUN_DEFAULT); }

void Loop::Stop() { uv_stop(loop_.get()); }

void Loop::Post(Task task) {
  {
    const std::scoped_lock lock(mutex_);
    posted_.push_back(std::move(task));
  }
  posted_wake_.Wake();
}

void Loop::RunPosted() {
  std::vector<Task> tasks;
  {
    const std::scoped_lock lock(mutex_);
    tasks.swap(posted_);
  }
  for (Task& task : tasks) task();
}

absl::StatusOr<std::unique_ptr<Timer>> Timer::Create(Loop& loop, Task callback) {
  UniqueFd fd(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC));
  if (!fd.valid()) return absl::ErrnoToStatus(errno, "cannot make a timer");
  return std::unique_ptr<Timer>(new Timer(loop, std::move(fd), std::move(callback)));
}

Timer::Timer(Loop& loop, UniqueFd fd, Task callback) : fd_(std::move(fd)) {
  readable_ = Handle::OnReadable(loop, fd_.get(), [fd = fd_.get(), callback = std::move(callback)]() mutable {
    uint64_t expirations = 0;
    if (read(fd, &expirations, sizeof expirations) > 0) callback();
  });
}

void Timer::Start(Clock::duration delay) {
  constexpr int64_t kSecond = 1'000'000'000;
  const int64_t nanoseconds = std::max<int64_t>(std::chrono::nanoseconds(delay).count(), 1);
  const itimerspec when = {.it_value = {.tv_sec = nanoseconds / kSecond, .tv_nsec = nanoseconds % kSecond}};
  timerfd_settime(fd_.get(), 0, &when, nullptr);
}

void Timer::Cancel() {
  const itimerspec never = {};
  timerfd_settime(fd_.get(), 0, &never, nullptr);
}

}  // namespace d4r
