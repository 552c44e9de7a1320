#include "kernels/backends/open_device.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernels/backends/cpu/cpu_device.h"
#include "kernels/backends/cuda/cuda_device.h"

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

absl::StatusOr<std::unique_ptr<Device>> OpenBackend(const std::string& backend,
                                                    const DeviceOptions& options) {
  if (backend == "cpu") return OpenCpu(options);
  if (backend == "cuda") return cuda::OpenDevice(options.kernel_dir, options.target);
  if (backend == "hip") return absl::UnimplementedError("this release has no HIP back end");
  return absl::InvalidArgumentError("no such back end; the choices are auto, hip, cuda and cpu");
}

}  // namespace

absl::StatusOr<OpenedDevice> OpenDevice(const DeviceOptions& options) {
  if (options.backend != "auto") {
    auto device = OpenBackend(options.backend, options);
    if (device.ok()) return OpenedDevice{*std::move(device), "asked for by name"};
    return absl::Status(device.status().code(), absl::StrCat("back end \"", absl::CHexEscape(options.backend),
                                                             "\": ", device.status().message()));
  }
  std::string reason = "the best that works";
  for (const char* backend : {"hip", "cuda"}) {
    auto device = OpenBackend(backend, options);
    if (device.ok()) return OpenedDevice{*std::move(device), reason};
    absl::StrAppend(&reason, "; ", backend, ": ", device.status().message());
  }
  return OpenedDevice{MakeCpuDevice(options.cpu_threads), reason};
}

std::filesystem::path DefaultDataDir() {
  if (const char* chosen = std::getenv("D4R_DATA_DIR"); chosen != nullptr && *chosen != '\0') return chosen;
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
}

}  // namespace d4r
