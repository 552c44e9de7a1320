// What a daemon has to offer. All of it outlives the daemon.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/modules/stack/module_check.h"
#include "daemon/view/view_engine.h"
#include "kernels/device/obstacle.h"

namespace d4r {

struct LoadedEngine {
  static absl::StatusOr<LoadedEngine> Load(const EngineInfo& info, Device& device,
                                           const std::filesystem::path& data_dir);

  EngineInfo info;
  std::unique_ptr<Engine> engine;
  SharedWeights weights;  // null if it has no file
};

struct WithheldEngine {
  std::string name;
  std::string reason;
  bool no_kernels = false;  // on this back end; otherwise it has not passed the self-test
};

struct Catalog {
  // In any letter case. The error lists the engines that there are, or says why this one is withheld.
  absl::StatusOr<size_t> Find(const std::string& name) const;
  EngineChoice Choose(size_t index) const {
    return {*engines[index].engine, engines[index].info, index, engines[index].weights};
  }

  std::unique_ptr<Device> device;
  std::string backend_reason;
  uint64_t memory_budget = 0;         // that ShareDevice was given for `device`
  std::string self_test;              // how the engines came to be trusted
  std::vector<LoadedEngine> engines;  // at least one; the first is the default at the start
  std::vector<WithheldEngine> withheld;
  std::vector<bool> verdicts_recalled;  // for each of the self-test's, whether the cache had it
  std::filesystem::path data_dir;       // holds kernels/, weights/ and module-template/
  ModuleChecker check_module;           // null: it takes no modules
  bool fell_back_to_cpu = false;        // the device is the CPU, which was not asked for
  std::vector<Obstacle> obstacles;
};

}  // namespace d4r
