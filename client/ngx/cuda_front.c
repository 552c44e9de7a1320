// NGX for CUDA: passes texture and surface objects to the bridge's shim, on the game's stream.
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/ngx/capabilities.h"
#include "client/ngx/features.h"
#include "client/ngx/log.h"
#include "d4r_cuda.h"

// Nulls stand for the calling thread's context and the default stream.
typedef struct {
  void* context;
  void* stream;
} cuda_device;

typedef struct {
  cuda_device device;
  d4r_view_desc desc;
  d4r_cuda_view view;
  char scaled_reason[sizeof((d4r_cuda_info*)NULL)->scaled_reason];  // as last logged
  uint32_t route;
} cuda_feature;

static struct {
  __typeof__(d4r_cuda_create)* create;
  __typeof__(d4r_cuda_evaluate)* evaluate;
  __typeof__(d4r_cuda_get_info)* get_info;
  __typeof__(d4r_cuda_destroy)* destroy;
  __typeof__(d4r_cuda_error)* error;
} shim;

static bool initialized;
static cuda_device default_device;

// By its path: the name alone may be that of a driver which the game has loaded.
static ngx_result load_shim(void) {
  if (shim.error) return NGX_SUCCESS;
  Dl_info self;
  char folder[PATH_MAX];
  if (!dladdr(&shim, &self) || !realpath(self.dli_fname, folder)) {
    return ngx_fail(NGX_PLATFORM_ERROR, "the NGX core cannot find its own file");
  }
  *strrchr(folder, '/') = 0;
  char path[PATH_MAX + sizeof NGX_BRIDGE];
  (void)snprintf(path, sizeof path, "%s/%s", folder, NGX_BRIDGE);
  void* bridge = dlopen(path, RTLD_NOW);
  if (!bridge) return ngx_fail(NGX_PLATFORM_ERROR, "cannot load the CUDA bridge: %s", dlerror());
  shim.create = dlsym(bridge, "d4r_cuda_create");
  shim.evaluate = dlsym(bridge, "d4r_cuda_evaluate");
  shim.get_info = dlsym(bridge, "d4r_cuda_get_info");
  shim.destroy = dlsym(bridge, "d4r_cuda_destroy");
  if (shim.create && shim.evaluate && shim.get_info && shim.destroy)
    shim.error = dlsym(bridge, "d4r_cuda_error");
  return shim.error ? NGX_SUCCESS : ngx_fail(NGX_PLATFORM_ERROR, "%s is not d4r's CUDA bridge", path);
}

static ngx_result check(d4r_status status) { return ngx_check(status, shim.error()); }

static ngx_result create(ngx_feature* feature) {
  cuda_feature made = {.device = *(const cuda_device*)feature->device, .desc = feature->desc.view};
  feature->device = made.device.context;  // by which Shutdown1 knows it
  NGX_TRY(check(shim.create(made.device.context, &made.desc, &made.view)));
  feature->state = malloc(sizeof made);
  if (feature->state) {
    memcpy(feature->state, &made, sizeof made);
    return NGX_SUCCESS;
  }
  shim.destroy(made.view);
  return ngx_fail(NGX_PLATFORM_ERROR, "out of memory");
}

static ngx_result make_room(cuda_feature* feature, const d4r_frame* frame) {
  d4r_view_desc desc = feature->desc;
  if (!ngx_grow_view(&desc, frame)) return NGX_SUCCESS;
  d4r_cuda_view view = 0;
  NGX_TRY(check(shim.create(feature->device.context, &desc, &view)));
  shim.destroy(feature->view);
  feature->view = view;
  feature->desc = desc;
  return NGX_SUCCESS;
}

static d4r_cuda_frame describe(const ngx_evaluation* evaluation) {
  const d4r_frame* given = &evaluation->frame;
  d4r_cuda_frame frame = {.size = sizeof frame,
                          .flags = given->flags,
                          .render_width = given->render_width,
                          .render_height = given->render_height,
                          .jitter = {given->jitter[0], given->jitter[1]},
                          .motion_scale = {given->motion_scale[0], given->motion_scale[1]},
                          .pre_exposure = given->pre_exposure,
                          .exposure_scale = given->exposure_scale};
  memcpy(frame.world_to_view, given->world_to_view, sizeof frame.world_to_view);
  memcpy(frame.view_to_clip, given->view_to_clip, sizeof frame.view_to_clip);
  d4r_cuda_image* const images[NGX_ROLES] = NGX_IMAGES_OF(frame);
  for (ngx_role role = 0; role < NGX_ROLES; ++role) {
    const ngx_image* image = &evaluation->images[role];
    const uint64_t object = image->resource ? *(const uint64_t*)image->resource : 0;
    if (object == 0) continue;
    *images[role] = (d4r_cuda_image){.kind = role == NGX_OUTPUT ? D4R_CUDA_SURFACE : D4R_CUDA_TEXTURE,
                                     .handle = object,
                                     .x = image->x,
                                     .y = image->y};
  }
  return frame;
}

static void log_changes(cuda_feature* feature) {
  d4r_cuda_info info = {.size = sizeof info};
  if (shim.get_info(feature->view, 0, &info) != D4R_OK) return;
  if (info.route != feature->route) {
    const bool shared = info.route == D4R_CUDA_ROUTE_SHARED;
    ngx_log("CUDA frames %s%s",
            shared ? "stay in GPU memory" : "are copied through the host: ", shared ? "" : info.route_reason);
    feature->route = info.route;
  }
  if (!info.scaled_reason[0] != !feature->scaled_reason[0]) {
    ngx_log("frames are %s%s", info.scaled_reason[0] ? "scaled plainly: " : "upscaled by engine ",
            info.scaled_reason[0] ? info.scaled_reason : info.engine);
  }
  memcpy(feature->scaled_reason, info.scaled_reason, sizeof info.scaled_reason);
}

static ngx_result evaluate(ngx_feature* feature, const ngx_evaluation* evaluation,
                           void* commands NGX_UNUSED) {
  cuda_feature* state = feature->state;
  NGX_TRY(make_room(state, &evaluation->frame));
  d4r_cuda_frame frame = describe(evaluation);
  if (feature->desc.linear_depth) frame.flags |= D4R_CUDA_FRAME_LINEAR_DEPTH;
  NGX_TRY(check(shim.evaluate(state->view, &frame, state->device.stream)));
  log_changes(state);
  return NGX_SUCCESS;
}

static uint64_t bytes(const ngx_feature* feature) {
  d4r_cuda_info info = {.size = sizeof info};
  const cuda_feature* state = feature->state;
  return shim.get_info(state->view, 0, &info) == D4R_OK ? info.device_bytes : 0;
}

static void release(ngx_feature* feature) {
  cuda_feature* state = feature->state;
  shim.destroy(state->view);
  free(state);
}

static const ngx_front front = {create, evaluate, bytes, release};

static ngx_result init(const cuda_device* device, uint32_t version, const ngx_common_info* info) {
  NGX_ENTER();
  ngx_log_open(version, info);
  NGX_TRY(load_shim());
  default_device = device ? *device : (cuda_device){0};
  initialized = true;
  return NGX_SUCCESS;
}

NGX_EXPORT NVSDK_NGX_CUDA_Init(NGX_APPLICATION, uint32_t version) { return init(NULL, version, NULL); }

NGX_EXPORT NVSDK_NGX_CUDA_Init_Ext(NGX_APPLICATION, uint32_t version, const ngx_common_info* info) {
  return init(NULL, version, info);
}

NGX_EXPORT NVSDK_NGX_CUDA_Init_Ext1(NGX_APPLICATION, const cuda_device* device, uint32_t version,
                                    const ngx_common_info* info) {
  return init(device, version, info);
}

NGX_EXPORT NVSDK_NGX_CUDA_Init_ProjectID(NGX_PROJECT, uint32_t version, const ngx_common_info* info) {
  return init(NULL, version, info);
}

// The loader adds a second argument, which direct callers leave out; so it is not touched.
NGX_EXPORT NVSDK_NGX_CUDA_Shutdown1(const cuda_device* device) {
  NGX_ENTER();
  void* context = device ? device->context : NULL;
  ngx_features_release(&front, context);
  if (!context || context == default_device.context) {
    initialized = false;
    ngx_log_close();
  }
  return NGX_SUCCESS;
}

NGX_EXPORT NVSDK_NGX_CUDA_Shutdown(void) { return NVSDK_NGX_CUDA_Shutdown1(NULL); }

NGX_EXPORT NVSDK_NGX_CUDA_GetFeatureRequirements(int device NGX_UNUSED, const ngx_discovery* discovery,
                                                 ngx_requirement* requirement) {
  return ngx_get_requirement(discovery, requirement);
}

NGX_EXPORT NVSDK_NGX_CUDA_CreateFeature1(cuda_device* device, uint32_t feature,
                                         const ngx_parameters* parameters, ngx_handle** handle) {
  NGX_ENTER();
  if (!device) device = &default_device;
  return ngx_feature_create(&front, initialized ? device : NULL, feature, parameters, handle);
}

NGX_EXPORT NVSDK_NGX_CUDA_CreateFeature(uint32_t feature, const ngx_parameters* parameters,
                                        ngx_handle** handle) {
  return NVSDK_NGX_CUDA_CreateFeature1(NULL, feature, parameters, handle);
}

NGX_EXPORT NVSDK_NGX_CUDA_EvaluateFeature(const ngx_handle* handle, const ngx_parameters* parameters,
                                          void* progress NGX_UNUSED) {
  return ngx_feature_evaluate(&front, handle, parameters, NULL);
}
