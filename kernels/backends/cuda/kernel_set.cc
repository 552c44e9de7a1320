#include "kernels/backends/cuda/kernel_set.h"

#include "absl/strings/str_cat.h"
#include "kernels/device/status.h"
#include "kernels/module/code_object.h"

namespace d4r::cuda {
namespace {

constexpr int kMultiprocessorCount = 16;
constexpr int kBinaryVersion = 6;
constexpr int kMaxDynamicSharedBytes = 8;
constexpr int kFirstOverlappingVersion = 90;

}  // namespace

KernelSet::~KernelSet() {
  for (const auto& [name, kernel] : kernels_) {
    if (kernel.module != nullptr) context_->ModuleUnload(kernel.module);
  }
}

absl::Status KernelSet::Load(const std::filesystem::path& folder) {
  folder_ = folder;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() != ".cubin") continue;
    const std::string name = entry.path().stem();
    if (const absl::Status status = LoadKernel(entry.path(), name, kernels_[name]); !status.ok()) {
      return {status.code(), absl::StrCat(entry.path().string(), ": ", status.message())};
    }
  }
  if (kernels_.empty()) return absl::NotFoundError(absl::StrCat(folder.string(), " holds no .cubin file"));
  return absl::OkStatus();
}

absl::StatusOr<const Kernel*> KernelSet::Find(const gpu::KernelName& name) const {
  const auto found = kernels_.find(std::string_view(name.c_str()));
  if (found != kernels_.end()) return &found->second;
  return absl::NotFoundError(absl::StrCat((folder_ / name.c_str()).string(), ".cubin is missing"));
}

absl::Status KernelSet::LoadKernel(const std::filesystem::path& file, const std::string& name,
                                   Kernel& kernel) const {
  const Context& gpu = context_;
  D4R_ASSIGN_OR_RETURN(const std::string code, ReadCodeObject(file));
  D4R_RETURN_IF_ERROR(gpu.Check(gpu->ModuleLoadData(&kernel.module, code.data()), "load it"));
  D4R_RETURN_IF_ERROR(
      gpu.Check(gpu->ModuleGetFunction(&kernel.function, kernel.module, name.c_str()), "find its kernel"));

  DeviceAddress info = 0;
  size_t info_bytes = 0;
  D4R_RETURN_IF_ERROR(
      gpu.Check(gpu->ModuleGetGlobal(&info, &info_bytes, kernel.module, (name + "_launch").c_str()),
                "find its launch information"));
  if (info_bytes != sizeof kernel.info) return absl::FailedPreconditionError("it is from another build");
  D4R_RETURN_IF_ERROR(
      gpu.Check(gpu->MemcpyDtoH(&kernel.info, info, info_bytes), "read its launch information"));

  const auto shared_bytes = static_cast<int>(kernel.info.shared_bytes);
  D4R_RETURN_IF_ERROR(gpu.Check(gpu->FuncSetAttribute(kernel.function, kMaxDynamicSharedBytes, shared_bytes),
                                "give it its shared memory"));
  int each = 0;
  int multiprocessors = 0;
  int version = 0;
  D4R_RETURN_IF_ERROR(
      gpu.Check(gpu->OccupancyMaxActiveBlocksPerMultiprocessor(
                    &each, kernel.function, static_cast<int>(kernel.info.threads), shared_bytes),
                "find its occupancy"));
  D4R_RETURN_IF_ERROR(gpu.Check(gpu->DeviceGetAttribute(&multiprocessors, kMultiprocessorCount, gpu.device),
                                "count the multiprocessors"));
  D4R_RETURN_IF_ERROR(
      gpu.Check(gpu->FuncGetAttribute(&version, kBinaryVersion, kernel.function), "read its version"));
  if (each == 0) return absl::FailedPreconditionError("its blocks do not fit this GPU");
  kernel.resident_blocks = each * multiprocessors;
  kernel.can_overlap = version >= kFirstOverlappingVersion;
  return absl::OkStatus();
}

}  // namespace d4r::cuda
