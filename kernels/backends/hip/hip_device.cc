#include "kernels/backends/hip/hip_device.h"

#include <sys/utsname.h>

#include <array>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernels/backends/hip/hip_memory.h"
#include "kernels/backends/hip/hip_module.h"
#include "kernels/backends/hip/hip_stream.h"
#include "kernels/backends/hip/kernel_driver.h"
#include "proto/base/status.h"
#include "proto/gpu/cause.h"

namespace d4r::hip {
namespace {

class HipDevice final : public Device {
 public:
  HipDevice(const Context& context, const Chip& chip, DeviceInfo info)
      : gpu_(context), chip_(chip), info_(std::move(info)), memory_(context) {}

  absl::Status LoadKernels(const std::filesystem::path& folder) {
    return kernels_.Load(folder, ".hsaco", Loader());
  }
  const absl::Status& pinning() const { return memory_.pinning(); }

  const DeviceInfo& info() const override { return info_; }
  BufferOrError Allocate(size_t bytes) override { return memory_.Allocate(bytes); }
  BufferOrError AllocateHost(size_t bytes) override { return memory_.AllocateHost(bytes); }
  BufferOrError MapHost(void* memory, size_t bytes) override { return memory_.MapHost(memory, bytes); }
  BufferOrError Import(int descriptor, size_t bytes, SharedMemoryKind /*kind*/) override {
    return memory_.Import(descriptor, bytes);
  }

  BufferOrError PackWeights(const Network& network) override {
    D4R_TRY_ASSIGN(const std::vector<std::byte> packed, kernels_.PackWeights(network));
    D4R_TRY_ASSIGN(auto buffer, Allocate(packed.size()));
    const Result result =
        gpu_->MemcpyAsync(At<void>(buffer->address()), packed.data(), packed.size(), kCopyByAddress, nullptr);
    D4R_TRY(gpu_.Check(result, "upload weights"));
    D4R_TRY(gpu_.Check(gpu_->StreamSynchronize(nullptr), "upload weights"));
    return buffer;
  }

  absl::StatusOr<std::unique_ptr<LoadedKernel>> LoadKernel(const std::filesystem::path& file) override {
    return kernels_.LoadReplacement(file, Loader());
  }

  absl::StatusOr<std::unique_ptr<Stream>> CreateStream() override {
    return MakeStream(gpu_, memory_, kernels_);
  }
  absl::StatusOr<std::unique_ptr<Event>> CreateEvent() override { return MakeEvent(gpu_); }

  absl::StatusOr<size_t> MemoryInUse() override {
    D4R_TRY(gpu_.Check(gpu_.runtime->SetDevice(gpu_.device), "reach the GPU"));
    return memory_.allocated_bytes();
  }

 private:
  gpu::KernelSet::Loader Loader() const {
    return [this](gpu::Kernel& kernel) { return hip::LoadKernel(gpu_, chip_, kernel); };
  }

  const Context gpu_;
  const Chip& chip_;
  const DeviceInfo info_;
  Memory memory_;
  gpu::KernelSet kernels_;
};

absl::Status Unsupported(const std::string& chip) {
  const std::string known =
      absl::StrJoin(kChips, ", ", [](std::string* text, const Chip& one) { *text += one.name; });
  return gpu::WithCause("chip_unsupported",
                        absl::UnimplementedError(absl::StrCat(
                            "the chip ", chip, " is not supported; d4r needs RDNA3 or RDNA4 (", known, ")")));
}

// Code for one chip runs on no other.
absl::Status CheckTarget(const std::string& target, const std::filesystem::path& kernel_dir) {
  std::error_code ignored;
  if (std::filesystem::is_directory(kernel_dir / target, ignored)) return absl::OkStatus();
  const char* const remedy = " has no code for this GPU; build with clang-22 and -DD4R_GPU_TARGETS=";
  return gpu::WithCause("no_gpu_code", absl::NotFoundError(kernel_dir.string() + remedy + target));
}

absl::StatusOr<std::unique_ptr<Device>> Open(const Context& context, const std::string& chip_name,
                                             const DeviceInfo& info, const std::filesystem::path& kernel_dir,
                                             std::vector<Obstacle>& notes) {
  const Chip* chip = FindChip(chip_name);
  if (chip == nullptr) return Unsupported(chip_name);
  D4R_TRY(CheckTarget(info.target, kernel_dir));
  D4R_TRY(context.Check(context.runtime->SetDevice(context.device), "open the GPU"));
  D4R_TRY(context.Check(context->SetDeviceFlags(kSleepWhileWaiting), "set up the GPU"));
  auto device = std::make_unique<HipDevice>(context, *chip, info);
  D4R_TRY(device->LoadKernels(kernel_dir / info.target));
  if (!device->pinning().ok()) {
    notes.push_back(
        {"no_pinning", absl::StrCat("the host copies shared memory: ", device->pinning().message())});
  }
  if (std::getenv("HSA_OVERRIDE_GFX_VERSION") != nullptr) {
    notes.push_back(
        {"chip_overridden", "$HSA_OVERRIDE_GFX_VERSION is set, so the chip may not be a " + chip_name});
  }
  return device;
}

// The other half of the driver comes with the kernel.
std::string DriverVersion(const Runtime& runtime) {
  utsname system = {};
  uname(&system);
  return absl::StrCat("HIP ", runtime.version, ", Linux ", system.release);
}

absl::StatusOr<gpu::Candidate> Identify(const Context& context, const std::filesystem::path& kernel_dir,
                                        const std::string& target) {
  const Runtime& runtime = *context.runtime;
  DeviceProperties properties = {};
  std::array<char, 32> pci_address = {};
  int integrated = 0;
  D4R_TRY(runtime.Check(runtime.GetDevicePropertiesR0600(&properties, context.device), "identify the GPU"));
  D4R_TRY(runtime.Check(runtime.DeviceGetAttribute(&integrated, kIntegratedAttribute, context.device),
                        "identify the GPU"));
  D4R_TRY(runtime.Check(runtime.DeviceGetPCIBusId(pci_address.data(), pci_address.size() - 1, context.device),
                        "find the GPU's PCI address"));
  const std::string architecture = properties.architecture;
  const std::string chip = architecture.substr(0, architecture.find(':'));
  const DeviceInfo info = {.backend = "hip",
                           .name = properties.name,
                           .target = target.empty() ? chip : target,
                           .pci_address = absl::AsciiStrToLower(pci_address.data()),
                           .is_gpu = true,
                           .driver_version = DriverVersion(runtime),
                           .waits_hold_all_streams = true,
                           .may_be_evicted = true};
  return gpu::Candidate{
      info.name, info.pci_address, integrated != 0,
      [=](std::vector<Obstacle>& notes) { return Open(context, chip, info, kernel_dir, notes); },
      properties.memory_bytes};
}

absl::StatusOr<std::vector<gpu::Candidate>> AskRuntime(const std::filesystem::path& kernel_dir,
                                                       const std::string& target) {
  D4R_TRY_ASSIGN(const auto runtime, Runtime::Load());
  int count = 0;
  if (const Result result = runtime->GetDeviceCount(&count); result != kNoDevice) {
    D4R_TRY(runtime->Check(result, "count the GPUs"));
  }
  if (count == 0) {
    const char* const why =
        " lists no GPU: it needs a chip that it knows, the use of /dev/dri/renderD*, and no "
        "$HIP_VISIBLE_DEVICES that hides it";
    return gpu::WithCause("hip_lists_no_gpu", absl::UnavailableError("HIP " + runtime->version + why));
  }
  std::vector<gpu::Candidate> gpus(count);
  for (int device = 0; device < count; ++device) {
    D4R_TRY_ASSIGN(gpus[device], Identify({runtime, device}, kernel_dir, target));
  }
  return gpus;
}

}  // namespace

absl::StatusOr<std::vector<gpu::Candidate>> ListGpus(const std::filesystem::path& kernel_dir,
                                                     const std::string& target) {
  auto gpus = AskRuntime(kernel_dir, target);
  if (!gpus.ok()) D4R_TRY(CheckKernelDriver());
  return gpus;
}

}  // namespace d4r::hip
