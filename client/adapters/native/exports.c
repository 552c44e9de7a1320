// d4r_vulkan.h, in calls of the layer.
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "client/adapters/graphics.h"
#include "client/lib/error.h"
#include "client/lib/public_frame.h"
#include "d4r_vulkan.h"
#include "proto/bounds.h"

#define FRAME_FLAGS (D4R_FRAME_RESET | D4R_FRAME_ROUGHNESS_IN_NORMALS)
#define REFUSE(...) d4r_fail(&error, D4R_ERROR_INVALID_ARGUMENT, __VA_ARGS__)

struct d4r_vulkan_upscaler {
  d4r_graphics graphics;
  uint64_t view;
};

static _Thread_local d4r_error error;

static d4r_status status_of(d4r_layer_status status) {
  switch (status) {
    case D4R_LAYER_ABSENT:
    case D4R_LAYER_UNFIT_DEVICE:
      return D4R_ERROR_UNSUPPORTED;
    case D4R_LAYER_NO_DAEMON:
    case D4R_LAYER_CPU_DAEMON:
      return D4R_ERROR_NO_DAEMON;
    case D4R_LAYER_NO_MEMORY:
      return D4R_ERROR_LIMIT;
    case D4R_LAYER_FAILED:
      return D4R_ERROR_INTERNAL;
    default:
      return D4R_ERROR_INVALID_ARGUMENT;
  }
}

static d4r_status report(const d4r_layer_outcome* outcome) {
  if (outcome->status == D4R_LAYER_OK) return D4R_OK;
  if (outcome->role < 0) return d4r_fail(&error, status_of(outcome->status), "%s", outcome->message);
  return d4r_fail(&error, status_of(outcome->status), "%s: %s", d4r_role_name(outcome->role),
                  outcome->message);
}

static d4r_status open_view(d4r_vulkan_upscaler* upscaler, const d4r_vulkan_desc* desc) {
  d4r_layer_call call = {.verb = D4R_LAYER_OPEN,
                         .desc = {.flags = desc->flags,
                                  .output_width = desc->output_width,
                                  .output_height = desc->output_height,
                                  .max_render_width = desc->max_render_width,
                                  .max_render_height = desc->max_render_height,
                                  .roles = 1U << D4R_RING_DEPTH,
                                  .needs_daemon = desc->needs_daemon != 0}};
  const int length =
      snprintf(call.desc.engine, sizeof call.desc.engine, "%s", desc->engine ? desc->engine : "");
  if (length >= (int)sizeof call.desc.engine) return REFUSE("engine: the name is too long");
  if (d4r_graphics_open(&upscaler->graphics, D4R_VULKAN, "device", desc->device, desc->get_device_proc_addr,
                        &call.outcome)) {
    d4r_graphics_call(&upscaler->graphics, &call);
  }
  upscaler->view = call.view;
  return report(&call.outcome);
}

d4r_status d4r_vulkan_create(const d4r_vulkan_desc* desc, d4r_vulkan_upscaler** upscaler) {
  if (!upscaler) return REFUSE("`upscaler` is null");
  *upscaler = NULL;
  d4r_log_event(D4R_EVENT_ADAPTER, "d4r_vulkan.h");
  d4r_vulkan_desc wanted;
  if (d4r_read_struct(&error, "d4r_vulkan_desc", &wanted, sizeof wanted, desc) != D4R_OK) return error.status;
  d4r_vulkan_upscaler* made = malloc(sizeof *made);
  if (!made) return d4r_fail(&error, D4R_ERROR_LIMIT, "out of memory");
  if (open_view(made, &wanted) != D4R_OK) {
    free(made);
    return error.status;
  }
  *upscaler = made;
  return D4R_OK;
}

// The daemon would refuse these only at the submit, when the caller can no longer be told.
static d4r_status check_values(const d4r_vulkan_frame* frame) {
  if (frame->flags & ~FRAME_FLAGS)
    return REFUSE("flags 0x%x are not for Vulkan", frame->flags & ~FRAME_FLAGS);
  if (frame->encoding > D4R_ENCODING_PQ) return REFUSE("encoding %u is unknown", frame->encoding);
  const struct {
    const char* name;
    float value;
    float least;
    float most;
  } values[] = {{"jitter", frame->jitter[0], -1, 1},
                {"jitter", frame->jitter[1], -1, 1},
                {"motion_scale", frame->motion_scale[0], -FLT_MAX, FLT_MAX},
                {"motion_scale", frame->motion_scale[1], -FLT_MAX, FLT_MAX},
                {"pre_exposure", frame->pre_exposure, 0, FLT_MAX},
                {"exposure", frame->exposure, 0, FLT_MAX},
                {"exposure_scale", frame->exposure_scale, 0, FLT_MAX},
                {"reactive_limit", frame->reactive_limit, 0, 1},
                {"sharpness", frame->sharpness, 0, 1}};
  for (size_t i = 0; i < sizeof values / sizeof *values; ++i) {
    if (values[i].value >= values[i].least && values[i].value <= values[i].most) continue;
    return REFUSE("%s is %g, and must be from %g to %g", values[i].name, values[i].value, values[i].least,
                  values[i].most);
  }
  return D4R_OK;
}

d4r_status d4r_vulkan_record(d4r_vulkan_upscaler* upscaler, VkCommandBuffer commands,
                             const d4r_vulkan_frame* frame) {
  if (!upscaler) return REFUSE("`upscaler` is null");
  const char* fault = d4r_graphics_commands_fault(&upscaler->graphics, commands);
  if (fault) return REFUSE("`commands` is %s", fault);
  d4r_vulkan_frame wanted;
  if (d4r_read_struct(&error, "d4r_vulkan_frame", &wanted, sizeof wanted, frame) != D4R_OK ||
      check_values(&wanted) != D4R_OK) {
    return error.status;
  }
  d4r_layer_call call = {.verb = D4R_LAYER_RECORD, .view = upscaler->view};
  D4R_COPY_FRAME_VALUES(&call.frame, &wanted);
  const d4r_vulkan_image* const images[D4R_RING_ROLES] = D4R_IMAGES_BY_ROLE(&wanted);
  for (int role = 0; role < D4R_RING_ROLES; ++role) {
    const d4r_vulkan_image* image = images[role];
    call.frame.images[role] = (d4r_ring_image){(uint64_t)image->image, .x = image->x, .y = image->y};
    call.images[role] =
        (d4r_layer_image){image->format, image->layout, .mip = image->mip, .layer = image->layer};
  }
  d4r_graphics_record(&upscaler->graphics, &(d4r_graphics_frame){commands}, &call);
  return report(&call.outcome);
}

void d4r_vulkan_destroy(d4r_vulkan_upscaler* upscaler) {
  if (!upscaler) return;
  d4r_graphics_call(&upscaler->graphics, &(d4r_layer_call){.verb = D4R_LAYER_CLOSE, .view = upscaler->view});
  d4r_graphics_close(&upscaler->graphics);
  free(upscaler);
}

const char* d4r_vulkan_error(void) { return error.message; }
