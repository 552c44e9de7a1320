// What the gate has found of a module, and its form in JSON. `d4rctl module check --help` has the fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engines/selftest/agreement.h"

namespace d4r {

struct ModuleReport {
  struct Step {
    std::string name;
    std::string result;  // "passed", "failed", "skipped" or, until it ends, "running"
    std::string detail;  // while it runs, what it is doing
  };

  // The module against the baseline, over all launches of one layer. Errors are those of the worst launch.
  struct Layer {
    std::string layer, kernel;
    int launches = 0;
    uint64_t elements = 0;
    uint64_t different = 0;
    double rms_error = 0;
    double worst_place_error = 0;
  };

  // Medians. The ratio is the module's time over the baseline's, with its 95% interval.
  struct Timing {
    std::string layer;
    double baseline_ms = 0, module_ms = 0;
    double ratio = 0, ratio_low = 0, ratio_high = 0;
  };

  // Fails the last step.
  void Fail(const std::string& cause);

  std::string id, folder, engine;
  std::vector<std::string> kernels;
  std::string weights;  // the SHA-256 of the module's own, or of those that its kernels were tried on
  std::string backend, device, target, driver_version;
  bool finished = false;
  bool passed = false;
  bool exact = false;
  bool recalled = false;  // from an earlier check
  std::string reason;     // empty if it has passed
  double seconds = 0;
  std::vector<Step> steps;
  std::vector<Layer> layers;
  std::optional<selftest::Agreement> sequence;
  std::vector<Timing> benchmark;
};

// On one line.
std::string ToJson(const ModuleReport& report);
std::optional<ModuleReport> ModuleReportFromJson(const std::string& text);

}  // namespace d4r
