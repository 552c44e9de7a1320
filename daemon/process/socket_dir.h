// The folder of the daemon's sockets, held by one daemon at a time. The hold is a lock that ends with the
// process, so sockets left by a killed daemon are known to be stale. The folder itself stays: containers
// bind it.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/loop/unique_fd.h"

namespace d4r {

class SocketDir {
 public:
  // Takes the folder that d4r_socket_dir names, making it if need be. Under socket activation, takes
  // that of the passed sockets. Refuses one in which another user could replace them.
  static absl::StatusOr<std::unique_ptr<SocketDir>> Claim();
  // Removes the sockets that it made.
  ~SocketDir();

  const std::string& path() const { return path_; }
  // Whether a client's connection starts a daemon if none runs.
  bool activates() const { return !passed_.empty(); }

  // Whether the folder, the lock and the sockets are still where clients and other daemons look for them.
  bool IsIntact() const;
  // Claims the folder again, with no sockets yet. After a failure there is nothing to listen in.
  absl::Status Renew();

  // Returns a copy of the passed socket of that name, else a new one that only this user can open.
  absl::StatusOr<UniqueFd> Listen(const char* name, int type);
  // Returns a new socket outside the folder, to which D4R_TRUSTED_SOCKET then links. It is beside the folder
  // or, if it cannot be made there, in /tmp.
  absl::StatusOr<UniqueFd> ListenForTrusted();

 private:
  SocketDir(std::string path, UniqueFd dir, UniqueFd lock, std::map<std::string, int> passed)
      : path_(std::move(path)), dir_(std::move(dir)), lock_(std::move(lock)), passed_(std::move(passed)) {}

  void RemoveSockets();
  // `place` is absolute, or from the folder.
  absl::StatusOr<UniqueFd> ListenOutside(const std::string& place, const std::string& name);

  std::string path_;
  UniqueFd dir_;
  UniqueFd lock_;
  std::map<std::string, int> passed_;  // by name
  std::vector<std::string> sockets_;   // and the link; absolute, or from the folder
};

}  // namespace d4r
