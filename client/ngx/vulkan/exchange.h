// A feature's view in the daemon, and the way that its planes get there and back: the daemon either imports
// the Vulkan buffer, or has a buffer of its own to which the host copies them. Each call takes the client's
// lock.
#pragma once

#include "client/ngx/vulkan/buffer.h"
#include "client/ngx/vulkan/layout.h"

typedef struct ngx_exchange {
  ngx_device* device;
  ngx_layout layout;
  ngx_buffer planes;

  d4r_view view;
  d4r_view_words words;
  d4r_buffer buffer;
  uint8_t* copy;  // of one set; null if the daemon has the planes themselves
  uint64_t daemon_bytes;

  uint32_t submitted;
  int64_t last_duration;
  d4r_status last_status;
  char last_engine[32];
  bool doubtful;  // a frame has failed in a way that may mean that the daemon refuses the planes
} ngx_exchange;

// Succeeds with no daemon too. After a failure, disconnect it and destroy `planes`.
ngx_result ngx_exchange_open(ngx_device* device, const ngx_layout* layout, ngx_exchange* exchange);
// Leaves `planes`, which the GPU may still use.
void ngx_exchange_disconnect(ngx_exchange* exchange);

typedef struct ngx_job {
  d4r_frame frame;  // without its images
  uint32_t roles;   // a bit for each image that was staged
} ngx_job;

// A set's inputs are there once `*staged` has reached `ticket`.
typedef struct ngx_inputs {
  uint32_t set;
  const uint32_t* staged;
  uint32_t ticket;
} ngx_inputs;

// Upscales a set's inputs into its output, and calls `finish` as early as it can, by the deadline at the
// latest.
void ngx_exchange_run(ngx_exchange* exchange, const ngx_job* job, ngx_inputs inputs,
                      void (*finish)(void* argument, bool neural), void* argument);

// True if a daemon that came after the opening cannot import the planes. Quick unless a frame has just
// failed.
bool ngx_exchange_is_refused(ngx_exchange* exchange);
