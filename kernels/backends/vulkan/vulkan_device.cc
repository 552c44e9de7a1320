#include "kernels/backends/vulkan/vulkan_device.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_format.h"
#include "kernels/backends/vulkan/vulkan_stream.h"
#include "kernels/device/transfer.h"
#include "proto/gpu/cause.h"

namespace d4r::vulkan {
namespace {

using gpu::BufferOrError;

constexpr char kHalves[] = "halves";
constexpr char kMatrices[] = "matrices";
constexpr uint32_t kNvidia = 0x10de;

class VulkanDevice final : public Device {
 public:
  VulkanDevice(DeviceInfo info, ShaderForm form, std::unique_ptr<Context> context,
               std::unique_ptr<Pipelines> pipelines)
      : info_(std::move(info)),
        form_(form),
        gpu_(std::move(context)),
        pipelines_(std::move(pipelines)),
        memory_(*gpu_) {}

  const DeviceInfo& info() const override { return info_; }
  BufferOrError Allocate(size_t bytes) override { return memory_.Allocate(bytes); }
  BufferOrError AllocateHost(size_t bytes) override { return memory_.AllocateHost(bytes); }
  BufferOrError MapHost(void* memory, size_t bytes) override { return memory_.MapHost(memory, bytes); }

  BufferOrError Import(int descriptor, size_t bytes, SharedMemoryKind kind) override {
    if (kind == SharedMemoryKind::kVulkanOpaque) return memory_.Import(descriptor, bytes);
    return absl::UnimplementedError("the vulkan back end cannot map memory of CUDA or HIP");
  }

  BufferOrError PackWeights(const Network& network) override {
    D4R_TRY_ASSIGN(const std::vector<std::byte> packed, PackForShaders(network, form_));
    // A software driver takes seconds for each, and keeps up with no game anyway.
    if (!gpu_->survey().software()) D4R_TRY(pipelines_->CompileAll());
    D4R_TRY_ASSIGN(const auto stream, CreateStream());
    return Upload(*this, *stream, packed);
  }

  absl::StatusOr<std::unique_ptr<Stream>> CreateStream() override {
    return MakeStream(*gpu_, memory_, *pipelines_);
  }
  absl::StatusOr<std::unique_ptr<Event>> CreateEvent() override { return MakeEvent(*gpu_); }

  absl::StatusOr<size_t> MemoryInUse() override {
    D4R_TRY(gpu_->health());
    return memory_.allocated_bytes();
  }

 private:
  const DeviceInfo info_;
  const ShaderForm form_;
  const std::unique_ptr<Context> gpu_;
  const std::unique_ptr<Pipelines> pipelines_;
  Memory memory_;
};

absl::StatusOr<ShaderForm> ChooseForm(const Survey& survey, const std::string& target,
                                      std::vector<Obstacle>& notes) {
  const char* const no_code = "this build has no shaders with matrices";
  // lavapipe has matrices, but takes many minutes to compile Q with them.
  const bool offered = survey.best_form.matrix_side != 0 && !survey.software();
  if (target == kHalves) return ShaderForm();
  if (target == kMatrices) {
    if (!offered) return absl::UnimplementedError("it has no hardware for cooperative matrices of halves");
    if (!HasMatrixShaders()) return absl::NotFoundError(no_code);
    return survey.best_form;
  }
  if (!target.empty()) return absl::InvalidArgumentError("Vulkan's targets are halves and matrices");

  const char* variable = std::getenv("D4R_VULKAN_MATRICES");
  const std::string wish = variable != nullptr ? variable : "";
  if (!wish.empty() && wish != "on" && wish != "off")
    return absl::InvalidArgumentError("D4R_VULKAN_MATRICES must be on or off");
  if (!offered || wish == "off") return ShaderForm();
  if (HasMatrixShaders()) return survey.best_form;
  notes.push_back({"vulkan_no_matrix_code", std::string(no_code) + ", so the GPU's matrix units lie idle"});
  return ShaderForm();
}

absl::StatusOr<std::unique_ptr<Device>> Open(const Survey& survey, const Options& options,
                                             std::vector<Obstacle>& notes) {
  D4R_TRY(survey.fit);
  D4R_TRY_ASSIGN(ShaderForm form, ChooseForm(survey, options.target, notes));
  form.software = survey.software();
  form.scalar_loads = survey.properties.vendorID != kNvidia;
  const bool with_matrices = form.matrix_side != 0;
  DeviceInfo info = {.backend = "vulkan",
                     .name = survey.properties.deviceName,
                     .target = with_matrices ? kMatrices : kHalves,
                     .pci_address = survey.pci_address,
                     .is_gpu = true,
                     .driver_version = survey.driver_version,
                     .software_driver = survey.software(),
                     .mirrors_host_memory = true,
                     .one_pass_only = true,
                     .prefers_slim_network = survey.integrated() && !survey.software() && !with_matrices,
                     .vulkan_uuids = survey.uuids};
  const std::string cache_name = absl::StrFormat("pipelines-%04x-%04x-%s", survey.properties.vendorID,
                                                 survey.properties.deviceID, info.target);
  D4R_TRY_ASSIGN(auto context, Context::Create(survey, with_matrices));
  D4R_TRY_ASSIGN(
      auto pipelines,
      Pipelines::Create(*context, form, options.cache_dir.empty() ? "" : options.cache_dir / cache_name));
  if (!survey.imports) {
    notes.push_back({"vulkan_no_export",
                     "the Vulkan driver shares no buffer by descriptor, so frames go through host memory"});
  }
  return std::make_unique<VulkanDevice>(std::move(info), form, std::move(context), std::move(pipelines));
}

}  // namespace

absl::StatusOr<std::vector<gpu::Candidate>> ListGpus(const Options& options) {
  D4R_TRY_ASSIGN(const auto instance, Instance::Create());
  // The loader calls it a failure if no driver has a device.
  uint32_t count = 0;
  if (instance->EnumeratePhysicalDevices(instance->handle, &count, nullptr) != VK_SUCCESS) count = 0;
  std::vector<VkPhysicalDevice> physicals(count);
  if (count > 0)
    D4R_TRY(Check(instance->EnumeratePhysicalDevices(instance->handle, &count, physicals.data()),
                  "list the GPUs"));
  physicals.resize(count);

  std::vector<gpu::Candidate> gpus;
  for (VkPhysicalDevice physical : physicals) {
    const Survey survey = Survey::Of(instance, physical);
    if (survey.software() && !options.software_allowed) continue;
    gpus.push_back({survey.properties.deviceName, survey.pci_address, survey.integrated(),
                    [=](std::vector<Obstacle>& notes) { return Open(survey, options, notes); },
                    survey.memory_bytes, survey.software()});
  }
  if (!gpus.empty()) return gpus;
  return gpu::WithCause("vulkan_lists_no_gpu",
                        absl::UnavailableError(count > 0 ? "Vulkan lists no GPU, only a software driver"
                                                         : "Vulkan lists no GPU"));
}

}  // namespace d4r::vulkan
