#include "client/vulkan/staging/crossing.h"

#define TRANSFER VK_PIPELINE_STAGE_TRANSFER_BIT
#define EVERYTHING VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
#define ANY_ACCESS (VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT)

enum { D4R_STAMP_LEFT, D4R_STAMP_RESUMED, D4R_STAMPS };

typedef struct {
  const d4r_dispatch* vk;
  const d4r_planes* planes;
  const d4r_gpu_buffer* host;
  uint32_t family;
  VkQueryPool stamps;
} route;

static void stamp(const route* self, VkCommandBuffer commands, uint32_t which) {
  if (!self->stamps) return;
  self->vk->CmdResetQueryPool(commands, self->stamps, which, 1);
  self->vk->CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, self->stamps, which);
}

static void pass_ownership(const route* self, VkCommandBuffer commands, bool away) {
  const VkBufferMemoryBarrier barrier = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
      .srcAccessMask = away ? VK_ACCESS_MEMORY_WRITE_BIT : 0,
      .dstAccessMask = away ? 0 : ANY_ACCESS,
      .srcQueueFamilyIndex = away ? self->family : VK_QUEUE_FAMILY_EXTERNAL,
      .dstQueueFamilyIndex = away ? VK_QUEUE_FAMILY_EXTERNAL : self->family,
      .buffer = self->planes->buffer.handle,
      .size = VK_WHOLE_SIZE};
  self->vk->CmdPipelineBarrier(commands, EVERYTHING, EVERYTHING, 0, 0, NULL, 1, &barrier, 0, NULL);
}

// The shaders before and after have barriers of their own.
static void record_leave(const route* self, VkCommandBuffer commands) {
  stamp(self, commands, D4R_STAMP_LEFT);
  if (!self->host) {
    pass_ownership(self, commands, true);
    return;
  }
  const VkBufferCopy inputs = {0, 0, self->planes->of[D4R_RING_OUTPUT].offset};
  self->vk->CmdCopyBuffer(commands, self->planes->buffer.handle, self->host->handle, 1, &inputs);
  const VkMemoryBarrier copied = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                                  VK_ACCESS_HOST_READ_BIT};
  self->vk->CmdPipelineBarrier(commands, TRANSFER, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &copied, 0, NULL, 0,
                               NULL);
}

static void record_resume(const route* self, VkCommandBuffer commands, bool neural) {
  const d4r_plane* output = &self->planes->of[D4R_RING_OUTPUT];
  const VkBufferCopy picture = {output->offset, output->offset, d4r_plane_bytes(output)};
  if (!self->host) {
    pass_ownership(self, commands, false);
  } else if (neural) {
    self->vk->CmdCopyBuffer(commands, self->host->handle, self->planes->buffer.handle, 1, &picture);
  }
  self->vk->CmdFillBuffer(commands, self->planes->neural_flag.handle, 0, sizeof(uint32_t), neural);
  stamp(self, commands, D4R_STAMP_RESUMED);
}

static VkResult make_pools(const d4r_gpu* gpu, uint32_t family, d4r_crossing* crossing) {
  const VkQueryPoolCreateInfo stamps = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = D4R_STAMPS};
  VkQueryPool queries = VK_NULL_HANDLE;
  if (gpu->families[family].timestampValidBits > 0 &&
      gpu->vk.CreateQueryPool(gpu->handle, &stamps, NULL, &queries) == VK_SUCCESS) {
    crossing->stamps = queries;
  }
  const VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                        .queueFamilyIndex = family};
  VkCommandPool pool = VK_NULL_HANDLE;
  const VkResult result = gpu->vk.CreateCommandPool(gpu->handle, &info, NULL, &pool);
  if (result == VK_SUCCESS) crossing->pool = pool;
  return result;
}

static VkResult begin(const d4r_gpu* gpu, VkCommandPool pool, VkCommandBuffer* commands) {
  const VkCommandBufferAllocateInfo one = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool, .commandBufferCount = 1};
  const VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
  VkResult result = gpu->vk.AllocateCommandBuffers(gpu->handle, &one, commands);
  if (result == VK_SUCCESS) result = gpu->adopt(gpu->handle, *commands);
  return result == VK_SUCCESS ? gpu->vk.BeginCommandBuffer(*commands, &info) : result;
}

VkResult d4r_crossing_create(const d4r_gpu* gpu, const d4r_planes* planes, const d4r_gpu_buffer* host,
                             uint32_t family, d4r_crossing* crossing) {
  *crossing = (d4r_crossing){0};
  VkResult result = make_pools(gpu, family, crossing);
  const route self = {&gpu->vk, planes, host, family, crossing->stamps};
  VkCommandBuffer* const all[] = {&crossing->leave, &crossing->resume[false], &crossing->resume[true]};
  for (size_t i = 0; i < sizeof all / sizeof *all && result == VK_SUCCESS; ++i) {
    result = begin(gpu, crossing->pool, all[i]);
    if (result != VK_SUCCESS) break;
    if (all[i] == &crossing->leave) {
      record_leave(&self, *all[i]);
    } else {
      record_resume(&self, *all[i], all[i] == &crossing->resume[true]);
    }
    result = gpu->vk.EndCommandBuffer(*all[i]);
  }
  if (result != VK_SUCCESS) d4r_crossing_destroy(gpu, crossing);
  return result;
}

void d4r_crossing_destroy(const d4r_gpu* gpu, d4r_crossing* crossing) {
  if (crossing->pool) gpu->vk.DestroyCommandPool(gpu->handle, crossing->pool, NULL);
  if (crossing->stamps) gpu->vk.DestroyQueryPool(gpu->handle, crossing->stamps, NULL);
  *crossing = (d4r_crossing){0};
}

float d4r_crossing_last_pause(const d4r_gpu* gpu, d4r_crossing* crossing, bool was_stamped) {
  if (!crossing->stamps) return 0;
  // The first stamp is this frame's by now, and the second still that of the frame before.
  const uint64_t left_before = crossing->left_at;
  uint64_t stamps[D4R_STAMPS] = {0};
  crossing->is_stamped = gpu->vk.GetQueryPoolResults(gpu->handle, crossing->stamps, 0,
                                                     was_stamped ? D4R_STAMPS : 1, sizeof stamps, stamps,
                                                     sizeof *stamps, VK_QUERY_RESULT_64_BIT) == VK_SUCCESS;
  crossing->left_at = stamps[D4R_STAMP_LEFT];
  if (!was_stamped || !crossing->is_stamped || stamps[D4R_STAMP_RESUMED] < left_before) return 0;
  return (float)(stamps[D4R_STAMP_RESUMED] - left_before) * gpu->timestamp_ns * 1e-6F;
}
