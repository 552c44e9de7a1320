#include "kernels/backends/gpu/kernel_set.h"

#include "absl/strings/str_cat.h"
#include "kernels/gpu/pack_weights.h"
#include "kernels/module/code_object.h"
#include "proto/base/status.h"
#include "proto/files/files.h"

namespace d4r::gpu {
namespace {

constexpr uint64_t kMaxPtxBytes = 256 << 20;

using Reader = absl::StatusOr<std::string>(const std::filesystem::path&);

absl::Status LoadKernel(const std::filesystem::path& file, Reader& read, const KernelSet::Loader& loader,
                        Kernel& kernel) {
  kernel.name = file.stem();
  D4R_TRY_ASSIGN(kernel.code, read(file));
  D4R_TRY(loader(kernel));
  if (kernel.resident_blocks == 0) return absl::FailedPreconditionError("its blocks do not fit this GPU");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> ReadPtx(const std::filesystem::path& file) {
  absl::StatusOr<std::string> text = ReadFile(file, kMaxPtxBytes);
  if (!text.ok()) return WithoutPath(text.status(), file);
  return text;
}

absl::Status KernelSet::Load(const std::filesystem::path& folder, const std::string& extension,
                             const Loader& loader) {
  folder_ = folder;
  extension_ = extension;
  Reader& read = extension == ".ptx" ? ReadPtx : ReadCodeObject;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::filesystem::path& file = entry.path();
    if (file.extension() != extension) continue;
    if (const absl::Status status = LoadKernel(file, read, loader, kernels_[file.stem()]); !status.ok()) {
      return {status.code(), absl::StrCat(file.string(), ": ", status.message())};
    }
  }
  if (kernels_.empty()) {
    return absl::NotFoundError(absl::StrCat(folder.string(), " holds no ", extension, " file"));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<LoadedKernel>> KernelSet::LoadReplacement(const std::filesystem::path& file,
                                                                         const Loader& loader) const {
  auto kernel = std::make_unique<Kernel>();
  D4R_TRY(LoadKernel(file, ReadCodeObject, loader, *kernel));
  kernel->can_overlap = false;  // no check could prove that it waits in time
  const auto own = kernels_.find(kernel->name);
  if (own == kernels_.end()) return kernel;
  const auto layout = [](const tile::LaunchInfo& info) {
    return absl::StrCat("weight_bytes ", info.weight_bytes, ", family ", static_cast<int>(info.family),
                        ", native_fp8 ", info.native_fp8);
  };
  if (layout(kernel->info) == layout(own->second.info)) return kernel;
  return absl::FailedPreconditionError(absl::StrCat("it reads weights with ", layout(kernel->info),
                                                    ", but they are packed with ", layout(own->second.info)));
}

absl::StatusOr<const Kernel*> KernelSet::Find(const KernelName& name) const {
  const auto found = kernels_.find(std::string_view(name.c_str()));
  if (found != kernels_.end()) return &found->second;
  return absl::NotFoundError(absl::StrCat((folder_ / name.c_str()).string(), extension_, " is missing"));
}

absl::StatusOr<std::vector<std::byte>> KernelSet::PackWeights(const Network& network) const {
  D4R_TRY_ASSIGN(const Kernel* kernel, Find(KernelFor(network)));
  return gpu::PackWeights(network, kernel->info);
}

}  // namespace d4r::gpu
