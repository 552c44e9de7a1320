#include "daemon/server/socket_dir.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cerrno>
#include <climits>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "proto/sockets.h"

namespace d4r {
namespace {

constexpr char kLockName[] = "d4rd.lock";

absl::Status Failure(const char* what, const std::string& path) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat(what, " ", path));
}

}  // namespace

absl::StatusOr<std::unique_ptr<SocketDir>> SocketDir::Claim() {
  char found[PATH_MAX];
  if (d4r_socket_dir(found, sizeof found) < 0) return Failure("cannot name", "the socket folder");
  std::string path = found;
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();

  std::error_code reported_by_mkdir;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), reported_by_mkdir);
  if (mkdir(path.c_str(), S_IRWXU) < 0 && errno != EEXIST)
    return Failure("cannot make the socket folder", path);
  UniqueFd dir(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat about = {};
  if (!dir.valid() || fstat(dir.get(), &about) < 0) return Failure("cannot open the socket folder", path);
  if (about.st_uid != geteuid()) {
    return absl::PermissionDeniedError(absl::StrCat("the socket folder ", path, " belongs to user ",
                                                    about.st_uid, "; set D4R_SOCKET_DIR to one of yours"));
  }

  UniqueFd lock(openat(dir.get(), kLockName, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!lock.valid()) return Failure("cannot make a lock file in", path);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) < 0) {
    if (errno != EWOULDBLOCK) return Failure("cannot lock", path);
    return absl::AlreadyExistsError(absl::StrCat("another d4rd is already running in ", path,
                                                 "; stop it, or set D4R_SOCKET_DIR to another folder"));
  }
  return std::unique_ptr<SocketDir>(new SocketDir(std::move(path), std::move(dir), std::move(lock)));
}

SocketDir::~SocketDir() {
  for (const std::string& name : sockets_) unlinkat(dir_.get(), name.c_str(), 0);
}

absl::StatusOr<UniqueFd> SocketDir::Listen(const char* name, int type) {
  const std::string path = absl::StrCat(path_, "/", name);
  sockaddr_un address;
  d4r_socket_address(path_.c_str(), dir_.get(), name, &address);
  if (unlinkat(dir_.get(), name, 0) < 0 && errno != ENOENT) return Failure("cannot remove the stale", path);

  // The file takes its mode from the socket, so there is no moment at which others may connect.
  UniqueFd fd(socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd.valid() || fchmod(fd.get(), S_IRUSR | S_IWUSR) < 0 ||
      bind(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) < 0 ||
      listen(fd.get(), SOMAXCONN) < 0) {
    return Failure("cannot listen on", path);
  }
  sockets_.emplace_back(name);
  return fd;
}

}  // namespace d4r
