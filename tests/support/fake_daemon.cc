// The real daemon around fake engines, with limits that tests can lower.
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "daemon/loop/log.h"
#include "daemon/process/daemon.h"
#include "daemon/view/shared_device.h"
#include "kernels/backends/open_device.h"
#include "proto/base/status.h"
#include "proto/command_line/command_line.h"
#include "tests/support/fake_engine.h"
#include "tests/support/fake_gpu.h"
#include "tests/support/faulty_system.h"

namespace d4r {
namespace {

constexpr Option kOptions[] = {
    {"gpu", nullptr, "pose as a GPU"},
    {"nogpu", nullptr, "do not, which is the default"},
    {"backend", "NAME", "cpu, or hip on a stand-in runtime whose memory is the host's"},
    {"first_gpu", "ADDRESS", "with --gpu, its PCI address"},
    {"move_ms", "N", "how long it takes to follow a game to its GPU"},
    {"stalls", nullptr, "with --gpu, see fake_gpu.h"},
    {"faults", "FILE", "the file of faulty_device.h"},
    {"real_engines", nullptr, "serve d4rd's engines, and take modules for M with no gate"},
    {"metrics", "HOST:PORT", "as d4rd's"},
    {"memory_bytes", "N", "the budget"},
    {"clients", "N", "a field of Limits, as are the next seven"},
    {"views", "N", ""},
    {"buffers", "N", ""},
    {"buffer_bytes", "N", ""},
    {"control_connections", "N", ""},
    {"open_calls", "N", ""},
    {"control_linger_ms", "N", ""},
    {"ready_timeout_ms", "N", ""},
    {"oldest_protocol", "N", "that it speaks"},
    {"protocol", "N", "the newest"}};

template <typename Integer>
Integer Number(const Arguments& arguments, const char* option, Integer otherwise) {
  return arguments.Has(option) ? static_cast<Integer>(std::stoull(arguments.Get(option))) : otherwise;
}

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
absl::StatusOr<Catalog> OpenFakes(const Arguments& arguments, const std::string& games_gpu) {
  if (!games_gpu.empty())
    std::this_thread::sleep_for(std::chrono::milliseconds(Number(arguments, "move_ms", 0)));
  D4R_TRY_ASSIGN(OpenedDevice opened, OpenDevice({.backend = arguments.Get("backend", "cpu"),
                                                  .kernel_dir = DefaultDataDir() / "kernels",
                                                  .cpu_threads = 1}));
  Catalog catalog = {std::move(opened.device), "a test chose it"};
  if (arguments.Has("gpu")) {
    catalog.device =
        MakeFakeGpu(std::move(catalog.device),
                    games_gpu == "0000:0a:00.0" ? games_gpu : arguments.Get("first_gpu", "0000:03:00.0"),
                    arguments.Has("stalls"));
  }
  if (const std::string faults = arguments.Get("faults"); !faults.empty()) {
    static const auto& shared = *new std::shared_ptr(Faults::Map(faults));  // calls go on during the exit
    FailSystemCallsAsTold(*shared);
    shared->lost = false;  // the context is new
    catalog.device = MakeFaultyDevice(std::move(catalog.device), shared);
  }
  catalog.memory_budget = Number(arguments, "memory_bytes", uint64_t{4} << 30);
  D4R_TRY_ASSIGN(catalog.device, ShareDevice(std::move(catalog.device), catalog.memory_budget));
  if (arguments.Has("real_engines")) return WithRealEngines(std::move(catalog));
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

absl::Status Serve(const Arguments& arguments) {
  std::signal(SIGUSR1, DieSlowly);
  D4R_TRY_ASSIGN(const auto sockets, SocketDir::Claim());
  const Limits usual;
  const Limits limits = {
      .clients = Number(arguments, "clients", usual.clients),
      .control_connections = Number(arguments, "control_connections", usual.control_connections),
      .open_calls = Number(arguments, "open_calls", usual.open_calls),
      .views = Number(arguments, "views", usual.views),
      .buffers = Number(arguments, "buffers", usual.buffers),
      .buffer_bytes = Number(arguments, "buffer_bytes", usual.buffer_bytes),
      .ready_timeout = std::chrono::milliseconds(Number(arguments, "ready_timeout_ms", 60'000)),
      .control_linger = std::chrono::milliseconds(Number(arguments, "control_linger_ms", 200))};
  return RunDaemon(
      *sockets, std::bind_front(OpenFakes, arguments),
      {.metrics_address = arguments.Get("metrics"),
       .limits = limits,
       .versions = {.oldest = Number(arguments, "oldest_protocol", uint32_t{D4R_OLDEST_PROTOCOL}),
                    .newest = Number(arguments, "protocol", uint32_t{D4R_PROTOCOL})}});
}

}  // namespace
}  // namespace d4r

int main(int argc, char** argv) {
  const d4r::Verb verb = {
      "", nullptr, "Serves fake engines.", {std::begin(d4r::kOptions), std::end(d4r::kOptions)}, d4r::Serve};
  return d4r::RunCommandLine({.name = "fake_d4rd",
                              .verbs = {verb},
                              .report = [](const std::string& message, bool /*json*/) { d4r::Log(message); }},
                             argc, argv);
}
