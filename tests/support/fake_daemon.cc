// The real daemon around fake engines, with limits that tests can lower.
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "daemon/loop/log.h"
#include "daemon/process/daemon.h"
#include "daemon/view/shared_device.h"
#include "kernels/backends/open_device.h"
#include "proto/base/status.h"
#include "tests/support/fake_engine.h"
#include "tests/support/fake_gpu.h"
#include "tests/support/faulty_system.h"

ABSL_FLAG(bool, gpu, false, "pose as a GPU");
ABSL_FLAG(std::string, backend, "cpu", "or hip, on a stand-in runtime whose memory is the host's");
ABSL_FLAG(std::string, first_gpu, "0000:03:00.0", "with --gpu, its PCI address");
ABSL_FLAG(int, move_ms, 0, "how long it takes to follow a game to its GPU");
ABSL_FLAG(bool, stalls, false, "with --gpu, see fake_gpu.h");
ABSL_FLAG(std::string, faults, "", "the file of faulty_device.h");
ABSL_FLAG(bool, real_engines, false, "serve d4rd's engines, and take modules for M with no gate");
ABSL_FLAG(std::string, metrics, "", "HOST:PORT");
ABSL_FLAG(size_t, clients, d4r::Limits().clients, "");
ABSL_FLAG(size_t, views, d4r::Limits().views, "");
ABSL_FLAG(size_t, buffers, d4r::Limits().buffers, "");
ABSL_FLAG(uint64_t, buffer_bytes, d4r::Limits().buffer_bytes, "");
ABSL_FLAG(uint64_t, memory_bytes, uint64_t{4} << 30, "the budget");
ABSL_FLAG(size_t, control_connections, d4r::Limits().control_connections, "");
ABSL_FLAG(size_t, open_calls, d4r::Limits().open_calls, "");
ABSL_FLAG(uint32_t, oldest_protocol, D4R_OLDEST_PROTOCOL, "");
ABSL_FLAG(uint32_t, protocol, D4R_PROTOCOL, "");
ABSL_FLAG(int, control_linger_ms, 200, "");
ABSL_FLAG(int, ready_timeout_ms, 60000, "");

namespace d4r {
namespace {

ModuleCheck PassModule(const ModuleOrder& order, const std::atomic<bool>& /*cancelled*/) {
  ModuleCheck check = {.passed = true, .info = {.id = "unchecked", .engine = "M"}};
  for (const auto& file : std::filesystem::directory_iterator(order.folder)) {
    check.files.push_back(file);
    check.info.kernels.push_back(file.path().stem());
  }
  return check;
}

absl::StatusOr<Catalog> WithRealEngines(Catalog catalog) {
  catalog.data_dir = DefaultDataDir();
  catalog.check_module = PassModule;
  for (const EngineInfo& info : ListEngines()) {
    D4R_TRY_ASSIGN(catalog.engines.emplace_back(),
                   LoadedEngine::Load(info, *catalog.device, catalog.data_dir));
  }
  return catalog;
}

// With --gpu there are two; the second is at 0000:0a:00.0.
absl::StatusOr<Catalog> OpenFakes(const std::string& games_gpu) {
  if (!games_gpu.empty())
    std::this_thread::sleep_for(std::chrono::milliseconds(absl::GetFlag(FLAGS_move_ms)));
  D4R_TRY_ASSIGN(OpenedDevice opened, OpenDevice({.backend = absl::GetFlag(FLAGS_backend),
                                                  .kernel_dir = DefaultDataDir() / "kernels",
                                                  .cpu_threads = 1}));
  Catalog catalog = {std::move(opened.device), "a test chose it"};
  if (absl::GetFlag(FLAGS_gpu)) {
    catalog.device = MakeFakeGpu(std::move(catalog.device),
                                 games_gpu == "0000:0a:00.0" ? games_gpu : absl::GetFlag(FLAGS_first_gpu),
                                 absl::GetFlag(FLAGS_stalls));
  }
  if (const std::string faults = absl::GetFlag(FLAGS_faults); !faults.empty()) {
    static const auto& shared = *new std::shared_ptr(Faults::Map(faults));  // calls go on during the exit
    FailSystemCallsAsTold(*shared);
    shared->lost = false;  // the context is new
    catalog.device = MakeFaultyDevice(std::move(catalog.device), shared);
  }
  catalog.memory_budget = absl::GetFlag(FLAGS_memory_bytes);
  D4R_TRY_ASSIGN(catalog.device, ShareDevice(std::move(catalog.device), catalog.memory_budget));
  if (absl::GetFlag(FLAGS_real_engines)) return WithRealEngines(std::move(catalog));
  catalog.engines = MakeFakeEngines(*catalog.device);
  catalog.withheld = {{"Wrong", "a test says so"}};
  return catalog;
}

const char* const socket_folder = std::getenv("D4R_SOCKET_DIR");

// Dies as a daemon with much to free does, with its sockets open for long after: a child holds them until
// their folder is removed.
void DieSlowly(int /*signal*/) {
  if (_Fork() != 0) std::raise(SIGKILL);
  while (access(socket_folder, F_OK) == 0) usleep(20'000);
  _exit(EXIT_SUCCESS);
}

absl::Status Serve() {
  std::signal(SIGUSR1, DieSlowly);
  D4R_TRY_ASSIGN(const auto sockets, SocketDir::Claim());
  const Limits limits = {.clients = absl::GetFlag(FLAGS_clients),
                         .control_connections = absl::GetFlag(FLAGS_control_connections),
                         .open_calls = absl::GetFlag(FLAGS_open_calls),
                         .views = absl::GetFlag(FLAGS_views),
                         .buffers = absl::GetFlag(FLAGS_buffers),
                         .buffer_bytes = absl::GetFlag(FLAGS_buffer_bytes),
                         .ready_timeout = std::chrono::milliseconds(absl::GetFlag(FLAGS_ready_timeout_ms)),
                         .control_linger = std::chrono::milliseconds(absl::GetFlag(FLAGS_control_linger_ms))};
  return RunDaemon(*sockets, OpenFakes,
                   {.metrics_address = absl::GetFlag(FLAGS_metrics),
                    .limits = limits,
                    .versions = {.oldest = absl::GetFlag(FLAGS_oldest_protocol),
                                 .newest = absl::GetFlag(FLAGS_protocol)}});
}

}  // namespace
}  // namespace d4r

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  const absl::Status status = d4r::Serve();
  if (!status.ok()) d4r::Log(status.message());
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}
