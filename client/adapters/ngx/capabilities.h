// What a game asks before it makes a feature.
#pragma once

#include "client/adapters/ngx/features.h"

static inline bool ngx_is_supported(uint32_t feature) {
  return feature == NGX_SUPER_SAMPLING || feature == NGX_RAY_RECONSTRUCTION;
}

// Sets the capabilities, and the callbacks for optimal settings and statistics.
void ngx_add_capabilities(ngx_parameters* parameters, const ngx_api* api);

ngx_result ngx_get_requirement(const ngx_discovery* discovery, ngx_requirement* requirement);
