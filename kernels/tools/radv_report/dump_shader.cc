// Has the first Vulkan device compile Q's plain pipeline, and prints as JSON what the driver says of it, with
// the memory that steers one frame. It runs nothing, so the device may be RADV without a card.
// It reads {"width", "height", "ratio", "matrices"} from standard input.
#include <vulkan/vulkan_core.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "kernels/backends/vulkan/api.h"
#include "kernels/backends/vulkan/shaders/shaders.h"
#include "kernels/ops/network.h"
#include "kernels/ops/op.h"

namespace d4r::vulkan {
namespace {

using Json = nlohmann::json;

void Require(VkResult result, const char* doing) {
  if (result == VK_SUCCESS) return;
  std::cerr << "cannot " << doing << ": Vulkan's result is " << result << "\n";
  std::exit(1);
}

// HDR colour and motion in halves, and depth in floats.
OnePassOp UsualFrame(Extent output, double ratio) {
  const Extent render = {static_cast<int>(output.width / ratio), static_cast<int>(output.height / ratio)};
  DeviceAddress last = 0;
  const auto plane = [&] { return last += DeviceAddress{1} << 32; };
  const auto image = [&](Extent size, PixelFormat format) {
    return Image{plane(), static_cast<uint32_t>(size.width * BytesPerPixel(format)), format};
  };
  return {.weights = plane(),
          .state = plane(),
          .repaired_frames = plane(),
          .color = image(render, PixelFormat::kRgba16F),
          .depth = image(render, PixelFormat::kR32F),
          .motion = image(render, PixelFormat::kRg16F),
          .output = image(output, PixelFormat::kRgba16F),
          .previous = {plane(), plane()},
          .history = {plane(), plane()},
          .sampling = MakeSampling(render, output, 0.25F, -0.125F),
          .motion_size = render,
          .motion_scale_x = 1,
          .motion_scale_y = 1,
          .hdr = 1,
          .memory_scale = 1};
}

Json Bytes(std::span<const std::byte> bytes) { return std::vector(bytes.begin(), bytes.end()); }

// What the shader branches on, as pairs of an address and its bytes. The arguments are at 0.
Json MemoryOf(const OnePassOp& op, bool slim, ShaderForm form) {
  OnePassWeights weights;
  weights.mix.weight.back() = slim ? 0 : 1;
  const std::vector<std::byte> packed = PackForShaders({weights}, form).value();
  const FrameState steady = {.exposure = 1, .gain = 1, .history_scale = 1};
  return {{0, Bytes(std::as_bytes(std::span(&op, 1)))},
          {op.state, Bytes(std::as_bytes(std::span(&steady, 1)))},
          {op.weights, Bytes(std::span(packed).first(sizeof(uint32_t)))}};
}

// With every feature that the device has.
VkDevice OpenDevice(bool with_matrices, Json& dump) {
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                              .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  Require(vkCreateInstance(&instance_info, nullptr, &instance), "start Vulkan");
  uint32_t count = 1;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  vkEnumeratePhysicalDevices(instance, &count, &physical);
  Require(physical == VK_NULL_HANDLE ? VK_ERROR_INITIALIZATION_FAILED : VK_SUCCESS, "find a device");

  VkPhysicalDeviceDriverProperties driver = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
  vkGetPhysicalDeviceProperties2(physical, &properties);
  dump["driver"] = driver.driverInfo;

  MatrixFeatures matrices;
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
      with_matrices ? &matrices : nullptr};
  VkPhysicalDeviceVulkan13Features v13 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                          &executables};
  VkPhysicalDeviceVulkan12Features v12 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13};
  VkPhysicalDeviceVulkan11Features v11 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
  VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
  vkGetPhysicalDeviceFeatures2(physical, &features);
  features.features.robustBufferAccess = matrices.robust_access = VK_FALSE;

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  const char* const extensions[] = {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, kMatrixExtension};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &features,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue,
                                   .enabledExtensionCount = with_matrices ? 2U : 1U,
                                   .ppEnabledExtensionNames = extensions};
  VkDevice device = VK_NULL_HANDLE;
  Require(vkCreateDevice(physical, &info, nullptr, &device), "open the device");
  return device;
}

VkPipeline Compile(VkDevice device, const PipelineSource& source) {
  const VkPushConstantRange address = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(DeviceAddress)};
  const VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .pushConstantRangeCount = 1,
                                             .pPushConstantRanges = &address};
  const VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                         .codeSize = source.code.size_bytes(),
                                         .pCode = source.code.data()};
  const auto count = static_cast<uint32_t>(source.constants.size());
  std::vector<VkSpecializationMapEntry> entries(count);
  for (uint32_t id = 0; id < count; ++id) entries[id] = {id, 4 * id, 4};
  const VkSpecializationInfo constants = {count, entries.data(), size_t{4} * count, source.constants.data()};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = source.subgroup_size};
  VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                      .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
                                               VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR,
                                      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                .pName = "main",
                                                .pSpecializationInfo = &constants}};
  if (source.subgroup_size != 0) {
    info.stage.pNext = &subgroup;
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  Require(vkCreatePipelineLayout(device, &layout, nullptr, &info.layout), "lay out the pipeline");
  Require(vkCreateShaderModule(device, &code, nullptr, &info.stage.module), "load the shader");
  VkPipeline pipeline = VK_NULL_HANDLE;
  Require(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
          "compile the shader");
  return pipeline;
}

#define D4R_CALL(name) reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr(device, #name))

void Describe(VkDevice device, VkPipeline pipeline, Json& dump) {
  const VkPipelineInfoKHR whole = {VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, nullptr, pipeline};
  VkPipelineExecutablePropertiesKHR properties = {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR};
  uint32_t count = 1;
  Require(D4R_CALL(vkGetPipelineExecutablePropertiesKHR)(device, &whole, &count, &properties),
          "find the code");
  dump["lanes"] = properties.subgroupSize;

  const VkPipelineExecutableInfoKHR code = {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr,
                                            pipeline};
  const auto get_statistics = D4R_CALL(vkGetPipelineExecutableStatisticsKHR);
  Require(get_statistics(device, &code, &count, nullptr), "count statistics");
  std::vector<VkPipelineExecutableStatisticKHR> statistics(
      count, {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR});
  Require(get_statistics(device, &code, &count, statistics.data()), "get statistics");
  for (const auto& statistic : statistics) dump["statistics"][statistic.name] = statistic.value.u64;

  const auto get_forms = D4R_CALL(vkGetPipelineExecutableInternalRepresentationsKHR);
  Require(get_forms(device, &code, &count, nullptr), "count listings");
  std::vector<VkPipelineExecutableInternalRepresentationKHR> forms(
      count, {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR});
  Require(get_forms(device, &code, &count, forms.data()), "measure listings");
  std::vector<std::string> texts(count);
  for (uint32_t i = 0; i < count; ++i) {
    texts[i].resize(forms[i].dataSize);
    forms[i].pData = texts[i].data();
  }
  Require(get_forms(device, &code, &count, forms.data()), "get listings");
  for (const auto& form : forms) {
    if (std::string_view(form.name) == "Assembly") dump["assembly"] = static_cast<const char*>(form.pData);
  }
}

int Dump(const Json& wanted) {
  const bool matrices = wanted.at("matrices");
  if (matrices && !HasMatrixShaders()) {
    std::cerr << "this build has no shader with matrices: its glslang is too old\n";
    return 1;
  }
  const ShaderForm form = matrices ? ShaderForm{16, 32} : ShaderForm{};
  const OnePassOp frame = UsualFrame({wanted.at("width"), wanted.at("height")}, wanted.at("ratio"));
  const Op op = {frame};
  const Dispatch dispatch = DispatchOf(op).value();
  Json dump = {{"groups", dispatch.groups_x * dispatch.groups_y},
               {"group_threads", kGroupThreads},
               {"memories", {{"full", MemoryOf(frame, false, form)}, {"slim", MemoryOf(frame, true, form)}}}};
  VkDevice device = OpenDevice(matrices, dump);
  Describe(device, Compile(device, ListPipelines(form).at(dispatch.pipeline)), dump);
  std::cout << dump << '\n' << std::flush;
  std::_Exit(0);  // the driver's objects end with the process
}

}  // namespace
}  // namespace d4r::vulkan

int main() { return d4r::vulkan::Dump(nlohmann::json::parse(std::cin)); }
