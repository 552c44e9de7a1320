// One stream of a client's frames: its ring, its queue, its history and its stream on the device. Frames
// leave the queue in order and only the oldest, the head, is ever on the device. The scheduler decides when.
//
// Making and destroying a view may block: leave both to the worker. All else is for the loop's thread.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "daemon/loop/loop.h"
#include "daemon/metrics/metrics.h"
#include "daemon/modules/stack/module_stack.h"
#include "daemon/view/delivery.h"
#include "daemon/view/display.h"
#include "daemon/view/frame_job.h"
#include "daemon/view/view_engine.h"
#include "engines/temporal/overlay.h"

namespace d4r {

struct ViewStats {
  uint64_t frames = 0;
  uint64_t failed_frames = 0;
  uint64_t fallback_frames = 0;
  uint32_t repaired_frames = 0;
  float last_device_ms = 0;
  absl::Status last_error;
};

// All of a view that does not depend on its client.
struct ViewParts {
  static absl::StatusOr<ViewParts> Create(Device& device, const EngineChoice& engine, const ViewDesc& desc);

  std::shared_ptr<void> lease;  // may be null; let go of when the rest has been freed
  std::unique_ptr<ViewEngine> engine;
  std::unique_ptr<Event> start, end;
  std::unique_ptr<Stream> stream;
};

// Enqueues a view's frames in its engine's place, to watch them.
class FrameTap {
 public:
  virtual absl::Status Enqueue(const ViewEngine& engine, Stream& stream, const Frame& frame,
                               std::span<const std::unique_ptr<Event>> stage_ends) = 0;
  // Follows each Enqueue once that frame has left the device. It also comes for frames that had none.
  virtual void EndFrame(bool neural) = 0;

 protected:
  ~FrameTap() = default;
};

class View {
 public:
  struct Setup {
    Device& device;
    EngineChoice first_engine;
    Metrics& metrics;
    ViewDesc desc;
    ModuleStack& modules;
    std::shared_ptr<GameSeries> game;
  };

  static absl::StatusOr<std::unique_ptr<View>> Create(const Setup& setup, ViewParts parts, int ring_fd);

  const ViewDesc& desc() const { return setup_.desc; }
  // The one that the next frame to start will run on.
  const ViewEngine& engine() const { return *engine_; }
  const ViewStats& stats() const { return stats_; }

  const Display& display() const { return display_; }
  // At any time; it holds from the next frame to start.
  void set_display(const Display& display) { display_ = display; }

  void set_tap(FrameTap* tap) { tap_ = tap; }

  // What an engine that needs guides would miss in the latest frame, or in one that is queued.
  absl::Status CheckGuides() const;

  // Gives an engine an owner whose end frees it off the loop's thread.
  using Adopt = absl::FunctionRef<std::shared_ptr<ViewEngine>(std::unique_ptr<ViewEngine>)>;
  // `next` must share the history and, if it needs guides, CheckGuides must pass. A frame that has started
  // ends on the old engine, which is kept until then.
  void Switch(std::unique_ptr<ViewEngine> next, Adopt adopt);

  // Queues the frame that the client has rung for. A bad frame is queued too, to be answered in its turn;
  // an error means that the client has overrun its ring.
  absl::Status Accept(uint32_t number, const BufferTable& buffers);

  bool empty() const { return count_ == 0; }

  // The rest is about the head.
  Clock::time_point arrival() const { return head().arrival; }
  bool failed() const { return !head().job.error.ok(); }
  bool inputs_ready() const;
  bool abandoned() const;
  // Its inputs are ready once the word has reached the number.
  uint32_t* ready_word() const { return &ring().words.ready; }
  uint32_t number() const { return head().job.number; }

  // Keeps the frame from being neural, and ends its wait if it has one on the device.
  void Fail(const absl::Status& reason);

  // Enqueues the frame, behind a wait for `ready` if asked, and wakes `on_finish` when it has run. An error
  // means that the device is lost.
  absl::Status Start(bool wait_for_ready, const Handle& on_finish);
  bool finished() const { return finished_.load(std::memory_order_acquire); }
  // Whether it runs a module's kernel. That holds until its tap has seen it end.
  bool runs_module() const { return !running_modules_.empty(); }
  const Modules& running_modules() const { return running_modules_; }
  // An error if the device is lost.
  absl::Status CheckDevice() { return stream_->Idle().status(); }

  // Releases `done`, writes the answer and takes the frame off the queue. It must have finished, or have
  // failed without a start. Returns its device time in milliseconds.
  float Answer();

 private:
  struct Queued {
    FrameJob job;
    Clock::time_point arrival;
    Clock::time_point submitted;
  };

  explicit View(const Setup& setup) : setup_(setup) {}

  const Queued& head() const { return queue_[first_]; }
  FrameJob& head_job() { return queue_[first_].job; }
  d4r_ring& ring() const { return *static_cast<d4r_ring*>(ring_->host()); }
  DeviceAddress WordAt(size_t offset) const { return ring_->address() + offsetof(d4r_ring, words) + offset; }

  absl::Status CheckForEngine(const Frame& frame) const;
  absl::Status Enqueue(const FrameJob& job, bool wait_for_ready);
  absl::Status RunEngine(Stream& stream, const FrameJob& job);
  absl::Status Deliver(Stream& stream, const FrameJob& job);
  Overlay MakeOverlay() const;
  absl::Status ReadTimes(const FrameJob& job, d4r_ring_answer& answer) const;
  // Says what has made the picture.
  void Sign(d4r_ring_answer& answer) const;
  void Count(const Queued& frame, const d4r_ring_answer& answer, const Modules& used);

  const Setup setup_;
  std::shared_ptr<void> lease_;
  std::unique_ptr<Buffer> ring_;
  std::unique_ptr<ViewEngine> engine_;
  std::shared_ptr<ViewEngine> outgoing_;  // replaced while the head runs on it
  std::unique_ptr<Event> start_;
  std::unique_ptr<Event> end_;

  std::array<Queued, D4R_RING_SLOTS> queue_;
  size_t first_ = 0;
  size_t count_ = 0;
  std::optional<Frame> latest_frame_;       // the last valid one; its addresses may be stale
  const ViewEngine* running_on_ = nullptr;  // null unless the head has started
  Clock::time_point started_;
  Modules running_modules_;
  std::shared_ptr<Module> running_weights_;
  Delivery delivery_;            // read by the stream's thread while the head runs
  bool parked_ = false;          // the head has started behind a wait for `ready`
  bool history_broken_ = false;  // the next frame does not follow from the last that ran
  std::atomic<bool> finished_ = false;
  const Handle* on_finish_ = nullptr;
  FrameTap* tap_ = nullptr;
  Display display_;
  bool running_plainly_ = false;  // the head has started, without its engine
  float label_ms_ = 0;            // a running mean, so that it can be read
  ViewStats stats_;

  // Last, so that its work has ended before anything that the work uses is destroyed.
  std::unique_ptr<Stream> stream_;
};

}  // namespace d4r
