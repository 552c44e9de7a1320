// The quality modes of a game's menu, and the engines that presets stand for.
#pragma once

#include "client/adapters/ngx/abi.h"

typedef struct ngx_mode {
  const char* name;  // as in the names of the preset hints
  double scale;      // render size over output size, on each axis
} ngx_mode;

// By PerfQualityValue; null if that is unknown.
const ngx_mode* ngx_find_mode(uint32_t quality);

// For SuperSampling, by the preset of a create call. Without one it is empty, for the daemon's default.
const char* ngx_choose_engine(const ngx_parameters* parameters);

// The one that D4R_DLSS_PRESET names, which wins over the game and d4r.ini; else null.
const char* ngx_forced_engine(void);
