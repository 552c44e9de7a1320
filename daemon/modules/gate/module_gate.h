// Decides whether a module may be served. Step 1 runs here. The others run the module's code, and so get a
// process of their own: module_trial.h.
#pragma once

#include <optional>

#include "daemon/modules/gate/module_folder.h"
#include "daemon/modules/gate/module_report.h"
#include "daemon/modules/stack/module_check.h"
#include "daemon/selftest/self_tester.h"

namespace d4r {

class ModuleGate {
 public:
  // The program takes d4rd's --check-module and its options. The timeout is not used.
  ModuleGate(SelfTester::Options options, DeviceInfo device, int cpu_threads);

  // As ModuleChecker.
  ModuleCheck Check(const ModuleOrder& order, const std::atomic<bool>& cancelled);

 private:
  // The folder for a module's copy and report. Makes room by removing those that were used longest ago.
  absl::StatusOr<std::filesystem::path> MakeHome(const std::string& id) const;
  ModuleReport RecallOrTry(const ModuleFolder& read, const ModuleOrder& copy, const ModuleReport& so_far,
                           const std::atomic<bool>& cancelled);
  ModuleReport Try(const ModuleOrder& copy, ModuleReport report, const std::atomic<bool>& cancelled) const;

  const SelfTester::Options options_;
  const DeviceInfo device_;
  const int cpu_threads_;
  const Cache cache_;
  std::optional<Digest> program_;  // made at the first check, which most daemons never see
};

}  // namespace d4r
