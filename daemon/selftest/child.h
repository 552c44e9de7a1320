// Runs a program that may crash or hang.
#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace d4r {

struct ChildOutcome {
  bool timed_out = false;
  int signal = 0;     // that ended it, if any
  int exit_code = 0;  // otherwise
  // The last 64 KiB of each.
  std::string out;
  std::string err;
};

// Blocks. The child is killed at the deadline, once `cancelled` is set, or if the calling thread ends first.
absl::StatusOr<ChildOutcome> RunChild(const std::vector<std::string>& command,
                                      std::chrono::milliseconds timeout,
                                      const std::atomic<bool>* cancelled = nullptr);

// "; it said: " and the end of its standard error, made printable; or nothing.
std::string LastWords(const ChildOutcome& child);

}  // namespace d4r
