// Puts the daemon's parts together and runs them.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "daemon/process/socket_dir.h"
#include "daemon/server/catalog.h"
#include "daemon/server/limits.h"
#include "daemon/server/versions.h"

namespace d4r {

class LiveSettings;

struct DaemonOptions {
  // These two win over the settings. The address is HOST:PORT, off, or empty for no choice.
  std::string metrics_address;
  std::optional<bool> takes_modules;
  Limits limits;
  std::string gpu_pinned_by;  // the setting that forbids following a game to its GPU, if any
  LiveSettings* settings = nullptr;
  VersionRange versions;  // tests pose as another release
};

// Called at the start with no address, and with a game's whenever the daemon moves to that game's GPU.
using CatalogOpener = std::function<absl::StatusOr<Catalog>(const std::string& pci_address)>;

// Serves until SIGTERM or SIGINT, lets the running frames end, and frees everything. Returns an error if it
// cannot start, or cannot make removed sockets again. If the device is lost or a frame will not end, freeing
// could hang, so it logs the cause and ends the process with status 1; clients fall back until a new daemon
// comes. Some daemons restart themselves instead: see restart.h.
absl::Status RunDaemon(SocketDir& sockets, const CatalogOpener& open, const DaemonOptions& options);

}  // namespace d4r
