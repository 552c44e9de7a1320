// The features that exist, and the lock under which the core's calls take turns.
#pragma once

#include "client/adapters/ngx/request.h"

typedef struct ngx_feature ngx_feature;

// What a graphics API adds to the core. Each is called under the lock.
typedef struct ngx_api {
  // NGX_SUCCESS, unless it is known that `create` will fail for such a feature.
  ngx_result (*availability)(const struct ngx_api* api, uint32_t feature);
  // After a failure, nothing is left to free.
  ngx_result (*create)(ngx_feature* feature);
  // `commands` is what the frame is recorded into, where the API has such a thing.
  ngx_result (*evaluate)(ngx_feature* feature, const d4r_ring_request* frame, void* commands);
  void (*release)(ngx_feature* feature);
} ngx_api;

extern const ngx_api ngx_cuda;
extern const ngx_api ngx_vulkan;
extern const ngx_api ngx_d3d12;  // these two only under Wine
extern const ngx_api ngx_d3d11;

struct ngx_feature {
  const ngx_api* api;
  ngx_feature_desc desc;  // as created
  ngx_handle* handle;
  // The rest is the API's to keep.
  void* device;
  uint64_t view;   // of the layer or the shim
  uint64_t bytes;  // of GPU memory
  void* state;
};

bool ngx_lock(void);
void ngx_unlock(const bool* locked);

// Holds the lock to the end of the function.
#define NGX_ENTER() __attribute__((cleanup(ngx_unlock), unused)) const bool locked = ngx_lock()

// These need the lock. `device` is null if no Init call has given one.
ngx_result ngx_feature_create(const ngx_api* api, void* device, uint32_t kind,
                              const ngx_parameters* parameters, ngx_handle** handle);
// Null stands for every device.
void ngx_features_release(const ngx_api* api, const void* device);

// These take the lock.
ngx_result ngx_feature_evaluate(const ngx_api* api, const ngx_handle* handle,
                                const ngx_parameters* parameters, void* commands);
ngx_result ngx_feature_release(const ngx_handle* handle);
uint64_t ngx_features_bytes(void);
