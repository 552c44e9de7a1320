#include "client/ngx/vulkan/record.h"

#include "client/lib/linear_depth.h"
#include "client/ngx/log.h"

#define COMPUTE VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT
#define SHADER_ACCESS (VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT)
#define ANY_ACCESS (VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT)

typedef struct {
  const ngx_device* device;
  ngx_channel* channel;
  const ngx_feature_desc* desc;
  const ngx_evaluation* evaluation;
  VkCommandBuffer commands;
  uint32_t number;
  ngx_store store;
} recorder;

static ngx_result check_image(ngx_role role, const ngx_image* image, uint32_t channels) {
  const ngx_vulkan_resource* resource = image->resource;
  const char* name = ngx_role_name(role);
  if (resource->is_buffer || !resource->view)
    return ngx_fail(NGX_INVALID_PARAMETER, "%s is not an image view", name);
  const ngx_format* format = ngx_find_format(resource->format);
  if (role == NGX_OUTPUT) {
    if (!format || format->store == NGX_STORE_NONE) {
      return ngx_fail(NGX_UNSUPPORTED_FORMAT, "Output cannot have VkFormat %d", resource->format);
    }
    if (!resource->writable) return ngx_fail(NGX_RW_FLAG_MISSING, "Output is not marked ReadWrite");
  } else if (!format || format->channels < channels) {
    return ngx_fail(NGX_UNSUPPORTED_INPUT_FORMAT,
                    "%s cannot have VkFormat %d: it needs %u channels that read as floats", name,
                    resource->format, channels);
  }
  if ((uint64_t)image->x + image->size.width > resource->width ||
      (uint64_t)image->y + image->size.height > resource->height) {
    return ngx_fail(NGX_INVALID_PARAMETER, "%s: %ux%u pixels at (%u, %u) lie outside its %ux%u", name,
                    image->size.width, image->size.height, image->x, image->y, resource->width,
                    resource->height);
  }
  return NGX_SUCCESS;
}

ngx_result ngx_check_images(const ngx_feature_desc* desc, const ngx_evaluation* evaluation) {
  for (ngx_role role = 0; role < NGX_ROLES; ++role) {
    const uint32_t channels = role == NGX_NORMALS && desc->roughness_in_normals ? 4 : ngx_channels_of(role);
    if (evaluation->images[role].resource) NGX_TRY(check_image(role, &evaluation->images[role], channels));
  }
  return NGX_SUCCESS;
}

// A view of both depth and stencil cannot be sampled.
static ngx_result view_depth_alone(const recorder* self, VkImageView* view) {
  const ngx_device* device = self->device;
  VkImageView* ours = &self->channel->depth_views[self->number % NGX_SLOTS];
  device->DestroyImageView(device->handle, *ours, NULL);
  *ours = VK_NULL_HANDLE;
  const ngx_vulkan_resource* depth = self->evaluation->images[NGX_DEPTH].resource;
  if (!(depth->range.aspectMask & VK_IMAGE_ASPECT_STENCIL_BIT) || !depth->image) return NGX_SUCCESS;
  const VkImageViewCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
      .image = depth->image,
      .viewType = VK_IMAGE_VIEW_TYPE_2D,
      .format = depth->format,
      .subresourceRange = {VK_IMAGE_ASPECT_DEPTH_BIT, depth->range.baseMipLevel, 1,
                           depth->range.baseArrayLayer, 1}};
  NGX_TRY(
      ngx_vulkan_check(device->CreateImageView(device->handle, &info, NULL, view), "make a view of Depth"));
  *ours = *view;
  return NGX_SUCCESS;
}

static ngx_result bind(const recorder* self) {
  const ngx_channel* channel = self->channel;
  const ngx_image* given = self->evaluation->images;
  VkDescriptorImageInfo images[NGX_ROLES];
  for (ngx_role role = 0; role < NGX_ROLES; ++role) {
    // Every descriptor must be valid, so the colour stands in for absent images.
    const ngx_vulkan_resource* resource = given[given[role].resource ? role : NGX_COLOR].resource;
    images[role] =
        (VkDescriptorImageInfo){.imageView = resource->view,
                                .imageLayout = role == NGX_OUTPUT ? VK_IMAGE_LAYOUT_GENERAL
                                                                  : VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
  }
  NGX_TRY(view_depth_alone(self, &images[NGX_DEPTH].imageView));

  const ngx_layout* layout = &channel->exchange.layout;
  const uint64_t inputs = layout->sets * layout->input_bytes;
  const VkDescriptorBufferInfo buffers[] = {
      [NGX_BINDING_STAGED] = {channel->exchange.planes.handle, 0, inputs},
      [NGX_BINDING_UPSCALED] = {channel->exchange.planes.handle, inputs, layout->sets * layout->output_bytes},
      [NGX_BINDING_MAILBOX] = {channel->mailbox.handle, 0, VK_WHOLE_SIZE},
      [NGX_BINDING_PLAN] = {channel->plan.handle, 0, VK_WHOLE_SIZE}};
  VkDescriptorSet set = channel->pipelines.sets[self->number % NGX_SLOTS];
  enum { NGX_BINDINGS = sizeof buffers / sizeof *buffers };
  VkWriteDescriptorSet writes[NGX_BINDINGS];
  for (uint32_t binding = 0; binding < NGX_BINDINGS; ++binding) {
    const bool sampled = binding == NGX_BINDING_INPUTS;
    writes[binding] = (VkWriteDescriptorSet){.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                             .dstSet = set,
                                             .dstBinding = binding,
                                             .descriptorCount = sampled ? NGX_INPUTS : 1,
                                             .descriptorType = sampled ? VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE
                                                               : binding == NGX_BINDING_OUTPUT
                                                                   ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE
                                                                   : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                             .pImageInfo = sampled ? images : &images[NGX_OUTPUT],
                                             .pBufferInfo = &buffers[binding]};
  }
  self->device->UpdateDescriptorSets(self->device->handle, NGX_BINDINGS, writes, 0, NULL);
  self->device->CmdBindDescriptorSets(self->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                      channel->pipelines.layout, 0, 1, &set, 0, NULL);
  return NGX_SUCCESS;
}

static void barrier(const recorder* self, VkPipelineStageFlags before, VkAccessFlags written,
                    VkPipelineStageFlags after, VkAccessFlags accessed) {
  const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, written, accessed};
  self->device->CmdPipelineBarrier(self->commands, before, after, 0, 1, &memory, 0, NULL, 0, NULL);
}

static void between_shaders(const recorder* self) {
  barrier(self, COMPUTE, VK_ACCESS_SHADER_WRITE_BIT, COMPUTE, SHADER_ACCESS);
}

// Also to the daemon. The queue's family is not known, so no barrier can name it and pass the ownership.
static void to_everyone(const recorder* self) {
  barrier(self, COMPUTE, VK_ACCESS_SHADER_WRITE_BIT,
          VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT,
          ANY_ACCESS | VK_ACCESS_HOST_READ_BIT);
}

static void dispatch(const recorder* self, VkPipeline pipeline, ngx_constants constants) {
  const ngx_device* device = self->device;
  constants.sets = self->channel->exchange.layout.sets;
  device->CmdBindPipeline(self->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  device->CmdPushConstants(self->commands, self->channel->pipelines.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                           sizeof constants, &constants);
  const uint32_t rows = NGX_GROUP_HEIGHT * NGX_ROWS_EACH;
  device->CmdDispatch(self->commands, (constants.width + NGX_GROUP_WIDTH - 1) / NGX_GROUP_WIDTH,
                      (constants.height + rows - 1) / rows, 1);
}

static void control(const recorder* self, uint32_t steps) {
  dispatch(
      self, self->channel->pipelines.control,
      (ngx_constants){
          .steps = steps, .slot = self->number % NGX_SLOTS, .number = self->number, .width = 1, .height = 1});
}

static ngx_constants describe(const recorder* self, ngx_role role) {
  const ngx_layout* layout = &self->channel->exchange.layout;
  const ngx_plane* plane = &layout->planes[role];
  const ngx_image* image = &self->evaluation->images[role];
  const uint32_t pixel_bytes = ngx_pixel_bytes(plane->format);
  return (ngx_constants){
      .role = role,
      .format = plane->format,
      .first = plane->offset / pixel_bytes,
      .set_stride = (role == NGX_OUTPUT ? layout->output_bytes : layout->input_bytes) / pixel_bytes,
      .pitch = plane->pitch / pixel_bytes,
      .x = image->x,
      .y = image->y,
      .width = image->size.width,
      .height = image->size.height};
}

static void stage(const recorder* self) {
  for (ngx_role role = 0; role < NGX_INPUTS; ++role) {
    if (!self->evaluation->images[role].resource) continue;
    ngx_constants constants = describe(self, role);
    if (role == NGX_DEPTH && self->desc->linear_depth) constants.options = NGX_INVERT_LINEAR_DEPTH;
    dispatch(self, self->channel->pipelines.stage, constants);
  }
}

static float usable_jitter(float jitter) { return jitter >= -1 && jitter <= 1 ? jitter : 0; }

static void compose(const recorder* self) {
  const ngx_image* color = &self->evaluation->images[NGX_COLOR];
  ngx_constants constants = describe(self, NGX_OUTPUT);
  constants.options = self->desc->view.flags & D4R_VIEW_ALPHA ? NGX_KEEP_ALPHA : 0;
  constants.color_x = color->x;
  constants.color_y = color->y;
  constants.color_width = color->size.width;
  constants.color_height = color->size.height;
  constants.jitter_x = usable_jitter(self->evaluation->frame.jitter[0]);
  constants.jitter_y = usable_jitter(self->evaluation->frame.jitter[1]);
  dispatch(self, self->channel->pipelines.compose[self->store], constants);
}

// The ticket comes last: until then the daemon leaves the set that is shown alone.
static void record_one_frame_late(const recorder* self) {
  control(self, NGX_STEP_CHOOSE);
  between_shaders(self);
  stage(self);
  compose(self);
  to_everyone(self);
  control(self, NGX_STEP_PUBLISH | NGX_STEP_STAGED | NGX_STEP_END);
}

static void record_same_frame(const recorder* self) {
  ngx_wait* wait = self->channel->wait;
  control(self, NGX_STEP_PUBLISH);
  between_shaders(self);
  stage(self);
  to_everyone(self);
  control(self, NGX_STEP_STAGED);
  to_everyone(self);
  wait->record(wait, self->commands, self->number % NGX_SLOTS);
  control(self, NGX_STEP_CHOOSE);
  between_shaders(self);
  compose(self);
  between_shaders(self);
  control(self, NGX_STEP_END);
}

static ngx_job make_job(const recorder* self) {
  ngx_job job = {.frame = self->evaluation->frame};
  for (ngx_role role = 0; role < NGX_ROLES; ++role) {
    if (self->evaluation->images[role].resource) job.roles |= 1U << role;
  }
  if (self->desc->linear_depth) d4r_project_to_inverted_depth(job.frame.view_to_clip);
  return job;
}

ngx_result ngx_record(ngx_channel* channel, const ngx_feature_desc* desc, const ngx_evaluation* evaluation,
                      VkCommandBuffer commands) {
  const ngx_vulkan_resource* output = evaluation->images[NGX_OUTPUT].resource;
  const recorder self = {.device = channel->exchange.device,
                         .channel = channel,
                         .desc = desc,
                         .evaluation = evaluation,
                         .commands = commands,
                         .number = channel->recordings + 1,
                         .store = ngx_find_format(output->format)->store};
  NGX_TRY(ngx_pipelines_prepare(self.device, &channel->pipelines, self.store));
  NGX_TRY(bind(&self));
  channel->recordings = self.number;
  const ngx_job job = make_job(&self);
  ngx_courier_expect(channel->courier, self.number, &job);

  barrier(&self, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT,
          VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_WRITE_BIT, COMPUTE, SHADER_ACCESS);
  if (channel->wait) {
    record_same_frame(&self);
  } else {
    record_one_frame_late(&self);
  }
  to_everyone(&self);
  return NGX_SUCCESS;
}
