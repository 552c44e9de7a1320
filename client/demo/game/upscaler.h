// The interfaces through which the game can have a frame upscaled. Those of vendors are declared apart from
// d4r's adapters on purpose: a mistake in either shows when they meet.
#pragma once

#include "client/demo/reel.h"

// The last two are Vulkan, on Windows and on Linux.
typedef enum graphics_api { API_D3D12, API_D3D11, API_VULKAN, API_LINUX, APIS } graphics_api;

struct view;

typedef struct upscaler {
  const char* option;
  const char* libraries[APIS];  // null: there is none
  const char* vulkan_layer;     // one that it would like
  // Sets the view's `context` and `upscaler`, or ends the game.
  void (*create)(struct view* view);
  // The textures are in the reel's states.
  void (*record)(struct view* view, const reel_frame* frame, void* commands);
  void (*destroy)(struct view* view);
} upscaler;

extern const upscaler upscaler_d4r;
extern const upscaler upscaler_dlss;
extern const upscaler upscaler_fsr;
extern const upscaler upscaler_xess;
