#include "client/ctl/launch/game_files.h"

#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/files/files.h"

namespace d4r::ctl {
namespace {

namespace fs = std::filesystem;

// From the prefix.
constexpr const char* kLinuxFiles[] = {"lib/d4r/upscalers/libnvidia-ngx.so.1",
                                       "lib/d4r/upscalers/libamd_fidelityfx_vk.so"};
constexpr const char* kLayerFiles[] = {"share/vulkan/implicit_layer.d/d4r_layer.json",
                                       "lib/d4r/libVkLayer_d4r.so"};
// From lib/d4r/wine.
constexpr const char* kWindowsFiles[] = {"nvngx.dll",
                                         "_nvngx.dll",
                                         "nvcuda.dll",
                                         "x86_64-windows/amd_fidelityfx_dx12.dll",
                                         "x86_64-windows/amd_fidelityfx_vk.dll",
                                         "x86_64-windows/amd_fidelityfx_loader_dx12.dll",
                                         "x86_64-windows/amd_fidelityfx_upscaler_dx12.dll",
                                         "x86_64-windows/libxess.dll",
                                         "x86_64-windows/libxess_dx11.dll",
                                         "proton/sitecustomize.py"};

bool IsUsable(const fs::path& file) {
  const std::string start = ReadFileStart(file, 4).value_or("");
  if (start.size() < 4) return false;
  return file.extension() != ".dll" || start.starts_with("MZ") || start == "\177ELF";
}

// Says which files the folder lacks; empty if none.
std::string Lack(const fs::path& folder, std::span<const char* const> files) {
  std::vector<std::string> missing;
  for (const char* file : files) {
    if (!IsUsable(folder / file)) missing.emplace_back(file);
  }
  return missing.empty() ? "" : absl::StrCat(folder.string(), " lacks ", absl::StrJoin(missing, ", "));
}

}  // namespace

GameFiles GameFiles::Locate() {
  std::error_code ignored;
  return {fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path()};
}

GameFiles::DllNames GameFiles::Dlls() const {
  DllNames names;
  std::error_code ignored;
  for (const fs::path file : kWindowsFiles) {
    if (file.extension() == ".dll" && fs::exists(wine() / file, ignored))
      (IsUsable(wine() / file) ? names.usable : names.damaged).push_back(file.stem());
  }
  return names;
}

std::vector<Finding> GameFiles::Missing(bool for_windows_too) const {
  constexpr char kReinstall[] = "install d4r again, or in a checkout run `deploy/quickstart`";
  std::vector<Finding> findings;
  if (const std::string lack = Lack(prefix, kLinuxFiles); !lack.empty())
    findings.push_back({Level::kFault, "game_libraries_missing", lack, kReinstall});
  if (const std::string lack = Lack(prefix, kLayerFiles); !lack.empty()) {
    findings.push_back(
        {Level::kFault, "layer_missing", lack + ", so no Direct3D or Vulkan game is served", kReinstall});
  }
  if (const std::string lack = Lack(wine(), kWindowsFiles); for_windows_too && !lack.empty()) {
    findings.push_back({Level::kWarning, "wine_libraries_missing",
                        lack + ", so Windows games may keep their own upscaler",
                        "build with `deploy/quickstart --wine`"});
  }
  return findings;
}

}  // namespace d4r::ctl
