// Gpu on Vulkan. It does as the layer does in a game: the host waits for the GPU, and only then touches a
// word.
#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <functional>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/ctl/game/gpu.h"
#include "proto/base/status.h"

#define D4R_VK(name) reinterpret_cast<PFN_vk##name>(find_(instance_, "vk" #name))
#define D4R_VK_TRY(name, ...) D4R_TRY(Check("vk" #name, D4R_VK(name)(__VA_ARGS__)))

namespace d4r::ctl {
namespace {

constexpr auto kOpaque = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr size_t kLargePage = 2 << 20;  // leaves the driver nothing to round
constexpr std::chrono::milliseconds kLongestSpin(10);

absl::Status Check(const char* name, VkResult result) {
  return result == VK_SUCCESS ? absl::OkStatus()
                              : absl::InternalError(absl::StrCat(name, " failed: ", result));
}

// It has one shared allocation, whose addresses are offsets, and a copy of that in host memory.
class VulkanGpu : public Gpu {
 public:
  explicit VulkanGpu(PFN_vkGetInstanceProcAddr find) : find_(find) {}
  ~VulkanGpu() override {
    for (; !undo_.empty(); undo_.pop_back()) undo_.back()();
  }

  absl::Status Open(const std::string& pci_address, const std::string& name) {
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application};
    D4R_VK_TRY(CreateInstance, &info, nullptr, &instance_);
    undo_.emplace_back([this] { D4R_VK(DestroyInstance)(instance_, nullptr); });
    uint32_t count = 0;
    D4R_VK_TRY(EnumeratePhysicalDevices, instance_, &count, nullptr);
    std::vector<VkPhysicalDevice> all(count);
    D4R_VK_TRY(EnumeratePhysicalDevices, instance_, &count, all.data());
    for (VkPhysicalDevice physical : all) {
      VkPhysicalDevicePCIBusInfoPropertiesEXT bus = {
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
      VkPhysicalDeviceIDProperties ids = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES,
                                          pci_address.empty() ? nullptr : &bus};
      VkPhysicalDeviceProperties2 found = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &ids};
      D4R_VK(GetPhysicalDeviceProperties2)(physical, &found);
      const std::string address =
          absl::StrFormat("%04x:%02x:%02x.%x", bus.pciDomain, bus.pciBus, bus.pciDevice, bus.pciFunction);
      if (name != found.properties.deviceName || (!pci_address.empty() && address != pci_address)) continue;
      uuids_.assign(std::begin(ids.deviceUUID), std::end(ids.deviceUUID));
      uuids_.append(std::begin(ids.driverUUID), std::end(ids.driverUUID));
      D4R_VK(GetPhysicalDeviceMemoryProperties)(physical, &memory_types_);
      return OpenDevice(physical);
    }
    return absl::NotFoundError("Vulkan does not list the daemon's GPU");
  }

  absl::StatusOr<SharedGpuMemory> AllocateShared(size_t bytes) override {
    SharedGpuMemory made = {.bytes = (bytes + kLargePage - 1) / kLargePage * kLargePage,
                            .vulkan_uuids = uuids_};
    D4R_TRY_ASSIGN(VkDeviceMemory on_host, Allocate(made.bytes, /*shared=*/false, staging_));
    D4R_VK_TRY(MapMemory, device_, on_host, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&staged_));
    D4R_TRY_ASSIGN(VkDeviceMemory on_gpu, Allocate(made.bytes, /*shared=*/true, shared_));
    const VkMemoryGetFdInfoKHR request = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, .memory = on_gpu, .handleType = kOpaque};
    D4R_VK_TRY(GetMemoryFdKHR, device_, &request, &made.descriptor);
    undo_.emplace_back([descriptor = made.descriptor] { close(descriptor); });
    return made;
  }

  absl::StatusOr<GpuAddress> MapWords(void* page, size_t /*bytes*/) override {
    return reinterpret_cast<GpuAddress>(page);
  }

  absl::Status Upload(GpuAddress to, const void* from, size_t bytes) override {
    std::memcpy(staged_ + to, from, bytes);
    return Copy(shared_, staging_, {to, to, bytes});
  }

  absl::Status Download(void* to, GpuAddress from, size_t bytes) override {
    D4R_TRY(Copy(staging_, shared_, {from, from, bytes}));
    std::memcpy(to, staged_ + from, bytes);
    return absl::OkStatus();
  }

  // A copy is as good a stand-in as a shader, and must not overlap itself.
  absl::Status RunTinyKernel(GpuAddress to, GpuAddress from) override {
    return Copy(to == from ? staging_ : shared_, shared_, {from, to, sizeof(uint32_t)});
  }

  absl::Status WriteWord(GpuAddress word, uint32_t value) override {
    Word(word).store(value);
    return absl::OkStatus();
  }

  absl::Status WaitWord(GpuAddress word, uint32_t value) override {
    const auto patient_from = std::chrono::steady_clock::now() + kLongestSpin;
    while (static_cast<int32_t>(Word(word).load() - value) < 0) {
      if (std::chrono::steady_clock::now() > patient_from)
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      sched_yield();
    }
    return absl::OkStatus();
  }

  // Every call has waited for its own work.
  absl::Status Synchronize() override { return absl::OkStatus(); }

 private:
  static std::atomic_ref<uint32_t> Word(GpuAddress word) {
    return std::atomic_ref(*reinterpret_cast<uint32_t*>(word));
  }

  // The first family is the one that games draw on.
  absl::Status OpenDevice(VkPhysicalDevice physical) {
    const float priority = 1;
    const char* const extension = VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME;
    const VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = 1,
                                     .ppEnabledExtensionNames = &extension};
    const VkResult result = D4R_VK(CreateDevice)(physical, &info, nullptr, &device_);
    if (result == VK_ERROR_EXTENSION_NOT_PRESENT)
      return absl::UnimplementedError("the Vulkan driver cannot export a buffer");
    D4R_TRY(Check("vkCreateDevice", result));
    undo_.emplace_back([this] { D4R_VK(DestroyDevice)(device_, nullptr); });
    D4R_VK(GetDeviceQueue)(device_, 0, 0, &queue_);

    const VkCommandPoolCreateInfo reusable = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                              .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    VkCommandPool pool = VK_NULL_HANDLE;
    D4R_VK_TRY(CreateCommandPool, device_, &reusable, nullptr, &pool);
    undo_.emplace_back([this, pool] { D4R_VK(DestroyCommandPool)(device_, pool, nullptr); });
    const VkCommandBufferAllocateInfo one = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             .commandPool = pool,
                                             .commandBufferCount = 1};
    D4R_VK_TRY(AllocateCommandBuffers, device_, &one, &commands_);
    return absl::OkStatus();
  }

  absl::StatusOr<VkDeviceMemory> Allocate(size_t bytes, bool shared, VkBuffer& buffer) {
    const VkExternalMemoryBufferCreateInfo external = {
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, .handleTypes = kOpaque};
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .pNext = shared ? &external : nullptr,
                                     .size = bytes,
                                     .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                              VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                              VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    D4R_VK_TRY(CreateBuffer, device_, &info, nullptr, &buffer);
    undo_.emplace_back([this, buffer] { D4R_VK(DestroyBuffer)(device_, buffer, nullptr); });
    VkMemoryRequirements needs = {};
    D4R_VK(GetBufferMemoryRequirements)(device_, buffer, &needs);
    const VkFlags wanted = shared
                               ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
                               : VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
                                     VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    const VkExportMemoryAllocateInfo exported = {.sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                                 .handleTypes = kOpaque};
    for (uint32_t type = 0; type < memory_types_.memoryTypeCount; ++type) {
      if ((needs.memoryTypeBits >> type & 1) == 0 ||
          (memory_types_.memoryTypes[type].propertyFlags & wanted) != wanted)
        continue;
      const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                               shared ? &exported : nullptr, needs.size, type};
      VkDeviceMemory memory = VK_NULL_HANDLE;
      D4R_VK_TRY(AllocateMemory, device_, &allocation, nullptr, &memory);
      undo_.emplace_back([this, memory] { D4R_VK(FreeMemory)(device_, memory, nullptr); });
      D4R_VK_TRY(BindBufferMemory, device_, buffer, memory, 0);
      return memory;
    }
    return absl::UnimplementedError("the Vulkan driver has no fit type of memory");
  }

  // Between copies the shared buffer is the daemon's.
  void PassOwnership(bool away) const {
    const VkAccessFlags any = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    const VkMemoryBarrier all = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT, any};
    const VkBufferMemoryBarrier buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                          .srcAccessMask = away ? any : 0,
                                          .dstAccessMask = away ? 0 : any,
                                          .srcQueueFamilyIndex = away ? 0 : VK_QUEUE_FAMILY_EXTERNAL,
                                          .dstQueueFamilyIndex = away ? VK_QUEUE_FAMILY_EXTERNAL : 0,
                                          .buffer = shared_,
                                          .size = VK_WHOLE_SIZE};
    const VkPipelineStageFlags copies = VK_PIPELINE_STAGE_TRANSFER_BIT;
    D4R_VK(CmdPipelineBarrier)(commands_, copies, copies, 0, 0, nullptr, 1, &buffer, 0, nullptr);
    D4R_VK(CmdPipelineBarrier)(commands_, copies, copies | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, nullptr,
                               0, nullptr);
  }

  absl::Status Copy(VkBuffer to, VkBuffer from, VkBufferCopy region) const {
    const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    D4R_VK_TRY(BeginCommandBuffer, commands_, &begin);
    PassOwnership(/*away=*/false);
    D4R_VK(CmdCopyBuffer)(commands_, from, to, 1, &region);
    PassOwnership(/*away=*/true);
    D4R_VK_TRY(EndCommandBuffer, commands_);
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands_};
    D4R_VK_TRY(QueueSubmit, queue_, 1, &submit, VK_NULL_HANDLE);
    D4R_VK_TRY(QueueWaitIdle, queue_);
    return absl::OkStatus();
  }

  PFN_vkGetInstanceProcAddr find_;
  VkInstance instance_ = VK_NULL_HANDLE;
  std::string uuids_;
  VkPhysicalDeviceMemoryProperties memory_types_ = {};
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkBuffer shared_ = VK_NULL_HANDLE;
  VkBuffer staging_ = VK_NULL_HANDLE;
  std::byte* staged_ = nullptr;
  std::vector<std::function<void()>> undo_;  // run last to first
};

}  // namespace

absl::StatusOr<std::unique_ptr<Gpu>> OpenVulkanGpu(const std::string& pci_address, const std::string& name) {
  void* loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  void* find = loader != nullptr ? dlsym(loader, "vkGetInstanceProcAddr") : nullptr;
  if (find == nullptr) return absl::UnavailableError(absl::StrCat("no Vulkan loader: ", dlerror()));
  auto gpu = std::make_unique<VulkanGpu>(reinterpret_cast<PFN_vkGetInstanceProcAddr>(find));
  D4R_TRY(gpu->Open(pci_address, name));
  return gpu;
}

}  // namespace d4r::ctl
