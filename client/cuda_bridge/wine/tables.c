// cuGetExportTable: the driver's private tables of functions, which the CUDA runtime needs. NVIDIA does not
// document them. Their names and shapes are as ZLUDA's dark_api and Wine's nvcuda have them.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cuda_bridge/wine/dll.h"

#define ID_BYTES 16
#define MAX_TABLE_BYTES 4096
#define MAX_LISTENERS 64

// ---- Values that are kept with a context ----

enum { kPut, kErase, kGet, kStorageEntries };

static void* const* drivers_storage;

// The driver calls `destroy` inside the call that ends the context, and `destroy` calls the driver.
static WINDOWS d4r_cu_result put_value(void* context, void* key, void* value, void* destroy) {
  const d4r_cu_result result = d4r_callback_for(destroy, D4R_PROGRAMS_THREAD, &destroy);
  if (result != 0) return result;
  return ((d4r_cu_result (*)(void*, void*, void*, void*))drivers_storage[kPut])(context, key, value, destroy);
}

// ---- Listeners for the end of a thread. Linux's drivers have no such table, or never call them. ----

typedef struct {
  WINDOWS void (*function)(uint32_t, void*);
  void* data;
} listener;

static listener listeners[MAX_LISTENERS];
static pthread_mutex_t listeners_lock = PTHREAD_MUTEX_INITIALIZER;

static WINDOWS d4r_cu_result add_listener(listener** handle, void* function, void* data) {
  if (!handle || !function) return D4R_CU_INVALID_VALUE;
  *handle = NULL;
  pthread_mutex_lock(&listeners_lock);
  for (listener* each = listeners; each < listeners + MAX_LISTENERS && !*handle; ++each) {
    if (!each->function) *(*handle = each) = (listener){function, data};
  }
  pthread_mutex_unlock(&listeners_lock);
  return *handle ? 0 : D4R_CU_OUT_OF_MEMORY;
}

// Needs no lock to be safe at the program's exit, when a thread may have ended while it held one.
static WINDOWS d4r_cu_result remove_listener(const listener* handle, void** data) {
  for (listener* each = listeners; each < listeners + MAX_LISTENERS; ++each) {
    if (each != handle || !each->function) continue;
    if (data) *data = each->data;
    __atomic_store_n(&each->function, NULL, __ATOMIC_RELEASE);
    return 0;
  }
  return D4R_CU_INVALID_VALUE;
}

void d4r_announce_thread_end(void) {
  for (size_t i = 0; i < MAX_LISTENERS; ++i) {
    pthread_mutex_lock(&listeners_lock);
    const listener each = listeners[i];
    pthread_mutex_unlock(&listeners_lock);
    if (each.function) each.function(0, each.data);
  }
}

static void* const listener_table[] = {(void*)(3 * sizeof(void*)), (void*)add_listener,
                                       (void*)remove_listener};

// ---- The tables ----

typedef enum {
  kPlain,        // its size in bytes, then functions of integers and pointers
  kDriverCheck,  // the same
  kStorage,
  kListeners,
} table_kind;

// Any other table might take callbacks, or hold data.
static struct {
  const char* id;
  table_kind kind;
  void** adapted;
} tables[] = {
    {"6bd5fb6c5bf4e74a8987d93912fd9df9", kPlain},        // the runtime's contexts and modules
    {"a094798c2e742e7493f20800200c0a66", kPlain},        // hooks for tools
    {"42d85a8123f6cb478298f6e78a3aecdc", kPlain},        // the tools' data for a thread
    {"0ca50b8c1004929a89a7d0df10e77286", kPlain},        // making a context
    {"b10541e1f7c7c74a9f64f223be99f1e2", kPlain},        // more attributes of a device
    {"263e88607cd2614392f6bbd5006dfa7e", kPlain},        // checks of a context
    {"21318c60971432488ca641ff7324c8f2", kPlain},        // purpose unknown
    {"6e163fbeb958444d835ce182aff1991e", kPlain},        // purpose unknown
    {"f8cff95121468b4eb9e2fb469e7c0dd9", kPlain},        // purpose unknown
    {"d4082055bde6704b8d34ba123c66e1f2", kDriverCheck},  // proof of the driver's origin
    {"c693336e1121df11a8c368f355d89593", kStorage},      // values kept with a context
    {"195bcbf4d67d024aacc51d29cea631ae", kListeners},    // for the end of a thread
};
static pthread_mutex_t tables_lock = PTHREAD_MUTEX_INITIALIZER;

static d4r_cu_result adapt(const uint8_t* id, table_kind kind, void*** adapted) {
  void* const* drivers = NULL;
  const d4r_cu_result result =
      ((d4r_cu_result (*)(void* const**, const void*))d4r_find_in_bridge("cuGetExportTable"))(&drivers, id);
  if (result != 0) return result;
  const size_t bytes = kind == kStorage ? kStorageEntries * sizeof(void*) : (uint32_t)(uintptr_t)drivers[0];
  if (bytes < sizeof(void*) || bytes > MAX_TABLE_BYTES) return D4R_CU_NOT_SUPPORTED;
  void** table = malloc(bytes);
  if (!table) return D4R_CU_OUT_OF_MEMORY;
  table[0] = kind == kStorage ? (void*)put_value : drivers[0];
  for (size_t i = 1; i < bytes / sizeof(void*); ++i) {
    table[i] = drivers[i] ? d4r_thunk_for(drivers[i]) : NULL;
    if (table[i] || !drivers[i]) continue;
    free(table);
    return D4R_CU_OUT_OF_MEMORY;
  }
  if (kind == kStorage) drivers_storage = drivers;
  // The driver signs its process, thread and tables. A Windows program sees other ones.
  if (kind == kDriverCheck)
    (void)fputs(
        "d4r: the program checks that nvcuda.dll is NVIDIA's own, as the CUDA runtime does from 11.6 on; "
        "that check fails\n",
        stderr);
  *adapted = table;
  return 0;
}

WINDOWS d4r_cu_result cuGetExportTable(const void** table, const uint8_t id[ID_BYTES]) {
  if (!table || !id) return D4R_CU_INVALID_VALUE;
  char text[2 * ID_BYTES + 1];
  for (size_t i = 0; i < ID_BYTES; ++i) (void)snprintf(text + 2 * i, sizeof "ff", "%02x", id[i]);
  *table = NULL;
  for (size_t i = 0; i < sizeof tables / sizeof *tables; ++i) {
    if (strcmp(tables[i].id, text) != 0) continue;
    if (tables[i].kind == kListeners) {
      *table = listener_table;
      return 0;
    }
    pthread_mutex_lock(&tables_lock);
    const d4r_cu_result result = tables[i].adapted ? 0 : adapt(id, tables[i].kind, &tables[i].adapted);
    *table = tables[i].adapted;
    pthread_mutex_unlock(&tables_lock);
    return result;
  }
  (void)fprintf(stderr, "d4r: nvcuda.dll does not know the private table %s\n", text);
  return D4R_CU_INVALID_VALUE;
}
