#include "client/lib/rpc.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <nghttp2/nghttp2.h>
#include <pb_decode.h>
#include <pb_encode.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// A gRPC message starts with a byte that says "not compressed" and a big-endian length.
#define PREFIX_BYTES 5

static ssize_t on_send(nghttp2_session* session, const uint8_t* data, size_t bytes, int flags, void* user) {
  (void)session, (void)flags;
  // One small call cannot fill a socket, so a full one counts as broken.
  const ssize_t sent = send(((d4r_rpc*)user)->fd, data, bytes, MSG_DONTWAIT | MSG_NOSIGNAL);
  return sent < 0 ? NGHTTP2_ERR_CALLBACK_FAILURE : sent;
}

static ssize_t on_body_wanted(nghttp2_session* session, int32_t stream, uint8_t* to, size_t room,
                              uint32_t* flags, nghttp2_data_source* source, void* user) {
  (void)session, (void)stream, (void)source;
  d4r_rpc* rpc = user;
  const size_t left = rpc->request_bytes - rpc->request_sent;
  const size_t bytes = left < room ? left : room;
  memcpy(to, rpc->request + rpc->request_sent, bytes);
  rpc->request_sent += bytes;
  if (bytes == left) *flags |= NGHTTP2_DATA_FLAG_EOF;
  return (ssize_t)bytes;
}

static void percent_decode(const uint8_t* from, size_t bytes, char* to, size_t capacity) {
  size_t length = 0;
  for (size_t i = 0; i < bytes && length + 1 < capacity; ++i) {
    if (from[i] == '%' && i + 2 < bytes && isxdigit(from[i + 1]) && isxdigit(from[i + 2])) {
      const char digits[] = {(char)from[i + 1], (char)from[i + 2], 0};
      to[length++] = (char)strtol(digits, NULL, 16);
      i += 2;
    } else {
      to[length++] = (char)from[i];
    }
  }
  to[length] = 0;
}

// nghttp2 ends names and values with a zero.
static int on_header(nghttp2_session* session, const nghttp2_frame* frame, const uint8_t* name,
                     size_t name_bytes, const uint8_t* value, size_t value_bytes, uint8_t flags, void* user) {
  (void)session, (void)frame, (void)name_bytes, (void)flags;
  d4r_rpc* rpc = user;
  if (strcmp((const char*)name, "grpc-status") == 0) {
    rpc->code = (int)strtol((const char*)value, NULL, 10);
  } else if (strcmp((const char*)name, "grpc-message") == 0) {
    percent_decode(value, value_bytes, rpc->message, sizeof rpc->message);
  }
  return 0;
}

static uint8_t* reply_of(d4r_rpc* rpc) { return rpc->large_reply ? rpc->large_reply : rpc->reply; }

static int on_data(nghttp2_session* session, uint8_t flags, int32_t stream, const uint8_t* data, size_t bytes,
                   void* user) {
  (void)session, (void)flags, (void)stream;
  d4r_rpc* rpc = user;
  const size_t capacity = rpc->large_reply ? rpc->large_reply_capacity : sizeof rpc->reply;
  if (bytes > capacity - rpc->reply_bytes) return NGHTTP2_ERR_CALLBACK_FAILURE;
  memcpy(reply_of(rpc) + rpc->reply_bytes, data, bytes);
  rpc->reply_bytes += bytes;
  return 0;
}

static int on_stream_close(nghttp2_session* session, int32_t stream, uint32_t code, void* user) {
  (void)session, (void)stream, (void)code;
  ((d4r_rpc*)user)->finished = true;
  return 0;
}

bool d4r_rpc_open(d4r_rpc* rpc, int fd) {
  rpc->fd = fd;
  rpc->out_of_memory = false;
  nghttp2_session_callbacks* callbacks = NULL;
  if (nghttp2_session_callbacks_new(&callbacks) == 0) {
    nghttp2_session_callbacks_set_send_callback(callbacks, on_send);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    if (nghttp2_session_client_new(&rpc->session, callbacks, rpc) != 0) rpc->session = NULL;
    nghttp2_session_callbacks_del(callbacks);
  }
  if (!rpc->session) {
    close(fd);
  } else if (nghttp2_submit_settings(rpc->session, NGHTTP2_FLAG_NONE, NULL, 0) != 0) {
    d4r_rpc_close(rpc);
  }
  return rpc->session != NULL;
}

void d4r_rpc_close(d4r_rpc* rpc) {
  if (!rpc->session) return;
  nghttp2_session_del(rpc->session);
  rpc->session = NULL;
  close(rpc->fd);
}

// nghttp2 reports some failures of malloc as faults of the protocol. errno must be cleared first.
static bool succeeded(d4r_rpc* rpc, ssize_t result) {
  rpc->out_of_memory |= errno == ENOMEM;
  return result >= 0;
}

static nghttp2_nv header(const char* name, const char* value) {
  return (nghttp2_nv){(uint8_t*)name, (uint8_t*)value, strlen(name), strlen(value), NGHTTP2_NV_FLAG_NONE};
}

bool d4r_rpc_start(d4r_rpc* rpc, const char* path, const pb_msgdesc_t* type, const void* request) {
  pb_ostream_t out = pb_ostream_from_buffer(rpc->request + PREFIX_BYTES, sizeof rpc->request - PREFIX_BYTES);
  if (!pb_encode(&out, type, request)) return false;
  const uint32_t length = htonl((uint32_t)out.bytes_written);
  rpc->request[0] = 0;
  memcpy(rpc->request + 1, &length, sizeof length);
  rpc->request_bytes = PREFIX_BYTES + out.bytes_written;
  rpc->request_sent = 0;
  rpc->reply_bytes = 0;
  rpc->finished = false;
  rpc->code = -1;
  rpc->message[0] = 0;

  const nghttp2_nv headers[] = {
      header(":method", "POST"), header(":scheme", "http"),
      header(":path", path),     header(":authority", "localhost"),
      header("te", "trailers"),  header("content-type", "application/grpc"),
  };
  const nghttp2_data_provider body = {.read_callback = on_body_wanted};
  const size_t count = sizeof headers / sizeof headers[0];
  errno = 0;
  return succeeded(rpc, nghttp2_submit_request(rpc->session, NULL, headers, count, &body, NULL)) &&
         succeeded(rpc, nghttp2_session_send(rpc->session));
}

// Reads once, so that a peer that never stops talking cannot keep the caller from its deadline.
static bool exchange(d4r_rpc* rpc) {
  uint8_t input[D4R_RPC_MESSAGE_BYTES];
  const ssize_t bytes = recv(rpc->fd, input, sizeof input, MSG_DONTWAIT);
  if (bytes < 0) return errno == EAGAIN;
  errno = 0;
  return bytes > 0 && succeeded(rpc, nghttp2_session_mem_recv(rpc->session, input, (size_t)bytes)) &&
         succeeded(rpc, nghttp2_session_send(rpc->session));
}

d4r_status d4r_rpc_finish(d4r_rpc* rpc, const pb_msgdesc_t* type, void* reply, d4r_error* error) {
  if (!exchange(rpc) || (rpc->finished && rpc->code < 0)) {
    return d4r_fail(error, D4R_ERROR_NO_DAEMON,
                    rpc->out_of_memory ? "d4rd cannot be called: out of memory" : "d4rd broke off a call");
  }
  if (!rpc->finished) return D4R_PENDING;
  if (rpc->code != 0) return d4r_fail(error, d4r_status_from_code((uint32_t)rpc->code), "%s", rpc->message);

  if (rpc->reply_bytes >= PREFIX_BYTES && reply_of(rpc)[0] == 0) {
    pb_istream_t in = pb_istream_from_buffer(reply_of(rpc) + PREFIX_BYTES, rpc->reply_bytes - PREFIX_BYTES);
    if (pb_decode(&in, type, reply)) return D4R_OK;
  }
  return d4r_fail(error, D4R_ERROR_NO_DAEMON, "d4rd sent a reply that cannot be read");
}
