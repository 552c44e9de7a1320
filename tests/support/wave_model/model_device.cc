#include "tests/support/wave_model/model_device.h"

#include "kernels/backends/host/host_device.h"
#include "kernels/gpu/launch.h"
#include "kernels/gpu/pack_weights.h"
#include "proto/base/status.h"
#include "tests/support/wave_model/library.h"

namespace d4r::model {
namespace {

class Executor final : public HostExecutor {
 public:
  explicit Executor(std::filesystem::path library) : library_(std::move(library)) {}

  absl::StatusOr<std::vector<std::byte>> PackWeights(const Network& network) override {
    D4R_TRY_ASSIGN(const Kernel kernel, Find(gpu::KernelFor(network)));
    return gpu::PackWeights(network, kernel.info);
  }

  absl::Status Check(const Op& op) override {
    const gpu::Launch launch = gpu::PlanLaunch(op);
    if (launch.refusal != nullptr) return absl::InvalidArgumentError(launch.refusal);
    return Find(launch.kernel).status();
  }

  void Run(const Op& op) override {
    const gpu::Launch launch = gpu::PlanLaunch(op);
    const Kernel kernel = *Find(launch.kernel);
    kernel.Launch(gpu::CountBlocks(kernel.info, launch.items, kResidentBlocks), launch.argument);
  }

 private:
  absl::StatusOr<Kernel> Find(const gpu::KernelName& name) const {
    return FindKernel(library_, name.c_str());
  }

  const std::filesystem::path library_;
};

}  // namespace

std::unique_ptr<Device> MakeDevice(const std::filesystem::path& library) {
  return MakeHostDevice({.backend = "model", .name = "wave model", .target = library.stem()},
                        std::make_unique<Executor>(library));
}

}  // namespace d4r::model
