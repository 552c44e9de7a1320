#include "kernels/backends/foreign/foreign_code.h"

#include <cstring>

#include "absl/strings/match.h"
#include "kernels/backends/cuda/driver.h"
#include "kernels/backends/gpu/kernel_set.h"
#include "kernels/backends/hip/runtime.h"
#include "kernels/module/code_object.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

// What the two runtimes spell differently.

struct Cuda {
  using Handle = cuda::Handle;

  absl::Status Open(const std::string& pci_address, gpu::Undo& undo) {
    D4R_TRY_ASSIGN(gpu.driver, cuda::Driver::Get());
    const cuda::Driver& driver = *gpu.driver;
    for (int ordinal = 0; driver.DeviceGet(&gpu.device, ordinal) == 0; ++ordinal) {
      std::array<char, 32> address = {};
      driver.DeviceGetPCIBusId(address.data(), address.size() - 1, gpu.device);
      if (!absl::EqualsIgnoreCase(address.data(), pci_address)) continue;
      D4R_TRY(gpu.Check(driver.DevicePrimaryCtxRetain(&gpu.handle, gpu.device), "open the GPU"));
      undo.Add([&driver, device = gpu.device] { driver.DevicePrimaryCtxRelease(device); });
      return absl::OkStatus();
    }
    return absl::NotFoundError("the GPU has gone");
  }

  int CreateEvent(Handle* event) const { return gpu->EventCreate(event, 0); }

  // From the device, since PTX has no symbol table.
  uint32_t Global(Handle module, const std::string& /*code*/, const std::string& name) const {
    DeviceAddress address = 0;
    size_t bytes = 0;
    uint32_t value = 0;
    if (gpu->ModuleGetGlobal(&address, &bytes, module, name.c_str()) == 0 && bytes == sizeof value) {
      gpu->MemcpyDtoH(&value, address, bytes);
    }
    return value;
  }

  int Launch(Handle function, const ForeignLaunch& launch, void* arguments, size_t bytes) const {
    constexpr int kMaxDynamicSharedBytes = 8;
    constexpr uint32_t kSharedWithoutAsking = 48 << 10;
    if (launch.shared_bytes > kSharedWithoutAsking) {
      gpu->FuncSetAttribute(function, kMaxDynamicSharedBytes, static_cast<int>(launch.shared_bytes));
    }
    const cuda::LaunchConfig config = {{launch.grid[0], launch.grid[1], launch.grid[2]},
                                       {launch.block[0], launch.block[1], launch.block[2]},
                                       launch.shared_bytes};
    void* extra[] = {At<void>(1), arguments, At<void>(2), &bytes, nullptr};  // buffer, size, end
    return gpu->LaunchKernelEx(&config, function, nullptr, extra);
  }

  cuda::Context gpu = {};
};

struct Hip {
  using Handle = hip::Handle;

  absl::Status Open(const std::string& pci_address, gpu::Undo& /*undo*/) {
    D4R_TRY_ASSIGN(gpu.runtime, hip::Runtime::Load());
    int count = 0;
    gpu.runtime->GetDeviceCount(&count);
    for (gpu.device = 0; gpu.device < count; ++gpu.device) {
      std::array<char, 32> address = {};
      gpu.runtime->DeviceGetPCIBusId(address.data(), address.size() - 1, gpu.device);
      if (absl::EqualsIgnoreCase(address.data(), pci_address)) return absl::OkStatus();
    }
    return absl::NotFoundError("the GPU has gone");
  }

  int CreateEvent(Handle* event) const { return gpu->EventCreate(event); }

  static uint32_t Global(Handle /*module*/, const std::string& code, const std::string& name) {
    const std::string_view bytes = FindSymbol(code, name).value_or("");
    uint32_t value = 0;
    if (bytes.size() == sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  int Launch(Handle function, const ForeignLaunch& launch, void* arguments, size_t bytes) const {
    void* extra[] = {At<void>(hip::kLaunchBuffer), arguments, At<void>(hip::kLaunchBufferSize), &bytes,
                     At<void>(hip::kLaunchEnd)};
    return gpu->ModuleLaunchKernel(function, launch.grid[0], launch.grid[1], launch.grid[2], launch.block[0],
                                   launch.block[1], launch.block[2], launch.shared_bytes, nullptr, nullptr,
                                   extra);
  }

  hip::Context gpu = {};
};

template <typename Vendor>
class Code final : public ForeignCode {
 public:
  explicit Code(std::string code) : code_(std::move(code)) {}

  absl::Status Open(const std::string& pci_address) {
    D4R_TRY(vendor_.Open(pci_address, undo_));
    D4R_TRY(gpu_.Check(gpu_->ModuleLoadData(&module_, code_.c_str()), "load it"));
    undo_.Add([this] { gpu_->ModuleUnload(module_); });
    for (Handle* event : {&start_, &end_}) {
      D4R_TRY(gpu_.Check(vendor_.CreateEvent(event), "create an event"));
      undo_.Add([this, event] { gpu_->EventDestroy(*event); });
    }
    return absl::OkStatus();
  }

  bool HasKernel(const std::string& name) const override { return Find(name) != nullptr; }
  uint32_t Global(const std::string& name) const override { return vendor_.Global(module_, code_, name); }

  absl::StatusOr<float> Run(std::span<const ForeignLaunch> launches, std::span<uint8_t> arguments) override {
    std::vector<Handle> functions;
    for (const ForeignLaunch& launch : launches) {
      if (!functions.emplace_back(Find(launch.kernel)))
        return absl::NotFoundError("it has no kernel " + launch.kernel);
    }
    absl::Status status = gpu_.Check(gpu_->EventRecord(start_, nullptr), "record an event");
    for (size_t i = 0; i < launches.size() && status.ok(); ++i) {
      status = gpu_.Check(vendor_.Launch(functions[i], launches[i], arguments.data(), arguments.size()),
                          "launch its kernel");
    }
    status.Update(gpu_.Check(gpu_->EventRecord(end_, nullptr), "record an event"));
    status.Update(gpu_.Check(gpu_->StreamSynchronize(nullptr), "run its kernel"));
    D4R_TRY(status);
    float milliseconds = 0;
    D4R_TRY(gpu_.Check(gpu_->EventElapsedTime(&milliseconds, start_, end_), "read an event's time"));
    return milliseconds;
  }

 private:
  using Handle = typename Vendor::Handle;

  Handle Find(const std::string& name) const {
    Handle function = nullptr;
    return gpu_->ModuleGetFunction(&function, module_, name.c_str()) == 0 ? function : nullptr;
  }

  const std::string code_;
  Vendor vendor_;
  const decltype(Vendor::gpu)& gpu_ = vendor_.gpu;
  Handle module_ = nullptr;
  Handle start_ = nullptr;
  Handle end_ = nullptr;
  gpu::Undo undo_;
};

template <typename Vendor>
absl::StatusOr<std::unique_ptr<ForeignCode>> LoadOn(const DeviceInfo& device, std::string bytes) {
  auto code = std::make_unique<Code<Vendor>>(std::move(bytes));
  D4R_TRY(code->Open(device.pci_address));
  return code;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ForeignCode>> ForeignCode::Load(const Device& device,
                                                               const std::filesystem::path& file) {
  const DeviceInfo& info = device.info();
  if (info.backend == "cuda" && file.extension() == ".ptx") {
    D4R_TRY_ASSIGN(std::string text, gpu::ReadPtx(file));
    return LoadOn<Cuda>(info, std::move(text));
  }
  D4R_TRY_ASSIGN(std::string bytes, ReadCodeObject(file));
  if (info.backend == "cuda") return LoadOn<Cuda>(info, std::move(bytes));
  if (info.backend == "hip") return LoadOn<Hip>(info, std::move(bytes));
  return absl::UnimplementedError("the " + info.backend + " back end cannot run a GPU's code");
}

}  // namespace d4r
