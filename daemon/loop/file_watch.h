// Notices changes of files, with inotify. It does not poll.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "daemon/loop/loop.h"

namespace d4r {

// For the loop's thread, but for Add and Remove.
class FileWatch {
 public:
  // `look` is called at the loop's next turn, and a moment after each burst of events. It should call Add
  // before it looks, so that it misses nothing.
  static absl::StatusOr<std::unique_ptr<FileWatch>> Create(Loop& loop, Task look);

  // As inotify_add_watch and inotify_rm_watch.
  int Add(const std::filesystem::path& path, uint32_t events) const;
  void Remove(int watch) const;

  // As if there had been an event.
  void LookSoon();
  bool look_is_due() const { return look_is_due_; }

 private:
  FileWatch() = default;

  UniqueFd events_;
  Handle readable_;
  std::unique_ptr<Timer> settled_;
  bool look_is_due_ = true;
};

}  // namespace d4r
