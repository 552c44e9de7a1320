#include "daemon/process/idle_watch.h"

#include <algorithm>

#include "proto/base/status.h"

namespace d4r {

absl::StatusOr<std::unique_ptr<IdleWatch>> IdleWatch::Create(Loop& loop, Context context) {
  std::unique_ptr<IdleWatch> watch(new IdleWatch(std::move(context)));
  D4R_TRY_ASSIGN(watch->timer_, Timer::Create(loop, [self = watch.get()] { self->Look(); }));
  watch->Look();
  return watch;
}

void IdleWatch::Look() {
  constexpr std::chrono::seconds kLongestStep(10);
  if (context_.in_use()) {
    Touch();
  } else if (!idle_since_) {
    idle_since_ = Clock::now();
  } else if (Clock::now() - *idle_since_ >= context_.limit) {
    return context_.on_idle();
  }
  timer_->Start(std::min(context_.limit, kLongestStep));
}

}  // namespace d4r
