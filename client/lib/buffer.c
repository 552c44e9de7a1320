// The d4r_buffer_* calls.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/lib/link.h"
#include "client/lib/memfd.h"
#include "proto/bounds.h"

d4r_buffer_state* d4r_find_buffer(const d4r_client* client, d4r_buffer id) {
  for (uint32_t i = 0; i < client->buffer_count; ++i) {
    if (client->buffers[i]->object.id == id) return client->buffers[i];
  }
  return NULL;
}

void d4r_remove_buffer(d4r_client* client, d4r_buffer_state* buffer) {
  uint32_t index = 0;
  while (client->buffers[index] != buffer) ++index;
  client->buffers[index] = client->buffers[--client->buffer_count];
  if (buffer->memory) munmap(buffer->memory, buffer->bytes);
  close(buffer->object.fd);
  free(buffer);
}

static d4r_status check_new_buffer(d4r_client* client, uint64_t bytes) {
  if (bytes == 0) return d4r_fail(&client->error, D4R_ERROR_INVALID_ARGUMENT, "a buffer of 0 bytes is empty");
  if (bytes > D4R_MAX_BUFFER_BYTES) {
    return d4r_fail(&client->error, D4R_ERROR_LIMIT,
                    "a buffer of %" PRIu64 " bytes is above the limit of %llu", bytes, D4R_MAX_BUFFER_BYTES);
  }
  if (client->buffer_count == D4R_MAX_BUFFERS) {
    return d4r_fail(&client->error, D4R_ERROR_LIMIT, "a client may have %d buffers; release one first",
                    D4R_MAX_BUFFERS);
  }
  return D4R_OK;
}

// Takes over `fd`, which stands for the description's, also on failure. Returns null with the client's error
// set.
static d4r_buffer_state* add_buffer(d4r_client* client, int fd, const d4r_import_desc* desc) {
  const d4r_memory_kind kind = desc->kind;
  const uint64_t bytes = desc->bytes;
  d4r_buffer_state* buffer = malloc(sizeof *buffer);
  if (!buffer) {
    d4r_fail_errno(&client->error, "cannot make a buffer");
    close(fd);
    return NULL;
  }
  *buffer = (d4r_buffer_state){.object = {.id = ++client->last_id, .fd = fd}, .kind = kind, .bytes = bytes};
  memcpy(buffer->vulkan_uuids, desc->vulkan_uuids, sizeof buffer->vulkan_uuids);
  client->buffers[client->buffer_count++] = buffer;
  if (kind == D4R_MEMORY_HOST) buffer->memory = d4r_memfd_map(&client->error, fd, bytes);
  if ((kind != D4R_MEMORY_HOST || buffer->memory) && d4r_link_add(client, &buffer->object) == D4R_OK) {
    return buffer;
  }
  d4r_remove_buffer(client, buffer);
  return NULL;
}

d4r_status d4r_buffer_create(d4r_client* client, uint64_t bytes, d4r_buffer* buffer, void** memory) {
  D4R_ENTER(client);
  d4r_error* error = &client->error;
  if (!buffer || !memory) return d4r_fail(error, D4R_ERROR_INVALID_ARGUMENT, "`buffer` or `memory` is null");
  *buffer = 0;
  *memory = NULL;
  if (check_new_buffer(client, bytes) != D4R_OK) return error->status;
  const int fd = d4r_memfd_create(error, "d4r-buffer", bytes);
  const d4r_import_desc desc = {.kind = D4R_MEMORY_HOST, .bytes = bytes};
  const d4r_buffer_state* made = fd < 0 ? NULL : add_buffer(client, fd, &desc);
  if (!made) return error->status;
  *buffer = made->object.id;
  *memory = made->memory;
  return D4R_OK;
}

d4r_status d4r_buffer_import(d4r_client* client, const d4r_import_desc* desc, d4r_buffer* buffer) {
  D4R_ENTER(client);
  d4r_error* error = &client->error;
  if (!buffer) return d4r_fail(error, D4R_ERROR_INVALID_ARGUMENT, "`buffer` is null");
  *buffer = 0;
  d4r_import_desc wanted;
  if (d4r_read_grown_struct(error, "d4r_import_desc", &wanted, sizeof wanted,
                            offsetof(d4r_import_desc, vulkan_uuids), desc) != D4R_OK ||
      check_new_buffer(client, wanted.bytes) != D4R_OK) {
    return error->status;
  }
  if (wanted.kind > D4R_MEMORY_GPU_VULKAN) {
    return d4r_fail(error, D4R_ERROR_INVALID_ARGUMENT, "memory kind %u is unknown", wanted.kind);
  }
  d4r_why why;
  if (wanted.kind == D4R_MEMORY_HOST && !d4r_check_memfd(wanted.fd, wanted.bytes, &why)) {
    return d4r_fail(error, D4R_ERROR_INVALID_ARGUMENT, "%s", why.text);
  }
  const int fd = fcntl(wanted.fd, F_DUPFD_CLOEXEC, 0);
  if (fd < 0 && errno == EBADF) {
    return d4r_fail(error, D4R_ERROR_INVALID_ARGUMENT, "descriptor %d is not open", wanted.fd);
  }
  if (fd < 0) return d4r_fail_errno(error, "cannot keep the descriptor");
  const d4r_buffer_state* made = add_buffer(client, fd, &wanted);
  if (!made) return error->status;
  *buffer = made->object.id;
  return D4R_OK;
}

d4r_status d4r_buffer_release(d4r_client* client, d4r_buffer buffer) {
  D4R_ENTER(client);
  d4r_buffer_state* found = d4r_find_buffer(client, buffer);
  if (!found) {
    return d4r_fail(&client->error, D4R_ERROR_NOT_FOUND, "buffer %" PRIu64 " is unknown or was released",
                    buffer);
  }
  d4r_link_release(client, &found->object);
  d4r_remove_buffer(client, found);
  return D4R_OK;
}
