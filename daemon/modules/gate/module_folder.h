// Step 1 of the gate: reads a module's folder, and sees that its description, hashes, target and ABI fit,
// and that it is built from the sources beside it. None of its code runs.
//
// A module has at most 64 files, of 64 MiB each and 256 MiB in all. Its build-info.json, in UTF-8 or UTF-16,
// has the keys of countervolts/d4r. Others are ignored.
//
//   architecture     the daemon's target, as `d4rctl status` shows it
//   family           the engine
//   modules          a list of Algorithm ("SHA256"), Hash and Path. Only the last part of a path counts
//   hardwarePacking  optional. If true, packing-probe/fp8_pack_probe.* must be a kernel for Fp8ProbeOp
//   numerics         optional text, without "FNUZ": our FP8 is OCP e4m3
//   sources          optional: paths from the folder, each with its SHA-256. Those that exist must match.
//                    Without it, a source that is newer than the description gets a warning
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
