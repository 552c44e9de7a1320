#include "kernels/backends/vulkan/pipelines.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "proto/base/status.h"
#include "proto/files/files.h"

namespace d4r::vulkan {
namespace {

constexpr uint64_t kLargestCache = 64 << 20;

template <typename T>
size_t HashOf(std::span<const T> values) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

}  // namespace

Pipelines::Pipelines(Context& gpu, ShaderForm form, std::filesystem::path cache_file)
    : gpu_(gpu),
      sources_(ListPipelines(form)),
      cache_file_(std::move(cache_file)),
      pipelines_(sources_.size()) {}

absl::StatusOr<std::unique_ptr<Pipelines>> Pipelines::Create(Context& gpu, ShaderForm form,
                                                             std::filesystem::path cache_file) {
  std::unique_ptr<Pipelines> made(new Pipelines(gpu, form, std::move(cache_file)));
  const VkPushConstantRange address = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint64_t)};
  const VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .pushConstantRangeCount = 1,
                                             .pPushConstantRanges = &address};
  D4R_TRY(gpu.Check(gpu.CreatePipelineLayout(gpu.device(), &layout, nullptr, &made->layout_),
                    "lay out pipelines"));

  const std::string file = ReadFile(made->cache_file_, kLargestCache).value_or("");
  std::string data = file.substr(std::min(file.size(), made->CacheHeader("").size()));
  if (!file.starts_with(made->CacheHeader(data))) data.clear();
  made->bytes_on_disk_ = data.size();
  const VkPipelineCacheCreateInfo cache = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                           .initialDataSize = data.size(),
                                           .pInitialData = data.data()};
  D4R_TRY(
      gpu.Check(gpu.CreatePipelineCache(gpu.device(), &cache, nullptr, &made->cache_), "cache pipelines"));
  return made;
}

Pipelines::~Pipelines() {
  for (VkPipeline pipeline : pipelines_) gpu_.DestroyPipeline(gpu_.device(), pipeline, nullptr);
  gpu_.DestroyPipelineCache(gpu_.device(), cache_, nullptr);
  gpu_.DestroyPipelineLayout(gpu_.device(), layout_, nullptr);
}

absl::Status Pipelines::CompileAll() {
  const std::scoped_lock lock(compiling_);
  for (size_t index = 0; index < sources_.size(); ++index) D4R_TRY(Compile(index));
  Save();
  return absl::OkStatus();
}

absl::StatusOr<VkPipeline> Pipelines::Get(size_t index) {
  if (pipelines_[index] == VK_NULL_HANDLE) {
    const std::scoped_lock lock(compiling_);
    D4R_TRY(Compile(index));
    Save();
  }
  return pipelines_[index].load();
}

absl::Status Pipelines::Compile(size_t index) {
  if (pipelines_[index] != VK_NULL_HANDLE) return absl::OkStatus();
  const PipelineSource& source = sources_[index];
  const std::string doing = "compile shader " + source.name;
  const VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                         .codeSize = source.code.size_bytes(),
                                         .pCode = source.code.data()};
  VkShaderModule shader = VK_NULL_HANDLE;
  D4R_TRY(gpu_.Check(gpu_.CreateShaderModule(gpu_.device(), &code, nullptr, &shader), doing.c_str()));

  constexpr uint32_t kWord = sizeof(uint32_t);
  const auto count = static_cast<uint32_t>(source.constants.size());
  std::vector<VkSpecializationMapEntry> entries(count);
  for (uint32_t id = 0; id < count; ++id) entries[id] = {id, id * kWord, kWord};
  const VkSpecializationInfo constants = {count, entries.data(), size_t{count} * kWord,
                                          source.constants.data()};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = source.subgroup_size};
  VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                .module = shader,
                                                .pName = "main",
                                                .pSpecializationInfo = &constants},
                                      .layout = layout_};
  if (source.subgroup_size != 0) {
    info.stage.pNext = &subgroup;
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  VkPipeline pipeline = VK_NULL_HANDLE;
  const VkResult result = gpu_.CreateComputePipelines(gpu_.device(), cache_, 1, &info, nullptr, &pipeline);
  gpu_.DestroyShaderModule(gpu_.device(), shader, nullptr);
  pipelines_[index] = pipeline;
  return gpu_.Check(result, doing.c_str());
}

// Drivers tell another driver's data, but not damaged data. The shaders count so that old ones do not pile
// up.
std::string Pipelines::CacheHeader(std::string_view data) const {
  std::vector<size_t> parts = {HashOf<uint8_t>(gpu_.survey().properties.pipelineCacheUUID),
                               HashOf<char>(data)};
  for (const PipelineSource& source : sources_) parts.push_back(HashOf(source.code));
  return absl::StrCat("d4r-pipelines 1 ", absl::Hex(HashOf<size_t>(parts), absl::kZeroPad16), "\n");
}

void Pipelines::Save() {
  size_t bytes = 0;
  if (cache_file_.empty() ||
      gpu_.GetPipelineCacheData(gpu_.device(), cache_, &bytes, nullptr) != VK_SUCCESS ||
      bytes == bytes_on_disk_) {
    return;
  }
  std::string data(bytes, '\0');
  if (gpu_.GetPipelineCacheData(gpu_.device(), cache_, &bytes, data.data()) != VK_SUCCESS) return;
  data.resize(bytes);
  if (MakeFolder(cache_file_.parent_path()).ok() &&
      WriteFile(cache_file_, CacheHeader(data) + data, Readers::kOwner).ok()) {
    bytes_on_disk_ = bytes;
  }
}

}  // namespace d4r::vulkan
