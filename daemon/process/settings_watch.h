// Reads the settings again whenever their file is saved, made or removed. It does not poll.
#pragma once

#include <functional>
#include <memory>
#include <set>

#include "daemon/loop/file_watch.h"
#include "daemon/loop/worker.h"

namespace d4r {

class LiveSettings;

// For the loop's thread. It must outlive the tasks that it gives the worker.
class SettingsWatch {
 public:
  // `on_change` follows each change of `settings`, also one that was saved before this call.
  static absl::StatusOr<std::unique_ptr<SettingsWatch>> Create(Loop& loop, Worker& worker,
                                                               LiveSettings& settings,
                                                               std::function<void()> on_change);

 private:
  SettingsWatch(Worker& worker, LiveSettings& settings, std::function<void()> on_change)
      : worker_(worker), settings_(settings), on_change_(std::move(on_change)) {}

  void Reload();
  // For the worker, since a home folder may be slow.
  void RenewWatches();

  Worker& worker_;
  LiveSettings& settings_;
  const std::function<void()> on_change_;
  std::unique_ptr<FileWatch> files_;
  std::set<int> watches_;  // the worker's
};

}  // namespace d4r
