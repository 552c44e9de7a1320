// The soak runs in rounds. Between them the daemon has no client, and what it holds is counted.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "proto/clip/errors.h"
#include "tests/bench/service/conductor.h"
#include "tests/bench/service/stage.h"

namespace d4r::ctl {
namespace {

namespace fs = std::filesystem;

constexpr int kMostRounds = 10;
constexpr int kShortestRoundSeconds = 15;
constexpr std::chrono::milliseconds kSamplePeriod(50);
constexpr int kSamples = 6;
constexpr int kMostSamples = 200;
// What malloc and a GPU's driver may keep for later.
constexpr double kResidentSlackMb = 16;
constexpr double kGpuSlackMb = 32;

struct Holdings {
  double descriptors = 0;
  double shared_mappings = 0;
  double resident_mb = 0;
  double device_mb = 0;
  double clients = 0;
};

// Other back ends count the daemon's own memory.
bool CountsEveryProcess(const DeviceInfo& device) { return device.backend == "cuda"; }

absl::StatusOr<Holdings> Sample(const Server& server) {
  // This also keeps gRPC up, so that its descriptors are in every count.
  D4R_TRY_ASSIGN(const Server now, AskServer(server.socket_dir));
  std::this_thread::sleep_for(kSamplePeriod);
  const fs::path proc = fs::path("/proc") / std::to_string(server.pid);
  Holdings held = {.device_mb = static_cast<double>(now.memory_in_use) / 1e6, .clients = 1.0 * now.clients};
  std::error_code error;
  held.descriptors = static_cast<double>(std::distance(fs::directory_iterator(proc / "fd", error), {}));
  std::ifstream maps(proc / "maps");
  for (std::string line; std::getline(maps, line);)
    held.shared_mappings += absl::StrContains(line, "memfd:d4r-");
  double size = 0;
  double pages = 0;
  if (error || !(std::ifstream(proc / "statm") >> size >> pages))
    return clip::Invalid("cannot read ", proc.string());
  held.resident_mb = pages * getpagesize() / 1e6;
  return held;
}

// The daemon frees in the background, so this waits for `expected` descriptors, and for all else to be gone.
absl::StatusOr<Holdings> HoldingsAtRest(const Server& server, double expected = Figure::kNoLimit) {
  Holdings held;
  double fewest = Figure::kNoLimit;
  for (int i = 0; i < kSamples || (i < kMostSamples && (fewest > expected || held.shared_mappings > 0));
       ++i) {
    D4R_TRY_ASSIGN(held, Sample(server));
    fewest = std::min(fewest, held.descriptors);
  }
  held.descriptors = fewest;
  return held;
}

absl::StatusOr<double> SteadyDeviceMb(const Server& witness) {
  double last = -1;
  for (int i = 0, same = 0; i < kMostSamples && same < kSamples; ++i) {
    D4R_TRY_ASSIGN(const Holdings held, Sample(witness));
    same = std::exchange(last, held.device_mb) == held.device_mb ? same + 1 : 0;
  }
  return last;
}

struct Subject {
  static absl::StatusOr<Subject> Start(const std::string& backend) {
    Subject subject;
    D4R_TRY_ASSIGN(subject.daemon, PrivateDaemon::Start(backend));
    D4R_TRY_ASSIGN(subject.server, AskServer(subject.daemon->socket_dir()));
    return subject;
  }

  // A driver counts the memory of all processes together. What it gets back as this one ends is its share,
  // whatever other programs have taken since its start.
  absl::StatusOr<double> StopAndWeigh(const Server& witness) {
    D4R_TRY_ASSIGN(const double before, SteadyDeviceMb(witness));
    daemon.reset();
    D4R_TRY_ASSIGN(const double after, SteadyDeviceMb(witness));
    return before - after;
  }

  absl::Status Explain(const absl::Status& status) const {
    const std::string obituary = status.ok() ? "" : daemon->Obituary();
    return obituary.empty() ? status : absl::InternalError(absl::StrCat(status.message(), "\n", obituary));
  }

  std::unique_ptr<PrivateDaemon> daemon;
  Server server;
};

absl::Status RunProgram(const std::vector<std::string>& command) {
  const pid_t pid = StartProgram(command);
  int status = 0;
  if (pid > 0 && waitpid(pid, &status, 0) == pid && status == 0) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("cannot build a module: ", command[0], " failed; give --module or --no-modules"));
}

// In the daemon's own folder, which goes with it.
absl::StatusOr<std::string> BuildModule(const Server& server) {
  std::string folder = server.socket_dir + "/module";
  D4R_TRY(
      RunProgram({"env", "D4R_SOCKET_DIR=" + server.socket_dir,
                  fs::read_symlink("/proc/self/exe").replace_filename("d4rctl"), "module", "new", folder}));
  D4R_TRY(RunProgram({"make", "-j2", "-C", folder}));
  return folder;
}

absl::StatusOr<Clock::duration> ReadDuration(const Arguments& arguments) {
  double minutes = 0;
  if (!absl::SimpleAtod(arguments.Get("minutes", "20"), &minutes) || !(minutes > 0 && minutes <= 100'000)) {
    return clip::Invalid("--minutes must be a number above 0, up to 100000");
  }
  return std::chrono::duration_cast<Clock::duration>(minutes * std::chrono::minutes(1));
}

absl::StatusOr<SoakPlan> ReadPlan(const Arguments& arguments) {
  SoakPlan plan = {.allow_inexact = arguments.Has("allow-inexact")};
  D4R_TRY_ASSIGN(plan.clients, CountOr(arguments, "clients", 8, kMaxSoakClients));
  D4R_TRY_ASSIGN(plan.seed, CountOr(arguments, "seed", 1, INT_MAX));
  if (arguments.Has("output")) {
    D4R_TRY_ASSIGN(plan.largest_output, arguments.GetSize("output"));
  }
  if (arguments.Has("module")) plan.module = fs::current_path() / arguments.Get("module");
  return plan;
}

// Compares the end with the first fifth, by when every cache and pool has been used.
absl::StatusOr<std::vector<Figure>> PlayRounds(Conductor& conductor, const Server& server, int rounds,
                                               Clock::duration time) {
  Holdings warm = {.descriptors = Figure::kNoLimit};
  Holdings last;
  for (int round = 1; round <= rounds; ++round) {
    const bool warms = round <= std::max(1, rounds / 5);
    D4R_TRY(conductor.PlayRound(server, time, /*until_covered=*/round == 1));
    D4R_TRY_ASSIGN(last, HoldingsAtRest(server, warm.descriptors));
    if (warms) warm = last;
  }
  std::vector<Figure> figures = {
      {"clients_left", last.clients, 0},
      {"shared_mappings_left", last.shared_mappings, 0},
      {"descriptor_growth", last.descriptors - warm.descriptors, 0},
      {"resident_mb", last.resident_mb},
      {"resident_growth_mb", last.resident_mb - warm.resident_mb, kResidentSlackMb}};
  if (!CountsEveryProcess(server.device))
    figures.push_back({"device_growth_mb", last.device_mb - warm.device_mb, 0});
  return figures;
}

}  // namespace

absl::StatusOr<Report> MeasureSoak(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const Clock::duration time, ReadDuration(arguments));
  D4R_TRY_ASSIGN(SoakPlan plan, ReadPlan(arguments));
  D4R_TRY_ASSIGN(const Subject reference, Subject::Start(arguments.Get("backend", "auto")));
  const DeviceInfo& device = reference.server.device;
  plan.reference_dir = reference.server.socket_dir;
  if (!arguments.Has("output"))
    plan.largest_output = device.is_gpu ? clip::Size{1920, 1080} : clip::Size{256, 144};
  if (arguments.Has("no-modules")) {
    plan.module.clear();
  } else if (plan.module.empty()) {
    D4R_TRY_ASSIGN(plan.module, BuildModule(reference.server));
  }
  D4R_TRY_ASSIGN(const auto conductor, Conductor::Create(plan));
  const int rounds = std::clamp<int>(time / std::chrono::seconds(kShortestRoundSeconds), 2, kMostRounds);

  // On CUDA, a daemon that has served one round is weighed against the one that has served them all.
  double young_mb = 0;
  if (CountsEveryProcess(device)) {
    D4R_TRY_ASSIGN(Subject young, Subject::Start(device.backend));
    D4R_TRY(young.Explain(conductor->PlayRound(young.server, time / rounds / 2, /*until_covered=*/true)));
    D4R_TRY_ASSIGN(young_mb, young.StopAndWeigh(reference.server));
  }
  D4R_TRY_ASSIGN(Subject subject, Subject::Start(device.backend));
  const auto held = PlayRounds(*conductor, subject.server, rounds, time / rounds);
  D4R_TRY(reference.Explain(subject.Explain(held.status())));

  Report report = {device, conductor->Figures(device.is_gpu)};
  report.figures.insert(report.figures.end(), held->begin(), held->end());
  if (CountsEveryProcess(device)) {
    D4R_TRY_ASSIGN(const double old_mb, subject.StopAndWeigh(reference.server));
    report.figures.push_back({.name = "device_mb", .value = old_mb, .least = 1});
    report.figures.push_back({"device_growth_mb", old_mb - young_mb, kGpuSlackMb});
  }
  return report;
}

}  // namespace d4r::ctl
