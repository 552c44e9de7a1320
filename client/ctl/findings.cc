#include "client/ctl/findings.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace d4r::ctl {
namespace {

constexpr char kAmd[] = "0x1002";
constexpr char kNvidia[] = "0x10de";

struct Symptom {
  const char* words;  // as kernels/backends/ and daemon/gate/ write them; test_doctor.py checks that
  const char* code;
  const char* remedy;               // null: the rest of the daemon's words
  const char* only_with = nullptr;  // a PCI vendor; without its card, this is how a healthy machine looks
};

constexpr char kInstallRocm[] =
    "install ROCm's HIP runtime (libamdhip64), version 6 or 7, or set ROCM_PATH to it";

// The first that matches counts.
constexpr Symptom kSymptoms[] = {
    {" is not served: ", "self_test_failed",
     "update the GPU's driver and run `d4rctl selftest`; if it still fails, attach its report to a bug"},
    {"/dev/kfd is missing", "kfd_missing",
     "load the amdgpu driver (`sudo modprobe amdgpu`), or give the container /dev/kfd and /dev/dri", kAmd},
    {"/dev/kfd is not permitted: ", "kfd_not_permitted", nullptr},
    {"ROCm is missing", "rocm_missing", kInstallRocm},
    {"ROCm is incomplete", "rocm_incomplete", "install the library that is named"},
    {"the HIP runtime ", "rocm_version", kInstallRocm},
    {"$D4R_HIP_LIBRARY", "hip_library", "point D4R_HIP_LIBRARY at libamdhip64, or unset it"},
    {"the NVIDIA driver lists no GPU", "nvidia_lists_no_gpu", "check `nvidia-smi` and CUDA_VISIBLE_DEVICES"},
    {" lists no GPU", "hip_lists_no_gpu",
     "check that you may use /dev/dri/renderD*, unset HIP_VISIBLE_DEVICES, or update ROCm"},
    {" is not supported; d4r needs", "chip_unsupported",
     "use an RDNA3 or RDNA4 card: the kernels need its matrix units"},
    {"; d4r needs sm_", "chip_unsupported", "use an Ampere card or a later one"},
    {" has no code for this GPU", "no_gpu_code",
     "install a build with code for this GPU, or build as it says"},
    {"libcuda.so.1: cannot open", "nvidia_driver_missing", "install NVIDIA's driver, with libcuda.so.1",
     kNvidia},
    {"the NVIDIA driver is too old", "nvidia_driver_old", "update NVIDIA's driver"},
    {"start the NVIDIA driver", "nvidia_driver_failed",
     "check `nvidia-smi`; after an update of the driver, reboot", kNvidia},
    {"$HSA_OVERRIDE_GFX_VERSION", "chip_overridden", "unset HSA_OVERRIDE_GFX_VERSION"},
    {"the host copies shared memory", "no_pinning",
     "update ROCm and the kernel; until then frames in host memory take an extra copy"},
    {"no runtime lists the game's GPU", "gpu_not_listed",
     "check that address against `lspci -D`, and install that GPU's runtime"},
    {"", "gpu_failed", "close other programs on the GPU, and check its driver's messages in `dmesg`"},
};

const Symptom& SymptomOf(absl::string_view obstacle) {
  return *std::ranges::find_if(
      kSymptoms, [&](const Symptom& known) { return absl::StrContains(obstacle, known.words); });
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

// Semicolons stand both between obstacles and inside them. An obstacle begins with a back end, a GPU's name
// and address, or a known note. What comes before the first says what was chosen.
std::vector<std::string> SplitObstacles(absl::string_view reason) {
  std::vector<std::string> obstacles;
  for (const absl::string_view part : absl::StrSplit(reason, "; ")) {
    const bool names_gpu = absl::StrContains(part, " at 0") && absl::StrContains(part, ": ");
    if (absl::StartsWith(part, "hip: ") || absl::StartsWith(part, "cuda: ") || names_gpu ||
        *SymptomOf(part).words != '\0') {
      obstacles.emplace_back(part);
    } else if (!obstacles.empty()) {
      absl::StrAppend(&obstacles.back(), "; ", part);
    }
  }
  return obstacles;
}

}  // namespace

std::vector<Finding> DiagnoseGpus(absl::string_view reason, bool serves_gpu) {
  if (!serves_gpu && reason == "asked for by name") {
    return {{Level::kWarning, "cpu_chosen", "d4rd was told to use the CPU, which is too slow for games",
             "restart d4rd without `--backend cpu`, and without Backend in d4r.ini"}};
  }
  // Beside a discrete GPU that works, a card with no driver for compute is of no interest.
  const bool has_the_best = serves_gpu && !absl::StrContains(reason, "for want of a discrete one");
  std::vector<Finding> findings;
  for (const std::string& obstacle : SplitObstacles(reason)) {
    const Symptom& symptom = SymptomOf(obstacle);
    if (symptom.only_with != nullptr && (has_the_best || !HasCardOf(symptom.only_with))) continue;
    Finding finding = {serves_gpu ? Level::kWarning : Level::kFault, symptom.code, obstacle};
    if (symptom.remedy != nullptr) {
      finding.remedy = symptom.remedy;
    } else {
      const size_t end = obstacle.find(symptom.words) + absl::string_view(symptom.words).size();
      finding.summary = obstacle.substr(0, obstacle.rfind(": ", end));
      finding.remedy = obstacle.substr(end);
    }
    findings.push_back(finding);
  }
  if (!serves_gpu && findings.empty()) {
    findings.push_back({Level::kFault, "no_gpu",
                        absl::StrCat("no AMD or NVIDIA GPU was found (", reason, ")"),
                        "games need an RDNA3, RDNA4 or NVIDIA GPU; in a container, pass its devices in. "
                        "Clips and benchmarks work on the CPU"});
  }
  return findings;
}

}  // namespace d4r::ctl
