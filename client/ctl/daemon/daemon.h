// The daemon that a verb sends frames to.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/ctl/daemon/private_daemon.h"
#include "proto/command_line/shared_options.h"

namespace d4r::ctl {

inline constexpr Option kBackendOption = {
    "backend", kBackends, "use a daemon on this back end; auto, the default, takes the running one"};
inline constexpr Option kWeightsOption = {"weights", "FILE",
                                          "run these weights, on their engine, in a private daemon"};

struct DeviceInfo {
  std::string backend;
  std::string name;
  std::string target;
  std::string pci_address;
  bool is_gpu = false;
};

class Daemon {
 public:
  // The user's daemon if it runs on `backend`, or on any for "auto", and as this process's variables say;
  // otherwise a private one.
  static absl::StatusOr<Daemon> FindOrStart(const std::string& backend);
  static absl::StatusOr<Daemon> StartPrivate(const std::string& backend);
  // For upscale and bench: takes --backend, --weights and --engine.
  static absl::StatusOr<Daemon> ForMeasuring(const Arguments& arguments);

  const std::string& socket_dir() const { return socket_dir_; }
  const DeviceInfo& device() const { return device_; }
  bool is_private() const { return private_ != nullptr; }
  // That of --weights, which views get if they name none; else empty.
  const std::string& engine() const { return engine_; }

  // On a GPU, the driver's count for every process. On the CPU, the daemon's allocations.
  absl::StatusOr<int64_t> MemoryInUse() const;

  // False also for an engine that the daemon lacks: making a view then says so.
  absl::StatusOr<bool> NeedsGuides(const std::string& engine) const;

  // Adds to an error the last words of a private daemon that has ended.
  absl::Status Explain(const absl::Status& status);

 private:
  // Also gives the name of a variable that does not hold in it, if any.
  absl::StatusOr<std::string> Identify(bool wants_gpu);
  absl::Status LoadWeights(const std::string& file, const std::string& engine);

  std::string socket_dir_;
  DeviceInfo device_;
  std::string engine_;
  std::unique_ptr<PrivateDaemon> private_;
};

}  // namespace d4r::ctl
