// Destroys things that hold device memory, on the worker. Freeing may block until every stream is idle, and
// may hold up other calls to the driver meanwhile, so it never overlaps a stream that waits for a client.
// Loading code does the same, and takes the same way.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "daemon/loop/worker.h"

namespace d4r {

// For the loop's thread. Must outlive what it adopts.
class Reaper {
 public:
  explicit Reaper(Worker& worker) : worker_(worker) {}
  ~Reaper();

  // The last owner must let go on the loop's thread.
  template <typename T>
  std::shared_ptr<T> Adopt(std::unique_ptr<T> object) {
    return {object.release(), [this](T* unused) { Run([unused] { delete unused; }); }};
  }

  // Runs `task` on the worker, while no frame is parked.
  void Run(Task task);

  // Whether no task is waiting or running.
  bool idle() const { return unfinished_ == 0; }
  // Puts off all tasks until Resume(). Call it only when idle.
  void Pause() { paused_ = true; }
  void Resume();

 private:
  Worker& worker_;
  bool paused_ = false;
  std::vector<Task> put_off_;
  std::atomic<int> unfinished_ = 0;
};

}  // namespace d4r
