// A device's buffers, each with an allocation of its own. Ops name memory by its address, and copies by its
// buffer, so this leads from one to the other. For any thread.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "kernels/backends/gpu/resources.h"
#include "kernels/backends/vulkan/context.h"

namespace d4r::vulkan {

// Where an address lies.
struct Place {
  VkBuffer buffer = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;
  // The host's address of the buffer's own bytes; 0 for GPU memory.
  DeviceAddress visible = 0;
  // amdgpu pins no memfd, so MapHost makes a mirror. This is the caller's memory; 0 for any other buffer.
  DeviceAddress original = 0;
  bool imported = false;  // it belongs to VK_QUEUE_FAMILY_EXTERNAL between our uses
};

class Memory {
 public:
  explicit Memory(Context& gpu) : gpu_(gpu) {}

  // As Device's.
  gpu::BufferOrError Allocate(size_t bytes);
  gpu::BufferOrError AllocateHost(size_t bytes);
  gpu::BufferOrError MapHost(void* memory, size_t bytes);
  gpu::BufferOrError Import(int descriptor, size_t bytes);

  // Nothing unless one buffer has all the bytes.
  std::optional<Place> Find(DeviceAddress address, size_t bytes) const;
  size_t allocated_bytes() const { return allocated_bytes_; }

 private:
  struct Request {
    size_t bytes = 0;
    bool on_host = false;
    void* original = nullptr;
    int descriptor = -1;
  };
  struct Range {
    Place first;
    size_t bytes;
  };

  gpu::BufferOrError Make(const Request& request);
  absl::StatusOr<VkDeviceMemory> Back(const Request& request, VkBuffer buffer, gpu::Undo& undo);

  Context& gpu_;
  std::atomic<size_t> allocated_bytes_ = 0;
  mutable std::mutex mutex_;
  std::map<DeviceAddress, Range> ranges_;
};

}  // namespace d4r::vulkan
