#include "proto/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int d4r_socket_dir(char* dir, size_t capacity) {
  const char* chosen = getenv("D4R_SOCKET_DIR");
  const char* runtime = getenv("XDG_RUNTIME_DIR");
  int length = 0;
  if (chosen && *chosen) {
    length = snprintf(dir, capacity, "%s", chosen);
  } else if (runtime && *runtime) {
    length = snprintf(dir, capacity, "%s/d4r", runtime);
  } else {
    length = snprintf(dir, capacity, "/tmp/d4r-%u", geteuid());
  }
  if (length >= 0 && (size_t)length < capacity) return 0;
  errno = ENAMETOOLONG;
  return -1;
}

void d4r_socket_address(const char* dir, int dir_fd, const char* name, struct sockaddr_un* address) {
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  const int capacity = sizeof address->sun_path;
  if (snprintf(address->sun_path, capacity, "%s/%s", dir, name) >= capacity) {
    (void)snprintf(address->sun_path, capacity, "/proc/self/fd/%d/%s", dir_fd, name);
  }
}

static void close_keeping_errno(int fd) {
  const int error = errno;
  close(fd);
  errno = error;
}

int d4r_socket_connect(const char* dir, const char* name) {
  const int dir_fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (dir_fd < 0) return -1;
  struct sockaddr_un address;
  d4r_socket_address(dir, dir_fd, name, &address);

  const int type = strcmp(name, D4R_FRAMES_SOCKET) == 0 ? SOCK_SEQPACKET : SOCK_STREAM;
  int fd = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd >= 0 && (connect(fd, (struct sockaddr*)&address, sizeof address) < 0 || d4r_socket_peer(fd) < 0)) {
    close_keeping_errno(fd);
    fd = -1;
  }
  close_keeping_errno(dir_fd);
  return fd;
}

int d4r_socket_peer(int socket_fd) {
  struct ucred peer;
  socklen_t length = sizeof peer;
  if (getsockopt(socket_fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) < 0) return -1;
  if (peer.uid == geteuid()) return peer.pid;
  errno = EPERM;
  return -1;
}
