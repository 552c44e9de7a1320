#include "client/lib/registration.h"

#include <stdlib.h>
#include <string.h>

#include "proto/d4r.nanopb.h"
#include "proto/launch.h"

#define METHOD(name) "/d4r.v1.Control/" name

#define COPY_ARRAY(to, from)                                   \
  do {                                                         \
    static_assert(sizeof(to) == sizeof(from), "sizes differ"); \
    memcpy(to, from, sizeof(to));                              \
  } while (false)

#define COPY_VARIABLE(field, name) (field).size = copy_variable((field).bytes, sizeof(field).bytes, name)

static_assert((int)D4R_MEMORY_GPU == (int)d4r_v1_MemoryKind_MEMORY_KIND_GPU &&
                  (int)D4R_MEMORY_GPU_VULKAN == (int)d4r_v1_MemoryKind_MEMORY_KIND_GPU_VULKAN,
              "kinds are passed by number");

static pb_size_t copy_variable(pb_byte_t* bytes, size_t capacity, const char* name) {
  const char* value = getenv(name);
  if (!value) return 0;
  const size_t size = strnlen(value, capacity);
  memcpy(bytes, value, size);
  return (pb_size_t)size;
}

bool d4r_hello_start(d4r_client* client) {
  d4r_v1_HelloRequest request = {
      .has_version = true,
      .version = {.release = D4R_RELEASE, .protocol = D4R_PROTOCOL, .oldest_protocol = D4R_OLDEST_PROTOCOL},
      .has_launch = true,
  };
  COPY_VARIABLE(request.launch.app_id, D4R_APP_ID_VARIABLE);
  COPY_VARIABLE(request.launch.engine, D4R_ENGINE_VARIABLE);
  COPY_VARIABLE(request.launch.split, D4R_SPLIT_VARIABLE);
  COPY_VARIABLE(request.launch.label, D4R_LABEL_VARIABLE);
  COPY_VARIABLE(request.launch.sharpness, D4R_SHARPNESS_VARIABLE);
  COPY_ARRAY(request.token, client->link.token);
  COPY_ARRAY(request.pci_address, client->pci_address);
  request.name.size = (pb_size_t)strnlen(client->name, sizeof request.name.bytes);
  memcpy(request.name.bytes, client->name, request.name.size);
  return d4r_rpc_start(&client->link.rpc, METHOD("Hello"), d4r_v1_HelloRequest_fields, &request);
}

d4r_status d4r_hello_finish(d4r_client* client, d4r_error* error) {
  d4r_v1_HelloReply reply = d4r_v1_HelloReply_init_zero;
  const d4r_status status = d4r_rpc_finish(&client->link.rpc, d4r_v1_HelloReply_fields, &reply, error);
  if (status != D4R_OK) return status;
  d4r_daemon_info* daemon = &client->link.daemon;
  daemon->is_gpu = reply.device.is_gpu;
  daemon->fell_back_to_cpu = reply.fell_back_to_cpu;
  daemon->lacks_denoiser = reply.lacks_denoiser;
  COPY_ARRAY(daemon->version, reply.version.release);
  COPY_ARRAY(daemon->backend, reply.device.backend);
  COPY_ARRAY(daemon->device, reply.device.name);
  COPY_ARRAY(daemon->pci_address, reply.device.pci_address);
  return D4R_OK;
}

static bool start_buffer(d4r_link* link, const d4r_buffer_state* buffer) {
  d4r_v1_AddBufferRequest request = {
      .id = buffer->object.id, .kind = (d4r_v1_MemoryKind)buffer->kind, .bytes = buffer->bytes};
  COPY_ARRAY(request.token, link->token);
  COPY_ARRAY(request.vulkan_uuids, buffer->vulkan_uuids);
  return d4r_rpc_start(&link->rpc, METHOD("AddBuffer"), d4r_v1_AddBufferRequest_fields, &request);
}

static bool start_view(d4r_link* link, const d4r_view_state* view) {
  const d4r_view_desc* desc = &view->desc;
  d4r_v1_AddViewRequest request = {
      .id = view->object.id,
      .has_output = true,
      .output = {desc->output_width, desc->output_height},
      .has_max_render = true,
      .max_render = {desc->max_render_width, desc->max_render_height},
      .ldr = desc->flags & D4R_VIEW_LDR,
      .depth_inverted = desc->flags & D4R_VIEW_DEPTH_INVERTED,
      .motion_jittered = desc->flags & D4R_VIEW_MOTION_JITTERED,
      .motion_at_output_size = desc->flags & D4R_VIEW_MOTION_AT_OUTPUT_SIZE,
      .alpha = desc->flags & D4R_VIEW_ALPHA,
      .engine_is_wish = desc->flags & D4R_VIEW_ENGINE_IS_WISH,
  };
  COPY_ARRAY(request.token, link->token);
  COPY_ARRAY(request.engine, view->engine);
  return d4r_rpc_start(&link->rpc, METHOD("AddView"), d4r_v1_AddViewRequest_fields, &request);
}

bool d4r_registration_start(d4r_client* client, const d4r_object* object) {
  return object->is_view ? start_view(&client->link, (const d4r_view_state*)object)
                         : start_buffer(&client->link, (const d4r_buffer_state*)object);
}

d4r_status d4r_registration_finish(d4r_client* client, d4r_object* object, d4r_error* error) {
  if (!object || !object->is_view) {
    d4r_v1_AddBufferReply empty;  // which skips the fields of any reply
    return d4r_rpc_finish(&client->link.rpc, d4r_v1_AddBufferReply_fields, &empty, error);
  }
  d4r_v1_AddViewReply reply = d4r_v1_AddViewReply_init_zero;
  const d4r_status status = d4r_rpc_finish(&client->link.rpc, d4r_v1_AddViewReply_fields, &reply, error);
  if (status != D4R_OK) return status;
  d4r_view_info* info = &((d4r_view_state*)object)->info;
  info->device_bytes = reply.device_bytes;
  info->stage_count = reply.stage_names_count;
  COPY_ARRAY(info->engine, reply.engine);
  COPY_ARRAY(info->stage_names, reply.stage_names);
  return D4R_OK;
}
