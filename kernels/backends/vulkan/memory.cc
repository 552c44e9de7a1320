#include "kernels/backends/vulkan/memory.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "proto/base/status.h"

namespace d4r::vulkan {
namespace {

constexpr size_t kAlignment = 256;
constexpr auto kOpaque = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;

// Drivers list the better of two types first.
std::optional<uint32_t> FindType(const VkPhysicalDeviceMemoryProperties& memory, uint32_t allowed,
                                 VkMemoryPropertyFlags needed) {
  for (uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
    if ((allowed >> i & 1) != 0 && (memory.memoryTypes[i].propertyFlags & needed) == needed) return i;
  }
  return std::nullopt;
}

// An import must have the exporter's type, which d4r.h has follow the same rule.
std::optional<uint32_t> ChooseType(const VkPhysicalDeviceMemoryProperties& memory, uint32_t allowed,
                                   bool on_host) {
  constexpr auto kCoherent = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  if (!on_host) return FindType(memory, allowed, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  const auto cached = FindType(memory, allowed, kCoherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
  return cached ? cached : FindType(memory, allowed, kCoherent);
}

// Mesa believes the size that it is told, and shaders check no bounds. Its descriptors are dma-bufs or, for a
// software driver, memfds. NVIDIA's are of a device, whose driver checks them.
absl::Status CheckDescriptor(int descriptor, size_t bytes, bool software) {
  struct stat file = {};
  if (fstat(descriptor, &file) != 0) return absl::ErrnoToStatus(errno, "cannot examine the descriptor");
  if (S_ISCHR(file.st_mode) && !software) return absl::OkStatus();
  const off_t real_bytes = lseek(descriptor, 0, SEEK_END);
  const int seals = fcntl(descriptor, F_GET_SEALS);
  if (real_bytes < 0 || (software && (seals < 0 || (seals & F_SEAL_SHRINK) == 0))) {
    return absl::InvalidArgumentError("the descriptor is not GPU memory");
  }
  if (static_cast<size_t>(real_bytes) >= bytes) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the GPU memory has ", real_bytes, " bytes, not ", bytes));
}

}  // namespace

gpu::BufferOrError Memory::Allocate(size_t bytes) { return Make({.bytes = bytes}); }

gpu::BufferOrError Memory::AllocateHost(size_t bytes) {
  D4R_TRY_ASSIGN(auto buffer, Make({.bytes = bytes, .on_host = true}));
  std::memset(buffer->host(), 0, bytes);
  return buffer;
}

gpu::BufferOrError Memory::MapHost(void* memory, size_t bytes) {
  return Make({.bytes = bytes, .on_host = true, .original = memory});
}

gpu::BufferOrError Memory::Import(int descriptor, size_t bytes) {
  if (!gpu_.survey().imports) return absl::UnimplementedError("d4rd's Vulkan driver cannot import a buffer");
  if (bytes == 0) return absl::InvalidArgumentError("the GPU memory is empty");
  D4R_TRY(CheckDescriptor(descriptor, bytes, gpu_.survey().software()));
  return Make({.bytes = bytes, .descriptor = descriptor});
}

std::optional<Place> Memory::Find(DeviceAddress address, size_t bytes) const {
  const std::scoped_lock lock(mutex_);
  if (const auto after = ranges_.upper_bound(address); after != ranges_.begin()) {
    const auto& [start, range] = *std::prev(after);
    const size_t offset = address - start;
    if (offset <= range.bytes && bytes <= range.bytes - offset) {
      const auto moved = [offset](DeviceAddress first) { return first != 0 ? first + offset : 0; };
      const Place& first = range.first;
      return Place{first.buffer, first.offset + offset, moved(first.visible), moved(first.original),
                   first.imported};
    }
  }
  return std::nullopt;
}

gpu::BufferOrError Memory::Make(const Request& request) {
  const bool imported = request.descriptor >= 0;
  // Vulkan promises no alignment of addresses. What is left at the end lets shaders read whole words.
  const size_t padding = imported ? 0 : 2 * kAlignment;
  if (request.bytes > gpu_.survey().largest_allocation - padding) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the GPU has no allocation of ", request.bytes, " bytes"));
  }
  const VkExternalMemoryBufferCreateInfo external = {
      .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, .handleTypes = kOpaque};
  const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                   .pNext = imported ? &external : nullptr,
                                   .size = request.bytes + padding,
                                   .usage = kBufferUsage};
  VkBuffer buffer = VK_NULL_HANDLE;
  D4R_TRY(gpu_.Check(gpu_.CreateBuffer(gpu_.device(), &info, nullptr, &buffer), "make a buffer"));
  gpu::Undo undo;
  undo.Add([this, buffer] { gpu_.DestroyBuffer(gpu_.device(), buffer, nullptr); });
  D4R_TRY_ASSIGN(VkDeviceMemory memory, Back(request, buffer, undo));
  D4R_TRY(gpu_.Check(gpu_.BindBufferMemory(gpu_.device(), buffer, memory, 0), "bind memory"));

  const VkBufferDeviceAddressInfo question = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                              .buffer = buffer};
  const DeviceAddress start = gpu_.GetBufferDeviceAddress(gpu_.device(), &question);
  Place first = {.buffer = buffer,
                 .offset = imported ? 0 : -start % kAlignment,
                 .original = AddressOf(request.original),
                 .imported = imported};
  if (request.on_host) {
    void* mapped = nullptr;
    D4R_TRY(gpu_.Check(gpu_.MapMemory(gpu_.device(), memory, 0, VK_WHOLE_SIZE, 0, &mapped), "map memory"));
    first.visible = AddressOf(mapped) + first.offset;
  }
  const DeviceAddress address = start + first.offset;
  const size_t own_bytes = imported || request.on_host ? 0 : request.bytes;
  {
    const std::scoped_lock lock(mutex_);
    ranges_[address] = {first, request.bytes};
  }
  allocated_bytes_ += own_bytes;
  undo.Add([this, address, own_bytes] {
    allocated_bytes_ -= own_bytes;
    const std::scoped_lock lock(mutex_);
    ranges_.erase(address);
  });
  void* host = request.original != nullptr ? request.original : At<void>(first.visible);
  return std::make_unique<gpu::OwnedBuffer>(address, request.bytes, host, std::move(undo));
}

absl::StatusOr<VkDeviceMemory> Memory::Back(const Request& request, VkBuffer buffer, gpu::Undo& undo) {
  const bool imported = request.descriptor >= 0;
  VkMemoryRequirements needs = {};
  gpu_.GetBufferMemoryRequirements(gpu_.device(), buffer, &needs);
  const auto type = ChooseType(gpu_.survey().memory, needs.memoryTypeBits, request.on_host);
  if (!type) return absl::InternalError("the driver has no type of memory for a buffer");
  if (imported && needs.size > request.bytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("the size of the GPU memory must be a multiple of ", needs.alignment));
  }
  // The driver takes the descriptor if it succeeds.
  const VkImportMemoryFdInfoKHR import = {
      .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR,
      .handleType = kOpaque,
      .fd = imported ? fcntl(request.descriptor, F_DUPFD_CLOEXEC, 0) : -1};
  if (imported && import.fd < 0) return absl::ErrnoToStatus(errno, "cannot keep the descriptor");
  const VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                           .pNext = imported ? &import : nullptr,
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                     .pNext = &flags,
                                     .allocationSize = imported ? request.bytes : needs.size,
                                     .memoryTypeIndex = *type};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  const VkResult result = gpu_.AllocateMemory(gpu_.device(), &info, nullptr, &memory);
  if (imported && result != VK_SUCCESS) {
    close(import.fd);
    return absl::InvalidArgumentError(
        absl::StrCat("cannot import the descriptor as memory of this GPU (Vulkan error ", result, ")"));
  }
  D4R_TRY(gpu_.Check(result, request.on_host ? "allocate host memory" : "allocate GPU memory"));
  undo.Add([this, memory] { gpu_.FreeMemory(gpu_.device(), memory, nullptr); });
  return memory;
}

}  // namespace d4r::vulkan
