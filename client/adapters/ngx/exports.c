// The calls that are the same for every graphics API.
#include "client/adapters/ngx/capabilities.h"
#include "client/adapters/ngx/features.h"
#include "client/adapters/ngx/log.h"
#include "client/adapters/ngx/parameters.h"

// What GetParameters lends out. It is never freed, since games keep it past Shutdown.
static ngx_parameters* lent;

static ngx_result allocate(ngx_parameters** parameters) {
  if (!parameters) return NGX_INVALID_PARAMETER;
  *parameters = ngx_parameters_create();
  return *parameters ? NGX_SUCCESS : ngx_fail(NGX_PLATFORM_ERROR, "out of memory");
}

static ngx_result get_capabilities(const ngx_api* api, ngx_parameters** parameters) {
  NGX_ENTER();
  NGX_TRY(allocate(parameters));
  ngx_add_capabilities(*parameters, api);
  return NGX_SUCCESS;
}

static ngx_result lend(const ngx_api* api, ngx_parameters** parameters) {
  NGX_ENTER();
  if (!parameters) return NGX_INVALID_PARAMETER;
  if (!lent) NGX_TRY(allocate(&lent));
  ngx_add_capabilities(lent, api);  // the game may have reset it
  *parameters = lent;
  return NGX_SUCCESS;
}

static ngx_result destroy(ngx_parameters* parameters) {
  NGX_ENTER();
  if (parameters && (parameters == lent || ngx_parameters_destroy(parameters))) return NGX_SUCCESS;
  return ngx_fail(NGX_INVALID_PARAMETER, "the parameters are unknown or were destroyed");
}

static ngx_result get_scratch_bytes(uint32_t feature, size_t* bytes) {
  if (!bytes) return NGX_INVALID_PARAMETER;
  *bytes = 0;
  return ngx_is_supported(feature) ? NGX_SUCCESS : NGX_FEATURE_NOT_SUPPORTED;
}

#define EXPORT_FOR(name, api)                                                                              \
  NGX_EXPORT NVSDK_NGX_##name##_AllocateParameters(ngx_parameters** made) { return allocate(made); }       \
  NGX_EXPORT NVSDK_NGX_##name##_GetCapabilityParameters(ngx_parameters** made) {                           \
    return get_capabilities(api, made);                                                                    \
  }                                                                                                        \
  NGX_EXPORT NVSDK_NGX_##name##_GetParameters(ngx_parameters** borrowed) { return lend(api, borrowed); }   \
  NGX_EXPORT NVSDK_NGX_##name##_DestroyParameters(ngx_parameters* parameters) {                            \
    return destroy(parameters);                                                                            \
  }                                                                                                        \
  NGX_EXPORT NVSDK_NGX_##name##_ReleaseFeature(ngx_handle* handle) { return ngx_feature_release(handle); } \
  NGX_EXPORT NVSDK_NGX_##name##_GetScratchBufferSize(                                                      \
      uint32_t feature, const ngx_parameters* parameters NGX_UNUSED, size_t* bytes) {                      \
    return get_scratch_bytes(feature, bytes);                                                              \
  }

EXPORT_FOR(CUDA, &ngx_cuda)
EXPORT_FOR(VULKAN, &ngx_vulkan)
#ifdef D4R_WINELIB
EXPORT_FOR(D3D12, &ngx_d3d12)
EXPORT_FOR(D3D11, &ngx_d3d11)
#endif

// The engines come with the daemon, so there is nothing to fetch.
NGX_EXPORT NVSDK_NGX_UpdateFeature(const void* application NGX_UNUSED, uint32_t feature) {
  return ngx_is_supported(feature) ? NGX_SUCCESS : NGX_FEATURE_NOT_SUPPORTED;
}
