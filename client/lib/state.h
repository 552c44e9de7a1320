// All that a client holds. Every call locks `lock` and lets go of it only to sleep or to scale a picture,
// which is when the watchdog gets its turn. The watchdog changes nothing but the views' flights.
#pragma once

#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

#include "client/lib/error.h"
#include "client/lib/rpc.h"
#include "proto/packet.h"
#include "proto/protocol.h"
#include "proto/ring.h"

#define D4R_NEVER INT64_MAX

// What buffers and views have in common: each new daemon must be told of them.
typedef struct d4r_object {
  uint64_t id;
  int fd;  // the buffer's memory or the view's ring
  bool is_view;
  bool registered;
  d4r_error refusal;  // D4R_OK unless the present daemon refused it
} d4r_object;

typedef struct d4r_buffer_state {
  d4r_object object;
  d4r_memory_kind kind;
  uint64_t bytes;
  uint8_t* memory;  // null for GPU memory
  uint8_t vulkan_uuids[32];
} d4r_buffer_state;

// One frame, from its submit until its slot is used again.
typedef struct d4r_flight {
  d4r_ring_request request;  // a copy that the daemon cannot change
  bool sent;                 // otherwise `outcome` was known at the submit
  bool wants_scaling;
  bool given_up;
  int64_t deadline;  // for the answer; once it is given up, for the daemon to let go of the output
  int64_t grace;     // how long that may take
  d4r_error outcome;
  d4r_frame_result result;
} d4r_flight;

typedef struct d4r_view_state {
  d4r_object object;
  d4r_view_desc desc;  // `engine` points at the array below
  char engine[32];
  d4r_view_info info;
  d4r_ring* ring;
  void* scale_scratch;
  d4r_flight flights[D4R_RING_SLOTS];
  uint32_t submitted;  // frames after `ended`, up to this one, are in flight
  uint32_t decided;    // those up to this one have their outcome
  uint32_t ended;
  uint32_t missed;  // for the next request
  uint32_t missed_late;
  float pause_ms;
  // A frame was given up and the daemon has not answered it yet, so no more are sent.
  bool stalled;
  uint32_t stalled_frame;
  int64_t stalled_since;
} d4r_view_state;

typedef enum d4r_link_step {
  D4R_LINK_DOWN,
  D4R_LINK_AWAIT_WELCOME,
  D4R_LINK_AWAIT_HELLO,
  D4R_LINK_AWAIT_REGISTRATION,
  D4R_LINK_IDLE,
} d4r_link_step;

typedef struct d4r_link {
  d4r_link_step step;
  int frames_fd;             // -1 while down
  const uint32_t* lifeline;  // as in packet.h; null while down, or if the daemon gave none
  d4r_rpc rpc;               // open only while there are calls to make
  uint8_t token[D4R_TOKEN_BYTES];
  // While awaiting: the deadline. Otherwise: when to connect again, or to offer refused objects again.
  int64_t due;
  uint64_t registering_id;
  bool registering_view;
  int64_t awaited_until;  // a daemon has said that it is moving to our GPU; 0 once it is back
  d4r_error failure;      // why the link last went down
  d4r_daemon_info daemon;
} d4r_link;

struct d4r_client {
  pthread_mutex_t lock;
  pid_t process;  // that made it
  char name[64];
  char pci_address[32];
  char socket_dir[PATH_MAX];
  int64_t frame_timeout;
  int64_t control_timeout;
  d4r_error error;
  d4r_link link;
  uint64_t last_id;
  uint32_t buffer_count;
  uint32_t view_count;
  d4r_buffer_state* buffers[D4R_MAX_BUFFERS];
  d4r_view_state* views[D4R_MAX_VIEWS];
};

static inline d4r_client* d4r_lock(d4r_client* client) {
  pthread_mutex_lock(&client->lock);
  return client;
}

static inline void d4r_unlock_at_exit(d4r_client** client) { pthread_mutex_unlock(&(*client)->lock); }

// A forked child's copy shares the parent's socket and rings, and its lock may be held by no thread.
static inline bool d4r_is_inherited(const d4r_client* client) { return client->process != getpid(); }

// Opens a public call: refuses a null or inherited client, and holds the lock to the end of the function.
#define D4R_ENTER(client)                                                                 \
  if (!(client)) return D4R_ERROR_INVALID_ARGUMENT;                                       \
  if (d4r_is_inherited(client)) {                                                         \
    return d4r_fail(&(client)->error, D4R_ERROR_INVALID_ARGUMENT,                         \
                    "this client is the parent process's; after fork(), create another"); \
  }                                                                                       \
  __attribute__((cleanup(d4r_unlock_at_exit), unused)) d4r_client* locked = d4r_lock(client)

// Null if there is none.
d4r_buffer_state* d4r_find_buffer(const d4r_client* client, d4r_buffer id);
d4r_view_state* d4r_find_view(const d4r_client* client, d4r_view id);
// The same, but sets the client's error.
d4r_view_state* d4r_require_view(d4r_client* client, d4r_view id);

// Forget an object without telling the daemon.
void d4r_remove_buffer(d4r_client* client, d4r_buffer_state* buffer);
void d4r_remove_view(d4r_client* client, d4r_view_state* view);
