#include "tests/client/vulkan/layer/game/gpu.h"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace d4r::layer_test {
namespace {

constexpr uint64_t kLongestWaitNs = 120'000'000'000;
constexpr VkAccessFlags kAnyAccess = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

void ChooseDriverAndLayer(const GpuOptions& options) {
  const std::filesystem::path root =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  if (options.driver != Driver::kSystem) {
    const std::filesystem::path manifest =
        options.driver == Driver::kNull ? root / "test-bin/null_driver.json" : LAVAPIPE_MANIFEST;
    for (const char* name : {"VK_DRIVER_FILES", "VK_ICD_FILENAMES"}) setenv(name, manifest.c_str(), 1);
  }
  const std::string share = root / "share";
  const char* known = std::getenv("XDG_DATA_DIRS");
  const std::string others = known != nullptr ? known : "/usr/local/share:/usr/share";
  if (!others.starts_with(share + ":")) setenv("XDG_DATA_DIRS", (share + ":" + others).c_str(), 1);
  unsetenv(options.layer ? "D4R_NO_LAYER" : "D4R_LAYER");
  setenv(options.layer ? "D4R_LAYER" : "D4R_NO_LAYER", "1", 1);
}

VkBufferImageCopy WholeImage(const Image& image, size_t offset) {
  return {.bufferOffset = offset,
          .imageSubresource = {image.aspect(), 0, 0, 1},
          .imageExtent = {image.size.width, image.size.height, 1}};
}

}  // namespace

void Check(VkResult result, std::source_location where) {
  if (result == VK_SUCCESS) return;
  throw std::runtime_error("Vulkan answers " + std::to_string(result) + " at " + where.file_name() + ":" +
                           std::to_string(where.line()));
}

VkImageAspectFlags Image::aspect() const {
  return format == VK_FORMAT_D32_SFLOAT ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
}

size_t Image::bytes() const {
  const size_t pixels = size_t{size.width} * size.height;
  if (format == VK_FORMAT_R32G32B32A32_SFLOAT) return 16 * pixels;
  return (format == VK_FORMAT_R16G16B16A16_SFLOAT || format == VK_FORMAT_R32G32_SFLOAT ? 8 : 4) * pixels;
}

Gpu::Gpu(const GpuOptions& options) {
  ChooseDriverAndLayer(options);
  CreateInstance(options);
  CreateDevice(options);
  pool_ = MakePool();
  commands_ = MakeCommands();
  fence_ = MakeFence();
}

void Gpu::CreateInstance(const GpuOptions& options) {
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_3};
  const char* const validation = "VK_LAYER_KHRONOS_validation";
  const VkValidationFeatureEnableEXT synchronisation =
      VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  const VkValidationFeaturesEXT checks = {VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, nullptr, 1,
                                          &synchronisation};
  std::vector<const char*> extensions = options.instance_extensions;
  if (options.validate) {
    extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    extensions.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
  }
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pNext = options.validate ? &checks : nullptr,
                                     .pApplicationInfo = &application,
                                     .enabledLayerCount = options.validate ? 1U : 0U,
                                     .ppEnabledLayerNames = &validation,
                                     .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                     .ppEnabledExtensionNames = extensions.data()};
  Check(vkCreateInstance(&info, nullptr, &instance_));
  if (!options.validate) return;

  const VkDebugUtilsMessengerCreateInfoEXT listener = {
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity =
          VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback =
          [](VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
             const VkDebugUtilsMessengerCallbackDataEXT* data, void* self) {
            auto* gpu = static_cast<Gpu*>(self);
            const std::lock_guard lock(gpu->mutex_);
            gpu->complaints_.emplace_back(data->pMessage);
            return VK_FALSE;
          },
      .pUserData = this};
  Check(reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(vkGetInstanceProcAddr(
      instance_, "vkCreateDebugUtilsMessengerEXT"))(instance_, &listener, nullptr, &messenger_));
}

void Gpu::CreateDevice(const GpuOptions& options) {
  uint32_t count = 0;
  Check(vkEnumeratePhysicalDevices(instance_, &count, nullptr));
  if (count == 0) throw std::runtime_error("Vulkan has no device");
  std::vector<VkPhysicalDevice> all(count);
  Check(vkEnumeratePhysicalDevices(instance_, &count, all.data()));
  for (VkPhysicalDevice candidate : all) {
    physical_ = candidate;
    vkGetPhysicalDeviceProperties(physical_, &properties_);
    if (properties_.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) break;
  }

  const std::vector<float> priorities(options.queues, 1);
  const VkDeviceQueueCreateInfo queues = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                          .queueCount = options.queues,
                                          .pQueuePriorities = priorities.data()};
  VkPhysicalDeviceVulkan13Features newest = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                             .pNext = options.features,
                                             .synchronization2 = VK_TRUE};
  const VkPhysicalDeviceVulkan12Features features = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .pNext = &newest,
      .timelineSemaphore = VK_TRUE};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &features,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queues,
                                   .enabledExtensionCount = static_cast<uint32_t>(options.extensions.size()),
                                   .ppEnabledExtensionNames = options.extensions.data()};
  Check(vkCreateDevice(physical_, &info, nullptr, &device_));
  queues_.resize(options.queues);
  for (uint32_t i = 0; i < options.queues; ++i) vkGetDeviceQueue(device_, 0, i, &queues_[i]);
}

std::vector<std::string> Gpu::Destroy() {
  if (device_ == VK_NULL_HANDLE) return {};
  vkDeviceWaitIdle(device_);
  ReleaseSince(0);
  vkDestroyDevice(device_, nullptr);
  device_ = VK_NULL_HANDLE;
  if (messenger_ != VK_NULL_HANDLE) {
    reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(
        vkGetInstanceProcAddr(instance_, "vkDestroyDebugUtilsMessengerEXT"))(instance_, messenger_, nullptr);
  }
  vkDestroyInstance(instance_, nullptr);
  return complaints_;
}

void Gpu::Own(std::function<void()> release) {
  const std::lock_guard lock(mutex_);
  releases_.push_back(std::move(release));
}

void Gpu::ReleaseSince(size_t objects) {
  for (; releases_.size() > objects; releases_.pop_back()) releases_.back()();
}

VkDeviceMemory Gpu::Allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags flags) {
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(physical_, &memory);
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    if ((needs.memoryTypeBits >> type & 1) != 0 &&
        (memory.memoryTypes[type].propertyFlags & flags) == flags) {
      return Make(vkAllocateMemory, vkFreeMemory,
                  {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type});
    }
  }
  throw std::runtime_error("the device has no fit type of memory");
}

Buffer Gpu::MakeBuffer(size_t bytes, VkBufferUsageFlags usage, bool mapped) {
  VkBuffer buffer =
      Make(vkCreateBuffer, vkDestroyBuffer,
           {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
            .size = bytes,
            .usage = usage | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT});
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device_, buffer, &needs);
  VkDeviceMemory memory =
      Allocate(needs, mapped ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
                             : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  Check(vkBindBufferMemory(device_, buffer, memory, 0));
  void* address = nullptr;
  if (mapped) Check(vkMapMemory(device_, memory, 0, bytes, 0, &address));
  return {buffer, {static_cast<uint8_t*>(address), mapped ? bytes : 0}};
}

Image Gpu::MakeImage(VkFormat format, VkExtent2D size, VkImageUsageFlags usage, VkImageLayout layout) {
  Image image = {.format = format, .size = size, .layout = layout};
  image.handle = Make(vkCreateImage, vkDestroyImage,
                      {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                       .imageType = VK_IMAGE_TYPE_2D,
                       .format = format,
                       .extent = {size.width, size.height, 1},
                       .mipLevels = 1,
                       .arrayLayers = 1,
                       .samples = VK_SAMPLE_COUNT_1_BIT,
                       .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device_, image.handle, &needs);
  Check(vkBindImageMemory(device_, image.handle, Allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));
  const VkImageSubresourceRange whole = {image.aspect(), 0, 1, 0, 1};
  image.view = Make(vkCreateImageView, vkDestroyImageView,
                    {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                     .image = image.handle,
                     .viewType = VK_IMAGE_VIEW_TYPE_2D,
                     .format = format,
                     .subresourceRange = whole});
  Run([&](VkCommandBuffer commands) {
    Transition(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    const VkClearColorValue black = {};
    const VkClearDepthStencilValue zero = {};
    if (image.aspect() == VK_IMAGE_ASPECT_COLOR_BIT) {
      vkCmdClearColorImage(commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, &black, 1, &whole);
    } else {
      vkCmdClearDepthStencilImage(commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, &zero, 1, &whole);
    }
    Transition(commands, image, VK_IMAGE_LAYOUT_GENERAL, layout);
  });
  return image;
}

VkCommandPool Gpu::MakePool() {
  return Make(
      vkCreateCommandPool, vkDestroyCommandPool,
      {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT});
}

VkCommandBuffer Gpu::MakeCommands(VkCommandPool pool, VkCommandBufferLevel level) {
  const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                            pool != VK_NULL_HANDLE ? pool : pool_, level, 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  Check(vkAllocateCommandBuffers(device_, &info, &commands));
  return commands;
}

VkFence Gpu::MakeFence() {
  return Make(vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
}

VkSemaphore Gpu::MakeSemaphore(VkSemaphoreType type) {
  const VkSemaphoreTypeCreateInfo kind = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr, type};
  return Make(vkCreateSemaphore, vkDestroySemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &kind});
}

VkQueryPool Gpu::MakeQueries(VkQueryType type, uint32_t count) {
  return Make(vkCreateQueryPool, vkDestroyQueryPool,
              {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = type, .queryCount = count});
}

VkPipelineShaderStageCreateInfo Gpu::MakeStage(VkShaderStageFlagBits stage, std::span<const uint32_t> code) {
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
          .stage = stage,
          .module =
              Make(vkCreateShaderModule, vkDestroyShaderModule,
                   {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size_bytes(), code.data()}),
          .pName = "main"};
}

VkPipeline Gpu::MakePipeline(const VkComputePipelineCreateInfo& info) {
  VkPipeline pipeline = VK_NULL_HANDLE;
  Check(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  Own([=, this] { vkDestroyPipeline(device_, pipeline, nullptr); });
  return pipeline;
}

VkPipeline Gpu::MakePipeline(const VkGraphicsPipelineCreateInfo& info) {
  VkPipeline pipeline = VK_NULL_HANDLE;
  Check(vkCreateGraphicsPipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  Own([=, this] { vkDestroyPipeline(device_, pipeline, nullptr); });
  return pipeline;
}

void Gpu::Submit(VkCommandBuffer commands, VkFence fence) const {
  const VkSubmitInfo batch = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  Check(vkQueueSubmit(queue(), 1, &batch, fence));
}

void Gpu::Await(VkFence fence) const {
  Check(vkWaitForFences(device_, 1, &fence, VK_TRUE, kLongestWaitNs));
  Check(vkResetFences(device_, 1, &fence));
}

void Gpu::Run(VkCommandBuffer commands) const {
  Submit(commands, fence_);
  Await(fence_);
}

void Gpu::Run(const std::function<void(VkCommandBuffer)>& record) const {
  Begin(commands_, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
  record(commands_);
  End(commands_);
  Run(commands_);
}

void Begin(VkCommandBuffer commands, VkCommandBufferUsageFlags flags) {
  const VkCommandBufferInheritanceInfo nothing = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  const VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, flags,
                                         &nothing};
  Check(vkBeginCommandBuffer(commands, &info));
}

void End(VkCommandBuffer commands) { Check(vkEndCommandBuffer(commands)); }

void Barrier(VkCommandBuffer commands) {
  const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, kAnyAccess, kAnyAccess};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                       nullptr, 0, nullptr);
}

void Transition(VkCommandBuffer commands, const Image& image, VkImageLayout from, VkImageLayout to) {
  const VkImageMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                        .srcAccessMask = kAnyAccess,
                                        .dstAccessMask = kAnyAccess,
                                        .oldLayout = from,
                                        .newLayout = to,
                                        .image = image.handle,
                                        .subresourceRange = {image.aspect(), 0, 1, 0, 1}};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                       nullptr, 0, nullptr, 1, &barrier);
}

void Upload(VkCommandBuffer commands, const Buffer& from, const Image& to) {
  const VkBufferImageCopy region = WholeImage(to, 0);
  Transition(commands, to, to.layout, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
  vkCmdCopyBufferToImage(commands, from.handle, to.handle, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &region);
  Transition(commands, to, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, to.layout);
}

void Download(VkCommandBuffer commands, const Image& from, const Buffer& to, size_t offset) {
  const VkBufferImageCopy region = WholeImage(from, offset);
  Transition(commands, from, from.layout, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
  vkCmdCopyImageToBuffer(commands, from.handle, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, to.handle, 1, &region);
  Transition(commands, from, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, from.layout);
  Barrier(commands);
}

}  // namespace d4r::layer_test
