#include "daemon/loop/worker.h"

#include <future>

namespace d4r {

Worker::Worker(Loop& loop) : loop_(loop), thread_([this] { Serve(); }) {}

Worker::~Worker() {
  Run([this] { closing_ = true; });
  thread_.join();
}

void Worker::Run(Task task) {
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  changed_.notify_one();
}

void Worker::Drain() {
  std::promise<void> reached;
  const std::future<void> future = reached.get_future();
  Run([reached = std::move(reached)]() mutable { reached.set_value(); });
  future.wait();
}

void Worker::Serve() {
  while (!closing_) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !tasks_.empty(); });
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace d4r
