#include "client/vulkan/exchange/view.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/linear_depth.h"
#include "proto/protocol.h"

#define MAX_RATIO 3

static bool check_size(const char* name, VkExtent2D size, d4r_layer_outcome* outcome) {
  return (size.width > 0 && size.height > 0 && size.width <= D4R_MAX_SIDE && size.height <= D4R_MAX_SIDE) ||
         d4r_refuse(outcome, D4R_LAYER_BAD_ARGUMENT, -1, "%s size %ux%u: each side must be from 1 to %d",
                    name, size.width, size.height, D4R_MAX_SIDE);
}

static uint32_t within_ratio(uint32_t render, uint32_t output) {
  return render > output ? output : render < output / MAX_RATIO ? output / MAX_RATIO : render;
}

static VkExtent2D largest_output(const d4r_game_view* view) {
  return (VkExtent2D){view->desc.output_width, view->desc.output_height};
}

static VkExtent2D size_of(const d4r_game_view* view, int role, VkExtent2D render, VkExtent2D output) {
  const d4r_ring_size size = d4r_size_of_role(role, (d4r_ring_size){render.width, render.height},
                                              (d4r_ring_size){output.width, output.height},
                                              view->desc.flags & D4R_VIEW_MOTION_AT_OUTPUT_SIZE);
  return (VkExtent2D){size.width, size.height};
}

// A refusal is remembered, so that it costs no call for each frame.
static void replace_history(d4r_game_view* view, d4r_connection* connection, VkExtent2D render) {
  const VkExtent2D output = largest_output(view);
  view->asked = (d4r_view_desc){.size = sizeof view->asked,
                                .flags = view->desc.flags,
                                .engine = view->desc.engine,
                                .output_width = output.width,
                                .output_height = output.height,
                                .max_render_width = within_ratio(render.width, output.width),
                                .max_render_height = within_ratio(render.height, output.height)};
  d4r_history_release(view->history);
  view->history = d4r_history_create(connection, &view->asked, &view->refusal);
  if (view->history) view->history->resets = view->resets;
}

// Before the sizes, so that an adapter can ask with an empty view.
static bool check_denoiser(const d4r_layer_view_desc* desc, const d4r_gpu* gpu, d4r_connection* connection,
                           d4r_layer_outcome* outcome) {
  if (strcmp(desc->engine, "RR") != 0 || (desc->flags & D4R_VIEW_ENGINE_IS_WISH)) return true;
  if (!d4r_connection_open(connection, gpu, desc, outcome)) return false;
  D4R_HOLD(&connection->lock);
  d4r_daemon_info daemon = {.size = sizeof daemon};
  return d4r_client_daemon_info(connection->client, &daemon) != D4R_OK || !daemon.lacks_denoiser ||
         d4r_refuse(outcome, D4R_LAYER_UNFIT_DEVICE, -1,
                    "d4rd withholds engine RR on its %s back end; `d4rctl status` says why", daemon.backend);
}

// Formats are not known before the first frame; this has room for what most games bring.
static bool fill(d4r_game_view* view, const d4r_gpu* gpu, d4r_connection* connection,
                 d4r_layer_outcome* outcome) {
  const VkExtent2D render = {view->desc.max_render_width, view->desc.max_render_height};
  if (!check_denoiser(&view->desc, gpu, connection, outcome) ||
      !check_size("output", largest_output(view), outcome) || !check_size("render", render, outcome) ||
      !d4r_connection_open(connection, gpu, &view->desc, outcome)) {
    return false;
  }
  replace_history(view, connection, render);
  if (!view->history) {
    *outcome = view->refusal;
    return false;
  }
  d4r_plane wanted[D4R_RING_ROLES] = {0};
  for (int role = 0; role < D4R_RING_ROLES; ++role) {
    if (d4r_role_is_optional(role) && role != D4R_RING_EXPOSURE && !(view->desc.roles >> role & 1)) continue;
    d4r_plane_grow(&wanted[role], d4r_plane_format(role, false),
                   size_of(view, role, render, largest_output(view)));
  }
  view->route = d4r_route_create(gpu, connection, wanted, outcome);
  return view->route != NULL;
}

d4r_game_view* d4r_game_view_open(const d4r_gpu* gpu, d4r_connection* connection,
                                  const d4r_layer_view_desc* desc, d4r_layer_outcome* outcome) {
  d4r_game_view* view = calloc(1, sizeof *view);
  if (!view) {
    d4r_out_of_memory(outcome);
    return NULL;
  }
  view->desc = *desc;
  view->desc.engine[sizeof view->desc.engine - 1] = view->desc.game[sizeof view->desc.game - 1] = 0;
  if (fill(view, gpu, connection, outcome)) return view;
  d4r_game_view_close(view);
  return NULL;
}

void d4r_game_view_close(d4r_game_view* view) {
  if (view->route) {
    D4R_HOLD(&view->route->connection->lock);
    if (view->history) d4r_history_leave_daemon(view->history);
    d4r_route_leave_daemon(view->route);
  }
  d4r_history_release(view->history);
  d4r_route_release(view->route);
  free(view);
}

uint64_t d4r_game_view_bytes(const d4r_game_view* view) {
  return view->route->planes.buffer.allocated_bytes + (view->history ? view->history->daemon_bytes : 0);
}

bool d4r_game_view_measure(const d4r_game_view* view, const d4r_layer_call* call,
                           VkExtent2D sizes[D4R_RING_ROLES], d4r_layer_outcome* outcome) {
  const VkExtent2D render = {call->frame.render_width, call->frame.render_height};
  const VkExtent2D largest = largest_output(view);
  const d4r_ring_size given = d4r_output_size(call->frame.output_width, call->frame.output_height,
                                              (d4r_ring_size){largest.width, largest.height});
  const VkExtent2D output = {given.width, given.height};
  if (!check_size("render", render, outcome) || !check_size("output", output, outcome)) return false;
  if (output.width > largest.width || output.height > largest.height) {
    return d4r_refuse(outcome, D4R_LAYER_BAD_ARGUMENT, -1,
                      "output size %ux%u is larger than the view's, %ux%u", output.width, output.height,
                      largest.width, largest.height);
  }
  for (int role = 0; role < D4R_RING_ROLES; ++role) {
    if (!d4r_role_is_optional(role) && !call->frame.images[role].buffer) {
      return d4r_refuse(outcome, D4R_LAYER_BAD_ARGUMENT, role, "it is missing");
    }
    sizes[role] = size_of(view, role, render, output);
  }
  return true;
}

// Planes never shrink, and one that is too small grows to the output's size; so they change only a few times.
static bool make_room(d4r_game_view* view, const d4r_ring_request* frame,
                      const VkExtent2D sizes[D4R_RING_ROLES], uint32_t wide, d4r_layer_outcome* outcome) {
  d4r_plane wanted[D4R_RING_ROLES];
  memcpy(wanted, view->route->planes.of, sizeof wanted);
  bool grown = false;
  for (int role = 0; role < D4R_RING_ROLES; ++role) {
    if (!frame->images[role].buffer) continue;
    const VkExtent2D before = wanted[role].size;
    grown |= d4r_plane_grow(&wanted[role], d4r_plane_format(role, wide >> role & 1), sizes[role]);
    if (before.width > 0 && (sizes[role].width > before.width || sizes[role].height > before.height)) {
      d4r_plane_grow(&wanted[role], D4R_FORMAT_NONE, largest_output(view));
    }
  }
  if (!grown) return true;
  d4r_route* route = d4r_route_create(view->route->gpu, view->route->connection, wanted, outcome);
  if (!route) return false;
  d4r_route_release(view->route);
  view->route = route;
  return true;
}

// Returns why there is none for such a frame, or null.
static const char* find_history(d4r_game_view* view, VkExtent2D render, VkExtent2D output) {
  if (within_ratio(render.width, output.width) != render.width ||
      within_ratio(render.height, output.height) != render.height) {
    return "the output must be from 1 to 3 times the render size";
  }
  if (render.width > view->asked.max_render_width || render.height > view->asked.max_render_height) {
    replace_history(view, view->route->connection, largest_output(view));
  }
  return view->history ? NULL : view->refusal.message;
}

bool d4r_game_view_prepare(d4r_game_view* view, const d4r_ring_request* frame,
                           const VkExtent2D sizes[D4R_RING_ROLES], uint32_t wide, uint32_t family,
                           const char* why_not_cut, d4r_cut* cut, d4r_layer_outcome* outcome) {
  if (!make_room(view, frame, sizes, wide, outcome)) return false;
  if (!why_not_cut) why_not_cut = find_history(view, sizes[D4R_RING_COLOR], sizes[D4R_RING_OUTPUT]);
  if (!why_not_cut && !d4r_route_admit(view->route, family, outcome)) return false;
  if (why_not_cut && strcmp(why_not_cut, view->told) != 0) {
    (void)snprintf(view->told, sizeof view->told, "%s", why_not_cut);
    d4r_tell_event(D4R_EVENT_PLAIN, "frames are scaled plainly: ", why_not_cut);
  }
  // A frame that the daemon does not see leaves a gap in the history.
  view->resets += why_not_cut || (frame->flags & D4R_RING_RESET);
  *cut = (d4r_cut){view->route, why_not_cut ? NULL : view->history, family, view->resets, *frame};
  cut->frame.output_width = sizes[D4R_RING_OUTPUT].width;
  cut->frame.output_height = sizes[D4R_RING_OUTPUT].height;
  if (view->desc.linear_depth) d4r_project_to_inverted_depth(cut->frame.view_to_clip);
  atomic_fetch_add(&cut->route->references, 1);
  if (cut->history) atomic_fetch_add(&cut->history->references, 1);
  return true;
}
