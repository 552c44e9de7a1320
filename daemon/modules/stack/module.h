// A module's kernels or weights on the device, and the stream that puts kernels in place of the device's own.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/modules/stack/weights.h"
#include "engines/engine.h"
#include "engines/plan/forwarding_stream.h"
#include "kernels/device/device.h"

namespace d4r {

struct ModuleSeries;

struct ModuleInfo {
  std::string id;      // of its contents
  std::string folder;  // or file, where the author has it, made printable
  std::string engine;
  std::vector<std::string> kernels;
  bool exact = true;  // it gave the baseline's codes in the gate
  std::string report_path;
  std::string weights;  // their SHA-256; empty if it has kernels
};

// Loading and destroying one may block: leave both to the worker.
class Module {
 public:
  // `files` has one for each of the kernels.
  static absl::StatusOr<std::unique_ptr<Module>> Load(Device& device, ModuleInfo info,
                                                      std::span<const std::filesystem::path> files);
  static absl::StatusOr<std::unique_ptr<Module>> Load(Device& device, ModuleInfo info, SharedWeights weights);

  const ModuleInfo& info() const { return info_; }

  // Both are null in a module of kernels.
  const SharedWeights& weights() const { return weights_; }
  const Engine* engine() const { return engine_.get(); }

  // The first launch in whose output a ModuleStream has found NaN or infinity.
  struct NotFinite {
    uint32_t launch;  // counted from the making of that stream
    std::string_view kernel;
  };
  std::optional<NotFinite> not_finite() const;
  void ForgetNotFinite();

  // For the loop's thread.
  uint64_t frames = 0;
  std::shared_ptr<ModuleSeries> series;  // null until it is put in service

 private:
  friend class ModuleStream;

  explicit Module(ModuleInfo info) : info_(std::move(info)) {}

  const ModuleInfo info_;
  std::vector<std::unique_ptr<LoadedKernel>> kernels_;
  std::unique_ptr<Buffer> not_finite_;  // a word: 0, or the launch and the kernel's index
  SharedWeights weights_;
  std::unique_ptr<Engine> engine_;  // it makes no views, and only lends its weights
};

using Modules = std::vector<std::shared_ptr<Module>>;

// Gives each op to the first module that has its kernel, and all else to the inner stream.
class ModuleStream final : public ForwardingStream {
 public:
  enum class Outputs : uint8_t { kScanned, kUnscanned };

  // Takes those of `modules` that are for `engine`.
  ModuleStream(Stream& inner, std::span<const std::shared_ptr<Module>> modules, std::string_view engine,
               Outputs outputs)
      : ForwardingStream(inner), modules_(modules), engine_(engine), outputs_(outputs) {}

  // Those that were given an op. They must be kept until the work has ended.
  const Modules& used() const { return used_; }

  absl::Status Run(const Op& op) override;

 private:
  const std::span<const std::shared_ptr<Module>> modules_;
  const std::string_view engine_;
  const Outputs outputs_;
  Modules used_;
  uint32_t launches_ = 0;
};

}  // namespace d4r
