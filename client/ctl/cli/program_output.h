// What another program prints.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <vector>

namespace d4r::ctl {

// A file in memory, which has a path in this process.
class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { close(fd_); }

  int fd() const { return fd_; }
  std::string path() const { return "/proc/self/fd/" + std::to_string(fd_); }

 private:
  int fd_ = memfd_create("d4r-scratch", MFD_CLOEXEC);
};

// Its standard output whatever its exit status, or a line that says why there is none.
std::string OutputOf(std::vector<const char*> command);

}  // namespace d4r::ctl
