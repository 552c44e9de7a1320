// The command line.
#pragma once

#include "client/demo/game/gpu.h"
#include "client/demo/game/upscaler.h"

typedef struct test_options {
  const char* raw;  // a folder, or null
  bool step;
  bool frame_generation;
  bool unreal;
  uint32_t views;
  gpu_scope inside;
} test_options;

typedef struct options {
  const char* const* reels;
  uint32_t reel_count;  // a multiple of the views, and not 0
  const gpu* gpu;
  graphics_api api;
  const upscaler* upscaler;
  const char* library;  // the upscaler's
  bool sdk_2;
  bool headless;
  uint32_t frames;     // 0: not given
  const char* output;  // a folder, or null
  test_options test;
} options;

// Ends the game after --help or a mistake.
options options_parse(int argc, char** argv);
