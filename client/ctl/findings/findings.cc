#include "client/ctl/findings/findings.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/ctl/findings/hip_package.h"
#include "proto/d4r.pb.h"
#include "proto/files/files.h"

namespace d4r::ctl {
namespace {

constexpr char kAmd[] = "0x1002";
constexpr char kNvidia[] = "0x10de";
constexpr char kAnyMaker[] = "0x1002 0x10de 0x8086";

struct Cause {
  absl::string_view code;
  const char* remedy;
  const char* only_with = nullptr;  // PCI vendors; without a card of one, this is how a healthy machine looks
};

constexpr char kOtherRemedy[] = "close other programs on the GPU, and check its driver's messages in `dmesg`";

constexpr Cause kCauses[] = {
    {"cpu_chosen",
     "the CPU is too slow for games; restart d4rd without `--backend cpu`, and without Backend in d4r.ini"},
    {"self_test_failed",
     "update the GPU's driver and run `d4rctl selftest`; if it still fails, attach its report to a bug"},
    {"self_test_off", "restart d4rd without D4R_SELFTEST=off, and without SelfTest in d4r.ini"},
    {"kfd_missing",
     "load the amdgpu driver (`sudo modprobe amdgpu`), or give the container /dev/kfd and /dev/dri", kAmd},
    {"kfd_not_permitted", "give /dev/kfd to a group of yours with a udev rule"},
    {"rocm_incomplete", "install the library that is named"},
    {"hip_library", "point D4R_HIP_LIBRARY at libamdhip64, or unset it"},
    {"hip_lists_no_gpu",
     "check that you may use /dev/dri/renderD*, unset HIP_VISIBLE_DEVICES, or update HIP"},
    {"chip_unsupported",
     "engine Q runs on any card with a Vulkan driver; the others need the matrix units of RDNA3, RDNA4, or "
     "NVIDIA's Ampere or later"},
    {"no_gpu_code", "install a build with code for this GPU, or build as it says"},
    {"nvidia_driver_missing", "install NVIDIA's driver, with libcuda.so.1", kNvidia},
    {"nvidia_driver_old", "update NVIDIA's driver"},
    {"nvidia_driver_failed", "check `nvidia-smi`; after an update of the driver, reboot", kNvidia},
    {"nvidia_lists_no_gpu", "check `nvidia-smi` and CUDA_VISIBLE_DEVICES"},
    {"chip_overridden", "unset HSA_OVERRIDE_GFX_VERSION"},
    {"no_pinning", "update HIP and the kernel; until then frames in host memory take an extra copy"},
    {"vulkan_missing", "install Vulkan's loader (libvulkan.so.1) and the GPU's driver for it, such as Mesa's",
     kAnyMaker},
    {"vulkan_lists_no_gpu",
     "install the GPU's Vulkan driver (Debian's `mesa-vulkan-drivers`, Arch's `vulkan-radeon`), and check "
     "that you may use /dev/dri/renderD*",
     kAnyMaker},
    {"vulkan_old", "update the GPU's Vulkan driver"},
    {"vulkan_no_f16", "update the GPU's Vulkan driver; a chip with no 16-bit arithmetic cannot run d4r"},
    {"vulkan_shared_memory",
     "use a GPU that gives a workgroup 32 KiB of shared memory, as every Radeon does"},
    {"vulkan_lacks_feature", "update the GPU's Vulkan driver, or use a newer GPU"},
    {"vulkan_no_export", "update the GPU's Vulkan driver; until then every frame takes extra copies"},
    {"vulkan_no_matrix_code", "install a package of d4r, or build it with glslang 13 or later"},
    {"vulkan_software", "a software driver is too slow for games; restart d4rd without `--backend vulkan`"},
    {"gpu_not_listed", "check that address against `lspci -D`, and install that GPU's runtime"},
};

Cause CauseOf(const v1::Obstacle& obstacle) {
  const Cause* known = std::ranges::find(kCauses, absl::string_view(obstacle.code()), &Cause::code);
  return known != std::end(kCauses) ? *known : Cause{obstacle.code(), kOtherRemedy};
}

bool IsOfHipOrCuda(const std::string& code) {
  return std::ranges::any_of(std::array{"kfd_", "rocm_", "hip_", "nvidia_", "chip_", "no_gpu_code"},
                             [&](const char* start) { return code.starts_with(start); });
}

std::string RemedyFor(const v1::Obstacle& obstacle) {
  if (obstacle.code() == "rocm_missing" || obstacle.code() == "rocm_version") return HowToInstallHip();
  if (obstacle.code() == "kfd_not_permitted" && !obstacle.subject().empty()) {
    return absl::StrCat("run `sudo usermod -aG ", obstacle.subject(), " $USER` and log in again");
  }
  return CauseOf(obstacle).remedy;
}

std::string FirstWord(const std::filesystem::path& file) {
  const std::string start = ReadFileStart(file, 64).value_or("");
  return start.substr(0, start.find_first_of(" \n"));
}

bool HasCardOf(absl::string_view vendors) {
  std::error_code error;
  for (std::filesystem::directory_iterator device("/sys/bus/pci/devices", error), end;
       !error && device != end; device.increment(error)) {
    const bool is_display = FirstWord(device->path() / "class").starts_with("0x03");
    if (is_display && absl::StrContains(vendors, FirstWord(device->path() / "vendor"))) return true;
  }
  return false;
}

}  // namespace

std::vector<Finding> DiagnoseGpus(const v1::GetStatusReply& status) {
  const auto has = [&](const char* code) {
    return std::ranges::count(status.obstacles(), code, &v1::Obstacle::code) > 0;
  };
  const bool lacks_gpu = !status.device().is_gpu() && !has("cpu_chosen");
  // Beside a discrete GPU that works, a card with no driver for compute is of no interest.
  const bool has_the_best = status.device().is_gpu() && !has("no_discrete_gpu");
  const bool on_vulkan = status.device().backend() == "vulkan";
  // HIP and CUDA would do nothing for a GPU without matrix units.
  const bool needs_only_vulkan = on_vulkan && status.device().target() == "halves";
  std::vector<Finding> findings;
  for (const v1::Obstacle& obstacle : status.obstacles()) {
    if (obstacle.code() == "no_discrete_gpu") continue;
    const char* vendor = CauseOf(obstacle).only_with;
    if (vendor != nullptr && ((has_the_best && !on_vulkan) || !HasCardOf(vendor))) continue;
    if (needs_only_vulkan && IsOfHipOrCuda(obstacle.code())) continue;
    findings.push_back({lacks_gpu ? Level::kFault : Level::kWarning, obstacle.code(), obstacle.message(),
                        RemedyFor(obstacle)});
  }
  if (lacks_gpu && findings.empty()) {
    findings.push_back({Level::kFault, "no_gpu",
                        absl::StrCat("no GPU was found (", status.backend_reason(), ")"),
                        "games need a GPU: RDNA3, RDNA4 or NVIDIA for every engine, any with Vulkan for Q; "
                        "in a container, pass its devices in. "
                        "Clips and benchmarks work on the CPU"});
  }
  return findings;
}

}  // namespace d4r::ctl
