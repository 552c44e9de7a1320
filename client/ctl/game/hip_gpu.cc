// Gpu on the HIP runtime, 6 or 7. The few types and calls that it needs are declared here, so that d4rctl
// builds and runs without ROCm.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>
#include <vector>

#include "client/ctl/game/gpu.h"
#include "proto/clip/errors.h"
#include "proto/gpu/hip_library.h"
#include "proto/settings/settings.h"

namespace d4r::ctl {
namespace {

using Handle = void*;  // a stream, or physical memory

constexpr int kPosixDescriptor = 1;
constexpr int kOnDevice = 1;

struct AllocationProperties {
  int type = 1;  // pinned
  int handle_type = kPosixDescriptor;
  int location = kOnDevice;
  int device = 0;
  void* windows_metadata = nullptr;
  uint32_t flags = 0;
};
static_assert(sizeof(AllocationProperties) == 32);

struct Access {
  int location = kOnDevice;
  int device = 0;
  int protection = 3;  // read and write
};

constexpr int kRecommendedGranularity = 1;
constexpr int kCopyByAddress = 4;
constexpr unsigned kNonBlockingStream = 1;
constexpr unsigned kMapToDevice = 2;
constexpr unsigned kWaitUntilAtLeast = 0;  // with no wrap-around, which no run reaches
constexpr uint64_t kNoFlags = 0;

// As the daemon reads it.
std::string RocmDir() {
  for (const char* name : {"D4R_ROCM_DIR", "ROCM_PATH"}) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return Settings::Salvage(Settings::DefaultPath()).Get("RocmDir");
}

class HipGpu : public Gpu {
 public:
  explicit HipGpu(void* runtime) : runtime_(runtime) {}
  ~HipGpu() override {
    if (stream_ != nullptr) Synchronize().IgnoreError();
    for (; !undo_.empty(); undo_.pop_back()) undo_.back()().IgnoreError();
  }

  absl::Status Open(const std::string& pci_address) {
    D4R_TRY(Call("hipDeviceGetByPCIBusId", &device_, pci_address.c_str()));
    D4R_TRY(Call("hipSetDevice", device_));
    D4R_TRY(Call("hipStreamCreateWithFlags", &stream_, kNonBlockingStream));
    UndoBy("hipStreamDestroy", stream_);
    return absl::OkStatus();
  }

  absl::StatusOr<SharedGpuMemory> AllocateShared(size_t bytes) override {
    const AllocationProperties properties = {.device = device_};
    size_t unit = 0;
    D4R_TRY(Call("hipMemGetAllocationGranularity", &unit, &properties, kRecommendedGranularity));
    SharedGpuMemory memory = {.bytes = (bytes + unit - 1) / unit * unit};
    Handle allocation = nullptr;
    D4R_TRY(Call("hipMemCreate", &allocation, memory.bytes, &properties, kNoFlags));
    UndoBy("hipMemRelease", allocation);
    void* address = nullptr;
    D4R_TRY(Call("hipMemAddressReserve", &address, memory.bytes, unit, Pointer(0), kNoFlags));
    UndoBy("hipMemAddressFree", address, memory.bytes);
    D4R_TRY(Call("hipMemMap", address, memory.bytes, /*offset*/ size_t{0}, allocation, kNoFlags));
    UndoBy("hipMemUnmap", address, memory.bytes);
    const Access access = {.device = device_};
    D4R_TRY(Call("hipMemSetAccess", address, memory.bytes, &access, /*count*/ size_t{1}));
    D4R_TRY(
        Call("hipMemExportToShareableHandle", &memory.descriptor, allocation, kPosixDescriptor, kNoFlags));
    undo_.emplace_back([memory] {
      close(memory.descriptor);
      return absl::OkStatus();
    });
    memory.address = reinterpret_cast<GpuAddress>(address);
    return memory;
  }

  absl::StatusOr<GpuAddress> MapWords(void* page, size_t bytes) override {
    D4R_TRY(Call("hipHostRegister", page, bytes, kMapToDevice));
    UndoBy("hipHostUnregister", page);
    void* address = nullptr;
    D4R_TRY(Call("hipHostGetDevicePointer", &address, page, 0U));
    return reinterpret_cast<GpuAddress>(address);
  }

  absl::Status Upload(GpuAddress to, const void* from, size_t bytes) override {
    return Copy(Pointer(to), from, bytes);
  }
  absl::Status Download(void* to, GpuAddress from, size_t bytes) override {
    return Copy(to, Pointer(from), bytes);
  }

  // HIP has no portable code to carry, and does a copy within the GPU with a kernel of its own.
  absl::Status RunTinyKernel(GpuAddress to, GpuAddress from) override {
    return Copy(Pointer(to), Pointer(from), sizeof(uint32_t));
  }

  absl::Status WriteWord(GpuAddress word, uint32_t value) override {
    return Call("hipStreamWriteValue32", stream_, Pointer(word), value, 0U);
  }

  absl::Status WaitWord(GpuAddress word, uint32_t value) override {
    return Call("hipStreamWaitValue32", stream_, Pointer(word), value, kWaitUntilAtLeast,
                /*mask*/ UINT32_MAX);
  }

  absl::Status Synchronize() final { return Call("hipStreamSynchronize", stream_); }

 private:
  static void* Pointer(GpuAddress address) { return reinterpret_cast<void*>(address); }

  // The arguments must have the very types of the function's parameters.
  template <typename... Arguments>
  absl::Status Call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(runtime_, name));
    if (function == nullptr) return absl::UnimplementedError(absl::StrCat("the HIP runtime has no ", name));
    const int code = function(arguments...);
    if (code == 0) return absl::OkStatus();
    const auto describe = reinterpret_cast<const char* (*)(int)>(dlsym(runtime_, "hipGetErrorString"));
    return absl::InternalError(
        absl::StrCat(name, " failed: ", describe != nullptr ? describe(code) : "error", " (", code, ")"));
  }

  void UndoBy(const char* name, auto... arguments) {
    undo_.emplace_back([=, this] { return Call(name, arguments...); });
  }

  absl::Status Copy(void* to, const void* from, size_t bytes) const {
    return Call("hipMemcpyAsync", to, from, bytes, kCopyByAddress, stream_);
  }

  void* runtime_;
  int device_ = 0;
  Handle stream_ = nullptr;
  std::vector<std::function<absl::Status()>> undo_;  // run last to first
};

}  // namespace

absl::StatusOr<std::unique_ptr<Gpu>> OpenHipGpu(const std::string& pci_address) {
  D4R_TRY_ASSIGN(void* runtime, hip::OpenLibrary(RocmDir()));
  auto gpu = std::make_unique<HipGpu>(runtime);
  D4R_TRY(gpu->Open(pci_address));
  return gpu;
}

}  // namespace d4r::ctl
