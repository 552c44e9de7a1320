#include "client/adapters/ngx/modes.h"

#include <stdio.h>

#include "client/adapters/ngx/log.h"
#include "client/adapters/ngx/parameters.h"
#include "proto/presets.h"

static const ngx_mode modes[] = {
    {"Performance", 1 / 2.0},      {"Balanced", 0.58},        {"Quality", 2 / 3.0},
    {"UltraPerformance", 1 / 3.0}, {"UltraQuality", 1 / 1.3}, {"DLAA", 1},
};

const ngx_mode* ngx_find_mode(uint32_t quality) {
  return quality < sizeof modes / sizeof *modes ? &modes[quality] : NULL;
}

const char* ngx_choose_engine(const ngx_parameters* parameters) {
  const ngx_mode* mode = ngx_find_mode(ngx_get_uint(parameters, "PerfQualityValue", UINT32_MAX));
  if (!mode) return "";
  char hint[64];
  (void)snprintf(hint, sizeof hint, "DLSS.Hint.Render.Preset.%s", mode->name);
  const char* engine = d4r_engine_of_preset(ngx_get_uint(parameters, hint, 0));
  return engine ? engine : "";
}

const char* ngx_forced_engine(void) {
  const char* model = getenv("D4R_DLSS_PRESET");
  if (!model || !*model || strcasecmp(model, "auto") == 0 || strcasecmp(model, "0") == 0) return NULL;
  const char* engine = d4r_engine_of_model(model);
  if (!engine)
    ngx_log("D4R_DLSS_PRESET must be a preset, such as K or 13, not \"%.40s\"; it is ignored", model);
  return engine;
}
