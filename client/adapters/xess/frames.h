// A context's view and its frames, in any graphics interface.
//
// Colour, motion and output are required, and depth with motion at the render size; otherwise depth is not
// read. Exposure is measured with the automatic flag, else the texture's with its flag, else exposureScale,
// and the multiplier applies to each. The responsive mask drops history up to the mask's largest value, 0.8
// at first. Jitter is limited to one pixel. Inputs are in NON_PIXEL_SHADER_RESOURCE or
// SHADER_READ_ONLY_OPTIMAL, and the output in UNORDERED_ACCESS or GENERAL.
#pragma once

#include "client/adapters/xess/contexts.h"

// Of the images, in XeSS's order.
extern const int xess_roles[XESS_IMAGES];

// What a quality setting renders for that output. Logs a failure.
xess_result xess_render_size(const xess_context* context, xess_pair output, uint32_t quality,
                             xess_pair* render);

// `api` is that of the export, and `init` the game's pointer.
xess_result xess_initialize(xess_context* context, d4r_graphics_api api, const xess_init* init);
xess_result xess_get_init(const xess_context* context, xess_init* init);

// `call` has all images that the game gave. Direct3D 11 has no `commands`.
xess_result xess_execute(xess_context* context, d4r_graphics_api api, void* commands, const xess_frame* frame,
                         d4r_layer_call* call);
