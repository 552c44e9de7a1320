#include "client/ngx/vulkan/exchange.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "client/lib/clock.h"
#include "client/ngx/log.h"

// The `done` word comes two wake-ups before the daemon's answer. While the game's GPU stands still, that is
// worth a spin, if frames are as short as this.
#define LONGEST_SPIN (3 * D4R_MILLISECOND / 2)
#define STAGING_SPIN (D4R_MILLISECOND / 4)
#define STAGING_POLL (D4R_MILLISECOND / 10)

static ngx_result check(const ngx_exchange* exchange, d4r_status status) {
  return ngx_check(status, d4r_client_error(exchange->device->client));
}

// Returns the reason for a failure, or null.
static const char* import_planes(const ngx_exchange* exchange, d4r_buffer* buffer) {
  const d4r_import_desc desc = {.size = sizeof desc,
                                .kind = D4R_MEMORY_GPU_VULKAN,
                                .bytes = exchange->planes.allocated_bytes,
                                .fd = ngx_buffer_export(exchange->device, &exchange->planes)};
  if (desc.fd < 0) return "the Vulkan driver gives no descriptor";
  const d4r_status status = d4r_buffer_import(exchange->device->client, &desc, buffer);
  close(desc.fd);
  return status == D4R_OK ? NULL : d4r_client_error(exchange->device->client);
}

// Likewise.
static const char* share_planes(ngx_exchange* exchange) {
  const ngx_device* device = exchange->device;
  if (device->why_not_shared) return device->why_not_shared;
  d4r_daemon_info daemon = {.size = sizeof daemon};
  if (d4r_client_daemon_info(device->client, &daemon) == D4R_OK && !daemon.is_gpu)
    return "d4rd runs on the CPU";
  const uint64_t bytes = ngx_layout_bytes(&exchange->layout);
  if (ngx_buffer_create(device, bytes, NGX_ON_GPU_EXPORTED, &exchange->planes) != VK_SUCCESS) {
    return "the Vulkan driver has no memory to export";
  }
  return import_planes(exchange, &exchange->buffer);
}

static ngx_result connect_locked(ngx_exchange* exchange) {
  d4r_client* client = exchange->device->client;
  const ngx_layout* layout = &exchange->layout;
  d4r_client_connect(client);  // frames say why there is no daemon
  NGX_TRY(check(exchange, d4r_view_create(client, &layout->view, &exchange->view)));
  NGX_TRY(check(exchange, d4r_view_get_words(client, exchange->view, &exchange->words)));
  d4r_view_info info = {.size = sizeof info};
  if (d4r_view_get_info(client, exchange->view, &info) == D4R_OK) exchange->daemon_bytes = info.device_bytes;

  const char* why_not = share_planes(exchange);
  if (!why_not) {
    ngx_log("Vulkan frames stay in GPU memory");
    return NGX_SUCCESS;
  }
  ngx_log("Vulkan frames are copied through the host: %s", why_not);
  ngx_buffer_destroy(exchange->device, &exchange->planes);
  NGX_TRY(ngx_vulkan_check(
      ngx_buffer_create(exchange->device, ngx_layout_bytes(layout), NGX_ON_HOST, &exchange->planes),
      "allocate the frames' memory"));
  return check(exchange, d4r_buffer_create(client, layout->input_bytes + layout->output_bytes,
                                           &exchange->buffer, (void**)&exchange->copy));
}

ngx_result ngx_exchange_open(ngx_device* device, const ngx_layout* layout, ngx_exchange* exchange) {
  *exchange = (ngx_exchange){.device = device, .layout = *layout, .words.size = sizeof exchange->words};
  const uint64_t larger =
      layout->input_bytes > layout->output_bytes ? layout->input_bytes : layout->output_bytes;
  if (layout->sets * larger > device->max_buffer_range) {
    return ngx_fail(NGX_OUT_OF_GPU_MEMORY, "the frames need a storage buffer of %llu bytes; Vulkan allows %u",
                    (unsigned long long)(layout->sets * larger), device->max_buffer_range);
  }
  pthread_mutex_lock(&device->client_lock);
  const ngx_result result = connect_locked(exchange);
  pthread_mutex_unlock(&device->client_lock);
  return result;
}

void ngx_exchange_disconnect(ngx_exchange* exchange) {
  ngx_device* device = exchange->device;
  pthread_mutex_lock(&device->client_lock);
  if (exchange->view) d4r_view_release(device->client, exchange->view);
  if (exchange->buffer) d4r_buffer_release(device->client, exchange->buffer);
  exchange->view = exchange->buffer = 0;
  pthread_mutex_unlock(&device->client_lock);
}

// Where the daemon has a plane.
static uint64_t daemon_offset(const ngx_exchange* exchange, ngx_role role, uint32_t set) {
  const ngx_layout* layout = &exchange->layout;
  if (!exchange->copy) return ngx_plane_offset(layout, role, set);
  return role == NGX_OUTPUT ? layout->input_bytes : layout->planes[role].offset;
}

static void copy_plane(const ngx_exchange* exchange, const d4r_frame* frame, ngx_role role, uint32_t set) {
  if (!exchange->copy) return;
  const ngx_layout* layout = &exchange->layout;
  const ngx_size size =
      ngx_size_of(role, &layout->view, (ngx_size){frame->render_width, frame->render_height});
  uint8_t* ours = exchange->planes.mapped + ngx_plane_offset(layout, role, set);
  uint8_t* daemons = exchange->copy + daemon_offset(exchange, role, set);
  const size_t bytes = (size_t)layout->planes[role].pitch * size.height;
  memcpy(role == NGX_OUTPUT ? ours : daemons, role == NGX_OUTPUT ? daemons : ours, bytes);
}

static d4r_frame lay_out(const ngx_exchange* exchange, const ngx_job* job, uint32_t set) {
  d4r_frame frame = job->frame;
  // The words also keep libd4r from scaling on the host what the GPU will scale.
  frame.flags |= D4R_FRAME_ORDER_BY_WORDS;
  d4r_image* const images[NGX_ROLES] = NGX_IMAGES_OF(frame);
  for (ngx_role role = 0; role < NGX_ROLES; ++role) {
    if (!(job->roles >> role & 1)) continue;
    const ngx_plane* plane = &exchange->layout.planes[role];
    *images[role] =
        (d4r_image){exchange->buffer, daemon_offset(exchange, role, set), plane->pitch, plane->format};
    if (role != NGX_OUTPUT) copy_plane(exchange, &frame, role, set);
  }
  return frame;
}

static uint32_t* word(const ngx_exchange* exchange, uint32_t offset) {
  return (uint32_t*)((uint8_t*)exchange->words.page + offset);
}

static bool is_staged(ngx_inputs inputs) {
  return (int32_t)(__atomic_load_n(inputs.staged, __ATOMIC_ACQUIRE) - inputs.ticket) >= 0;
}

// The GPU is at it already, and takes tens of microseconds.
static bool await_staging(ngx_inputs inputs, int64_t deadline) {
  for (const int64_t start = d4r_now(); !is_staged(inputs);) {
    const int64_t now = d4r_now();
    if (now > deadline) return false;
    if (now - start < STAGING_SPIN) {
      sched_yield();
    } else {
      nanosleep(&(struct timespec){0, STAGING_POLL}, NULL);
    }
  }
  return true;
}

static bool spin_until_written(const ngx_exchange* exchange, int64_t start) {
  if (!exchange->device->settings.same_frame || exchange->copy || exchange->last_duration > LONGEST_SPIN) {
    return false;
  }
  const uint32_t* done = word(exchange, exchange->words.done_offset);
  while (__atomic_load_n(done, __ATOMIC_ACQUIRE) != exchange->submitted) {
    if (d4r_now() - start > LONGEST_SPIN) return false;
    sched_yield();
  }
  return __atomic_load_n(word(exchange, exchange->words.written_offset), __ATOMIC_ACQUIRE) ==
         exchange->submitted;
}

static void log_change(ngx_exchange* exchange, d4r_status status, const char* engine) {
  if (status == exchange->last_status && strcmp(engine, exchange->last_engine) == 0) return;
  exchange->last_status = status;
  memcpy(exchange->last_engine, engine, sizeof exchange->last_engine);
  if (status == D4R_OK) {
    ngx_log("frames are upscaled by engine %s", engine);
    return;
  }
  ngx_log("frames are scaled plainly: %s", d4r_client_error(exchange->device->client));
  if (!exchange->copy && status != D4R_ERROR_NO_DAEMON && status != D4R_ERROR_TIMEOUT) {
    __atomic_store_n(&exchange->doubtful, true, __ATOMIC_RELAXED);
  }
}

void ngx_exchange_run(ngx_exchange* exchange, const ngx_job* job, ngx_inputs inputs,
                      void (*finish)(void* argument, bool neural), void* argument) {
  ngx_device* device = exchange->device;
  const int64_t patience = d4r_now() + device->settings.timeout_ms * D4R_MILLISECOND;
  if (exchange->copy && !await_staging(inputs, patience)) {
    finish(argument, false);
    return;
  }
  const d4r_frame frame = lay_out(exchange, job, inputs.set);
  // Another feature may be waiting for a daemon that does not answer.
  const struct timespec until = {patience / D4R_SECOND, patience % D4R_SECOND};
  if (pthread_mutex_clocklock(&device->client_lock, CLOCK_MONOTONIC, &until) != 0) {
    finish(argument, false);
    return;
  }

  const int64_t start = d4r_now();
  uint32_t* ready = word(exchange, exchange->words.ready_offset);
  if (is_staged(inputs)) __atomic_store_n(ready, exchange->submitted + 1, __ATOMIC_RELEASE);
  d4r_status status = d4r_frame_submit(device->client, exchange->view, &frame, &exchange->submitted);
  if (await_staging(inputs, patience) && status == D4R_OK) {
    __atomic_store_n(ready, exchange->submitted, __ATOMIC_RELEASE);
  }
  const bool early = status == D4R_OK && spin_until_written(exchange, start);
  if (early) finish(argument, true);
  const int64_t spun = d4r_now() - start;
  d4r_frame_result result = {.size = sizeof result};
  if (status == D4R_OK) status = d4r_frame_wait(device->client, exchange->view, exchange->submitted, &result);
  exchange->last_duration = early ? spun : d4r_now() - start;
  log_change(exchange, status, result.engine);
  pthread_mutex_unlock(&device->client_lock);
  if (early) return;
  if (status == D4R_OK) copy_plane(exchange, &frame, NGX_OUTPUT, inputs.set);
  finish(argument, status == D4R_OK);
}

bool ngx_exchange_is_refused(ngx_exchange* exchange) {
  if (!__atomic_exchange_n(&exchange->doubtful, false, __ATOMIC_RELAXED)) return false;
  ngx_device* device = exchange->device;
  pthread_mutex_lock(&device->client_lock);
  d4r_buffer second = 0;
  const bool refused = import_planes(exchange, &second) != NULL;
  if (!refused) d4r_buffer_release(device->client, second);
  pthread_mutex_unlock(&device->client_lock);
  return refused;
}
