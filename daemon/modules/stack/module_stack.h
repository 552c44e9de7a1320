// The modules in service. A frame takes each kernel, and its weights, from the newest module that has them.
// It keeps the modules that it began with until it has ended, so every change here falls between two frames
// of each view.
#pragma once

#include <deque>
#include <filesystem>
#include <string>

#include "daemon/metrics/metrics.h"
#include "daemon/modules/stack/module.h"

namespace d4r {

struct RemovedModule {
  ModuleInfo info;
  uint64_t frames;
  std::string reason;
};

// For the loop's thread.
class ModuleStack {
 public:
  static constexpr size_t kMaxModules = 16;

  // Whatever `record` names has gone down with an earlier daemon, and starts out as removed.
  ModuleStack(std::filesystem::path record, Metrics& metrics);
  ~ModuleStack();

  const std::filesystem::path& record() const { return record_; }
  // The newest first.
  const Modules& in_service() const { return in_service_; }
  const std::deque<RemovedModule>& removed() const { return removed_; }
  // Null if the engine runs on the data folder's.
  std::shared_ptr<Module> WithWeightsFor(std::string_view engine) const;

  // Records a module before any of its code runs in this process. If that succeeds, EndLoad must follow
  // before the next BeginLoad.
  absl::Status BeginLoad(const ModuleInfo& info);
  // Publishes it, unless it is null.
  void EndLoad(std::shared_ptr<Module> loaded);

  // There must be one.
  const RemovedModule& RollBack();

  // For a frame that has run on `used`. Removes a module whose output was not finite, and then fails the
  // frame.
  absl::Status EndFrame(const Modules& used);

 private:
  // One that must go to make room for `next`: the same again, or at the limit the oldest that is of no use.
  std::shared_ptr<Module> Displaced(const ModuleInfo& next) const;
  void Remove(const std::shared_ptr<Module>& gone, std::string reason);
  absl::Status Record() const;

  const std::filesystem::path record_;
  Metrics& metrics_;
  Modules in_service_;
  std::vector<ModuleInfo> loading_;  // one at most
  std::deque<RemovedModule> removed_;
};

}  // namespace d4r
