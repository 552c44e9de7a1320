#include "kernels/backends/hip/hip_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "proto/base/status.h"

namespace d4r::hip {

using gpu::OwnedBuffer;
using gpu::Undo;

Memory::Memory(Context context) : gpu_(std::move(context)), pinning_(TryPinning()) {}

absl::Status Memory::TryPinning() {
  const size_t bytes = getpagesize();
  // Like a memfd, it is a file of the kernel's shared memory.
  void* page = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return absl::ErrnoToStatus(errno, "cannot map a page");
  absl::Status status = Pin(page, bytes).status();
  munmap(page, bytes);
  return status;
}

BufferOrError Memory::Allocate(size_t bytes) {
  void* memory = nullptr;
  D4R_TRY(gpu_.Check(gpu_->Malloc(&memory, std::max<size_t>(bytes, 1)), "allocate GPU memory"));
  allocated_bytes_ += bytes;
  Undo undo;
  undo.Add([this, memory, bytes] {
    gpu_->Free(memory);
    allocated_bytes_ -= bytes;
  });
  return std::make_unique<OwnedBuffer>(AddressOf(memory), bytes, nullptr, std::move(undo));
}

BufferOrError Memory::AllocateHost(size_t bytes) {
  Undo undo;
  D4R_TRY_ASSIGN(void* memory, AllocatePinned(bytes, undo));
  std::memset(memory, 0, bytes);
  return WrapHost(memory, memory, bytes, std::move(undo));
}

BufferOrError Memory::MapHost(void* memory, size_t bytes) {
  if (pinning_.ok()) return Pin(memory, bytes);
  Undo undo;
  D4R_TRY_ASSIGN(void* mirror, AllocatePinned(bytes, undo));
  return WrapHost(memory, mirror, bytes, std::move(undo));
}

BufferOrError Memory::Import(int descriptor, size_t bytes) const {
  // The runtime believes the size that it is told.
  const off_t real_bytes = lseek(descriptor, 0, SEEK_END);
  if (real_bytes < 0) return absl::InvalidArgumentError("the descriptor is not GPU memory");
  if (static_cast<size_t>(real_bytes) < bytes) {
    return absl::InvalidArgumentError(absl::StrCat("the GPU memory has ", real_bytes, " bytes, not ", bytes));
  }
  // Unlike NVIDIA's driver, the runtime does not take the descriptor, and calls every failure a lack of
  // memory.
  const ExternalMemoryDesc desc = {.descriptor = {descriptor}, .bytes = bytes};
  Handle memory = nullptr;
  if (const Result result = gpu_->ImportExternalMemory(&memory, &desc); result != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot import the descriptor as memory of this GPU (HIP error ", result, ")"));
  }
  Undo undo;
  undo.Add([this, memory] { gpu_->DestroyExternalMemory(memory); });
  const ExternalBufferDesc whole = {.bytes = bytes};
  void* mapped = nullptr;
  D4R_TRY(gpu_.Check(gpu_->ExternalMemoryGetMappedBuffer(&mapped, memory, &whole), "map the GPU memory"));
  undo.Add([this, mapped] { gpu_->Free(mapped); });
  return std::make_unique<OwnedBuffer>(AddressOf(mapped), bytes, nullptr, std::move(undo));
}

std::optional<HostPlace> Memory::FindOnHost(DeviceAddress address) const {
  const std::scoped_lock lock(mutex_);
  const auto after = host_ranges_.upper_bound(address);
  if (after == host_ranges_.begin()) return std::nullopt;
  const auto& [start, range] = *std::prev(after);
  const size_t offset = address - start;
  if (offset >= range.bytes) return std::nullopt;
  return HostPlace{range.first.memory + offset, range.first.mirror != 0 ? range.first.mirror + offset : 0};
}

absl::StatusOr<void*> Memory::AllocatePinned(size_t bytes, Undo& undo) const {
  void* memory = nullptr;
  D4R_TRY(gpu_.Check(
      gpu_->HostMalloc(&memory, std::max<size_t>(bytes, 1), kMappedAllocation | kCoherentAllocation),
      "allocate pinned memory"));
  undo.Add([this, memory] { gpu_->HostFree(memory); });
  return memory;
}

BufferOrError Memory::Pin(void* memory, size_t bytes) {
  D4R_TRY(gpu_.Check(gpu_->HostRegister(memory, bytes, kMappedRegistration), "pin host memory"));
  Undo undo;
  undo.Add([this, memory] { gpu_->HostUnregister(memory); });
  return WrapHost(memory, memory, bytes, std::move(undo));
}

BufferOrError Memory::WrapHost(void* memory, void* pinned, size_t bytes, Undo undo) {
  void* on_gpu = nullptr;
  D4R_TRY(gpu_.Check(gpu_->HostGetDevicePointer(&on_gpu, pinned, 0), "map host memory"));
  const DeviceAddress address = AddressOf(on_gpu);
  {
    const std::scoped_lock lock(mutex_);
    host_ranges_[address] = {{AddressOf(memory), pinned != memory ? AddressOf(pinned) : 0}, bytes};
  }
  undo.Add([this, address] {
    const std::scoped_lock lock(mutex_);
    host_ranges_.erase(address);
  });
  return std::make_unique<OwnedBuffer>(address, bytes, memory, std::move(undo));
}

}  // namespace d4r::hip
