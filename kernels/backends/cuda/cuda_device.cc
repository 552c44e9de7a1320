#include "kernels/backends/cuda/cuda_device.h"

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "kernels/backends/cuda/cuda_buffers.h"
#include "kernels/backends/cuda/cuda_module.h"
#include "kernels/backends/cuda/cuda_stream.h"
#include "kernels/backends/cuda/target.h"
#include "proto/base/status.h"
#include "proto/gpu/cause.h"

namespace d4r::cuda {
namespace {

constexpr int kIntegrated = 18;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;
constexpr unsigned kSleepWhileWaiting = 4;

class CudaDevice final : public Device {
 public:
  CudaDevice(const Context& context, DeviceInfo info) : gpu_(context), info_(std::move(info)) {
    close_.Add([context] { context->DevicePrimaryCtxRelease(context.device); });
  }

  absl::Status LoadKernels(const std::filesystem::path& folder) {
    return kernels_.Load(folder, info_.target == kPtxTarget ? ".ptx" : ".cubin", Loader());
  }

  const DeviceInfo& info() const override { return info_; }
  BufferOrError Allocate(size_t bytes) override { return cuda::Allocate(gpu_, bytes); }
  BufferOrError AllocateHost(size_t bytes) override { return cuda::AllocateHost(gpu_, bytes); }
  BufferOrError MapHost(void* memory, size_t bytes) override { return cuda::MapHost(gpu_, memory, bytes); }

  BufferOrError Import(int descriptor, size_t bytes, SharedMemoryKind kind) override {
    return kind == SharedMemoryKind::kComputeApi ? ImportFromCuda(gpu_, descriptor, bytes)
                                                 : ImportFromVulkan(gpu_, descriptor, bytes);
  }

  BufferOrError PackWeights(const Network& network) override {
    D4R_TRY_ASSIGN(const std::vector<std::byte> packed, kernels_.PackWeights(network));
    D4R_TRY_ASSIGN(auto buffer, Allocate(packed.size()));
    D4R_TRY(gpu_.Check(gpu_->MemcpyHtoD(buffer->address(), packed.data(), packed.size()), "upload weights"));
    // The copy may still be on its way, and our streams do not wait for the default one.
    D4R_TRY(gpu_.Check(gpu_->StreamSynchronize(nullptr), "upload weights"));
    return buffer;
  }

  absl::StatusOr<std::unique_ptr<LoadedKernel>> LoadKernel(const std::filesystem::path& file) override {
    return kernels_.LoadReplacement(file, Loader());
  }

  absl::StatusOr<std::unique_ptr<Stream>> CreateStream() override { return MakeStream(gpu_, kernels_); }
  absl::StatusOr<std::unique_ptr<Event>> CreateEvent() override { return MakeEvent(gpu_); }

  absl::StatusOr<size_t> MemoryInUse() override {
    size_t free = 0;
    size_t total = 0;
    D4R_TRY(gpu_.Check(gpu_->MemGetInfo(&free, &total), "count GPU memory"));
    return total - free;
  }

 private:
  gpu::KernelSet::Loader Loader() const {
    return [this](gpu::Kernel& kernel) { return cuda::LoadKernel(gpu_, kernel); };
  }

  Context gpu_;
  DeviceInfo info_;
  gpu::Undo close_;  // after the kernels have gone
  gpu::KernelSet kernels_;
};

absl::StatusOr<std::string> TargetFor(const Driver& driver, int device,
                                      const std::filesystem::path& kernel_dir) {
  int major = 0;
  int minor = 0;
  D4R_TRY(driver.Check(driver.DeviceGetAttribute(&major, kCapabilityMajor, device), "identify the GPU"));
  D4R_TRY(driver.Check(driver.DeviceGetAttribute(&minor, kCapabilityMinor, device), "identify the GPU"));
  return ChooseTarget(major, minor, kernel_dir);
}

absl::StatusOr<std::unique_ptr<Device>> Open(Context context, DeviceInfo info,
                                             const std::filesystem::path& kernel_dir) {
  const Driver& driver = *context.driver;
  if (info.target.empty()) {
    D4R_TRY_ASSIGN(info.target, TargetFor(driver, context.device, kernel_dir));
  }
  const std::filesystem::path folder = kernel_dir / info.target;

  D4R_TRY(
      driver.Check(driver.DevicePrimaryCtxSetFlags(context.device, kSleepWhileWaiting), "set up the GPU"));
  D4R_TRY(driver.Check(driver.DevicePrimaryCtxRetain(&context.handle, context.device), "open the GPU"));
  auto device = std::make_unique<CudaDevice>(context, std::move(info));
  D4R_TRY(device->LoadKernels(folder));
  return device;
}

absl::StatusOr<gpu::Candidate> Identify(const Driver& driver, int ordinal,
                                        const std::filesystem::path& kernel_dir, const std::string& target) {
  Context context = {.driver = &driver};
  std::array<char, 256> name = {};
  std::array<char, 32> pci_address = {};
  int integrated = 0;
  int version = 0;
  D4R_TRY(driver.Check(driver.DeviceGet(&context.device, ordinal), "find a GPU"));
  D4R_TRY(driver.Check(driver.DeviceGetName(name.data(), name.size() - 1, context.device), "name the GPU"));
  D4R_TRY(driver.Check(driver.DeviceGetPCIBusId(pci_address.data(), pci_address.size() - 1, context.device),
                       "find the GPU's PCI address"));
  D4R_TRY(
      driver.Check(driver.DeviceGetAttribute(&integrated, kIntegrated, context.device), "identify the GPU"));
  D4R_TRY(driver.Check(driver.DriverGetVersion(&version), "read the driver's version"));
  size_t memory_bytes = 0;
  D4R_TRY(driver.Check(driver.DeviceTotalMem(&memory_bytes, context.device), "size the GPU"));
  const DeviceInfo info = {.backend = "cuda",
                           .name = name.data(),
                           .target = target,
                           .pci_address = absl::AsciiStrToLower(pci_address.data()),
                           .is_gpu = true,
                           .driver_version = absl::StrCat("CUDA ", version / 1000, ".", version % 1000 / 10)};
  return gpu::Candidate{info.name, info.pci_address, integrated != 0,
                        [=](std::vector<Obstacle>& /*notes*/) { return Open(context, info, kernel_dir); },
                        memory_bytes};
}

}  // namespace

absl::StatusOr<std::vector<gpu::Candidate>> ListGpus(const std::filesystem::path& kernel_dir,
                                                     const std::string& target) {
  D4R_TRY_ASSIGN(const Driver* driver, Driver::Get());
  int count = 0;
  D4R_TRY(driver->Check(driver->DeviceGetCount(&count), "count the GPUs"));
  if (count == 0) {
    return gpu::WithCause("nvidia_lists_no_gpu", absl::UnavailableError("the NVIDIA driver lists no GPU"));
  }
  std::vector<gpu::Candidate> gpus(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    D4R_TRY_ASSIGN(gpus[ordinal], Identify(*driver, ordinal, kernel_dir, target));
  }
  return gpus;
}

}  // namespace d4r::cuda
