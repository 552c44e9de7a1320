#include "client/ctl/findings/hip_package.h"

#include <map>
#include <vector>

#include "absl/strings/str_split.h"
#include "proto/files/files.h"

namespace d4r::ctl {
namespace {

// From os-release: this one's ID, then those that it is like, the closest first.
std::vector<std::string> DistributionIds() {
  constexpr size_t kMaxBytes = 64 << 10;
  absl::StatusOr<std::string> release = ReadFile("/etc/os-release", kMaxBytes);
  if (!release.ok()) release = ReadFile("/usr/lib/os-release", kMaxBytes);
  const std::string text = release.value_or("");
  std::map<std::string, std::string> fields;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    fields.insert(std::pair<std::string, std::string>(absl::StrSplit(line, absl::MaxSplits('=', 1))));
  }
  const std::string ids = fields["ID"] + " " + fields["ID_LIKE"];
  return absl::StrSplit(ids, absl::ByAnyChar(" \"'"), absl::SkipEmpty());
}

}  // namespace

std::string HowToInstallHip() {
  const std::string from_amd =
      "add AMD's ROCm repository and install `hip-runtime-amd`, or after ROCm 7.2 `amdrocm-runtime`";
  const std::string in_container =
      " and is read-only: run d4rd in a container that has HIP, /dev/kfd, /dev/dri and the socket folder";
  const std::map<std::string, std::string> remedies = {
      {"arch", "run `sudo pacman -S hip-runtime-amd`"},
      {"fedora", "run `sudo dnf install rocm-hip`"},
      {"opensuse-tumbleweed", "run `sudo zypper install rocm-hip`"},
      {"ubuntu", "from Ubuntu 26.04, run `sudo apt install libamdhip64-7`; before it, " + from_amd},
      {"debian", "up to Debian 13 the package `libamdhip64-5` is too old, so " + from_amd},
      {"nixos", "set `hardware.amdgpu.opencl.enable = true`, which brings `rocmPackages.clr`"},
      {"bazzite", "Bazzite has HIP only in its `dx` images," + in_container},
      {"steamos", "SteamOS has no HIP," + in_container}};
  const std::string elsewhere = ". If HIP is in a folder of its own, name that as RocmDir in d4r.ini";
  for (const std::string& id : DistributionIds()) {
    if (const auto known = remedies.find(id); known != remedies.end()) return known->second + elsewhere;
  }
  return "install your distribution's package of libamdhip64, or " + from_amd + elsewhere;
}

}  // namespace d4r::ctl
