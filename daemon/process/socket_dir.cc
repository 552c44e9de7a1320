#include "daemon/process/socket_dir.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <thread>

#include "absl/strings/str_cat.h"
#include "daemon/process/service_manager.h"
#include "proto/base/status.h"
#include "proto/sockets.h"

namespace d4r {
namespace {

// -1 if it cannot be read.
int OptionOf(int socket, int option) {
  int value = 0;
  socklen_t length = sizeof value;
  return getsockopt(socket, SOL_SOCKET, option, &value, &length) == 0 ? value : -1;
}

constexpr char kLockName[] = "d4rd.lock";

absl::Status Failure(const char* what, const std::string& path) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat(what, " ", path));
}

struct Place {
  std::string folder;
  std::map<std::string, int> passed;
};

absl::StatusOr<Place> PlaceOf(const std::vector<int>& sockets) {
  absl::Status wrong = absl::InvalidArgumentError(
      "socket activation must pass two listening sockets in one folder, as d4rd.socket "
      "does: " D4R_CONTROL_SOCKET " (stream) and " D4R_FRAMES_SOCKET " (sequential packets)");
  Place place;
  for (const int socket : sockets) {
    sockaddr_un address = {};
    socklen_t length = sizeof address - 1;  // keeps a terminator
    if (getsockname(socket, reinterpret_cast<sockaddr*>(&address), &length) < 0) return wrong;
    const std::filesystem::path file = address.sun_path;
    const int type = file.filename() == D4R_FRAMES_SOCKET ? SOCK_SEQPACKET : SOCK_STREAM;
    if (address.sun_family != AF_UNIX || OptionOf(socket, SO_TYPE) != type ||
        OptionOf(socket, SO_ACCEPTCONN) != 1)
      return wrong;
    if (place.passed.empty()) place.folder = file.parent_path();
    if (place.folder != file.parent_path()) return wrong;
    place.passed[file.filename()] = socket;
  }
  if (sockets.size() != 2 || !place.passed.contains(D4R_CONTROL_SOCKET) ||
      !place.passed.contains(D4R_FRAMES_SOCKET))
    return wrong;
  return place;
}

absl::StatusOr<Place> FindPlace() {
  D4R_TRY_ASSIGN(const std::vector<int> sockets, PassedSockets());
  if (!sockets.empty()) return PlaceOf(sockets);
  char found[PATH_MAX];
  if (d4r_socket_dir(found, sizeof found) < 0) return Failure("cannot name", "the socket folder");
  std::string path = found;
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return Place{path};
}

// A connection of the wrong type tells a live socket from a stale one, and activates nothing.
bool IsLive(const std::string& path, int dir, const char* name) {
  sockaddr_un address;
  d4r_socket_address(path.c_str(), dir, name, &address);
  const UniqueFd probe(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  return connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) < 0 &&
         errno == EPROTOTYPE;
}

// Whether a process that is no daemon holds the control socket.
bool IsHeld(const std::string& path, int dir) {
  // A killed daemon may lose its lock a moment before its sockets.
  for (int attempt = 0; attempt < 20; ++attempt) {
    if (!IsLive(path, dir, D4R_CONTROL_SOCKET)) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
  return true;
}

bool Exists(int dir, const char* name) { return faccessat(dir, name, F_OK, 0) == 0; }

bool Names(int dir, const char* name, const UniqueFd& file) {
  struct stat named = {};
  struct stat opened = {};
  return fstatat(dir, name, &named, 0) == 0 && fstat(file.get(), &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

// `dir` is the open `folder`.
absl::StatusOr<UniqueFd> MakeSocket(const std::string& folder, int dir, const char* name, int type) {
  const std::string path = absl::StrCat(folder, "/", name);
  sockaddr_un address;
  d4r_socket_address(folder.c_str(), dir, name, &address);
  if (unlinkat(dir, name, 0) < 0 && errno != ENOENT) return Failure("cannot remove the stale", path);

  // The file takes its mode from the socket, so there is no moment at which others may connect.
  UniqueFd fd(socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd.valid() || fchmod(fd.get(), S_IRUSR | S_IWUSR) < 0 ||
      bind(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) < 0 ||
      listen(fd.get(), SOMAXCONN) < 0) {
    return Failure("cannot listen on", path);
  }
  return fd;
}

}  // namespace

absl::StatusOr<std::unique_ptr<SocketDir>> SocketDir::Claim() {
  D4R_TRY_ASSIGN(Place place, FindPlace());
  const std::string& path = place.folder;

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
  if ((about.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return absl::PermissionDeniedError(
        absl::StrCat("others may write to the socket folder ", path,
                     ", and so replace the sockets; run chmod go-w on it, or set D4R_SOCKET_DIR to another"));
  }

  UniqueFd lock(openat(dir.get(), kLockName, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!lock.valid()) return Failure("cannot make a lock file in", path);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) < 0) {
    if (errno != EWOULDBLOCK) return Failure("cannot lock", path);
    return absl::AlreadyExistsError(absl::StrCat("another d4rd is already running in ", path,
                                                 "; stop it, or set D4R_SOCKET_DIR to another folder"));
  }
  if (place.passed.empty() && IsHeld(path, dir.get())) {
    return absl::AlreadyExistsError(
        absl::StrCat("systemd or another program listens in ", path,
                     "; run systemctl --user stop d4rd.socket, or set D4R_SOCKET_DIR to another folder"));
  }
  // Nobody can reach a passed socket whose file was removed.
  if (!IsLive(path, dir.get(), D4R_CONTROL_SOCKET) || !IsLive(path, dir.get(), D4R_FRAMES_SOCKET))
    place.passed.clear();
  return std::unique_ptr<SocketDir>(
      new SocketDir(path, std::move(dir), std::move(lock), std::move(place.passed)));
}

SocketDir::~SocketDir() { RemoveSockets(); }

void SocketDir::RemoveSockets() {
  const bool taken_over = Exists(dir_.get(), kLockName) && !Names(dir_.get(), kLockName, lock_);
  for (const std::string& name : std::exchange(sockets_, {})) {
    if (!taken_over) unlinkat(dir_.get(), name.c_str(), 0);
  }
}

bool SocketDir::IsIntact() const {
  const auto exists = [this](const std::string& name) { return Exists(dir_.get(), name.c_str()); };
  return Names(AT_FDCWD, path_.c_str(), dir_) && Names(dir_.get(), kLockName, lock_) &&
         exists(D4R_CONTROL_SOCKET) && exists(D4R_FRAMES_SOCKET) && std::ranges::all_of(sockets_, exists);
}

absl::Status SocketDir::Renew() {
  RemoveSockets();
  lock_ = UniqueFd();
  D4R_TRY_ASSIGN(const auto next, Claim());
  dir_ = std::move(next->dir_);
  lock_ = std::move(next->lock_);
  passed_ = std::move(next->passed_);
  return absl::OkStatus();
}

absl::StatusOr<UniqueFd> SocketDir::Listen(const char* name, int type) {
  if (const auto passed = passed_.find(name); passed != passed_.end()) {
    UniqueFd copy(fcntl(passed->second, F_DUPFD_CLOEXEC, 0));
    if (!copy.valid()) return Failure("cannot listen on", absl::StrCat(path_, "/", name));
    return copy;
  }
  D4R_TRY_ASSIGN(UniqueFd fd, MakeSocket(path_, dir_.get(), name, type));
  sockets_.emplace_back(name);
  return fd;
}

absl::StatusOr<UniqueFd> SocketDir::ListenForTrusted() {
  struct stat folder = {};
  if (fstat(dir_.get(), &folder) < 0 || (unlinkat(dir_.get(), D4R_TRUSTED_SOCKET, 0) < 0 && errno != ENOENT))
    return Failure("cannot remove the stale " D4R_TRUSTED_SOCKET " in", path_);
  // Named after the folder, whose lock then covers it.
  const std::string name = absl::StrCat("d4r-trusted-", folder.st_dev, "-", folder.st_ino, ".sock");
  absl::StatusOr<UniqueFd> beside = ListenOutside("..", name);
  return beside.ok() ? std::move(beside) : ListenOutside("/tmp", name);
}

absl::StatusOr<UniqueFd> SocketDir::ListenOutside(const std::string& place, const std::string& name) {
  const std::string folder = std::filesystem::path(path_) / place;
  const UniqueFd dir(openat(dir_.get(), place.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!dir.valid()) return Failure("cannot open", folder);
  D4R_TRY_ASSIGN(UniqueFd fd, MakeSocket(folder, dir.get(), name.c_str(), SOCK_STREAM));
  if (symlinkat(sockets_.emplace_back(place + "/" + name).c_str(), dir_.get(), D4R_TRUSTED_SOCKET) < 0)
    return Failure("cannot make the link " D4R_TRUSTED_SOCKET " in", path_);
  sockets_.emplace_back(D4R_TRUSTED_SOCKET);
  return fd;
}

}  // namespace d4r
