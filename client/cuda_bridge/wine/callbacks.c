// The calls that give the driver a function of the program. Each such function gets a thunk for good, so its
// data passes unchanged, and a graph may call it any number of times.
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

#include "client/cuda_bridge/wine/dll.h"

#define MAX_CALLBACKS 256

WINDOWS void* CreateThread(void* security, size_t stack_bytes, uint32_t(WINDOWS* run)(void*), void* argument,
                           uint32_t flags, uint32_t* id);
WINDOWS int CloseHandle(void* handle);
WINDOWS void* LoadLibraryA(const char* name);

typedef WINDOWS void program_function(uint64_t, uint64_t, uint64_t, uint64_t);

static struct {
  program_function* function;
  d4r_caller caller;
} callbacks[MAX_CALLBACKS];
static pthread_mutex_t callbacks_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool ended;

// ---- The relay: a Windows thread that makes the calls of the driver's threads, one at a time ----

// It takes no lock, since Windows ends it wherever it is when the program exits.
static struct {
  bool started;
  pthread_mutex_t turn;
  sem_t asked;
  sem_t answered;
  program_function* function;
  const uint64_t* arguments;
} relay = {.turn = PTHREAD_MUTEX_INITIALIZER};

static void wait_for(sem_t* semaphore) {
  while (sem_wait(semaphore) != 0) continue;  // Wine signals its threads
}

static WINDOWS uint32_t run_relay(void* unused) {
  (void)unused;
  for (wait_for(&relay.asked); !ended; wait_for(&relay.asked)) {
    relay.function(relay.arguments[0], relay.arguments[1], relay.arguments[2], relay.arguments[3]);
    sem_post(&relay.answered);
  }
  return 0;
}

static bool start_relay(void) {
  if (relay.started) return true;
  sem_init(&relay.asked, 0, 0);
  sem_init(&relay.answered, 0, 0);
  void* thread = CreateThread(NULL, 0, run_relay, NULL, 0, NULL);
  if (!thread) return false;
  CloseHandle(thread);
  return relay.started = true;
}

void d4r_end_callbacks(void) {
  ended = true;
  if (relay.started) sem_post(&relay.answered);
}

// ---- Thunks ----

__attribute__((used, visibility("hidden"))) void d4r_call_back(uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                                               unsigned index) {
  if (callbacks[index].caller == D4R_PROGRAMS_THREAD) {
    if (!ended) callbacks[index].function(a, b, c, d);
    return;
  }
  const uint64_t arguments[] = {a, b, c, d};
  pthread_mutex_lock(&relay.turn);
  if (!ended) {
    relay.function = callbacks[index].function;
    relay.arguments = arguments;
    sem_post(&relay.asked);
    wait_for(&relay.answered);
  }
  pthread_mutex_unlock(&relay.turn);
}

// Each passes its index as the fifth argument.
__asm__(".pushsection .text\n"
        ".balign " TEXT_OF(THUNK_BYTES) "\n"
        "d4r_callback_thunks:\n"
        ".set index, 0\n"
        ".rept " TEXT_OF(MAX_CALLBACKS) "\n"
        "  mov $index, %r8d\n"
        "  jmp d4r_call_back\n"
        "  .balign " TEXT_OF(THUNK_BYTES) "\n"
        "  .set index, index + 1\n"
        ".endr\n"
        ".popsection\n");

extern __attribute__((visibility("hidden"))) char d4r_callback_thunks[];

d4r_cu_result d4r_callback_for(void* function, d4r_caller caller, void** callback) {
  *callback = NULL;
  if (!function) return 0;
  pthread_mutex_lock(&callbacks_lock);
  size_t index = 0;
  while (index < MAX_CALLBACKS && callbacks[index].function &&
         (callbacks[index].function != function || callbacks[index].caller != caller)) {
    ++index;
  }
  const bool has_room = index < MAX_CALLBACKS && (caller == D4R_PROGRAMS_THREAD || start_relay());
  const bool is_new = has_room && !callbacks[index].function;
  if (is_new) {
    callbacks[index].function = function;
    callbacks[index].caller = caller;
  }
  pthread_mutex_unlock(&callbacks_lock);
  if (!has_room) {
    (void)fprintf(stderr, "d4r: nvcuda.dll has no thread for callbacks, or has %d different ones\n",
                  MAX_CALLBACKS);
    return D4R_CU_OUT_OF_MEMORY;
  }
  if (is_new && index == 0) LoadLibraryA("nvcuda.dll");  // for good, to be told when the program exits
  *callback = d4r_callback_thunks + THUNK_BYTES * index;
  return 0;
}

// ---- The entry points ----

static d4r_cu_result enqueue(const char* name, void* stream, void* function, void* data, unsigned flags) {
  const d4r_cu_result result = d4r_callback_for(function, D4R_DRIVERS_THREAD, &function);
  return result != 0 ? result
                     : ((d4r_cu_result (*)(void*, void*, void*, unsigned))d4r_find_in_bridge(name))(
                           stream, function, data, flags);
}

WINDOWS d4r_cu_result cuLaunchHostFunc(void* stream, void* function, void* data) {
  return enqueue(__func__, stream, function, data, 0);
}

WINDOWS d4r_cu_result cuLaunchHostFunc_ptsz(void* stream, void* function, void* data) {
  return enqueue(__func__, stream, function, data, 0);
}

WINDOWS d4r_cu_result cuStreamAddCallback(void* stream, void* function, void* data, unsigned flags) {
  return enqueue(__func__, stream, function, data, flags);
}

WINDOWS d4r_cu_result cuStreamAddCallback_ptsz(void* stream, void* function, void* data, unsigned flags) {
  return enqueue(__func__, stream, function, data, flags);
}
