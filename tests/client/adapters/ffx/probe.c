// Lends its process to a test: it loads libraries, holds memory, makes graphics objects and calls functions.
// It knows nothing of FidelityFX's descriptors, so the tests state those on their own.
//
// Each line of the standard input is a command, whose answer is a line that starts with "= ".
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/client/adapters/ffx/probe.h"

#ifndef _WIN32
#include <pthread.h>
#endif

#define MOST_NUMBERS 64
#define JOB_NUMBERS 4

typedef uint32_t (*any_function)(uint64_t, uint64_t, uint64_t);
typedef uint32_t (*long_function)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

// What a test makes stays until the end.
int __lsan_is_turned_off(void) { return 1; }

static void print_message(uint32_t kind, const wchar_t* text) { printf("message %u %ls\n", kind, text); }

// `user` points at the number of blocks that are out. At -1 there is no memory.
static void* allocate(void* user, uint64_t bytes) {
  int64_t* blocks = user;
  if (*blocks < 0) return NULL;
  ++*blocks;
  return malloc(bytes);
}

static void release(void* user, void* memory) {
  --*(int64_t*)user;
  free(memory);
}

static uint64_t put(const char* hex) {
  uint8_t* memory = calloc(1, strlen(hex) / 2 + 1);
  for (size_t i = 0; hex[2 * i]; ++i) memory[i] = strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
  return (uintptr_t)memory;
}

typedef struct {
  const uint64_t* call;  // the function and its arguments
  uint64_t times;
  uint64_t failures;
} job;

static void* run_job(void* argument) {
  job* one = argument;
  for (uint64_t i = 0; i < one->times; ++i) {
    one->failures += ((any_function)one->call[0])(one->call[1], one->call[2], one->call[3]) != 0;
  }
  return NULL;
}

// Repeats calls, each on a thread of its own. Returns how many failed.
static uint64_t run_together(uint64_t times, const uint64_t* calls, size_t count) {
  job jobs[MOST_NUMBERS / JOB_NUMBERS];
  uint64_t failures = 0;
  for (size_t i = 0; i < count; ++i) jobs[i] = (job){calls + JOB_NUMBERS * i, times};
#ifdef _WIN32
  HANDLE threads[MOST_NUMBERS / JOB_NUMBERS];
  for (size_t i = 0; i < count; ++i) threads[i] = CreateThread(NULL, 0, (void*)run_job, &jobs[i], 0, NULL);
  WaitForMultipleObjects(count, threads, TRUE, INFINITE);
#else
  pthread_t threads[MOST_NUMBERS / JOB_NUMBERS];
  for (size_t i = 0; i < count; ++i) pthread_create(&threads[i], NULL, run_job, &jobs[i]);
  for (size_t i = 0; i < count; ++i) pthread_join(threads[i], NULL);
#endif
  for (size_t i = 0; i < count; ++i) failures += jobs[i].failures;
  return failures;
}

static uint64_t run(const char* verb, char* text) {
  uint64_t numbers[MOST_NUMBERS] = {0};
  size_t count = 0;
  char* rest = text;
  for (char* end; count < MOST_NUMBERS; rest = end, ++count) {
    numbers[count] = strtoull(rest, &end, 10);
    if (end == rest) break;
  }
  if (strcmp(verb, "load") == 0) return (uintptr_t)probe_load(text);
  if (strcmp(verb, "find") == 0) return (uintptr_t)probe_find((void*)numbers[0], rest + 1);
  if (strcmp(verb, "put") == 0) return put(text);
  if (strcmp(verb, "get") == 0) return *(const uint64_t*)numbers[0];
  if (strcmp(verb, "print") == 0) return puts((const char*)numbers[0]);
  if (strcmp(verb, "set") == 0) return *(uint64_t*)numbers[0] = numbers[1];
  if (strcmp(verb, "call") == 0)
    return ((long_function)numbers[0])(numbers[1], numbers[2], numbers[3], numbers[4], numbers[5],
                                       numbers[6]);
  if (strcmp(verb, "together") == 0) return run_together(numbers[0], numbers + 1, count / JOB_NUMBERS);
  if (strcmp(verb, "callback") == 0) return (uintptr_t)print_message;
  if (strcmp(verb, "allocate") == 0) return (uintptr_t)allocate;
  if (strcmp(verb, "release") == 0) return (uintptr_t)release;
  if (strcmp(verb, "vulkan") == 0) return probe_vulkan(text);
#ifdef _WIN32
  if (strcmp(verb, "d3d12") == 0) return probe_d3d12(rest + 1, numbers);
#endif
  probe_require(false, verb);
  return 0;
}

int main(void) {
#ifdef _WIN32
  (void)fclose(stderr);  // like a game without a console
#endif
  (void)setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
  char line[4096];
  while (fgets(line, sizeof line, stdin)) {
    line[strcspn(line, "\r\n")] = 0;
    char* text = line + strcspn(line, " ");
    if (*text) *text++ = 0;
    printf("= %" PRIu64 "\n", run(line, text));
    (void)fflush(stdout);
  }
  return 0;
}
