#include "daemon/server/containers.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cerrno>
#include <string>

#include "daemon/loop/unique_fd.h"

namespace d4r {
namespace {

constexpr int kPeerPidfd = 77;  // SO_PEERPIDFD, of Linux 6.5

// Another process may then have its number. Older kernels cannot tell.
bool PeerHasEnded(int connection) {
  int fd = -1;
  socklen_t length = sizeof fd;
  if (getsockopt(connection, SOL_SOCKET, kPeerPidfd, &fd, &length) < 0) return errno != ENOPROTOOPT;
  const UniqueFd process(fd);
  pollfd ended = {.fd = process.get(), .events = POLLIN};
  return TEMP_FAILURE_RETRY(poll(&ended, 1, 0)) != 0;
}

}  // namespace

bool SharesOurMounts(int connection, int pid) {
  struct stat ours = {};
  struct stat theirs = {};
  return stat("/proc/self/ns/mnt", &ours) == 0 &&
         stat(("/proc/" + std::to_string(pid) + "/ns/mnt").c_str(), &theirs) == 0 &&
         ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino && !PeerHasEnded(connection);
}

}  // namespace d4r
