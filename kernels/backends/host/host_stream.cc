#include "kernels/backends/host/host_stream.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>
#include <variant>
#include <vector>

#include "kernels/ops/op.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

using Clock = std::chrono::steady_clock;

// Dozens of frames. As on a GPU, enqueuing blocks while the queue is full.
constexpr size_t kQueueLength = 1024;
// A word's writer may be another process's GPU, which wakes nobody.
constexpr auto kWordPollInterval = std::chrono::microseconds(50);

class HostEvent final : public Event {
 public:
  absl::StatusOr<float> MillisecondsSince(const Event& start) const override {
    const Clock::time_point from = static_cast<const HostEvent&>(start).reached_;
    const Clock::time_point to = reached_;
    if (from == Clock::time_point() || to == Clock::time_point()) {
      return absl::FailedPreconditionError("the event has not been reached");
    }
    return std::chrono::duration<float, std::milli>(to - from).count();
  }

  void Reach() { reached_ = Clock::now(); }

 private:
  std::atomic<Clock::time_point> reached_;
};

struct ZeroCommand {
  DeviceAddress to;
  size_t bytes;
};
struct CopyCommand {
  DeviceAddress to, from;
  size_t to_pitch, from_pitch, row_bytes, rows;
};
struct WaitCommand {
  DeviceAddress word;
  uint32_t value;
};
struct WriteCommand {
  DeviceAddress word;
  uint32_t value;
};
struct NotifyCommand {
  void (*function)(void*);
  void* argument;
};
struct OpCommand {
  Op op;
  const LoadedKernel* kernel;
};
using Command =
    std::variant<ZeroCommand, CopyCommand, WaitCommand, WriteCommand, NotifyCommand, HostEvent*, OpCommand>;

class HostStream final : public Stream {
 public:
  explicit HostStream(HostOpHandlers handlers)
      : handlers_(std::move(handlers)), queue_(kQueueLength), thread_([this] { Drain(); }) {}

  ~HostStream() override {
    {
      const std::scoped_lock lock(mutex_);
      closing_ = true;
    }
    enqueued_.notify_one();
    thread_.join();
  }

  absl::Status Run(const Op& op) override {
    D4R_TRY(handlers_.check(op));
    return Enqueue(OpCommand{op, nullptr});
  }
  absl::Status RunWith(const LoadedKernel& kernel, const Op& op) override {
    D4R_TRY(handlers_.check(op));
    return Enqueue(OpCommand{op, &kernel});
  }
  absl::Status Zero(DeviceAddress to, size_t bytes) override { return Enqueue(ZeroCommand{to, bytes}); }
  absl::Status CopyRows(DeviceAddress to, size_t to_pitch, DeviceAddress from, size_t from_pitch,
                        size_t row_bytes, size_t rows) override {
    return Enqueue(CopyCommand{to, from, to_pitch, from_pitch, row_bytes, rows});
  }
  absl::Status Record(Event& event) override { return Enqueue(&static_cast<HostEvent&>(event)); }
  absl::Status WaitWord(DeviceAddress word, uint32_t value) override {
    return Enqueue(WaitCommand{word, value});
  }
  absl::Status WriteWord(DeviceAddress word, uint32_t value) override {
    return Enqueue(WriteCommand{word, value});
  }
  absl::Status Notify(void (*function)(void*), void* argument) override {
    return Enqueue(NotifyCommand{function, argument});
  }

  absl::StatusOr<bool> Idle() override {
    const std::scoped_lock lock(mutex_);
    return head_ == tail_;
  }

  absl::Status Synchronize() override {
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [this] { return head_ == tail_; });
    return absl::OkStatus();
  }

 private:
  absl::Status Enqueue(const Command& command) {
    {
      std::unique_lock lock(mutex_);
      finished_.wait(lock, [this] { return tail_ - head_ < kQueueLength; });
      queue_[tail_++ % kQueueLength] = command;
    }
    enqueued_.notify_one();
    return absl::OkStatus();
  }

  void Drain() {
    std::unique_lock lock(mutex_);
    while (true) {
      enqueued_.wait(lock, [this] { return closing_ || head_ != tail_; });
      if (head_ == tail_) return;
      lock.unlock();
      if (!handlers_.has_failed || !handlers_.has_failed())
        std::visit([this](const auto& command) { Execute(command); }, queue_[head_ % kQueueLength]);
      lock.lock();
      ++head_;
      finished_.notify_all();
    }
  }

  void Execute(const OpCommand& run) const { handlers_.run(run.op, run.kernel); }
  static void Execute(HostEvent* event) { event->Reach(); }
  static void Execute(const NotifyCommand& notify) { notify.function(notify.argument); }
  static void Execute(const ZeroCommand& zero) { std::memset(At<std::byte>(zero.to), 0, zero.bytes); }

  static void Execute(const CopyCommand& copy) {
    for (size_t row = 0; row < copy.rows; ++row) {
      std::memmove(At<std::byte>(copy.to + row * copy.to_pitch),
                   At<std::byte>(copy.from + row * copy.from_pitch), copy.row_bytes);
    }
  }

  static void Execute(const WaitCommand& wait) {
    const std::atomic_ref word(*At<uint32_t>(wait.word));
    while (static_cast<int32_t>(word.load(std::memory_order_acquire) - wait.value) < 0) {
      std::this_thread::sleep_for(kWordPollInterval);
    }
  }

  static void Execute(const WriteCommand& write) {
    std::atomic_ref(*At<uint32_t>(write.word)).store(write.value, std::memory_order_release);
  }

  const HostOpHandlers handlers_;
  std::mutex mutex_;
  std::condition_variable enqueued_;
  std::condition_variable finished_;
  std::vector<Command> queue_;
  size_t head_ = 0;  // the command that runs or runs next
  size_t tail_ = 0;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Stream> MakeHostStream(HostOpHandlers handlers) {
  return std::make_unique<HostStream>(std::move(handlers));
}

std::unique_ptr<Event> MakeHostEvent() { return std::make_unique<HostEvent>(); }

}  // namespace d4r
