// What the environment asks of the bridge (docs/modules.md), and the bridge's log.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Of the launches whose kernel's name holds `filter`, the `limit` that follow the first `skip`.
typedef struct d4r_selection {
  const char* filter;
  uint32_t skip;
  uint32_t limit;
} d4r_selection;

// Texts are null if not set.
typedef struct d4r_settings {
  bool verbose;
  const char* native_dir;
  const char* architecture;
  bool native_fp8;
  bool prefer_accuracy;
  const char* capture_dir;
  const char* dump_dir;
  d4r_selection dumped;
  bool profile;
  d4r_selection profiled;
} d4r_settings;

// As they were at the first call.
const d4r_settings* d4r_get_settings(void);

// These read the environment now. An empty variable is not set; a malformed one is logged and ignored.
const char* d4r_variable(const char* name);
bool d4r_switch_variable(const char* name, bool otherwise);
uint32_t d4r_number_variable(const char* name, uint32_t otherwise);

// Counts a launch in `*matches` if its name fits. Returns its place among those, from 1, or 0 if it is not
// selected.
uint64_t d4r_select(const d4r_selection* selection, const char* name, uint64_t* matches);

// A line on the standard error, with '?' for control characters.
__attribute__((format(printf, 1, 2))) void d4r_log(const char* format, ...);
