#include "kernels/backends/open_device.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernels/backends/cpu/cpu_device.h"
#include "kernels/backends/cuda/cuda_device.h"
#include "kernels/backends/hip/hip_device.h"
#include "kernels/backends/vulkan/vulkan_device.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

absl::StatusOr<std::unique_ptr<Device>> OpenCpu(const DeviceOptions& options) {
  const std::vector<std::string> targets = CpuTargets();
  if (!options.target.empty() && std::ranges::find(targets, options.target) == targets.end()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the targets of this CPU are ", absl::StrJoin(targets, ", ")));
  }
  return MakeCpuDevice(options.cpu_threads, options.target);
}

// The best first.
std::vector<gpu::Backend> GpuBackends(const DeviceOptions& options) {
  return {{"hip", [&options] { return hip::ListGpus(options.kernel_dir, options.target); }},
          {"cuda", [&options] { return cuda::ListGpus(options.kernel_dir, options.target); }},
          {"vulkan", [&options] {
             return vulkan::ListGpus({options.target, options.cache_dir,
                                      options.backend == "vulkan" && options.software_allowed});
           }}};
}

absl::StatusOr<OpenedDevice> OpenNamed(const DeviceOptions& options) {
  const std::string reason = "asked for by name";
  if (options.backend == "cpu") {
    D4R_TRY_ASSIGN(auto device, OpenCpu(options));
    return OpenedDevice{std::move(device), reason, {{"cpu_chosen", "d4rd was told to use the CPU"}}};
  }
  for (const gpu::Backend& backend : GpuBackends(options)) {
    if (backend.name != options.backend) continue;
    gpu::Choice choice = gpu::Choose({&backend, 1}, options.pci_address);
    D4R_TRY_ASSIGN(auto device, std::move(choice.device));
    return OpenedDevice{std::move(device), absl::StrCat(reason, "; ", choice.reason), choice.obstacles,
                        choice.memory_bytes};
  }
  return absl::InvalidArgumentError("no such back end; the choices are auto, hip, cuda, vulkan and cpu");
}

OpenedDevice OpenBest(const DeviceOptions& options) {
  gpu::Choice choice = gpu::Choose(GpuBackends(options), options.pci_address);
  return {choice.device.ok() ? *std::move(choice.device) : MakeCpuDevice(options.cpu_threads),
          "the best that works; " + choice.reason, choice.obstacles, choice.memory_bytes};
}

}  // namespace

absl::StatusOr<OpenedDevice> OpenDevice(const DeviceOptions& options) {
  if (options.backend == "auto") return OpenBest(options);
  auto opened = OpenNamed(options);
  if (opened.ok()) return opened;
  return absl::Status(opened.status().code(), absl::StrCat("back end \"", absl::CHexEscape(options.backend),
                                                           "\": ", opened.status().message()));
}

std::filesystem::path DefaultDataDir() {
  if (const char* chosen = std::getenv("D4R_DATA_DIR"); chosen != nullptr && *chosen != '\0') return chosen;
  std::error_code ignored;
  const auto prefix = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  const auto installed = prefix / "share/d4r";
  // A build folder has only the demonstration game there.
  return std::filesystem::exists(installed / "sample", ignored) ? installed : prefix;
}

}  // namespace d4r
