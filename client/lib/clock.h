// Times are nanoseconds of CLOCK_MONOTONIC.
#pragma once

#include <stdint.h>
#include <time.h>

#define D4R_MILLISECOND INT64_C(1000000)
#define D4R_SECOND INT64_C(1000000000)

static inline int64_t d4r_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * D4R_SECOND + now.tv_nsec;
}
