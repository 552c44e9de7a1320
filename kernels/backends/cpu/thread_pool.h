// Threads that share out the tasks of one loop at a time, and sleep in between.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"

namespace d4r::cpu {

class ThreadPool {
 public:
  // `thread` is below size(), and no two tasks that run at once have the same.
  using Task = absl::FunctionRef<void(int index, int thread)>;

  // The caller of ForEach counts as one of the `threads`.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int size() const { return static_cast<int>(workers_.size()) + 1; }

  // Runs `task` for each index below `count`, with denormals flushed to zero, and returns when all are done.
  // One call at a time. Allocates nothing.
  void ForEach(int count, Task task);

 private:
  void Work(int thread);
  void TakeTasks(int count, Task task, int thread);

  std::mutex mutex_;
  std::condition_variable loop_opened_;
  std::condition_variable workers_left_;
  const Task* task_ = nullptr;  // null unless workers may still join the loop
  int count_ = 0;
  uint64_t loops_ = 0;
  int busy_workers_ = 0;
  bool closing_ = false;
  std::atomic<int> next_index_ = 0;
  std::vector<std::thread> workers_;
};

}  // namespace d4r::cpu
