// An upscaling context that d4r serves: one view of the layer.
//
// Colour, depth, motion and output are required. Each starts at 0, 0 in its first mip and layer, may be
// larger than the frame, and is left in the state that it names. Inputs may share a texture. Colour that is
// not HDR, or is flagged as not linear, counts as encoded from 0 to 1. As in FSR, an sRGB input is decoded,
// and an sRGB output is written without the curve. Typeless formats count as float with 16 or 32 bits a
// channel, else as UNORM.
//
// Games send rubbish, so jitter is limited to one pixel and its NaN is 0; a motion scale of 0, or one that is
// not finite, means that nothing moves; a pre-exposure counts as 1 unless it is positive and finite; and an
// upscaleSize of 0, 0 is the size at creation. The dispatch that makes a reactive mask succeeds and writes
// nothing, and from then on that context reads no mask.
//
// Pointers are checked as far as memory can tell: an object that has been freed, a C++ object that is not
// COM, and a list that is closed are not found out.
#pragma once

#include "client/adapters/ffx/abi.h"
#include "client/adapters/graphics.h"
#include "client/log/lock.h"

typedef struct ffx_upscaler {
  ffx_create_desc desc;  // without its chain
  d4r_graphics graphics;
  uint64_t view;
  d4r_mutex lock;  // for calls to the layer, and for:
  uint64_t bytes;
  bool mask_is_unmade;
} ffx_upscaler;

// With `needs_daemon` it fails unless an engine will upscale the frames; without, plain scaling will do. It
// logs nothing: `why` has the cause. FFX_BAD_PARAMETER means that no upscaler could use `desc`.
ffx_result ffx_upscaler_open(ffx_upscaler* upscaler, const ffx_create_desc* desc, bool needs_daemon,
                             d4r_layer_outcome* why);
void ffx_upscaler_close(ffx_upscaler* upscaler);

ffx_result ffx_upscaler_dispatch(ffx_upscaler* upscaler, const ffx_upscale_desc* desc);

// We cannot make a reactive mask. So once the game has asked for that, the one that it passes is not read.
void ffx_upscaler_skip_mask(ffx_upscaler* upscaler);

// Of GPU memory, in the game and in the daemon.
uint64_t ffx_upscaler_bytes(ffx_upscaler* upscaler);
