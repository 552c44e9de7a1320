#include "daemon/scheduler/scheduler.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

constexpr int kMaxRunning = 2;

// Longer than a frame of any game that is playable.
constexpr milliseconds kLullTimeout(25);

// A GPU that writes `ready` wakes nobody. The longer a frame has waited, the less a delay matters.
Clock::duration PollInterval(Clock::duration waited) {
  return std::clamp<Clock::duration>(waited / 8, microseconds(100), microseconds(1000));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Scheduler>> Scheduler::Create(Loop& loop, Reaper& reaper, Options options) {
  std::unique_ptr<Scheduler> scheduler(new Scheduler(loop, reaper, std::move(options)));
  const auto pump = [self = scheduler.get()] { self->Pump(); };
  scheduler->on_finish_ = Handle::OnWake(loop, pump);
  D4R_TRY_ASSIGN(scheduler->timer_, Timer::Create(loop, pump));
  D4R_TRY_ASSIGN(scheduler->lull_timer_,
                 Timer::Create(loop, [self = scheduler.get()] { self->BeginLull(); }));
  return scheduler;
}

void Scheduler::Add(std::shared_ptr<Tenant> tenant, std::shared_ptr<View> view) {
  lanes_.push_back({.tenant = std::move(tenant), .view = std::move(view)});
}

void Scheduler::Close(const View& view) {
  for (Lane& lane : lanes_) lane.closed |= lane.view.get() == &view;
  Pump();
}

void Scheduler::InNextLull(Task task) {
  if (awaiting_lull_.empty()) lull_timer_->Start(kLullTimeout);
  awaiting_lull_.push_back(std::move(task));
  if (lanes_.empty()) BeginLull();
}

void Scheduler::BeginLull() {
  if (awaiting_lull_.empty()) return;
  lull_timer_->Cancel();
  for (Task& task : std::exchange(awaiting_lull_, {})) loop_.Post(std::move(task));
}

void Scheduler::Pump() {
  const Clock::time_point now = Clock::now();
  for (Lane& lane : lanes_) Advance(lane, now);
  const size_t gone =
      std::erase_if(lanes_, [](const Lane& lane) { return lane.closed && lane.view->empty(); });
  while (Lane* lane = NextReady()) Start(*lane, Head::kRunning, now);
  if (Lane* lane = NextToPark()) Start(*lane, Head::kParked, now);
  SetTimer(now);
  if (gone == 0 || !lanes_.empty()) return;
  BeginLull();
  options_.on_empty();
}

// Answers frames until the head is one that runs or may run.
void Scheduler::Advance(Lane& lane, Clock::time_point now) {
  View& view = *lane.view;
  if (lane.head == Head::kRunning || lane.head == Head::kParked) {
    if (!view.finished()) return Watch(lane, now);
    Answer(lane);
  }
  while (!view.empty()) {
    if (lane.head == Head::kNone) {
      lane.head = Head::kWaiting;
      lane.head_since = now;
    }
    if (!view.failed()) {
      const absl::Status reason = ReasonToGiveUp(lane, now);
      if (reason.ok()) return;
      view.Fail(reason);
    }
    Answer(lane);
  }
}

absl::Status Scheduler::ReasonToGiveUp(const Lane& lane, Clock::time_point now) const {
  if (lane.closed) return absl::CancelledError("d4rd has closed the view");
  if (lane.view->abandoned()) return absl::CancelledError("the client gave the frame up");
  if (now - lane.head_since >= options_.ready_timeout && !lane.view->inputs_ready()) return NotReadyInTime();
  return absl::OkStatus();
}

absl::Status Scheduler::NotReadyInTime() const {
  return absl::DeadlineExceededError(
      absl::StrCat("the `ready` word did not come within ", options_.ready_timeout / milliseconds(1), " ms"));
}

void Scheduler::Watch(Lane& lane, Clock::time_point now) {
  View& view = *lane.view;
  // Repeated for as long as it takes, since the client may set `ready` back.
  if (lane.head == Head::kParked && !view.inputs_ready()) {
    if (const absl::Status reason = ReasonToGiveUp(lane, now); !reason.ok()) view.Fail(reason);
  }
  if (now < lane.next_check) return;
  lane.next_check = now + kCheckInterval;
  absl::Status health = view.CheckDevice();
  ++lane.checks.all;
  if (lane.head == Head::kRunning || view.inputs_ready()) ++lane.checks.since_ready;
  health.Update(CheckForHang(options_.device, view.runs_module(), lane.checks));
  if (!health.ok()) options_.on_device_lost(health);
}

void Scheduler::Answer(Lane& lane) {
  Tenant& tenant = *lane.tenant;
  if (lane.head == Head::kParked && parked_wait_.Disarm()) lane.view->Fail(NotReadyInTime());
  FairShare::Charge(tenant.account, lane.view->Answer());
  if (tenant.on_answer) tenant.on_answer();
  if (lane.head == Head::kParked) reaper_.Resume();
  if (lane.head == Head::kRunning) {
    tenant.running = false;
    --running_;
  }
  lane.head = Head::kNone;
  BeginLull();
}

Scheduler::Lane* Scheduler::NextReady() {
  if (running_ == kMaxRunning) return nullptr;
  const auto order = [this](const Lane& lane) {
    return std::tuple(share_.Rank(lane.tenant->account), lane.view->arrival());
  };
  Lane* best = nullptr;
  for (Lane& lane : lanes_) {
    if (lane.head != Head::kWaiting || lane.tenant->running || !lane.view->inputs_ready()) continue;
    if (best == nullptr || order(lane) < order(*best)) best = &lane;
  }
  return best;
}

Scheduler::Lane* Scheduler::NextToPark() {
  // A CPU gains nothing from parking.
  if (!options_.device.is_gpu || options_.device.waits_hold_all_streams) return nullptr;
  if (running_ > 0 || !reaper_.idle()) return nullptr;
  Lane* oldest = nullptr;
  for (Lane& lane : lanes_) {
    if (lane.tenant != lanes_.front().tenant || lane.head == Head::kParked) return nullptr;
    if (lane.head != Head::kWaiting) continue;
    if (oldest == nullptr || lane.view->arrival() < oldest->view->arrival()) oldest = &lane;
  }
  return oldest;
}

void Scheduler::Start(Lane& lane, Head as, Clock::time_point now) {
  // A parked frame takes no place among the running, or it could block the very frame that its client
  // needs in order to make it ready.
  if (as == Head::kParked) {
    reaper_.Pause();
    parked_wait_.Arm(lane.view->ready_word(), lane.view->number(), lane.head_since + options_.ready_timeout);
  } else {
    lane.tenant->running = true;
    ++running_;
  }
  share_.Start(lane.tenant->account);
  lane.head = as;
  lane.next_check = now + kCheckInterval;
  lane.checks = {};
  if (const absl::Status status = lane.view->Start(as == Head::kParked, on_finish_); !status.ok()) {
    options_.on_device_lost(status);
  }
}

void Scheduler::SetTimer(Clock::time_point now) {
  std::optional<Clock::duration> soonest;
  for (const Lane& lane : lanes_) {
    if (lane.head == Head::kNone) continue;
    // A frame that could not start anyway need not be polled: the end of another pumps.
    const bool could_start = lane.head == Head::kWaiting && running_ < kMaxRunning && !lane.tenant->running;
    const Clock::duration delay = could_start                   ? PollInterval(now - lane.head_since)
                                  : lane.head == Head::kWaiting ? kCheckInterval
                                                                : lane.next_check - now;
    soonest = std::min(delay, soonest.value_or(delay));
  }
  if (soonest) {
    timer_->Start(*soonest);
  } else {
    timer_->Cancel();
  }
}

}  // namespace d4r
