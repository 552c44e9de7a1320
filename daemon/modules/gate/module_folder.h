// Step 1 of the gate: reads a module's folder, and sees that its description, hashes, target and ABI fit,
// and that it is built from the sources beside it. None of its code runs.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "kernels/device/device.h"

namespace d4r {

struct ModuleFolder {
  // Paths are relative to the folder.
  std::filesystem::path FileOf(const std::string& kernel) const { return kernel + extension; }
  std::filesystem::path ProbeFile() const;
  std::vector<std::filesystem::path> KernelFilesIn(const std::filesystem::path& folder) const;

  std::string id;  // 16 hexadecimal digits, of all its files
  std::string engine;
  std::vector<std::string> kernels;
  std::string extension;
  bool hardware_packing = false;
  std::string warning;  // why the build may be stale, if the description cannot tell
  // The very bytes that were checked. The probe is among them only if it is called for, and exists.
  std::map<std::filesystem::path, std::string> files;
};

absl::StatusOr<ModuleFolder> ReadModuleFolder(const std::filesystem::path& folder, const DeviceInfo& device);

}  // namespace d4r
