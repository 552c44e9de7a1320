// A Vulkan device for tests and benchmarks of the layer, and the objects that a game makes on it.
#pragma once

#include <vulkan/vulkan_core.h>

#include <functional>
#include <mutex>
#include <source_location>
#include <span>
#include <string>
#include <vector>

// A device's function, without the loader's trampoline.
#define D4R_FIND(gpu, name) reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr((gpu).device(), #name))

namespace d4r::layer_test {

// Throws std::runtime_error unless the result is VK_SUCCESS.
void Check(VkResult result, std::source_location where = std::source_location::current());

enum class Driver { kSystem, kLavapipe, kNull };

struct GpuOptions {
  Driver driver = Driver::kSystem;
  bool layer = true;      // the one in ../share, seen from this program
  bool validate = false;  // below the layer, with synchronisation checks
  uint32_t queues = 1;    // of the first family
  std::vector<const char*> instance_extensions;
  std::vector<const char*> extensions;
  void* features = nullptr;  // a chain of those that Vulkan 1.3 lacks
};

struct Buffer {
  VkBuffer handle;
  std::span<uint8_t> bytes;  // empty unless it is mapped
};

struct Image {
  VkImage handle;
  VkImageView view;
  VkFormat format;
  VkExtent2D size;
  VkImageLayout layout;  // between uses

  VkImageAspectFlags aspect() const;
  size_t bytes() const;
};

// What it makes lasts as long as it does, or until ReleaseSince. Any thread may make things.
class Gpu {
 public:
  // Chooses the driver and the layers by setting variables of the environment.
  explicit Gpu(const GpuOptions& options);
  Gpu(const Gpu&) = delete;
  ~Gpu() { Destroy(); }

  VkInstance instance() const { return instance_; }
  VkDevice device() const { return device_; }
  VkQueue queue(uint32_t index = 0) const { return queues_.at(index); }
  const VkPhysicalDeviceProperties& properties() const { return properties_; }

  template <typename Info, typename Handle>
  Handle Make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
              void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
              const std::type_identity_t<Info>& info) {
    Handle handle = VK_NULL_HANDLE;
    Check(create(device_, &info, nullptr, &handle));
    Own([=, this] { destroy(device_, handle, nullptr); });
    return handle;
  }
  Buffer MakeBuffer(size_t bytes, VkBufferUsageFlags usage, bool mapped = true);
  // It is black, and in `layout`.
  Image MakeImage(VkFormat format, VkExtent2D size, VkImageUsageFlags usage, VkImageLayout layout);
  VkCommandPool MakePool();
  VkCommandBuffer MakeCommands(VkCommandPool pool = VK_NULL_HANDLE,
                               VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  VkFence MakeFence();
  VkSemaphore MakeSemaphore(VkSemaphoreType type = VK_SEMAPHORE_TYPE_BINARY);
  VkQueryPool MakeQueries(VkQueryType type, uint32_t count);
  VkPipelineShaderStageCreateInfo MakeStage(VkShaderStageFlagBits stage, std::span<const uint32_t> code);
  VkPipeline MakePipeline(const VkComputePipelineCreateInfo& info);
  VkPipeline MakePipeline(const VkGraphicsPipelineCreateInfo& info);

  size_t objects() const { return releases_.size(); }
  void ReleaseSince(size_t objects);

  void Submit(VkCommandBuffer commands, VkFence fence = VK_NULL_HANDLE) const;
  // Waits, and resets the fence.
  void Await(VkFence fence) const;
  // Submits and waits. These two are for one thread.
  void Run(VkCommandBuffer commands) const;
  void Run(const std::function<void(VkCommandBuffer)>& record) const;

  // Destroys all, and returns the validation layer's warnings and errors.
  std::vector<std::string> Destroy();

 private:
  void CreateInstance(const GpuOptions& options);
  void CreateDevice(const GpuOptions& options);
  void Own(std::function<void()> release);
  VkDeviceMemory Allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags flags);

  VkInstance instance_ = VK_NULL_HANDLE;
  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
  VkPhysicalDevice physical_ = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties_ = {};
  VkDevice device_ = VK_NULL_HANDLE;
  std::vector<VkQueue> queues_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkFence fence_ = VK_NULL_HANDLE;
  std::mutex mutex_;
  std::vector<std::function<void()>> releases_;
  std::vector<std::string> complaints_;
};

void Begin(VkCommandBuffer commands, VkCommandBufferUsageFlags flags = 0);
void End(VkCommandBuffer commands);

// All that follows waits for all that came before.
void Barrier(VkCommandBuffer commands);
void Transition(VkCommandBuffer commands, const Image& image, VkImageLayout from, VkImageLayout to);
// Whole images, with packed rows, between barriers.
void Upload(VkCommandBuffer commands, const Buffer& from, const Image& to);
void Download(VkCommandBuffer commands, const Image& from, const Buffer& to, size_t offset = 0);

}  // namespace d4r::layer_test
