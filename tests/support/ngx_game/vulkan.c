// Vulkan 1.0 with only the extensions that NGX asks for. NGX_GAME_BARE enables no feature either,
// NGX_GAME_VIEWS_ONLY keeps the VkImage handles from NGX, and NGX_GAME_INIT names the Init call.
#define VK_NO_PROTOTYPES
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

#include "tests/support/ngx_game/game.h"

#define MAX_RECORDINGS 16

typedef struct Image {
  // What NGX reads.
  VkImageView view;
  VkImage shown_image;
  VkImageSubresourceRange range;
  VkFormat format;
  uint32_t width, height, is_buffer;
  bool writable;

  VkImage image;
  VkImageLayout layout;
  VkDeviceMemory memory;
  size_t bytes;
  struct Image* next;
} Image;

static PFN_vkGetInstanceProcAddr find;
static VkInstance instance;
static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static VkCommandPool pool;
static VkFence fence;
static VkCommandBuffer recordings[MAX_RECORDINGS + 1];  // the last is for transfers
static uint32_t recorded;
static Image* images;

// Each place looks its function up once.
#define VK(name)                                                      \
  ({                                                                  \
    static PFN_vk##name found;                                        \
    found = found ? found : (PFN_vk##name)find(instance, "vk" #name); \
  })

#define MUST(name, ...)                                \
  do {                                                 \
    const VkResult result = VK(name)(__VA_ARGS__);     \
    if (result != VK_SUCCESS) Die("vk" #name, result); \
  } while (0)

static void make_device(uint32_t extension_count, const char** extensions) {
  VkPhysicalDevice all[8];
  uint32_t count = 8;
  const VkResult listed = VK(EnumeratePhysicalDevices)(instance, &count, all);
  if (listed < 0 || count == 0) Die("no Vulkan device", listed);
  physical = all[0];
  const float priority = 1;
  const VkDeviceQueueCreateInfo queues = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                          .pQueuePriorities = &priority};
  const VkPhysicalDeviceFeatures features = {.shaderStorageImageWriteWithoutFormat =
                                                 getenv("NGX_GAME_BARE") == NULL};
  const VkDeviceCreateInfo info = {
      VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,  .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queues,          .enabledExtensionCount = extension_count,
      .ppEnabledExtensionNames = extensions, .pEnabledFeatures = &features};
  MUST(CreateDevice, physical, &info, NULL, &device);
  VK(GetDeviceQueue)(device, 0, 0, &queue);
  const VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                             .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
  MUST(CreateCommandPool, device, &pool_info, NULL, &pool);
  const VkCommandBufferAllocateInfo buffers = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                               .commandPool = pool, .commandBufferCount = MAX_RECORDINGS + 1};
  MUST(AllocateCommandBuffers, device, &buffers, recordings);
  MUST(CreateFence, device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL, &fence);
}

static uint32_t init(const char* form, const void* common_info) {
  uint32_t (*call)(uintptr_t, ...) = NgxCall(form);  // integers and pointers are passed alike either way
  void* in_device = VK(GetDeviceProcAddr);
  if (strcmp(form, "Init") == 0) return call(1, L".", instance, physical, device, NGX_VERSION);
  if (strcmp(form, "Init_Ext") == 0)
    return call(1, L".", instance, physical, device, NGX_VERSION, common_info);
  if (strcmp(form, "Init_Ext2") == 0) {
    return call(1, L".", instance, physical, device, NULL, NULL, NGX_VERSION, common_info);
  }
  return call((uintptr_t)"project", 1, "5.4", L".", instance, physical, device, find, in_device, NGX_VERSION,
              common_info);
}

static uint32_t open_api(const void* common_info) {
  find = Symbol(OpenLibrary("libvulkan.so.1", "vulkan-1.dll"), "vkGetInstanceProcAddr");
  uint32_t counts[2];
  const char** names[2];
  const uint32_t asked = NGX("RequiredExtensions", uint32_t*, const char***, uint32_t*, const char***)(
      &counts[0], &names[0], &counts[1], &names[1]);
  if (asked != 1) return asked;
  const VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .enabledExtensionCount = counts[0], .ppEnabledExtensionNames = names[0]};
  MUST(CreateInstance, &info, NULL, &instance);
  make_device(counts[1], names[1]);
  return init(getenv("NGX_GAME_INIT") ? getenv("NGX_GAME_INIT") : "Init_Ext2", common_info);
}

static void close_api(void) {
  uint32_t count = 0;
  if (NGX("Shutdown1", VkDevice, uint32_t*)(device, &count) != 1) Die("cannot shut NGX down", 0);
  for (const Image* image = images; image; image = image->next) {
    VK(DestroyImageView)(device, image->view, NULL);
    VK(DestroyImage)(device, image->image, NULL);
    VK(FreeMemory)(device, image->memory, NULL);
  }
  VK(DestroyFence)(device, fence, NULL);
  VK(DestroyCommandPool)(device, pool, NULL);
  VK(DestroyDevice)(device, NULL);
  VK(DestroyInstance)(instance, NULL);
}

static VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
  VkPhysicalDeviceMemoryProperties types;
  VK(GetPhysicalDeviceMemoryProperties)(physical, &types);
  VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size};
  while (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1) ||
         (types.memoryTypes[info.memoryTypeIndex].propertyFlags & flags) != flags) {
    if (++info.memoryTypeIndex == types.memoryTypeCount) Die("no memory type", 0);
  }
  VkDeviceMemory memory = VK_NULL_HANDLE;
  MUST(AllocateMemory, device, &info, NULL, &memory);
  return memory;
}

static VkCommandBuffer begin(uint32_t index) {
  MUST(BeginCommandBuffer, recordings[index],
       &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO});
  return recordings[index];
}

static void run(const VkCommandBuffer* buffers, uint32_t count) {
  const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = count,
                             .pCommandBuffers = buffers};
  MUST(QueueSubmit, queue, 1, &info, fence);
  // NGX_GAME_SPIN waits as CUDA does, and so as `d4rctl bench` does.
  while (getenv("NGX_GAME_SPIN") && VK(GetFenceStatus)(device, fence) == VK_NOT_READY) continue;
  MUST(WaitForFences, device, 1, &fence, VK_TRUE, 120000000000);
  MUST(ResetFences, device, 1, &fence);
}

static void move(VkCommandBuffer commands, const Image* image, VkImageLayout from, VkImageLayout to) {
  const VkImageMemoryBarrier barrier = {
      VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
      .oldLayout = from,
      .newLayout = to,
      .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .image = image->image,
      .subresourceRange = image->range};
  VK(CmdPipelineBarrier)(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                         0, NULL, 0, NULL, 1, &barrier);
}

static VkImageAspectFlags aspects_of(VkFormat format) {
  if (format < VK_FORMAT_D16_UNORM || format > VK_FORMAT_D32_SFLOAT_S8_UINT) return VK_IMAGE_ASPECT_COLOR_BIT;
  return VK_IMAGE_ASPECT_DEPTH_BIT | (format > VK_FORMAT_S8_UINT ? VK_IMAGE_ASPECT_STENCIL_BIT : 0);
}

static void* make_image(const ImageDesc* desc) {
  Image* image = malloc(sizeof *image);
  if (!image) Die("out of memory", 0);
  *image =
      (Image){.range = {aspects_of(desc->vulkan_format), 0, 1, 0, 1},
              .format = desc->vulkan_format,
              .width = desc->width,
              .height = desc->height,
              .writable = desc->is_output,
              .layout = desc->is_output ? VK_IMAGE_LAYOUT_GENERAL : VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL,
              .bytes = (size_t)desc->pixel_bytes * desc->width * desc->height,
              .next = images};
  images = image;
  const VkImageCreateInfo info = {
      VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .imageType = VK_IMAGE_TYPE_2D,
      .format = image->format,
      .extent = {desc->width, desc->height, 1},
      .mipLevels = 1,
      .arrayLayers = 1,
      .samples = VK_SAMPLE_COUNT_1_BIT,
      .usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT |
               (desc->is_output ? VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT
                                : VK_IMAGE_USAGE_SAMPLED_BIT)};
  MUST(CreateImage, device, &info, NULL, &image->image);
  if (!getenv("NGX_GAME_VIEWS_ONLY")) image->shown_image = image->image;
  VkMemoryRequirements needs;
  VK(GetImageMemoryRequirements)(device, image->image, &needs);
  image->memory = allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  MUST(BindImageMemory, device, image->image, image->memory, 0);
  const VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = image->image,
                                      .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = image->format,
                                      .subresourceRange = image->range};
  MUST(CreateImageView, device, &view, NULL, &image->view);
  VkCommandBuffer commands = begin(MAX_RECORDINGS);
  move(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, image->layout);
  MUST(EndCommandBuffer, commands);
  run(&commands, 1);
  return image;
}

static void transfer(void* resource, void* pixels, int upload) {
  const Image* image = resource;
  const VkBufferCreateInfo info = {
      VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = image->bytes,
      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkBuffer buffer = VK_NULL_HANDLE;
  MUST(CreateBuffer, device, &info, NULL, &buffer);
  VkMemoryRequirements needs;
  VK(GetBufferMemoryRequirements)(device, buffer, &needs);
  VkDeviceMemory memory =
      allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  MUST(BindBufferMemory, device, buffer, memory, 0);
  void* mapped = NULL;
  MUST(MapMemory, device, memory, 0, VK_WHOLE_SIZE, 0, &mapped);
  if (upload) memcpy(mapped, pixels, image->bytes);

  VkCommandBuffer commands = begin(MAX_RECORDINGS);
  const VkBufferImageCopy all = {
      .imageSubresource = {image->range.aspectMask & ~VK_IMAGE_ASPECT_STENCIL_BIT, 0, 0, 1},
      .imageExtent = {image->width, image->height, 1}};
  move(commands, image, image->layout, VK_IMAGE_LAYOUT_GENERAL);
  if (upload) {
    VK(CmdCopyBufferToImage)(commands, buffer, image->image, VK_IMAGE_LAYOUT_GENERAL, 1, &all);
  } else {
    VK(CmdCopyImageToBuffer)(commands, image->image, VK_IMAGE_LAYOUT_GENERAL, buffer, 1, &all);
  }
  move(commands, image, VK_IMAGE_LAYOUT_GENERAL, image->layout);
  MUST(EndCommandBuffer, commands);
  run(&commands, 1);
  if (!upload) memcpy(pixels, mapped, image->bytes);
  VK(DestroyBuffer)(device, buffer, NULL);
  VK(FreeMemory)(device, memory, NULL);
}

static uint32_t create(uint32_t feature, void* parameters, void** handle) {
  VkCommandBuffer commands = begin(MAX_RECORDINGS);
  const uint32_t created =
      NGX("CreateFeature", VkCommandBuffer, uint32_t, void*, void**)(commands, feature, parameters, handle);
  MUST(EndCommandBuffer, commands);
  return created;
}

static uint32_t evaluate(void* handle, void* parameters) {
  if (recorded == MAX_RECORDINGS) Die("too many recordings", 0);
  VkCommandBuffer commands = begin(recorded++);
  const uint32_t evaluated =
      NGX("EvaluateFeature", VkCommandBuffer, void*, void*, void*)(commands, handle, parameters, NULL);
  MUST(EndCommandBuffer, commands);
  return evaluated;
}

static void submit(void) { run(recordings, recorded); }

static void forget(void) {
  while (recorded > 0) MUST(ResetCommandBuffer, recordings[--recorded], 0);
}

const Api vulkan_api = {"VULKAN", open_api, close_api, make_image, transfer,
                        create,   evaluate, submit,    forget};

#ifdef __SANITIZE_ADDRESS__
// The validation layer leaks tables of its own. It reports the Vulkan objects that we leave.
const char* __lsan_default_suppressions(void) { return "leak:libVkLayer_khronos_validation"; }
const char* __lsan_default_options(void) { return "print_suppressions=0"; }
#endif
