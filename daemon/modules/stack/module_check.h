// What the daemon asks of the gate about a module, and the answer.
#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "daemon/modules/stack/module.h"

namespace d4r {

struct ModuleOrder {
  // Those in service; null for an engine that is withheld.
  const Weights* WeightsFor(std::string_view engine) const {
    for (const SharedWeights& weights : weights_in_service) {
      if (weights->file.engine() == engine) return weights.get();
    }
    return nullptr;
  }

  std::filesystem::path folder;    // or a file of weights
  std::filesystem::path captures;  // empty: the gate makes its own
  bool allow_inexact = false;
  bool benchmark = false;
  std::chrono::seconds timeout{0};  // 0: the default
  bool may_recall = false;          // an earlier pass of the same check will do
  std::vector<SharedWeights> weights_in_service;
};

struct ModuleCheck {
  bool passed = false;
  bool recalled = false;
  std::string report;  // JSON
  ModuleInfo info;
  std::vector<std::filesystem::path> files;  // of its kernels, in the daemon's own copy
  SharedWeights weights;                     // if it has those instead
};

// Blocks, but not for long once `cancelled` is set. One call at a time.
using ModuleChecker = std::function<ModuleCheck(const ModuleOrder&, const std::atomic<bool>& cancelled)>;

}  // namespace d4r
