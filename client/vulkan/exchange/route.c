#include "client/vulkan/exchange/route.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Returns the reason for a failure, or null.
static const char* import_planes(const d4r_route* route, d4r_buffer* buffer) {
  d4r_client* client = route->connection->client;
  if (route->connection->through_host) return "D4R_NGX_MEMORY says so";
  if (route->gpu->why_not_exported) return route->gpu->why_not_exported;
  if (!route->planes.exported) return "the Vulkan driver has no memory to export";
  d4r_daemon_info daemon = {.size = sizeof daemon};
  if (d4r_client_daemon_info(client, &daemon) == D4R_OK && !daemon.is_gpu) return "d4rd runs on the CPU";
  d4r_import_desc desc = {.size = sizeof desc,
                          .kind = D4R_MEMORY_GPU_VULKAN,
                          .bytes = route->planes.buffer.allocated_bytes,
                          .fd = d4r_gpu_buffer_export(route->gpu, &route->planes.buffer)};
  if (desc.fd < 0) return "the Vulkan driver gives no descriptor";
  memcpy(desc.vulkan_uuids, route->gpu->uuids, sizeof desc.vulkan_uuids);
  const d4r_status status = d4r_buffer_import(client, &desc, buffer);
  close(desc.fd);
  return status == D4R_OK ? NULL : d4r_client_error(client);
}

static bool make_crossings(d4r_route* route, d4r_way way, uint32_t families, d4r_layer_outcome* outcome) {
  VkResult result = VK_SUCCESS;
  if (way == D4R_WAY_HOST && !route->host.handle) {
    result = d4r_gpu_buffer_create(route->gpu, route->planes.bytes, D4R_ON_HOST, &route->host);
  }
  for (uint32_t family = 0; family < D4R_MAX_FAMILIES && result == VK_SUCCESS; ++family) {
    d4r_crossing* crossing = &route->crossings[way][family];
    if (!(families >> family & 1) || crossing->pool) continue;
    result = d4r_crossing_create(route->gpu, &route->planes, way == D4R_WAY_HOST ? &route->host : NULL,
                                 family, crossing);
  }
  return d4r_succeeds(result, "prepare the frames' way to d4rd", outcome);
}

static bool turn(d4r_route* route, d4r_way way, d4r_layer_outcome* outcome) {
  D4R_HOLD(&route->lock);
  if (!make_crossings(route, way, route->families, outcome)) return false;
  route->way = way;
  return true;
}

// After a failure, the way is still the old one.
static bool choose_way(d4r_route* route, d4r_layer_outcome* outcome) {
  d4r_client* client = route->connection->client;
  d4r_buffer buffer = 0;
  const char* refusal = import_planes(route, &buffer);
  const d4r_way way = refusal ? D4R_WAY_HOST : D4R_WAY_SHARED;
  if (route->buffer && way == route->way) {
    if (buffer) d4r_buffer_release(client, buffer);
    return true;
  }
  char why[256];  // the client's next call overwrites its own
  (void)snprintf(why, sizeof why, "%s", refusal ? refusal : "");
  void* copy = NULL;
  if (refusal &&
      !d4r_connection_succeeds(route->connection,
                               d4r_buffer_create(client, route->planes.bytes, &buffer, &copy), outcome)) {
    return false;
  }
  if (!turn(route, way, outcome)) {
    d4r_buffer_release(client, buffer);
    return false;
  }
  d4r_route_leave_daemon(route);
  route->buffer = buffer;
  route->copy = copy;
  if (refusal) {
    d4r_tell_event(D4R_EVENT_HOST_COPY, "Vulkan frames are copied through the host: ", why);
  } else {
    d4r_tell("Vulkan frames stay in GPU memory");
  }
  return true;
}

void d4r_route_review(d4r_route* route) {
  d4r_layer_outcome outcome;
  if (route->buffer && !choose_way(route, &outcome)) d4r_tell("%s", outcome.message);
}

static bool join_daemon(d4r_route* route, d4r_layer_outcome* outcome) {
  D4R_HOLD(&route->connection->lock);
  return choose_way(route, outcome);
}

d4r_route* d4r_route_create(const d4r_gpu* gpu, d4r_connection* connection,
                            const d4r_plane wanted[D4R_RING_ROLES], d4r_layer_outcome* outcome) {
  d4r_route* route = malloc(sizeof *route);
  if (!route) {
    d4r_out_of_memory(outcome);
    return NULL;
  }
  *route =
      (d4r_route){.references = 1, .gpu = gpu, .connection = connection, .lock = PTHREAD_MUTEX_INITIALIZER};
  if (d4r_planes_create(gpu, wanted, &route->planes, outcome) && join_daemon(route, outcome)) return route;
  d4r_route_release(route);
  return NULL;
}

void d4r_route_leave_daemon(d4r_route* route) {
  if (route->buffer) d4r_buffer_release(route->connection->client, route->buffer);
  route->buffer = 0;
  route->copy = NULL;
}

void d4r_route_release(d4r_route* route) {
  if (!route || atomic_fetch_sub(&route->references, 1) > 1) return;
  if (route->buffer) {
    D4R_HOLD(&route->connection->lock);
    d4r_route_leave_daemon(route);
  }
  for (int way = 0; way < D4R_WAYS; ++way) {
    for (int family = 0; family < D4R_MAX_FAMILIES; ++family) {
      d4r_crossing_destroy(route->gpu, &route->crossings[way][family]);
    }
  }
  d4r_gpu_buffer_destroy(route->gpu, &route->host);
  d4r_planes_destroy(route->gpu, &route->planes);
  free(route);
}

bool d4r_route_admit(d4r_route* route, uint32_t family, d4r_layer_outcome* outcome) {
  D4R_HOLD(&route->lock);
  if (!make_crossings(route, route->way, 1U << family, outcome)) return false;
  route->families |= 1U << family;
  return true;
}

void d4r_route_copy(const d4r_route* route, int role, uint32_t rows) {
  if (!route->copy) return;
  const d4r_plane* plane = &route->planes.of[role];
  uint8_t* ours = route->host.mapped + plane->offset;
  uint8_t* daemons = route->copy + plane->offset;
  memcpy(role == D4R_RING_OUTPUT ? ours : daemons, role == D4R_RING_OUTPUT ? daemons : ours,
         (size_t)plane->pitch * rows);
}
