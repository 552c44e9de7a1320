#include "client/ctl/findings/findings.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "client/ctl/findings/hip_package.h"
#include "proto/d4r.pb.h"

namespace d4r::ctl {
namespace {

constexpr char kAmd[] = "0x1002";
constexpr char kNvidia[] = "0x10de";

struct Cause {
  absl::string_view code;
  const char* remedy;
  const char* only_with = nullptr;  // a PCI vendor; without its card, this is how a healthy machine looks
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
     "use an RDNA3 or RDNA4 card, or NVIDIA's Ampere or later: the kernels need their matrix units"},
    {"no_gpu_code", "install a build with code for this GPU, or build as it says"},
    {"nvidia_driver_missing", "install NVIDIA's driver, with libcuda.so.1", kNvidia},
    {"nvidia_driver_old", "update NVIDIA's driver"},
    {"nvidia_driver_failed", "check `nvidia-smi`; after an update of the driver, reboot", kNvidia},
    {"nvidia_lists_no_gpu", "check `nvidia-smi` and CUDA_VISIBLE_DEVICES"},
    {"chip_overridden", "unset HSA_OVERRIDE_GFX_VERSION"},
    {"no_pinning", "update HIP and the kernel; until then frames in host memory take an extra copy"},
    {"gpu_not_listed", "check that address against `lspci -D`, and install that GPU's runtime"},
};

Cause CauseOf(const v1::Obstacle& obstacle) {
  const Cause* known = std::ranges::find(kCauses, absl::string_view(obstacle.code()), &Cause::code);
  return known != std::end(kCauses) ? *known : Cause{obstacle.code(), kOtherRemedy};
}

std::string RemedyFor(const v1::Obstacle& obstacle) {
  if (obstacle.code() == "rocm_missing" || obstacle.code() == "rocm_version") return HowToInstallHip();
  if (obstacle.code() == "kfd_not_permitted" && !obstacle.subject().empty()) {
    return absl::StrCat("run `sudo usermod -aG ", obstacle.subject(), " $USER` and log in again");
  }
  return CauseOf(obstacle).remedy;
}

std::string FirstWord(const std::filesystem::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

bool HasCardOf(absl::string_view vendor) {
  std::error_code error;
  for (std::filesystem::directory_iterator device("/sys/bus/pci/devices", error), end;
       !error && device != end; device.increment(error)) {
    const bool is_display = FirstWord(device->path() / "class").starts_with("0x03");
    if (is_display && FirstWord(device->path() / "vendor") == vendor) return true;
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
  std::vector<Finding> findings;
  for (const v1::Obstacle& obstacle : status.obstacles()) {
    if (obstacle.code() == "no_discrete_gpu") continue;
    const char* vendor = CauseOf(obstacle).only_with;
    if (vendor != nullptr && (has_the_best || !HasCardOf(vendor))) continue;
    findings.push_back({lacks_gpu ? Level::kFault : Level::kWarning, obstacle.code(), obstacle.message(),
                        RemedyFor(obstacle)});
  }
  if (lacks_gpu && findings.empty()) {
    findings.push_back({Level::kFault, "no_gpu",
                        absl::StrCat("no AMD or NVIDIA GPU was found (", status.backend_reason(), ")"),
                        "games need an RDNA3, RDNA4 or NVIDIA GPU; in a container, pass its devices in. "
                        "Clips and benchmarks work on the CPU"});
  }
  return findings;
}

}  // namespace d4r::ctl
