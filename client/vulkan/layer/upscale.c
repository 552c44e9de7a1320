#include "client/vulkan/layer/upscale.h"

#include "client/vulkan/layer/images.h"

// The role whose image comes after that of `role`; after -1, the first.
static int role_after(const d4r_ring_request* frame, int role) {
  if (role == D4R_RING_OUTPUT) return -1;
  while (++role < D4R_RING_ROLES) {
    if (role != D4R_RING_OUTPUT && frame->images[role].buffer) return role;
  }
  return D4R_RING_OUTPUT;
}

static uint32_t channels_for(const d4r_upscale* upscale, int role) {
  const bool has_roughness =
      role == D4R_RING_NORMALS && (upscale->call.frame.flags & D4R_RING_ROUGHNESS_IN_NORMALS);
  return has_roughness ? 4 : d4r_channels_of(role);
}

static bool check_call(const d4r_recording* recording, const d4r_game_view* view, d4r_upscale* upscale) {
  d4r_layer_outcome* outcome = &upscale->call.outcome;
  const uint32_t family = recording->pool->family;
  if (family >= D4R_MAX_FAMILIES ||
      !(recording->device->gpu.families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) {
    return d4r_refuse(outcome, D4R_LAYER_BAD_ARGUMENT, -1,
                      "the command buffer's queue cannot run compute shaders");
  }
  if (recording->open_passes > 0) {
    return d4r_refuse(outcome, D4R_LAYER_BAD_ARGUMENT, -1, "the command buffer is inside a render pass");
  }
  upscale->view_flags = view->desc.flags;
  upscale->linear_depth = view->desc.linear_depth;
  return d4r_game_view_measure(view, &upscale->call, upscale->sizes, outcome);
}

static bool prepare_cut(d4r_recording* recording, d4r_game_view* view, d4r_upscale* upscale, uint32_t wide) {
  d4r_layer_call* call = &upscale->call;
  d4r_step* step = d4r_recording_add_step(recording, &call->outcome);
  if (!step || !d4r_game_view_prepare(view, &call->frame, upscale->sizes, wide, recording->pool->family,
                                      d4r_why_not_cut(recording), &step->cut, &call->outcome)) {
    return false;
  }
  call->bytes = d4r_game_view_bytes(view);
  return true;
}

static bool resolve(d4r_recording* recording, d4r_upscale* upscale, int role, d4r_game_image* image) {
  d4r_layer_call* call = &upscale->call;
  const d4r_ring_image* given = &call->frame.images[role];
  *image = (d4r_game_image){.role = role,
                            .image = (VkImage)given->buffer,
                            .x = given->x,
                            .y = given->y,
                            .size = upscale->sizes[role]};
  if (role == D4R_RING_DEPTH && upscale->linear_depth) image->options = D4R_INVERT_LINEAR_DEPTH;
  if (role == D4R_RING_OUTPUT && (upscale->view_flags & D4R_VIEW_ALPHA)) image->options = D4R_KEEP_ALPHA;
  return d4r_resolve_image(recording->device, &call->images[role], channels_for(upscale, role), image,
                           &call->outcome);
}

static d4r_step* last_step(const d4r_recording* recording) {
  return &recording->steps[recording->step_count - 1];
}

static d4r_recorder recorder_for(const d4r_recording* recording) {
  const d4r_device* device = recording->device;
  return (d4r_recorder){&device->gpu, device->pipelines.layout, &last_step(recording)->cut.route->planes,
                        recording->part};
}

static void record_inputs(const d4r_recording* recording, const d4r_game_image* images, uint32_t count) {
  const d4r_recorder recorder = recorder_for(recording);
  d4r_record_inputs(&recorder, images, count);
}

static void record_output(d4r_recording* recording, d4r_game_image* output) {
  d4r_step* step = last_step(recording);
  d4r_layer_outcome failure;
  step->is_cut = step->cut.history && d4r_recording_cut(recording, &failure);
  if (step->cut.history && !step->is_cut)
    d4r_tell_event(D4R_EVENT_PLAIN, "a frame is scaled plainly: ", failure.message);
  if (!step->is_cut) output->options |= D4R_SCALE_PLAINLY;
  const d4r_recorder recorder = recorder_for(recording);
  d4r_record_output(&recorder, output, &step->cut.frame);
}

static void restore_state(const d4r_recording* recording) {
  d4r_state_replay(&recording->state, recording->vk, recording->part);
}

bool d4r_upscale_at_once(d4r_recording* recording, d4r_game_view* view, d4r_upscale* upscale) {
  if (!check_call(recording, view, upscale)) return false;
  d4r_game_image images[D4R_RING_ROLES];
  uint32_t count = 0;
  uint32_t wide = 0;
  const d4r_ring_request* frame = &upscale->call.frame;
  for (int role = role_after(frame, -1); role >= 0; role = role_after(frame, role)) {
    if (!resolve(recording, upscale, role, &images[count])) return false;
    wide |= (uint32_t)images[count++].format->wide << role;
  }
  if (!prepare_cut(recording, view, upscale, wide)) return false;
  record_inputs(recording, images, count - 1);
  record_output(recording, &images[count - 1]);
  restore_state(recording);
  return true;
}

bool d4r_upscale_begin(d4r_recording* recording, d4r_game_view* view, d4r_upscale* upscale) {
  if (!check_call(recording, view, upscale)) return false;
  uint32_t wide = 0;
  const d4r_ring_request* frame = &upscale->call.frame;
  for (int role = role_after(frame, -1); role >= 0; role = role_after(frame, role)) {
    const d4r_image_format* format = d4r_require_format(upscale->call.images[role].format, role,
                                                        channels_for(upscale, role), &upscale->call.outcome);
    if (!format) return false;
    wide |= (uint32_t)format->wide << role;
  }
  upscale->next_role = role_after(frame, -1);
  return prepare_cut(recording, view, upscale, wide);
}

void d4r_upscale_take(d4r_recording* recording, d4r_upscale* upscale, VkImage image, VkImageLayout layout,
                      const VkImageSubresourceLayers* subresource) {
  d4r_layer_call* call = &upscale->call;
  const int role = upscale->next_role;
  upscale->next_role = role_after(&call->frame, role);
  call->frame.images[role].buffer = D4R_KEY(image);
  call->images[role] = (d4r_layer_image){.format = call->images[role].format,
                                         .layout = layout,
                                         .mip = subresource->mipLevel,
                                         .layer = subresource->baseArrayLayer};
  d4r_game_image found;
  if (call->outcome.status != D4R_LAYER_OK || !resolve(recording, upscale, role, &found)) return;
  if (role == D4R_RING_OUTPUT) {
    record_output(recording, &found);
  } else {
    record_inputs(recording, &found, 1);
  }
}

void d4r_upscale_end(d4r_recording* recording, d4r_upscale* upscale) {
  d4r_layer_outcome* outcome = &upscale->call.outcome;
  if (upscale->next_role >= 0 && outcome->status == D4R_LAYER_OK) {
    d4r_refuse(outcome, D4R_LAYER_FAILED, upscale->next_role, "its copy did not reach Vulkan as a copy");
  }
  restore_state(recording);
}
