// Makes the mistake that it is told to, so that a build that would miss it fails.
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static volatile int number = INT_MAX;
static char* volatile block;

static void* race(void* unused) {
  number = 0;
  return unused;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  block = malloc(1);
  if (strcmp(argv[1], "overrun") == 0) block[1] = 0;
  if (strcmp(argv[1], "overflow") == 0) number += 1;
  if (strcmp(argv[1], "leak") == 0) {
    for (int i = 0; i < 10; ++i) block = malloc(1);
  }
  if (strcmp(argv[1], "race") == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, race, NULL);
    for (int i = 0; i < 1000 || number != 0; ++i) continue;
    pthread_join(thread, NULL);
  }
  free(block);
  return 0;
}
