#include "daemon/scheduler/reaper.h"

namespace d4r {

Reaper::~Reaper() {
  Resume();
  worker_.Drain();
}

void Reaper::Resume() {
  paused_ = false;
  for (Task& destroy : put_off_) {
    worker_.Run([this, destroy = std::move(destroy)]() mutable {
      destroy();
      --retired_;
    });
  }
  put_off_.clear();
}

void Reaper::Retire(Task destroy) {
  ++retired_;
  put_off_.push_back(std::move(destroy));
  if (!paused_) Resume();
}

}  // namespace d4r
