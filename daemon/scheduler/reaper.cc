#include "daemon/scheduler/reaper.h"

namespace d4r {

Reaper::~Reaper() {
  Resume();
  worker_.Drain();
}

void Reaper::Resume() {
  paused_ = false;
  for (Task& task : put_off_) {
    worker_.Run([this, task = std::move(task)]() mutable {
      task();
      --unfinished_;
    });
  }
  put_off_.clear();
}

void Reaper::Run(Task task) {
  ++unfinished_;
  put_off_.push_back(std::move(task));
  if (!paused_) Resume();
}

}  // namespace d4r
