// An adapter's view: it finds each frame a route with room for it, and a history. Use a view from
// one thread at a time.
#pragma once

#include "client/vulkan/exchange/cut.h"

typedef struct d4r_game_view {
  d4r_layer_view_desc desc;
  d4r_route* route;
  d4r_history* history;  // null if the daemon has refused `asked`
  d4r_view_desc asked;
  d4r_layer_outcome refusal;
  uint32_t resets;
  char told[256];  // the last reason for not cutting
} d4r_game_view;

d4r_game_view* d4r_game_view_open(const d4r_gpu* gpu, d4r_connection* connection,
                                  const d4r_layer_view_desc* desc, d4r_layer_outcome* outcome);
// Leaves the daemon at once. What recordings still use goes with the last of them.
void d4r_game_view_close(d4r_game_view* view);
uint64_t d4r_game_view_bytes(const d4r_game_view* view);

// The size of each image of the call's frame. Refuses sizes that nothing can be done with.
bool d4r_game_view_measure(const d4r_game_view* view, const d4r_layer_call* call,
                           VkExtent2D sizes[D4R_RING_ROLES], d4r_layer_outcome* outcome);

// Makes room for a frame, and describes its cut. `wide` has a bit for each image that halves cannot hold.
// `why_not_cut` is null if the command buffer can be cut here.
bool d4r_game_view_prepare(d4r_game_view* view, const d4r_ring_request* frame,
                           const VkExtent2D sizes[D4R_RING_ROLES], uint32_t wide, uint32_t family,
                           const char* why_not_cut, d4r_cut* cut, d4r_layer_outcome* outcome);
