#include "client/adapters/ngx/capabilities.h"

#include <stdio.h>

#include "client/adapters/ngx/features.h"
#include "client/adapters/ngx/log.h"
#include "client/adapters/ngx/modes.h"
#include "client/adapters/ngx/parameters.h"
#include "proto/protocol.h"

static void set_uint(ngx_parameters* parameters, const char* start, const char* end, uint32_t value) {
  char name[64];
  (void)snprintf(name, sizeof name, "%s%s", start, end);
  parameters->table->set_uint(parameters, name, value);
}

static void advise_side(ngx_parameters* parameters, const char* side, uint32_t output, const ngx_mode* mode) {
  uint32_t render = mode ? (uint32_t)(output * mode->scale + 0x1p-1) : 0;
  if (mode && render == 0) render = 1;
  const uint32_t half = (output + 1) / 2;
  set_uint(parameters, "Out", side, render);
  set_uint(parameters, "DLSS.Get.Dynamic.Min.Render.", side, render < half ? render : half);
  set_uint(parameters, "DLSS.Get.Dynamic.Max.Render.", side, mode ? output : 0);
}

// Here alone, Width and Height are the output's size, and OutWidth and OutHeight the answer.
static ngx_result NGX_CALL optimal_settings(ngx_parameters* parameters) {
  if (!parameters) return NGX_INVALID_PARAMETER;
  const uint32_t width = ngx_get_uint(parameters, "Width", 0);
  const uint32_t height = ngx_get_uint(parameters, "Height", 0);
  if (width == 0 || height == 0) {
    return ngx_fail(NGX_INVALID_PARAMETER, "optimal settings need Width and Height");
  }
  const ngx_mode* mode = ngx_find_mode(ngx_get_uint(parameters, "PerfQualityValue", UINT32_MAX));
  if (width > D4R_MAX_SIDE || height > D4R_MAX_SIDE) mode = NULL;
  advise_side(parameters, "Width", width, mode);
  advise_side(parameters, "Height", height, mode);
  parameters->table->set_float(parameters, "Sharpness", 0);
  return NGX_SUCCESS;
}

static ngx_result NGX_CALL statistics(ngx_parameters* parameters) {
  if (!parameters) return NGX_INVALID_PARAMETER;
  parameters->table->set_u64(parameters, "SizeInBytes", ngx_features_bytes());
  set_uint(parameters, "Snippet.", "OptLevel", 40);  // a release build
  set_uint(parameters, "Snippet.", "IsDevBranch", 0);
  return NGX_SUCCESS;
}

static void ask_for_no_driver(ngx_parameters* parameters, const char* prefix) {
  set_uint(parameters, prefix, "NeedsUpdatedDriver", 0);
  set_uint(parameters, prefix, "MinDriverVersionMajor", 0);
  set_uint(parameters, prefix, "MinDriverVersionMinor", 0);
}

static uint32_t denoiser_result(const void* subject) {
  NGX_ENTER();
  const ngx_api* api = subject;
  return api->availability(api, NGX_RAY_RECONSTRUCTION);
}

static uint32_t has_denoiser(const void* api) { return denoiser_result(api) == NGX_SUCCESS; }

void ngx_add_capabilities(ngx_parameters* parameters, const ngx_api* api) {
  const ngx_result upscaler = api->availability(api, NGX_SUPER_SAMPLING);
  set_uint(parameters, "SuperSampling.", "Available", upscaler == NGX_SUCCESS);
  set_uint(parameters, "SuperSampling.", "FeatureInitResult", upscaler);
  ask_for_no_driver(parameters, "SuperSampling.");
  // Only the daemon knows these, and asking may start it or wait for it. Most games never read them.
  ngx_set_on_demand(parameters, "SuperSamplingDenoising.Available", has_denoiser, api);
  ngx_set_on_demand(parameters, "SuperSamplingDenoising.FeatureInitResult", denoiser_result, api);
  ask_for_no_driver(parameters, "SuperSamplingDenoising.");
  parameters->table->set_pointer(parameters, "DLSSOptimalSettingsCallback", optimal_settings);
  parameters->table->set_pointer(parameters, "DLSSDOptimalSettingsCallback", optimal_settings);
  parameters->table->set_pointer(parameters, "DLSSGetStatsCallback", statistics);
  parameters->table->set_pointer(parameters, "DLSSDGetStatsCallback", statistics);
}

ngx_result ngx_get_requirement(const ngx_discovery* discovery, ngx_requirement* requirement) {
  if (!discovery || !requirement) return NGX_INVALID_PARAMETER;
  *requirement = (ngx_requirement){ngx_is_supported(discovery->feature) ? 0 : NGX_OBSTACLE_NOT_IMPLEMENTED};
  return NGX_SUCCESS;
}
