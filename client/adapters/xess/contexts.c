#include "client/adapters/xess/contexts.h"

#include <stdlib.h>
#include <string.h>

#include "client/adapters/games_dll.h"
#include "client/adapters/platform.h"
#include "client/adapters/this_dll.h"
#include "client/log/lock.h"

#define TRIAL_SIDE 16

static d4r_mutex lock = D4R_MUTEX_INIT;
static xess_context* first;

// ---- Lines ----

static void deliver_warning(void* callback, const char* line) {
  ((xess_log_callback)callback)(line, XESS_LOG_WARNING);
}

static void deliver_error(void* callback, const char* line) {
  ((xess_log_callback)callback)(line, XESS_LOG_ERROR);
}

d4r_log_sink xess_log_sink(const xess_context* context, uint32_t level) {
  return (d4r_log_sink){level == XESS_LOG_ERROR ? deliver_error : deliver_warning,
                        context && context->log_level <= level ? context->log : NULL};
}

xess_result xess_fail(const xess_context* context, xess_result result, const char* format, ...) {
  const d4r_log_sink sink = xess_log_sink(context, XESS_LOG_ERROR);
  va_list arguments;
  va_start(arguments, format);
  d4r_log_list(&sink, format, arguments);
  va_end(arguments);
  return result;
}

static xess_result result_of(d4r_layer_status status) {
  switch (status) {
    case D4R_LAYER_BAD_ARGUMENT:
    case D4R_LAYER_BAD_FORMAT:
    case D4R_LAYER_BAD_USAGE:
      return XESS_BAD_ARGUMENT;
    case D4R_LAYER_NO_MEMORY:
      return XESS_NO_MEMORY;
    case D4R_LAYER_FAILED:
      return XESS_DEVICE_ERROR;
    default:
      return XESS_UNSUPPORTED_DEVICE;
  }
}

xess_result xess_report(const xess_context* context, const char* name, const d4r_layer_outcome* outcome) {
  if (outcome->status == D4R_LAYER_OK) return XESS_OK;
  return xess_fail(context, result_of(outcome->status), "%s: %s", name,
                   *outcome->message ? outcome->message : "it does not lead to d4r's Vulkan layer");
}

static xess_result refuse_pointer(const xess_context* context, const char* field, const void* memory) {
  return xess_fail(context, XESS_BAD_ARGUMENT, "%s is %s", field, memory ? "not a valid pointer" : "null");
}

xess_result xess_read(const xess_context* context, const char* field, void* to, const void* games,
                      size_t bytes) {
  if (!d4r_is_readable(games, bytes)) return refuse_pointer(context, field, games);
  memcpy(to, games, bytes);
  return XESS_OK;
}

xess_result xess_write(const xess_context* context, const char* field, void* games, const void* from,
                       size_t bytes) {
  if (!d4r_is_writable(games, bytes)) return refuse_pointer(context, field, games);
  memcpy(games, from, bytes);
  return XESS_OK;
}

// ---- The game's library ----

// Returns why there is none, or null.
static const char* load_own(HMODULE* found) {
  static d4r_mutex loading = D4R_MUTEX_INIT;
  static HMODULE module;
  static const char* fault;
  d4r_lock(&loading);
  wchar_t path[D4R_PATH_CHARS];
  if (!module && !fault) fault = d4r_load_games_dll(d4r_this_dll_path(path), true, &module);
  d4r_unlock(&loading);
  *found = module;
  return fault;
}

void* xess_own_function(const char* name) {
  HMODULE module;
  return load_own(&module) ? NULL : GetProcAddress(module, name);
}

// Returns why it makes none, or null.
static const char* create_in_own(const xess_creation* creation, void** handle) {
  HMODULE module;
  const char* fault = load_own(&module);
  if (fault) return fault;
  xess_result (*for_direct3d)(void*, void**) = xess_own_function(creation->function);
  xess_result (*for_vulkan)(void*, void*, void*, void**) = (void*)for_direct3d;
  if (!for_direct3d) return "the game's own DLL lacks the function";
  const xess_result result =
      creation->api == D4R_VULKAN
          ? for_vulkan(creation->instance, creation->physical_device, creation->device, handle)
          : for_direct3d(creation->device, handle);
  return result >= XESS_OK ? NULL : "it refuses the context";  // above 0 are warnings
}

// ---- Contexts ----

void xess_close_view(xess_context* context) {
  if (!context->view) return;
  d4r_graphics_call(&context->graphics, &(d4r_layer_call){.verb = D4R_LAYER_CLOSE, .view = context->view});
  context->view = 0;
}

// No size is known yet, so a small view shows whether an engine would serve.
static bool join(xess_context* context, const xess_creation* creation, bool needs_daemon,
                 d4r_layer_outcome* why) {
  if (!d4r_graphics_open(&context->graphics, creation->api, "the device", creation->device, NULL, why))
    return false;
  d4r_layer_call call = {
      .verb = D4R_LAYER_OPEN,
      .desc = {0, TRIAL_SIDE, TRIAL_SIDE, TRIAL_SIDE, TRIAL_SIDE, .needs_daemon = needs_daemon}};
  d4r_graphics_call(&context->graphics, &call);
  *why = call.outcome;
  context->view = call.view;
  xess_close_view(context);
  if (why->status != D4R_LAYER_OK) d4r_graphics_close(&context->graphics);
  return why->status == D4R_LAYER_OK;
}

// An engine is best, then the game's own upscaler, then plain scaling.
static xess_result find_server(xess_context* context, const xess_creation* creation) {
  d4r_log_event(D4R_EVENT_ADAPTER, "XeSS");
  d4r_layer_outcome why;
  if (join(context, creation, true, &why)) return XESS_OK;
  if (why.status != D4R_LAYER_BAD_ARGUMENT) {
    void* games = NULL;
    const char* fault = create_in_own(creation, &games);
    if (!fault) {
      d4r_log(NULL, "upscaling goes to the game's own XeSS: %s", why.message);
      d4r_log_event(D4R_EVENT_OWN, why.message);
      *context = (xess_context){.handle = games, .is_games = true};
      return XESS_OK;
    }
    d4r_log(NULL, "upscaling cannot go to the game's own XeSS: %s", fault);
    join(context, creation, false, &why);
  }
  return xess_report(NULL, creation->function, &why);
}

xess_result xess_context_create(const xess_creation* creation, void** handle) {
  XESS_TRY(xess_write(NULL, "phContext", (void*)handle, (void*)&(void*){NULL}, sizeof *handle));
  xess_context* context = malloc(sizeof *context);
  if (!context) return xess_fail(NULL, XESS_NO_MEMORY, "there is no memory for a context");
  *context = (xess_context){.handle = context,
                            .jitter_scale = {1, 1},
                            .motion_scale = {1, 1},
                            .exposure_multiplier = 1,
                            .mask_limit = 0.8f};
  const xess_result result = find_server(context, creation);
  if (result != XESS_OK) {
    free(context);
    return result;
  }
  *handle = context->handle;
  d4r_lock(&lock);
  context->next = first;
  first = context;
  d4r_unlock(&lock);
  return XESS_OK;
}

void xess_context_destroy(xess_context* context) {
  d4r_lock(&lock);
  xess_context** link = &first;
  while (*link != context) link = &(*link)->next;
  *link = context->next;
  d4r_unlock(&lock);
  xess_close_view(context);
  d4r_graphics_close(&context->graphics);
  free(context);
}

xess_context* xess_context_find(const void* handle) {
  d4r_lock(&lock);
  xess_context* found = first;
  while (found && found->handle != handle) found = found->next;
  d4r_unlock(&lock);
  if (!found) d4r_log(NULL, "hContext %s", handle ? "was never made, or is destroyed" : "is null");
  return found;
}
