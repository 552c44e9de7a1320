#include "tests/support/wave_model/model_device.h"

#include <dlfcn.h>

#include <string>

#include "kernels/backends/host/host_device.h"
#include "kernels/device/status.h"
#include "kernels/gpu/launch.h"
#include "kernels/gpu/pack_weights.h"
#include "tests/support/wave_model/block.h"

namespace d4r::model {
namespace {

// Few, so that even small tests make persistent blocks loop.
constexpr int kResidentBlocks = 2;

class Executor final : public HostExecutor {
 public:
  explicit Executor(void* library) : library_(library) {}
  ~Executor() override { dlclose(library_); }

  absl::StatusOr<std::vector<std::byte>> PackWeights(const Network& network) override {
    D4R_ASSIGN_OR_RETURN(const tile::LaunchInfo info, FindInfo(gpu::KernelFor(network)));
    return gpu::PackWeights(network, info);
  }

  absl::Status Check(const Op& op) override { return FindInfo(gpu::PlanLaunch(op).kernel).status(); }

  void Run(const Op& op) override {
    const gpu::Launch launch = gpu::PlanLaunch(op);
    const tile::LaunchInfo info = *FindInfo(launch.kernel);
    const int blocks = gpu::CountBlocks(info, launch.items, kResidentBlocks);
    void* const kernel = dlsym(library_, launch.kernel.c_str());
    const auto call = [kernel]<typename Kind>(const Kind& kind) {
      reinterpret_cast<void (*)(Kind)>(kernel)(kind);
    };
    for (int block = 0; block < blocks; ++block) {
      RunBlock(block, blocks, static_cast<int>(info.threads), [&] { std::visit(call, op.kind); });
    }
  }

 private:
  absl::StatusOr<tile::LaunchInfo> FindInfo(const gpu::KernelName& kernel) const {
    const void* info = dlsym(library_, (std::string(kernel.c_str()) + "_launch").c_str());
    if (info == nullptr) return absl::NotFoundError(dlerror());
    return *static_cast<const tile::LaunchInfo*>(info);
  }

  void* library_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Device>> OpenDevice(const std::filesystem::path& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return absl::NotFoundError(dlerror());
  return MakeHostDevice({.backend = "model", .name = "wave model", .target = library.stem()},
                        std::make_unique<Executor>(handle));
}

}  // namespace d4r::model
