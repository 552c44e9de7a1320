// d4rd: the flags, the device and the engines. daemon/server/daemon.h does the rest.
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "daemon/loop/log.h"
#include "daemon/server/daemon.h"
#include "kernels/backends/open_device.h"
#include "kernels/device/status.h"

// kUsage describes them.
ABSL_FLAG(std::string, backend, "auto", "");
ABSL_FLAG(std::string, metrics, "", "");
ABSL_FLAG(std::string, data_dir, "", "");
ABSL_FLAG(int, threads, 0, "");

namespace d4r {
namespace {

constexpr int kMaxThreads = 1024;

constexpr char kUsage[] = R"(Usage: d4rd [OPTION...]
Upscales the frames of this user's games with neural networks, until SIGTERM or Ctrl-C.

  --backend NAME       auto, hip, cuda or cpu; auto takes the best that works and says why
  --metrics HOST:PORT  serve Prometheus metrics at /metrics, such as on 127.0.0.1:9464
  --data-dir DIR       holds kernels/ and weights/; default: $D4R_DATA_DIR, else above this program
  --threads N          for the CPU back end; default: every core
  --help, --version

The sockets are in $D4R_SOCKET_DIR, else $XDG_RUNTIME_DIR/d4r, else /tmp/d4r-UID.
)";

absl::StatusOr<Catalog> OpenCatalog() {
  const int threads = absl::GetFlag(FLAGS_threads);
  if (threads < 0 || threads > kMaxThreads) {
    return absl::InvalidArgumentError(absl::StrCat("--threads ", threads, " is not from 0 to ", kMaxThreads));
  }
  std::filesystem::path data_dir = absl::GetFlag(FLAGS_data_dir);
  if (data_dir.empty()) data_dir = DefaultDataDir();
  D4R_ASSIGN_OR_RETURN(OpenedDevice opened, OpenDevice({.backend = absl::GetFlag(FLAGS_backend),
                                                        .kernel_dir = data_dir / "kernels",
                                                        .cpu_threads = threads}));
  Catalog catalog = {std::move(opened.device), std::move(opened.reason)};
  for (const EngineInfo& info : ListEngines()) {
    D4R_ASSIGN_OR_RETURN(auto engine, LoadEngine(info.name, *catalog.device, data_dir / "weights"));
    catalog.engines.push_back({info, std::move(engine)});
  }
  return catalog;
}

// The usual 1024 is for programs that call select(). The daemon's own limits may need more.
void RaiseDescriptorLimit() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) < 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

absl::Status Serve() {
  RaiseDescriptorLimit();
  // First, so that a second daemon fails before it touches the GPU.
  D4R_ASSIGN_OR_RETURN(const auto sockets, SocketDir::Claim());
  D4R_ASSIGN_OR_RETURN(const Catalog catalog, OpenCatalog());
  const DeviceInfo& device = catalog.device->info();
  Log(D4R_RELEASE " runs on ", device.name, " (", device.backend, ", ", device.target,
      "): ", catalog.backend_reason);
  return RunDaemon(*sockets, catalog, {.metrics_address = absl::GetFlag(FLAGS_metrics)});
}

int Main(std::span<char*> arguments) {
  for (char* argument : arguments.subspan(1)) {
    const std::string_view text = argument;
    if (text == "--help" || text == "-h" || text == "--version") {
      std::fputs(text == "--version" ? "d4rd " D4R_RELEASE "\n" : kUsage, stdout);
      return EXIT_SUCCESS;
    }
    // Abseil's flags cannot have a hyphen in their name.
    if (text.starts_with("--data-dir")) argument[std::strlen("--data")] = '_';
  }
  const auto rest = absl::ParseCommandLine(static_cast<int>(arguments.size()), arguments.data());
  const absl::Status status = rest.size() == 1
                                  ? Serve()
                                  : absl::InvalidArgumentError(absl::StrCat("unexpected argument \"", rest[1],
                                                                            "\"; see d4rd --help"));
  if (!status.ok()) Log(status.message());
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace d4r

int main(int argc, char** argv) { return d4r::Main({argv, static_cast<size_t>(argc)}); }
