// Gpu on the CUDA driver. The few types and calls that it needs are declared here, so that d4rctl builds and
// runs with no toolkit.
#include <dlfcn.h>
#include <unistd.h>

#include <functional>
#include <vector>

#include "client/ctl/game/gpu.h"
#include "proto/clip/errors.h"

namespace d4r::ctl {
namespace {

using Handle = void*;         // a context, stream, module or function
using Allocation = uint64_t;  // physical memory

struct Location {
  int type = 1;  // a device
  int device = 0;
};

constexpr int kPosixDescriptor = 1;

struct AllocationProperties {
  int type = 1;  // pinned
  int handle_types = kPosixDescriptor;
  Location location;
  void* windows_metadata = nullptr;
  uint64_t flags = 0;
};
static_assert(sizeof(AllocationProperties) == 32);

struct Access {
  Location location;
  int protection = 3;  // read and write
};
static_assert(sizeof(Access) == 12);

constexpr int kRecommendedGranularity = 1;
constexpr unsigned kNonBlockingStream = 1;
constexpr unsigned kMapToDevice = 2;
constexpr unsigned kWaitUntilAtLeast = 0;

constexpr char kTinyKernel[] = R"(
.version 6.0
.target sm_70
.address_size 64
.visible .entry copy_word(.param .u64 destination, .param .u64 source) {
  .reg .u64 %to, %from;
  .reg .u32 %word;
  ld.param.u64 %to, [destination];
  ld.param.u64 %from, [source];
  ld.u32 %word, [%from];
  st.u32 [%to], %word;
  ret;
}
)";

// Never closed: the driver leaves threads behind.
void* Driver() {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  return library;
}

absl::Status Failure(const char* call, int code) {
  const auto describe = reinterpret_cast<int (*)(int, const char**)>(dlsym(Driver(), "cuGetErrorString"));
  const char* text = nullptr;
  if (describe != nullptr) describe(code, &text);
  return absl::InternalError(
      absl::StrCat(call, " failed: ", text != nullptr ? text : "error", " (", code, ")"));
}

// A function of the driver, by the name that it exports.
template <typename... Parameters>
class Call {
 public:
  explicit Call(const char* name)
      : name_(name), function_(reinterpret_cast<int (*)(Parameters...)>(dlsym(Driver(), name))) {}

  absl::Status operator()(Parameters... arguments) const {
    if (function_ == nullptr) return absl::UnimplementedError(absl::StrCat("the CUDA driver has no ", name_));
    const int code = function_(arguments...);
    return code == 0 ? absl::OkStatus() : Failure(name_, code);
  }

 private:
  const char* name_;
  int (*function_)(Parameters...);
};

struct Calls {
  Call<unsigned> init{"cuInit"};
  Call<int*, const char*> find_device{"cuDeviceGetByPCIBusId"};
  Call<Handle*, int> retain_context{"cuDevicePrimaryCtxRetain"};
  Call<int> release_context{"cuDevicePrimaryCtxRelease_v2"};
  Call<Handle> set_context{"cuCtxSetCurrent"};
  Call<Handle*, unsigned> create_stream{"cuStreamCreate"};
  Call<Handle> destroy_stream{"cuStreamDestroy_v2"};
  Call<Handle> synchronize{"cuStreamSynchronize"};
  Call<Handle*, const void*> load_module{"cuModuleLoadData"};
  Call<Handle> unload_module{"cuModuleUnload"};
  Call<Handle*, Handle, const char*> find_kernel{"cuModuleGetFunction"};
  Call<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**, void**>
      launch{"cuLaunchKernel"};
  Call<size_t*, const AllocationProperties*, int> granularity{"cuMemGetAllocationGranularity"};
  Call<Allocation*, size_t, const AllocationProperties*, uint64_t> create{"cuMemCreate"};
  Call<Allocation> release{"cuMemRelease"};
  Call<GpuAddress*, size_t, size_t, GpuAddress, uint64_t> reserve{"cuMemAddressReserve"};
  Call<GpuAddress, size_t> unreserve{"cuMemAddressFree"};
  Call<GpuAddress, size_t, size_t, Allocation, uint64_t> map{"cuMemMap"};
  Call<GpuAddress, size_t> unmap{"cuMemUnmap"};
  Call<GpuAddress, size_t, const Access*, size_t> set_access{"cuMemSetAccess"};
  Call<void*, Allocation, int, uint64_t> share{"cuMemExportToShareableHandle"};
  Call<void*, size_t, unsigned> register_host{"cuMemHostRegister_v2"};
  Call<void*> unregister_host{"cuMemHostUnregister"};
  Call<GpuAddress*, void*, unsigned> address_of_host{"cuMemHostGetDevicePointer_v2"};
  Call<GpuAddress, const void*, size_t, Handle> upload{"cuMemcpyHtoDAsync_v2"};
  Call<void*, GpuAddress, size_t, Handle> download{"cuMemcpyDtoHAsync_v2"};
  Call<Handle, GpuAddress, uint32_t, unsigned> write_word{"cuStreamWriteValue32_v2"};
  Call<Handle, GpuAddress, uint32_t, unsigned> wait_word{"cuStreamWaitValue32_v2"};
};

class CudaGpu : public Gpu {
 public:
  ~CudaGpu() override {
    if (stream_ != nullptr) Synchronize().IgnoreError();
    for (; !undo_.empty(); undo_.pop_back()) undo_.back()().IgnoreError();
  }

  absl::Status Open(const std::string& pci_address) {
    D4R_TRY(cuda_.init(0));
    D4R_TRY(cuda_.find_device(&device_, pci_address.c_str()));
    Handle context = nullptr;
    D4R_TRY(cuda_.retain_context(&context, device_));
    undo_.emplace_back([this] { return cuda_.release_context(device_); });
    D4R_TRY(cuda_.set_context(context));
    D4R_TRY(cuda_.create_stream(&stream_, kNonBlockingStream));
    undo_.emplace_back([this] { return cuda_.destroy_stream(stream_); });
    Handle module = nullptr;
    D4R_TRY(cuda_.load_module(&module, kTinyKernel));
    undo_.emplace_back([this, module] { return cuda_.unload_module(module); });
    return cuda_.find_kernel(&kernel_, module, "copy_word");
  }

  absl::StatusOr<SharedGpuMemory> AllocateShared(size_t bytes) override {
    const AllocationProperties properties = {.location = {.device = device_}};
    size_t unit = 0;
    D4R_TRY(cuda_.granularity(&unit, &properties, kRecommendedGranularity));
    SharedGpuMemory memory = {.bytes = (bytes + unit - 1) / unit * unit};
    Allocation allocation = 0;
    D4R_TRY(cuda_.create(&allocation, memory.bytes, &properties, 0));
    undo_.emplace_back([this, allocation] { return cuda_.release(allocation); });
    D4R_TRY(cuda_.reserve(&memory.address, memory.bytes, unit, 0, 0));
    undo_.emplace_back([this, memory] { return cuda_.unreserve(memory.address, memory.bytes); });
    D4R_TRY(cuda_.map(memory.address, memory.bytes, 0, allocation, 0));
    undo_.emplace_back([this, memory] { return cuda_.unmap(memory.address, memory.bytes); });
    const Access access = {.location = properties.location};
    D4R_TRY(cuda_.set_access(memory.address, memory.bytes, &access, 1));
    D4R_TRY(cuda_.share(&memory.descriptor, allocation, kPosixDescriptor, 0));
    undo_.emplace_back([memory] {
      close(memory.descriptor);
      return absl::OkStatus();
    });
    return memory;
  }

  absl::StatusOr<GpuAddress> MapWords(void* page, size_t bytes) override {
    D4R_TRY(cuda_.register_host(page, bytes, kMapToDevice));
    undo_.emplace_back([this, page] { return cuda_.unregister_host(page); });
    GpuAddress address = 0;
    D4R_TRY(cuda_.address_of_host(&address, page, 0));
    return address;
  }

  absl::Status Upload(GpuAddress to, const void* from, size_t bytes) override {
    return cuda_.upload(to, from, bytes, stream_);
  }

  absl::Status Download(void* to, GpuAddress from, size_t bytes) override {
    return cuda_.download(to, from, bytes, stream_);
  }

  absl::Status RunTinyKernel(GpuAddress to, GpuAddress from) override {
    void* parameters[] = {&to, &from};
    return cuda_.launch(kernel_, 1, 1, 1, 1, 1, 1, /*shared bytes*/ 0, stream_, parameters, nullptr);
  }

  absl::Status WriteWord(GpuAddress word, uint32_t value) override {
    return cuda_.write_word(stream_, word, value, 0);
  }

  absl::Status WaitWord(GpuAddress word, uint32_t value) override {
    return cuda_.wait_word(stream_, word, value, kWaitUntilAtLeast);
  }

  absl::Status Synchronize() final { return cuda_.synchronize(stream_); }

 private:
  const Calls cuda_;
  int device_ = 0;
  Handle stream_ = nullptr;
  Handle kernel_ = nullptr;
  std::vector<std::function<absl::Status()>> undo_;  // run last to first
};

}  // namespace

absl::StatusOr<std::unique_ptr<Gpu>> OpenCudaGpu(const std::string& pci_address) {
  if (Driver() == nullptr) {
    const char* cause = dlerror();
    return absl::UnavailableError(cause != nullptr ? cause : "libcuda.so.1 cannot be opened");
  }
  auto gpu = std::make_unique<CudaGpu>();
  D4R_TRY(gpu->Open(pci_address));
  return gpu;
}

}  // namespace d4r::ctl
