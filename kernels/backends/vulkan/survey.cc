#include "kernels/backends/vulkan/survey.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "proto/base/status.h"
#include "proto/gpu/cause.h"

namespace d4r::vulkan {
namespace {

constexpr uint32_t kBestSubgroup = 32;

struct Need {
  const char* name;
  VkBool32* flag;
  const char* cause = "vulkan_lacks_feature";
};

std::array<Need, 6> NeedsOfAll(Features& features) {
  return {{{"shaderFloat16", &features.v12.shaderFloat16, "vulkan_no_f16"},
           {"storageBuffer16BitAccess", &features.v11.storageBuffer16BitAccess, "vulkan_no_f16"},
           {"storageBuffer8BitAccess", &features.v12.storageBuffer8BitAccess},
           {"shaderInt16", &features.core.features.shaderInt16},
           {"shaderInt64", &features.core.features.shaderInt64},
           {"bufferDeviceAddress", &features.v12.bufferDeviceAddress}}};
}

std::array<VkBool32*, 5> NeedsOfMatrices(Features& features) {
  return {&features.matrices.cooperative_matrix, &features.v12.vulkanMemoryModel,
          &features.v12.vulkanMemoryModelDeviceScope, &features.v13.subgroupSizeControl,
          &features.v13.computeFullSubgroups};
}

template <typename... Parts>
absl::Status Unfit(const char* cause, const Parts&... parts) {
  return gpu::WithCause(cause, absl::UnimplementedError(absl::StrCat(parts...)));
}

// `list(count, items)` is one of Vulkan's calls that first count, then fill.
template <typename Item, typename Call>
std::vector<Item> List(Call list) {
  uint32_t count = 0;
  list(&count, nullptr);
  std::vector<Item> items(count);
  if (count > 0) list(&count, items.data());
  items.resize(count);
  return items;
}

class Surveyor {
 public:
  explicit Surveyor(Survey& survey) : survey_(survey), vk_(*survey.instance), physical_(survey.physical) {
    extensions_ = List<VkExtensionProperties>([&](uint32_t* count, VkExtensionProperties* items) {
      vk_.EnumerateDeviceExtensionProperties(physical_, nullptr, count, items);
    });
  }

  void Identify() {
    vk_.GetPhysicalDeviceProperties(physical_, &survey_.properties);
    vk_.GetPhysicalDeviceMemoryProperties(physical_, &survey_.memory);
    // An integrated GPU has a small heap of its own, and the driver spills into the other.
    for (const VkMemoryHeap& heap : std::span(survey_.memory.memoryHeaps, survey_.memory.memoryHeapCount)) {
      if (survey_.integrated()) {
        survey_.memory_bytes += heap.size;
      } else if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) {
        survey_.memory_bytes = std::max(survey_.memory_bytes, heap.size);
      }
    }
    if (version() < VK_API_VERSION_1_1 || !Offers(VK_EXT_PCI_BUS_INFO_EXTENSION_NAME)) return;
    const auto bus = Ask<VkPhysicalDevicePCIBusInfoPropertiesEXT>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT);
    if ((bus.pciDomain | bus.pciBus | bus.pciDevice) == 0) return;  // that is the host bridge
    survey_.pci_address =
        absl::StrFormat("%04x:%02x:%02x.%x", bus.pciDomain, bus.pciBus, bus.pciDevice, bus.pciFunction);
  }

  absl::Status Examine() {
    if (version() < VK_API_VERSION_1_2) {
      return Unfit("vulkan_old", "its driver has Vulkan ", VK_API_VERSION_MAJOR(version()), ".",
                   VK_API_VERSION_MINOR(version()), "; d4r needs 1.2");
    }
    const auto v11 =
        Ask<VkPhysicalDeviceVulkan11Properties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
    const auto v12 =
        Ask<VkPhysicalDeviceVulkan12Properties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES);
    const bool offers_matrices = version() >= VK_API_VERSION_1_3 && Offers(kMatrixExtension);
    Features features;
    vk_.GetPhysicalDeviceFeatures2(physical_, features.Chain(offers_matrices));
    for (const Need& need : NeedsOfAll(features)) {
      if (*need.flag == VK_FALSE) return Unfit(need.cause, "its driver lacks ", need.name);
    }
    if (v12.shaderRoundingModeRTEFloat16 == VK_FALSE)
      return Unfit("vulkan_no_f16", "its driver lacks shaderRoundingModeRTEFloat16");
    D4R_TRY(CheckLimits(v11));
    D4R_TRY(ChooseQueue());
    survey_.driver_version = absl::StrCat(v12.driverName, " ", v12.driverInfo);
    survey_.uuids.assign(std::begin(v11.deviceUUID), std::end(v11.deviceUUID));
    survey_.uuids.append(std::begin(v11.driverUUID), std::end(v11.driverUUID));
    survey_.largest_allocation = std::min(v11.maxMemoryAllocationSize, survey_.memory_bytes);
    survey_.imports = CanImport();
    if (std::ranges::all_of(NeedsOfMatrices(features),
                            [](const VkBool32* flag) { return *flag != VK_FALSE; }))
      survey_.best_form = ChooseMatrices(v12.driverID);
    return absl::OkStatus();
  }

 private:
  uint32_t version() const { return survey_.properties.apiVersion; }

  bool Offers(const char* name) const {
    return std::ranges::any_of(extensions_,
                               [name](const auto& one) { return std::strcmp(one.extensionName, name) == 0; });
  }

  template <typename Properties>
  Properties Ask(VkStructureType type) const {
    Properties answer = {type};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &answer};
    vk_.GetPhysicalDeviceProperties2(physical_, &all);
    return answer;
  }

  absl::Status CheckLimits(const VkPhysicalDeviceVulkan11Properties& v11) const {
    const VkPhysicalDeviceLimits& limits = survey_.properties.limits;
    if (limits.maxComputeSharedMemorySize < kSharedBytes) {
      return Unfit("vulkan_shared_memory", "it gives a workgroup ", limits.maxComputeSharedMemorySize,
                   " bytes of shared memory; d4r needs ", kSharedBytes);
    }
    if (std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]) < kGroupThreads)
      return Unfit("vulkan_lacks_feature", "it has no workgroups of ", kGroupThreads, " threads");
    constexpr auto kOperations = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT;
    if ((v11.subgroupSupportedOperations & kOperations) != kOperations || v11.subgroupSize > kLargestSubgroup)
      return Unfit("vulkan_lacks_feature", "it has no ballots in subgroups of up to ", kLargestSubgroup,
                   " threads");
    return absl::OkStatus();
  }

  // A game that waits for us may hold the graphics ring, so a family without graphics comes first.
  absl::Status ChooseQueue() {
    const auto families = List<VkQueueFamilyProperties>([&](uint32_t* count, VkQueueFamilyProperties* items) {
      vk_.GetPhysicalDeviceQueueFamilyProperties(physical_, count, items);
    });
    constexpr VkQueueFlags kBoth = VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT;
    for (const VkQueueFlags wanted : {VkQueueFlags{VK_QUEUE_COMPUTE_BIT}, kBoth}) {
      for (uint32_t i = 0; i < families.size(); ++i) {
        if ((families[i].queueFlags & kBoth) != wanted || families[i].timestampValidBits == 0) continue;
        survey_.family = i;
        survey_.timestamp_bits = families[i].timestampValidBits;
        return absl::OkStatus();
      }
    }
    return Unfit("vulkan_lacks_feature", "it has no compute queue with timestamps");
  }

  bool CanImport() const {
    const VkPhysicalDeviceExternalBufferInfo question = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
        .usage = kBufferUsage,
        .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
    VkExternalBufferProperties answer = {VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
    vk_.GetPhysicalDeviceExternalBufferProperties(physical_, &question, &answer);
    constexpr auto kBothWays =
        VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT;
    return Offers(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME) &&
           answer.externalMemoryProperties.externalMemoryFeatures == kBothWays;
  }

  ShaderForm ChooseMatrices(VkDriverId driver) const {
    const auto v13 =
        Ask<VkPhysicalDeviceVulkan13Properties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES);
    const uint32_t subgroup = std::max(v13.minSubgroupSize, std::min(kBestSubgroup, v13.maxSubgroupSize));
    if (vk_.list_matrix_shapes == nullptr ||
        (v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0 || subgroup > kLargestSubgroup ||
        subgroup * v13.maxComputeWorkgroupSubgroups < kGroupThreads) {
      return {};
    }
    const auto shapes = List<MatrixShape>(
        [&](uint32_t* count, MatrixShape* items) { vk_.list_matrix_shapes(physical_, count, items); });
    for (const uint32_t side : {16, 8}) {
      const auto fits = [side](const MatrixShape& shape) {
        return shape.m == side && shape.n == side && shape.k == side &&
               shape.scope == MatrixShape::kSubgroupScope &&
               (shape.a_type | shape.b_type | shape.c_type | shape.result_type) == MatrixShape::kFloat16;
      };
      if (side * side / 8 <= subgroup && std::ranges::any_of(shapes, fits))
        return {side, subgroup, driver == VK_DRIVER_ID_NVIDIA_PROPRIETARY && side == 16};
    }
    return {};
  }

  Survey& survey_;
  const Instance& vk_;
  VkPhysicalDevice physical_;
  std::vector<VkExtensionProperties> extensions_;
};

}  // namespace

VkPhysicalDeviceFeatures2* Features::Chain(bool with_matrices) {
  core.pNext = &v11;
  v11.pNext = &v12;
  v12.pNext = with_matrices ? &v13 : nullptr;
  v13.pNext = &matrices;
  return &core;
}

Features FeaturesInUse(bool with_matrices) {
  Features features;
  for (const Need& need : NeedsOfAll(features)) *need.flag = VK_TRUE;
  for (VkBool32* flag : NeedsOfMatrices(features)) *flag = with_matrices ? VK_TRUE : VK_FALSE;
  return features;
}

Survey Survey::Of(std::shared_ptr<const Instance> instance, VkPhysicalDevice physical) {
  Survey survey = {std::move(instance), physical};
  Surveyor surveyor(survey);
  surveyor.Identify();
  survey.fit = surveyor.Examine();
  return survey;
}

}  // namespace d4r::vulkan
