// The code objects of one target, all loaded before the first frame.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "kernels/backends/cuda/driver.h"
#include "kernels/gpu/launch.h"

namespace d4r::cuda {

struct Kernel {
  Handle module = nullptr;
  Handle function = nullptr;
  tile::LaunchInfo info = {};
  int resident_blocks = 0;
  bool can_overlap = false;  // its code waits for the previous kernel by itself
};

// Read-only once loaded.
class KernelSet {
 public:
  explicit KernelSet(const Context& context) : context_(context) {}
  KernelSet(const KernelSet&) = delete;
  KernelSet& operator=(const KernelSet&) = delete;
  ~KernelSet();

  // Loads each NAME.cubin of `folder`.
  absl::Status Load(const std::filesystem::path& folder);
  absl::StatusOr<const Kernel*> Find(const gpu::KernelName& name) const;

 private:
  absl::Status LoadKernel(const std::filesystem::path& file, const std::string& name, Kernel& kernel) const;

  Context context_;
  std::filesystem::path folder_;
  std::map<std::string, Kernel, std::less<>> kernels_;
};

}  // namespace d4r::cuda
