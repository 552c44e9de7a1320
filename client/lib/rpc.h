// Unary gRPC calls over nghttp2, one at a time, without ever waiting: the owner polls `fd` for input.
#pragma once

#include <pb.h>
#include <stdbool.h>

#include "client/lib/error.h"

#define D4R_RPC_MESSAGE_BYTES 4096

typedef struct d4r_rpc {
  int fd;
  struct nghttp2_session* session;  // null while closed
  bool finished;
  bool out_of_memory;  // why the connection failed, if it has
  int code;            // grpc-status; -1 until it comes
  char message[400];
  uint8_t request[D4R_RPC_MESSAGE_BYTES];
  size_t request_bytes;
  size_t request_sent;
  uint8_t reply[D4R_RPC_MESSAGE_BYTES];
  size_t reply_bytes;
  uint8_t* large_reply;  // optional: the owner's memory, used in place of `reply`
  size_t large_reply_capacity;
} d4r_rpc;

// Takes over a connected, non-blocking socket, also on failure.
bool d4r_rpc_open(d4r_rpc* rpc, int fd);
// Does nothing if closed.
void d4r_rpc_close(d4r_rpc* rpc);

// `path` is "/package.Service/Method".
bool d4r_rpc_start(d4r_rpc* rpc, const char* path, const pb_msgdesc_t* type, const void* request);

// Moves what bytes it can. D4R_PENDING: call again when `fd` is readable. D4R_OK: `reply` is filled in.
// D4R_ERROR_NO_DAEMON: the connection is of no more use. Anything else is the daemon's refusal.
d4r_status d4r_rpc_finish(d4r_rpc* rpc, const pb_msgdesc_t* type, void* reply, d4r_error* error);
