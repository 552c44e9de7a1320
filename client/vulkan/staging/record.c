#include "client/vulkan/staging/record.h"

#define COMPUTE VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT
#define EVERYTHING VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
#define SHADER_ACCESS (VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT)
#define ANY_ACCESS (VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT)

static VkImageLayout layout_for_shader(const d4r_game_image* image) {
  if (image->role == D4R_RING_OUTPUT) return VK_IMAGE_LAYOUT_GENERAL;
  switch (image->layout) {
    case VK_IMAGE_LAYOUT_GENERAL:
    case VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL:
    case VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL:
    case VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL:
      return image->layout;
    default:
      return VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
  }
}

// One image may have two roles.
static bool is_repeated(const d4r_game_image* images, uint32_t index) {
  const d4r_game_image* image = &images[index];
  for (const d4r_game_image* other = images; other < image; ++other) {
    if (other->image == image->image && other->range.baseMipLevel == image->range.baseMipLevel &&
        other->range.baseArrayLayer == image->range.baseArrayLayer) {
      return true;
    }
  }
  return false;
}

// Between the game's commands and our shaders, or, with `back`, the other way.
static void separate(const d4r_recorder* self, const d4r_game_image* images, uint32_t count, bool back) {
  const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                  back ? VK_ACCESS_SHADER_WRITE_BIT : VK_ACCESS_MEMORY_WRITE_BIT,
                                  back ? ANY_ACCESS : SHADER_ACCESS};
  VkImageMemoryBarrier changes[D4R_RING_ROLES];
  uint32_t change_count = 0;
  for (uint32_t i = 0; i < count; ++i) {
    const d4r_game_image* image = &images[i];
    const VkImageLayout games = image->discard && !back ? VK_IMAGE_LAYOUT_UNDEFINED : image->layout;
    const VkImageLayout ours = layout_for_shader(image);
    if (games == ours || is_repeated(images, i)) continue;
    changes[change_count++] = (VkImageMemoryBarrier){.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                                     .srcAccessMask = memory.srcAccessMask,
                                                     .dstAccessMask = memory.dstAccessMask,
                                                     .oldLayout = back ? ours : games,
                                                     .newLayout = back ? games : ours,
                                                     .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                                     .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                                     .image = image->image,
                                                     .subresourceRange = image->range};
  }
  self->gpu->vk.CmdPipelineBarrier(self->commands, back ? COMPUTE : EVERYTHING, back ? EVERYTHING : COMPUTE,
                                   0, 1, &memory, 0, NULL, change_count, changes);
}

static VkDescriptorBufferInfo range_of(const d4r_planes* planes, int role) {
  return (VkDescriptorBufferInfo){planes->buffer.handle, planes->of[role].offset,
                                  d4r_plane_bytes(&planes->of[role])};
}

static uint32_t pitch_in_pixels(const d4r_plane* plane) {
  return plane->pitch / d4r_plane_pixel_bytes(plane->format);
}

#define WRITE(binding, type, ...)                                                         \
  {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstBinding = (binding), .descriptorCount = 1, \
   .descriptorType = VK_DESCRIPTOR_TYPE_##type, __VA_ARGS__}

static void bind(const d4r_recorder* self, const d4r_game_image* image) {
  const VkDescriptorImageInfo view = {VK_NULL_HANDLE, image->view, layout_for_shader(image)};
  const VkDescriptorBufferInfo plane = range_of(self->planes, image->role);
  const VkDescriptorBufferInfo color = range_of(self->planes, D4R_RING_COLOR);
  const VkDescriptorBufferInfo neural_flag = {self->planes->neural_flag.handle, 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet for_input[] = {WRITE(D4R_BINDING_INPUT, SAMPLED_IMAGE, .pImageInfo = &view),
                                            WRITE(D4R_BINDING_PLANE, STORAGE_BUFFER, .pBufferInfo = &plane)};
  const VkWriteDescriptorSet for_output[] = {
      WRITE(D4R_BINDING_OUTPUT, STORAGE_IMAGE, .pImageInfo = &view),
      WRITE(D4R_BINDING_PLANE, STORAGE_BUFFER, .pBufferInfo = &plane),
      WRITE(D4R_BINDING_COLOR_PLANE, STORAGE_BUFFER, .pBufferInfo = &color),
      WRITE(D4R_BINDING_NEURAL_FLAG, STORAGE_BUFFER, .pBufferInfo = &neural_flag)};
  const bool writes = image->role == D4R_RING_OUTPUT;
  const d4r_dispatch* vk = &self->gpu->vk;
  vk->CmdBindPipeline(self->commands, VK_PIPELINE_BIND_POINT_COMPUTE, image->shader);
  vk->CmdPushDescriptorSet(self->commands, VK_PIPELINE_BIND_POINT_COMPUTE, self->layout, 0,
                           (writes ? sizeof for_output : sizeof for_input) / sizeof *for_input,
                           writes ? for_output : for_input);
}

// `constants` has what only the output needs.
static void dispatch(const d4r_recorder* self, const d4r_game_image* image, d4r_constants constants) {
  const d4r_plane* plane = &self->planes->of[image->role];
  constants.options = image->options;
  constants.format = plane->format;
  constants.pitch = pitch_in_pixels(plane);
  constants.x = image->x;
  constants.y = image->y;
  constants.width = image->size.width;
  constants.height = image->size.height;
  bind(self, image);
  const d4r_dispatch* vk = &self->gpu->vk;
  vk->CmdPushConstants(self->commands, self->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof constants,
                       &constants);
  const uint32_t rows = D4R_GROUP_HEIGHT * D4R_ROWS_EACH;
  vk->CmdDispatch(self->commands, (constants.width + D4R_GROUP_WIDTH - 1) / D4R_GROUP_WIDTH,
                  (constants.height + rows - 1) / rows, 1);
}

void d4r_record_inputs(const d4r_recorder* recorder, const d4r_game_image* images, uint32_t count) {
  separate(recorder, images, count, false);
  for (uint32_t i = 0; i < count; ++i) dispatch(recorder, &images[i], (d4r_constants){0});
  separate(recorder, images, count, true);
}

static float usable_jitter(float jitter) { return jitter >= -1 && jitter <= 1 ? jitter : 0; }

void d4r_record_output(const d4r_recorder* recorder, const d4r_game_image* output,
                       const d4r_ring_request* frame) {
  const d4r_plane* color = &recorder->planes->of[D4R_RING_COLOR];
  separate(recorder, output, 1, false);
  dispatch(recorder, output,
           (d4r_constants){.color_format = color->format,
                           .color_pitch = pitch_in_pixels(color),
                           .color_width = frame->render_width,
                           .color_height = frame->render_height,
                           .jitter_x = usable_jitter(frame->jitter[0]),
                           .jitter_y = usable_jitter(frame->jitter[1])});
  separate(recorder, output, 1, true);
}
