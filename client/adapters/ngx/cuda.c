// NGX for CUDA: passes texture and surface objects to the bridge's shim, on the game's stream.
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/adapters/ngx/capabilities.h"
#include "client/adapters/ngx/features.h"
#include "client/adapters/ngx/log.h"
#include "client/lib/public_frame.h"
#include "d4r_cuda.h"

// Nulls stand for the calling thread's context and the default stream.
typedef struct {
  void* context;
  void* stream;
} cuda_device;

typedef struct {
  cuda_device device;
  d4r_view_desc desc;
  bool scaled;  // both as last logged
  uint32_t route;
} cuda_feature;

static struct {
  __typeof__(d4r_cuda_create)* create;
  __typeof__(d4r_cuda_evaluate)* evaluate;
  __typeof__(d4r_cuda_get_info)* get_info;
  __typeof__(d4r_cuda_destroy)* destroy;
  __typeof__(d4r_cuda_error)* error;
  // Of libd4r, which the bridge links to.
  __typeof__(d4r_client_create)* client_create;
  __typeof__(d4r_client_connect)* client_connect;
  __typeof__(d4r_client_daemon_info)* client_daemon_info;
  __typeof__(d4r_client_destroy)* client_destroy;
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
  shim.client_create = dlsym(bridge, "d4r_client_create");
  shim.client_connect = dlsym(bridge, "d4r_client_connect");
  shim.client_daemon_info = dlsym(bridge, "d4r_client_daemon_info");
  shim.client_destroy = dlsym(bridge, "d4r_client_destroy");
  if (shim.create && shim.evaluate && shim.get_info && shim.destroy && shim.client_create &&
      shim.client_connect && shim.client_daemon_info && shim.client_destroy) {
    shim.error = dlsym(bridge, "d4r_cuda_error");
  }
  return shim.error ? NGX_SUCCESS : ngx_fail(NGX_PLATFORM_ERROR, "%s is not d4r's CUDA bridge", path);
}

static ngx_result check(d4r_status status) {
  if (status == D4R_OK) return NGX_SUCCESS;
  return ngx_fail(status == D4R_ERROR_INVALID_ARGUMENT ? NGX_INVALID_PARAMETER
                  : status == D4R_ERROR_LIMIT          ? NGX_OUT_OF_GPU_MEMORY
                  : status == D4R_ERROR_INTERNAL       ? NGX_PLATFORM_ERROR
                                                       : NGX_UNABLE_TO_INITIALIZE_FEATURE,
                  "%s", shim.error());
}

static ngx_result create(ngx_feature* feature) {
  const cuda_feature made = {.device = *(const cuda_device*)feature->device, .desc = feature->desc.view};
  feature->device = made.device.context;  // by which Shutdown1 knows it
  NGX_TRY(check(shim.create(made.device.context, &made.desc, &feature->view)));
  feature->state = malloc(sizeof made);
  if (!feature->state) {
    shim.destroy(feature->view);
    return ngx_fail(NGX_PLATFORM_ERROR, "out of memory");
  }
  memcpy(feature->state, &made, sizeof made);
  d4r_cuda_info info = {.size = sizeof info};
  if (shim.get_info(feature->view, 0, &info) == D4R_OK) feature->bytes = info.device_bytes;
  return NGX_SUCCESS;
}

// A frame that is too large for the view gets one for every render size.
static ngx_result make_room(ngx_feature* feature, const d4r_ring_request* frame) {
  cuda_feature* state = feature->state;
  d4r_view_desc desc = state->desc;
  if (frame->render_width <= desc.max_render_width && frame->render_height <= desc.max_render_height)
    return NGX_SUCCESS;
  desc.max_render_width = desc.output_width;
  desc.max_render_height = desc.output_height;
  d4r_cuda_view view = 0;
  NGX_TRY(check(shim.create(state->device.context, &desc, &view)));
  shim.destroy(feature->view);
  feature->view = view;
  state->desc = desc;
  return NGX_SUCCESS;
}

static d4r_cuda_frame for_shim(const d4r_ring_request* given) {
  d4r_cuda_frame frame = {.size = sizeof frame};
  D4R_COPY_FRAME_VALUES(&frame, given);
  d4r_cuda_image* const images[D4R_RING_ROLES] = D4R_IMAGES_BY_ROLE(&frame);
  for (int role = 0; role < D4R_RING_ROLES; ++role) {
    const d4r_ring_image* image = &given->images[role];
    const uint64_t object = image->buffer ? *(const uint64_t*)image->buffer : 0;
    if (object == 0) continue;
    *images[role] = (d4r_cuda_image){.kind = role == D4R_RING_OUTPUT ? D4R_CUDA_SURFACE : D4R_CUDA_TEXTURE,
                                     .handle = object,
                                     .x = image->x,
                                     .y = image->y};
  }
  return frame;
}

static void log_changes(cuda_feature* state, const d4r_cuda_info* info) {
  const bool rerouted = info->route != state->route;  // as with the first frame
  if (rerouted) {
    const bool shared = info->route == D4R_CUDA_ROUTE_SHARED;
    ngx_log("CUDA frames %s%s", shared ? "stay in GPU memory" : "are copied through the host: ",
            shared ? "" : info->route_reason);
    if (!shared) d4r_log_event(D4R_EVENT_HOST_COPY, info->route_reason);
  }
  const bool scaled = info->scaled_reason[0] != 0;
  if (scaled != state->scaled) {
    ngx_log("frames are %s%s", scaled ? "scaled plainly: " : "upscaled by engine ",
            scaled ? info->scaled_reason : info->engine);
  }
  if (scaled != state->scaled || rerouted)
    d4r_log_event(scaled ? D4R_EVENT_PLAIN : D4R_EVENT_UPSCALED, scaled ? info->scaled_reason : info->engine);
  state->route = info->route;
  state->scaled = scaled;
}

static ngx_result evaluate(ngx_feature* feature, const d4r_ring_request* given, void* commands NGX_UNUSED) {
  NGX_TRY(make_room(feature, given));
  d4r_cuda_frame frame = for_shim(given);
  if (feature->desc.linear_depth) frame.flags |= D4R_CUDA_FRAME_LINEAR_DEPTH;
  cuda_feature* state = feature->state;
  d4r_status status = shim.evaluate(feature->view, &frame, state->device.stream);
  if (status == D4R_ERROR_INVALID_ARGUMENT && frame.reactive.handle) {
    frame.reactive = (d4r_cuda_image){0};
    status = shim.evaluate(feature->view, &frame, state->device.stream);
    if (status == D4R_OK) ngx_log("%s is unfit, so it is left out", ngx_image_names[D4R_RING_REACTIVE]);
  }
  NGX_TRY(check(status));
  d4r_cuda_info info = {.size = sizeof info};
  if (shim.get_info(feature->view, 0, &info) == D4R_OK) {
    feature->bytes = info.device_bytes;
    log_changes(state, &info);
  }
  return NGX_SUCCESS;
}

static void release(ngx_feature* feature) {
  shim.destroy(feature->view);
  free(feature->state);
}

// The shim's clients need a context, which the game may not have yet.
static bool daemon_lacks_denoiser(void) {
  d4r_client* client = NULL;
  d4r_daemon_info daemon = {.size = sizeof daemon};
  const bool answered = shim.client_create(NULL, &client) == D4R_OK &&
                        shim.client_connect(client) == D4R_OK &&
                        shim.client_daemon_info(client, &daemon) == D4R_OK;
  shim.client_destroy(client);
  return answered && daemon.lacks_denoiser;
}

// Init has failed if the bridge is missing.
static ngx_result availability(const ngx_api* api NGX_UNUSED, uint32_t feature) {
  const bool withheld = feature == NGX_RAY_RECONSTRUCTION && initialized && daemon_lacks_denoiser();
  return withheld ? NGX_FEATURE_NOT_SUPPORTED : NGX_SUCCESS;
}

const ngx_api ngx_cuda = {availability, create, evaluate, release};

static ngx_result init(const cuda_device* device, uint32_t version, const ngx_common_info* info) {
  NGX_ENTER();
  ngx_log_open(version, info);
  NGX_TRY(load_shim());
  default_device = device ? *device : (cuda_device){0};
  initialized = true;
  return NGX_SUCCESS;
}

static ngx_result shut_down(const cuda_device* device) {
  NGX_ENTER();
  void* context = device ? device->context : NULL;
  ngx_features_release(&ngx_cuda, context);
  if (!context || context == default_device.context) {
    initialized = false;
    ngx_log_close();
  }
  return NGX_SUCCESS;
}

static ngx_result create_on(cuda_device* device, uint32_t feature, const ngx_parameters* parameters,
                            ngx_handle** handle) {
  NGX_ENTER();
  if (!device) device = &default_device;
  return ngx_feature_create(&ngx_cuda, initialized ? device : NULL, feature, parameters, handle);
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
NGX_EXPORT NVSDK_NGX_CUDA_Shutdown1(const cuda_device* device) { return shut_down(device); }

NGX_EXPORT NVSDK_NGX_CUDA_Shutdown(void) { return shut_down(NULL); }

NGX_EXPORT NVSDK_NGX_CUDA_GetFeatureRequirements(int device NGX_UNUSED, const ngx_discovery* discovery,
                                                 ngx_requirement* requirement) {
  return ngx_get_requirement(discovery, requirement);
}

NGX_EXPORT NVSDK_NGX_CUDA_CreateFeature1(cuda_device* device, uint32_t feature,
                                         const ngx_parameters* parameters, ngx_handle** handle) {
  return create_on(device, feature, parameters, handle);
}

NGX_EXPORT NVSDK_NGX_CUDA_CreateFeature(uint32_t feature, const ngx_parameters* parameters,
                                        ngx_handle** handle) {
  return create_on(NULL, feature, parameters, handle);
}

NGX_EXPORT NVSDK_NGX_CUDA_EvaluateFeature(const ngx_handle* handle, const ngx_parameters* parameters,
                                          void* progress NGX_UNUSED) {
  return ngx_feature_evaluate(&ngx_cuda, handle, parameters, NULL);
}
