// What a game does with its GPU, as far as the daemon can tell: one context, one stream, shareable memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace d4r::ctl {

using GpuAddress = uint64_t;

struct SharedGpuMemory {
  GpuAddress address = 0;
  size_t bytes = 0;  // at least what was asked for
  int descriptor = -1;
  std::string vulkan_uuids;  // as d4r_import_desc has them; empty unless Vulkan has exported it
};

// Use it on the thread that opened it. It owns what it allocates and maps, and its destructor waits for the
// stream, so every wait on a word must be released by then.
class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual absl::StatusOr<SharedGpuMemory> AllocateShared(size_t bytes) = 0;
  // Lets the stream reach a page of host memory, which must outlive this object.
  virtual absl::StatusOr<GpuAddress> MapWords(void* page, size_t bytes) = 0;

  // These are enqueued, in order.
  virtual absl::Status Upload(GpuAddress to, const void* from, size_t bytes) = 0;
  virtual absl::Status Download(void* to, GpuAddress from, size_t bytes) = 0;
  // Copies 32 bits with a kernel, which stands for the game's own drawing.
  virtual absl::Status RunTinyKernel(GpuAddress to, GpuAddress from) = 0;
  virtual absl::Status WriteWord(GpuAddress word, uint32_t value) = 0;
  // Holds the stream until int32(*word - value) >= 0.
  virtual absl::Status WaitWord(GpuAddress word, uint32_t value) = 0;

  virtual absl::Status Synchronize() = 0;
};

// These open the vendor's runtime at run time.
absl::StatusOr<std::unique_ptr<Gpu>> OpenCudaGpu(const std::string& pci_address);
absl::StatusOr<std::unique_ptr<Gpu>> OpenHipGpu(const std::string& pci_address);
// A software driver has no address, and is found by its name.
absl::StatusOr<std::unique_ptr<Gpu>> OpenVulkanGpu(const std::string& pci_address, const std::string& name);

}  // namespace d4r::ctl
