// Adds a line to a launch's log, for d4rctl and the game's libraries alike. Plain C, for Linux.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/launch.h"

// Games may write the logs' folder, so the path may have become anything. Only a plain file with no other
// name is written, and none is made.
static inline void d4r_append_to_log_file(const char* path, const char* line, size_t bytes) {
  const int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  if (file < 0) return;
  struct statx about;
  if (statx(file, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &about) == 0 && S_ISREG(about.stx_mode) &&
      about.stx_nlink == 1 && about.stx_size < D4R_LOG_FILE_BYTES) {
    (void)!write(file, line, bytes);
  }
  close(file);
}
