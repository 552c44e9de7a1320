#include "client/adapters/ngx/parameters.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "client/adapters/ngx/log.h"

#define BUCKETS 128
#define MAX_NAMES 65536

typedef enum { NGX_SIGNED, NGX_UNSIGNED, NGX_REAL, NGX_POINTER } ngx_value_kind;

typedef struct {
  ngx_value_kind kind;
  uint64_t bits;  // of all but a real
  double real;
  uint32_t (*find_out)(const void* subject);  // if set, it gives `bits`
  const void* subject;
} value;

typedef struct ngx_entry {
  struct ngx_entry* next;
  value value;
  char name[];
} ngx_entry;

typedef struct ngx_map {
  ngx_parameters parameters;
  struct ngx_map* next;
  uint32_t count;
  ngx_entry* buckets[BUCKETS];
} ngx_map;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ngx_map* maps;

// Old games name a parameter by '#' and one byte.
static const char* const aliases[] = {
    [0x01] = "SuperSampling.Available",
    [0x10] = "Width",
    [0x11] = "Height",
    [0x12] = "OutWidth",
    [0x13] = "OutHeight",
    [0x14] = "Sharpness",
    [0x1e] = "Color",
    [0x22] = "Output",
    [0x25] = "Reset",
    [0x27] = "MotionVectors",
    [0x2c] = "MV.Scale.X",
    [0x2d] = "MV.Scale.Y",
    [0x30] = "SizeInBytes",
    [0x3d] = "Depth",
    [0x3e] = "DLSSOptimalSettingsCallback",
    [0x3f] = "PerfQualityValue",
    [0x44] = "Snippet.OptLevel",
    [0x45] = "Snippet.IsDevBranch",
};

static const char* full_name(const char* name) {
  if (name[0] != '#' || name[1] == 0 || name[2] != 0) return name;
  const uint8_t code = (uint8_t)name[1];
  return code < sizeof aliases / sizeof *aliases && aliases[code] ? aliases[code] : name;
}

// Where the name's entry is, or would be added.
static ngx_entry** find(ngx_map* map, const char* name) {
  uint32_t hash = 0;
  for (const char* letter = name; *letter; ++letter) hash = hash * 31 + (uint8_t)*letter;
  ngx_entry** link = &map->buckets[hash % BUCKETS];
  while (*link && strcmp((*link)->name, name) != 0) link = &(*link)->next;
  return link;
}

static void store(ngx_parameters* parameters, const char* name, value new_value) {
  if (!name) return;
  name = full_name(name);
  ngx_map* map = (ngx_map*)parameters;
  pthread_mutex_lock(&lock);
  ngx_entry** link = find(map, name);
  const size_t name_bytes = strlen(name) + 1;
  if (!*link && map->count < MAX_NAMES) {
    *link = calloc(1, sizeof(ngx_entry) + name_bytes);
    if (*link) memcpy((*link)->name, name, name_bytes);
    map->count += *link != NULL;
  }
  const bool stored = *link != NULL;
  if (stored) (*link)->value = new_value;
  pthread_mutex_unlock(&lock);
  if (!stored) ngx_log("a parameter was dropped: one object holds at most %d", MAX_NAMES);
}

static ngx_result load(const ngx_parameters* parameters, const char* name, const void* destination,
                       value* found) {
  if (!name || !destination) return NGX_INVALID_PARAMETER;
  pthread_mutex_lock(&lock);
  const ngx_entry* entry = *find((ngx_map*)parameters, full_name(name));
  if (entry) *found = entry->value;
  pthread_mutex_unlock(&lock);
  if (!entry) return NGX_UNSUPPORTED_PARAMETER;
  if (found->find_out) found->bits = found->find_out(found->subject);
  return NGX_SUCCESS;
}

static double as_real(value from) {
  if (from.kind == NGX_REAL) return from.real;
  return from.kind == NGX_SIGNED ? (double)(int64_t)from.bits : (double)from.bits;
}

// A real that no 64-bit integer holds becomes 0.
static uint64_t as_integer(value from) {
  if (from.kind != NGX_REAL) return from.bits;
  if (from.real >= 0 && from.real < 0x1p64) return (uint64_t)from.real;
  return from.real < 0 && from.real >= -0x1p63 ? (uint64_t)(int64_t)from.real : 0;
}

#define ANY_NUMBER (found.kind != NGX_POINTER)
#define ANY_ADDRESS (found.kind != NGX_REAL)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ACCESSORS(suffix, type, to_value, convertible, from_value)                                         \
  static void NGX_CALL set_##suffix(ngx_parameters* parameters, const char* name, type given) {            \
    store(parameters, name, to_value);                                                                     \
  }                                                                                                        \
  static ngx_result NGX_CALL get_##suffix(const ngx_parameters* parameters, const char* name, type* out) { \
    value found;                                                                                           \
    NGX_TRY(load(parameters, name, out, &found));                                                          \
    if (!(convertible)) return NGX_UNSUPPORTED_PARAMETER;                                                  \
    *out = (type)from_value(found);                                                                        \
    return NGX_SUCCESS;                                                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

ACCESSORS(u64, uint64_t, ((value){NGX_UNSIGNED, given}), true, as_integer)
ACCESSORS(uint, uint32_t, ((value){NGX_UNSIGNED, given}), ANY_NUMBER, as_integer)
ACCESSORS(int, int32_t, ((value){NGX_SIGNED, (uint64_t)given}), ANY_NUMBER, as_integer)
ACCESSORS(float, float, ((value){NGX_REAL, 0, given}), ANY_NUMBER, as_real)
ACCESSORS(double, double, ((value){NGX_REAL, 0, given}), ANY_NUMBER, as_real)
ACCESSORS(pointer, void*, ((value){NGX_POINTER, (uintptr_t)given}), ANY_ADDRESS, as_integer)

static void NGX_CALL reset(ngx_parameters* parameters) {
  ngx_map* map = (ngx_map*)parameters;
  pthread_mutex_lock(&lock);
  for (int i = 0; i < BUCKETS; ++i) {
    while (map->buckets[i]) {
      ngx_entry* entry = map->buckets[i];
      map->buckets[i] = entry->next;
      free(entry);
    }
  }
  map->count = 0;
  pthread_mutex_unlock(&lock);
}

static const ngx_parameter_table table = {
    .set_u64 = set_u64,
    .set_float = set_float,
    .set_double = set_double,
    .set_uint = set_uint,
    .set_int = set_int,
    .set_d3d11 = set_pointer,
    .set_d3d12 = set_pointer,
    .set_pointer = set_pointer,
    .get_u64 = get_u64,
    .get_float = get_float,
    .get_double = get_double,
    .get_uint = get_uint,
    .get_int = get_int,
    .get_d3d11 = get_pointer,
    .get_d3d12 = get_pointer,
    .get_pointer = get_pointer,
    .reset = reset,
};

ngx_parameters* ngx_parameters_create(void) {
  ngx_map* map = calloc(1, sizeof *map);
  if (!map) return NULL;
  map->parameters.table = &table;
  pthread_mutex_lock(&lock);
  map->next = maps;
  maps = map;
  pthread_mutex_unlock(&lock);
  return &map->parameters;
}

bool ngx_parameters_destroy(ngx_parameters* parameters) {
  pthread_mutex_lock(&lock);
  ngx_map** link = &maps;
  while (*link && &(*link)->parameters != parameters) link = &(*link)->next;
  ngx_map* map = *link;
  if (map) *link = map->next;
  pthread_mutex_unlock(&lock);
  if (!map) return false;
  reset(parameters);
  free(map);
  return true;
}

void ngx_set_on_demand(ngx_parameters* parameters, const char* name,
                       uint32_t (*find_out)(const void* subject), const void* subject) {
  store(parameters, name, (value){NGX_UNSIGNED, .find_out = find_out, .subject = subject});
}

uint32_t ngx_get_uint(const ngx_parameters* parameters, const char* name, uint32_t otherwise) {
  uint32_t found = 0;
  return parameters->table->get_uint(parameters, name, &found) == NGX_SUCCESS ? found : otherwise;
}

float ngx_get_float(const ngx_parameters* parameters, const char* name, float otherwise) {
  float found = 0;
  return parameters->table->get_float(parameters, name, &found) == NGX_SUCCESS ? found : otherwise;
}

void* ngx_get_resource(const ngx_parameters* parameters, const char* name) {
  const ngx_parameter_table* getters = parameters->table;
  void* found = ngx_get_pointer(parameters, name);
  if (found || getters == &table) return found;
  if (getters->get_d3d12(parameters, name, &found) == NGX_SUCCESS && found) return found;
  return getters->get_d3d11(parameters, name, &found) == NGX_SUCCESS ? found : NULL;
}

void* ngx_get_pointer(const ngx_parameters* parameters, const char* name) {
  void* found = NULL;
  return parameters->table->get_pointer(parameters, name, &found) == NGX_SUCCESS ? found : NULL;
}
