// Destroys things that hold device memory, on the worker. Freeing may block until every stream is idle, and
// may hold up other calls to the driver meanwhile, so it never overlaps a stream that waits for a client.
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
    return {object.release(), [this](T* unused) { Retire([unused] { delete unused; }); }};
  }

  // Whether nothing is waiting to be freed, or being freed.
  bool idle() const { return retired_ == 0; }
  // Puts off all freeing until Resume(). Call it only when idle.
  void Pause() { paused_ = true; }
  void Resume();

 private:
  void Retire(Task destroy);

  Worker& worker_;
  bool paused_ = false;
  std::vector<Task> put_off_;
  std::atomic<int> retired_ = 0;
};

}  // namespace d4r
