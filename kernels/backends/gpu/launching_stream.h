// What the GPU back ends' streams share: from an op to its kernel and launch.
#pragma once

#include "kernels/backends/gpu/kernel_set.h"
#include "proto/base/status.h"

namespace d4r::gpu {

class LaunchingStream : public Stream {
 public:
  absl::Status Run(const Op& op) final { return Plan(op, nullptr); }
  absl::Status RunWith(const LoadedKernel& kernel, const Op& op) final {
    return Plan(op, &static_cast<const Kernel&>(kernel));
  }

 protected:
  explicit LaunchingStream(const KernelSet& kernels) : kernels_(kernels) {}

 private:
  virtual absl::Status Start(const Kernel& kernel, unsigned blocks, Launch launch) = 0;

  // With no kernel given, takes the set's.
  absl::Status Plan(const Op& op, const Kernel* kernel) {
    const Launch launch = PlanLaunch(op);
    if (launch.refusal != nullptr) return absl::InvalidArgumentError(launch.refusal);
    if (kernel == nullptr) {
      D4R_TRY_ASSIGN(kernel, kernels_.Find(launch.kernel));
    }
    const auto blocks = CountBlocks(kernel->info, launch.items, kernel->resident_blocks);
    return Start(*kernel, static_cast<unsigned>(blocks), launch);
  }

  const KernelSet& kernels_;
};

}  // namespace d4r::gpu
