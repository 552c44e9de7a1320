#include "kernels/backends/cuda/cuda_buffers.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "proto/base/status.h"

namespace d4r::cuda {
namespace {

using gpu::Undo;

constexpr unsigned kMapIntoDevice = 2;
constexpr int kPosixDescriptor = 1;

BufferOrError WrapHost(const Context& context, void* memory, size_t bytes, Undo undo) {
  DeviceAddress address = 0;
  D4R_TRY(context.Check(context->MemHostGetDevicePointer(&address, memory, 0), "map host memory"));
  return std::make_unique<gpu::OwnedBuffer>(address, bytes, memory, std::move(undo));
}

}  // namespace

BufferOrError Allocate(const Context& context, size_t bytes) {
  DeviceAddress address = 0;
  D4R_TRY(context.Check(context->MemAlloc(&address, std::max<size_t>(bytes, 1)), "allocate GPU memory"));
  Undo undo;
  undo.Add([=] { context->MemFree(address); });
  return std::make_unique<gpu::OwnedBuffer>(address, bytes, nullptr, std::move(undo));
}

BufferOrError AllocateHost(const Context& context, size_t bytes) {
  void* memory = nullptr;
  D4R_TRY(context.Check(context->MemHostAlloc(&memory, std::max<size_t>(bytes, 1), kMapIntoDevice),
                        "allocate pinned memory"));
  std::memset(memory, 0, bytes);
  Undo undo;
  undo.Add([=] { context->MemFreeHost(memory); });
  return WrapHost(context, memory, bytes, std::move(undo));
}

BufferOrError MapHost(const Context& context, void* memory, size_t bytes) {
  D4R_TRY(context.Check(context->MemHostRegister(memory, bytes, kMapIntoDevice), "pin host memory"));
  Undo undo;
  undo.Add([=] { context->MemHostUnregister(memory); });
  return WrapHost(context, memory, bytes, std::move(undo));
}

BufferOrError ImportFromCuda(const Context& context, int descriptor, size_t bytes) {
  Undo undo;
  uint64_t memory = 0;
  D4R_TRY(context.Check(context->MemImportFromShareableHandle(&memory, descriptor, kPosixDescriptor),
                        "import the descriptor as GPU memory"));
  undo.Add([=] { context->MemRelease(memory); });
  DeviceAddress address = 0;
  const char* const mapping = "map the GPU memory (the size must be that of the whole allocation)";
  D4R_TRY(context.Check(context->MemAddressReserve(&address, bytes, 0, 0, 0), mapping));
  undo.Add([=] { context->MemAddressFree(address, bytes); });
  D4R_TRY(context.Check(context->MemMap(address, bytes, 0, memory, 0), mapping));
  undo.Add([=] { context->MemUnmap(address, bytes); });
  const AccessDesc access = {.device = context.device};
  D4R_TRY(context.Check(context->MemSetAccess(address, bytes, &access, 1), "reach the GPU memory"));
  return std::make_unique<gpu::OwnedBuffer>(address, bytes, nullptr, std::move(undo));
}

BufferOrError ImportFromVulkan(const Context& context, int descriptor, size_t bytes) {
  // The driver takes the descriptor if it succeeds.
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) return absl::ErrnoToStatus(errno, "cannot copy the descriptor");
  const ExternalMemoryDesc desc = {.descriptor = {copy}, .bytes = bytes};
  Handle memory = nullptr;
  if (const Result result = context->ImportExternalMemory(&memory, &desc); result != 0) {
    close(copy);
    return context.Check(result, "import the descriptor as Vulkan memory");
  }
  Undo undo;
  undo.Add([=] { context->DestroyExternalMemory(memory); });
  const ExternalBufferDesc whole = {.bytes = bytes};
  DeviceAddress address = 0;
  D4R_TRY(context.Check(context->ExternalMemoryGetMappedBuffer(&address, memory, &whole),
                        "map the Vulkan memory"));
  undo.Add([=] { context->MemFree(address); });
  return std::make_unique<gpu::OwnedBuffer>(address, bytes, nullptr, std::move(undo));
}

}  // namespace d4r::cuda
