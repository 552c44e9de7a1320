#include "daemon/modules/stack/module.h"

#include <algorithm>
#include <atomic>

#include "absl/strings/str_cat.h"
#include "engines/tools/capture/scan_outputs.h"
#include "kernels/gpu/launch.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

constexpr uint32_t kMarksPerLaunch = 256;  // more than a module has kernels

}  // namespace

absl::StatusOr<std::unique_ptr<Module>> Module::Load(Device& device, ModuleInfo info,
                                                     std::span<const std::filesystem::path> files) {
  std::unique_ptr<Module> loaded(new Module(std::move(info)));
  for (const std::filesystem::path& file : files) {
    auto kernel = device.LoadKernel(file);
    if (!kernel.ok()) {
      return absl::Status(kernel.status().code(),
                          absl::StrCat(file.filename().string(), ": ", kernel.status().message()));
    }
    loaded->kernels_.push_back(*std::move(kernel));
  }
  D4R_TRY_ASSIGN(loaded->not_finite_, device.AllocateHost(sizeof(uint32_t)));
  return loaded;
}

absl::StatusOr<std::unique_ptr<Module>> Module::Load(Device& device, ModuleInfo info, SharedWeights weights) {
  std::unique_ptr<Module> loaded(new Module(std::move(info)));
  D4R_TRY_ASSIGN(loaded->engine_, LoadEngine(device, weights->file));
  loaded->weights_ = std::move(weights);
  return loaded;
}

std::optional<Module::NotFinite> Module::not_finite() const {
  if (!not_finite_) return std::nullopt;
  const uint32_t mark = std::atomic_ref(*static_cast<uint32_t*>(not_finite_->host()));
  if (mark == 0) return std::nullopt;
  return NotFinite{mark / kMarksPerLaunch, info_.kernels[mark % kMarksPerLaunch % info_.kernels.size()]};
}

void Module::ForgetNotFinite() {
  if (not_finite_) std::atomic_ref(*static_cast<uint32_t*>(not_finite_->host())) = 0;
}

absl::Status ModuleStream::Run(const Op& op) {
  if (modules_.empty()) return inner().Run(op);
  const gpu::KernelName name = gpu::PlanLaunch(op).kernel;
  for (const std::shared_ptr<Module>& candidate : modules_) {
    const ModuleInfo& info = candidate->info();
    const size_t index =
        std::ranges::find(info.kernels, std::string_view(name.c_str())) - info.kernels.begin();
    if (info.engine != engine_ || index == info.kernels.size()) continue;
    if (std::ranges::find(used_, candidate) == used_.end()) used_.push_back(candidate);
    D4R_TRY(inner().RunWith(*candidate->kernels_[index], op));
    if (outputs_ == Outputs::kUnscanned) return absl::OkStatus();
    return capture::ScanOutputs(inner(), op, candidate->not_finite_->address(),
                                ++launches_ * kMarksPerLaunch + index);
  }
  return inner().Run(op);
}

}  // namespace d4r
