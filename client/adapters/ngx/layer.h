// The graphics APIs whose frames go to the layer: their devices, and the views of their features.
#pragma once

#include "client/adapters/graphics.h"
#include "client/adapters/ngx/features.h"

// What an Init call says.
typedef struct ngx_device_desc {
  const ngx_api* api;
  d4r_graphics_api graphics;
  void* handle;
  void* find;  // Vulkan's vkGetDeviceProcAddr, or null
  bool has_unreals_states;
} ngx_device_desc;

// A feature's `device`.
typedef struct ngx_device {
  ngx_device_desc desc;
  ngx_result availability;
  d4r_graphics graphics;      // open only if the device is available
  d4r_layer_outcome refusal;  // why it is not
  struct ngx_device* next;
} ngx_device;

// These take the lock. A null `device` stands for all of the API's, and in `create` for the latest.
ngx_result ngx_layer_init(ngx_device_desc desc, uint32_t version, const ngx_common_info* info);
ngx_result ngx_layer_shut_down(const ngx_api* api, const void* device);
ngx_result ngx_layer_create_on(const ngx_api* api, const void* device, uint32_t feature,
                               const ngx_parameters* parameters, ngx_handle** handle);

// For an ngx_api.
ngx_result ngx_layer_availability(const ngx_api* api, uint32_t feature);
ngx_result ngx_layer_create(ngx_feature* feature);
void ngx_layer_release(ngx_feature* feature);
// `call` has the frame and its images. `states` are as in d4r_graphics_frame.
ngx_result ngx_layer_record(ngx_feature* feature, void* commands, const uint32_t* states,
                            d4r_layer_call* call);
