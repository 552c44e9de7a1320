#include "client/adapters/ngx/layer.h"

#include <stdlib.h>

#include "client/adapters/ngx/log.h"

static ngx_device* devices;  // the latest first

static ngx_result result_of(const d4r_layer_outcome* outcome) {
  const bool of_output = outcome->role == D4R_RING_OUTPUT;
  switch (outcome->status) {
    case D4R_LAYER_OK:
      return NGX_SUCCESS;
    case D4R_LAYER_ABSENT:
      return NGX_UNABLE_TO_INITIALIZE_FEATURE;
    case D4R_LAYER_UNFIT_DEVICE:
      return NGX_FEATURE_NOT_SUPPORTED;
    case D4R_LAYER_BAD_ARGUMENT:
      return NGX_INVALID_PARAMETER;
    case D4R_LAYER_BAD_FORMAT:
      return of_output ? NGX_UNSUPPORTED_FORMAT : NGX_UNSUPPORTED_INPUT_FORMAT;
    case D4R_LAYER_BAD_USAGE:
      return of_output ? NGX_RW_FLAG_MISSING : NGX_INVALID_PARAMETER;
    case D4R_LAYER_NO_MEMORY:
      return NGX_OUT_OF_GPU_MEMORY;
    default:
      return NGX_PLATFORM_ERROR;
  }
}

static ngx_result report(const d4r_layer_outcome* outcome) {
  const ngx_result result = result_of(outcome);
  if (result == NGX_SUCCESS) return result;
  if (outcome->status == D4R_LAYER_ABSENT) {
    return ngx_fail(result, "d4r's Vulkan layer does not answer; start the game with `d4rctl run`");
  }
  if (outcome->role < 0) return ngx_fail(result, "%s", outcome->message);
  return ngx_fail(result, "%s: %s", ngx_image_names[outcome->role], outcome->message);
}

ngx_result ngx_layer_create(ngx_feature* feature) {
  const ngx_device* device = feature->device;
  if (device->availability != NGX_SUCCESS) return report(&device->refusal);
  const d4r_view_desc* view = &feature->desc.view;
  d4r_layer_call call = {.verb = D4R_LAYER_OPEN,
                         .desc = {.flags = view->flags,
                                  .output_width = view->output_width,
                                  .output_height = view->output_height,
                                  .max_render_width = view->max_render_width,
                                  .max_render_height = view->max_render_height,
                                  .roles = feature->desc.roles,
                                  .linear_depth = feature->desc.linear_depth}};
  (void)snprintf(call.desc.engine, sizeof call.desc.engine, "%s", view->engine);
  d4r_graphics_call(&device->graphics, &call);
  feature->view = call.view;
  feature->bytes = call.bytes;
  return report(&call.outcome);
}

ngx_result ngx_layer_record(ngx_feature* feature, void* commands, const uint32_t* states,
                            d4r_layer_call* call) {
  static const char* const names[] = {
      [D4R_VULKAN] = "command buffer", [D4R_D3D12] = "command list", [D4R_D3D11] = "device context"};
  const d4r_graphics* graphics = &((const ngx_device*)feature->device)->graphics;
  const char* fault = d4r_graphics_commands_fault(graphics, commands);
  if (fault) return ngx_fail(NGX_INVALID_PARAMETER, "the %s is %s", names[graphics->api], fault);
  call->verb = D4R_LAYER_RECORD;
  call->view = feature->view;
  const d4r_graphics_frame frame = {commands, states, 1U << D4R_RING_REACTIVE, ngx_image_names,
                                    ngx_log_sink()};
  if (d4r_graphics_record(graphics, &frame, call) == D4R_LAYER_OK) feature->bytes = call->bytes;
  return report(&call->outcome);
}

void ngx_layer_release(ngx_feature* feature) {
  const ngx_device* device = feature->device;
  d4r_graphics_call(&device->graphics, &(d4r_layer_call){.verb = D4R_LAYER_CLOSE, .view = feature->view});
}

// The daemon may change, so the answer is not kept.
static ngx_result probe_denoiser(const ngx_device* device) {
  d4r_layer_call call = {.verb = D4R_LAYER_OPEN, .desc.engine = "RR"};
  return d4r_graphics_call(&device->graphics, &call) == D4R_LAYER_UNFIT_DEVICE ? NGX_FEATURE_NOT_SUPPORTED
                                                                               : NGX_SUCCESS;
}

ngx_result ngx_layer_availability(const ngx_api* api, uint32_t feature) {
  ngx_result result = NGX_SUCCESS;
  for (const ngx_device* device = devices; device; device = device->next) {
    if (device->desc.api != api) continue;
    result = device->availability;
    if (result == NGX_SUCCESS && feature == NGX_RAY_RECONSTRUCTION) result = probe_denoiser(device);
    if (result == NGX_SUCCESS) break;
  }
  return result;
}

static ngx_device** find_device(const ngx_api* api, const void* handle) {
  ngx_device** link = &devices;
  while (*link && ((*link)->desc.api != api || (handle && (*link)->desc.handle != handle)))
    link = &(*link)->next;
  return link;
}

// A layer that serves the device refuses an empty view for its size.
static ngx_result probe(ngx_device* device) {
  d4r_layer_call call = {.verb = D4R_LAYER_OPEN};
  if (d4r_graphics_call(&device->graphics, &call) == D4R_LAYER_BAD_ARGUMENT) return NGX_SUCCESS;
  d4r_graphics_close(&device->graphics);
  device->refusal = call.outcome;
  return report(&device->refusal);
}

ngx_result ngx_layer_init(ngx_device_desc desc, uint32_t version, const ngx_common_info* info) {
  NGX_ENTER();
  ngx_log_open(version, info);
  if (desc.handle && *find_device(desc.api, desc.handle)) return NGX_SUCCESS;
  ngx_device* device = malloc(sizeof *device);
  if (!device) return ngx_fail(NGX_PLATFORM_ERROR, "out of memory");
  *device = (ngx_device){.desc = desc, .next = devices};
  const bool is_open = d4r_graphics_open(&device->graphics, desc.graphics, "the device", desc.handle,
                                         desc.find, &device->refusal);
  const ngx_result result = is_open ? probe(device) : report(&device->refusal);
  if (result == NGX_INVALID_PARAMETER) {
    free(device);
    return result;
  }
  device->availability = result;
  devices = device;
  return NGX_SUCCESS;
}

ngx_result ngx_layer_shut_down(const ngx_api* api, const void* device) {
  NGX_ENTER();
  for (ngx_device** link = find_device(api, device); *link; link = find_device(api, device)) {
    ngx_device* found = *link;
    *link = found->next;
    ngx_features_release(api, found);
    if (found->availability == NGX_SUCCESS) d4r_graphics_close(&found->graphics);
    free(found);
  }
  if (!devices) ngx_log_close();
  return NGX_SUCCESS;
}

ngx_result ngx_layer_create_on(const ngx_api* api, const void* device, uint32_t feature,
                               const ngx_parameters* parameters, ngx_handle** handle) {
  NGX_ENTER();
  return ngx_feature_create(api, *find_device(api, device), feature, parameters, handle);
}
