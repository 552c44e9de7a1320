// Decides which frame goes to the device when.
//
// A frame starts once its inputs are ready. Two run at a time, never of the same client, so no client can
// hold the device. A lone client on a GPU gets more: its frame is enqueued at once, behind a wait for
// `ready`, and the device takes it up with no help from the host. Such a frame is "parked". With several
// clients none is, because a GPU's streams share a few hardware queues and one client's wait would stall the
// others. Nor is any on a device with a single queue: a wait cannot be taken back when a second view comes.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/loop/loop.h"
#include "daemon/scheduler/fair_share.h"
#include "daemon/scheduler/hang.h"
#include "daemon/scheduler/reaper.h"
#include "daemon/scheduler/wait_guard.h"
#include "daemon/view/view.h"

namespace d4r {

// The scheduler's side of a client. It lasts until the client's last frame has left the device.
struct Tenant {
  std::function<void()> on_answer;  // may be empty; must not call the scheduler
  FairShare::Account account;
  bool running = false;
};

// For the loop's thread.
class Scheduler {
 public:
  struct Options {
    // How long a frame at the head of its queue may wait for `ready`.
    Clock::duration ready_timeout;
    DeviceInfo device;
    // Neither may call the scheduler.
    std::function<void(const absl::Status&)> on_device_lost;
    std::function<void()> on_empty;  // the last view has gone
  };

  static absl::StatusOr<std::unique_ptr<Scheduler>> Create(Loop& loop, Reaper& reaper, Options options);

  void Add(std::shared_ptr<Tenant> tenant, std::shared_ptr<View> view);
  // Cancels the view's frames, but for one that runs, and lets go of the view once it has none.
  void Close(const View& view);
  bool empty() const { return lanes_.empty(); }

  // Posts `task` to the loop when a frame has just ended, which leaves it the most time before the next; at
  // once if there is no view, and after 25 ms at the latest. For work that may hold up the device's driver.
  void InNextLull(Task task);

  // Does all that can be done now. Call it after a view has accepted a frame.
  void Pump();

 private:
  enum class Head : uint8_t { kNone, kWaiting, kRunning, kParked };

  struct Lane {
    std::shared_ptr<Tenant> tenant;
    std::shared_ptr<View> view;
    bool closed = false;
    Head head = Head::kNone;
    Clock::time_point head_since;
    Clock::time_point next_check;
    FrameChecks checks;
  };

  Scheduler(Loop& loop, Reaper& reaper, Options options)
      : loop_(loop), reaper_(reaper), options_(std::move(options)) {}

  void Advance(Lane& lane, Clock::time_point now);
  absl::Status ReasonToGiveUp(const Lane& lane, Clock::time_point now) const;
  absl::Status NotReadyInTime() const;
  void Watch(Lane& lane, Clock::time_point now);
  void Answer(Lane& lane);
  Lane* NextReady();
  Lane* NextToPark();
  void Start(Lane& lane, Head as, Clock::time_point now);
  void SetTimer(Clock::time_point now);
  void BeginLull();

  Loop& loop_;
  Reaper& reaper_;
  const Options options_;
  Handle on_finish_;
  std::unique_ptr<Timer> timer_;
  std::unique_ptr<Timer> lull_timer_;
  std::vector<Task> awaiting_lull_;
  std::vector<Lane> lanes_;
  FairShare share_;
  int running_ = 0;
  WaitGuard parked_wait_;  // after the lanes, whose ring it may hold
};

}  // namespace d4r
