#include "kernels/backends/cpu/thread_pool.h"

#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

namespace d4r::cpu {
namespace {

// An x86 instruction that meets a denormal can take over a hundred cycles.
class ScopedFlushDenormals {
#if defined(__x86_64__)
 public:
  ScopedFlushDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~ScopedFlushDenormals() { _mm_setcsr(saved_); }

 private:
  const unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace

ThreadPool::ThreadPool(int threads) {
  for (int thread = 1; thread < threads; ++thread) workers_.emplace_back([this, thread] { Work(thread); });
}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  loop_opened_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::ForEach(int count, Task task) {
  {
    const std::scoped_lock lock(mutex_);
    task_ = &task;
    count_ = count;
    next_index_ = 0;
    ++loops_;
  }
  if (count > 1) loop_opened_.notify_all();
  TakeTasks(count, task, 0);

  // Only workers that have joined are waited for: on a busy machine the others may wake much later.
  std::unique_lock lock(mutex_);
  task_ = nullptr;
  workers_left_.wait(lock, [this] { return busy_workers_ == 0; });
}

void ThreadPool::Work(int thread) {
  uint64_t last_joined = 0;
  std::unique_lock lock(mutex_);
  while (true) {
    loop_opened_.wait(lock, [&] { return closing_ || (task_ != nullptr && loops_ != last_joined); });
    if (closing_) return;
    last_joined = loops_;
    ++busy_workers_;
    const Task task = *task_;
    const int count = count_;
    lock.unlock();
    TakeTasks(count, task, thread);
    lock.lock();
    if (--busy_workers_ == 0) workers_left_.notify_one();
  }
}

void ThreadPool::TakeTasks(int count, Task task, int thread) {
  [[maybe_unused]] const ScopedFlushDenormals flush;
  for (int index = next_index_++; index < count; index = next_index_++) task(index, thread);
}

}  // namespace d4r::cpu
