#include "tests/bench/service/conductor.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "proto/clip/errors.h"
#include "tests/bench/service/stage.h"

namespace d4r::ctl {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kTick(10);
constexpr milliseconds kSwitchPeriod(30);
constexpr milliseconds kModulePeriod(600);
constexpr int kLongestStopMs = 500;  // well short of the daemon's wait for a `ready` word
constexpr int kLongestCalmMs = 800;
constexpr std::chrono::minutes kPatience(2);

}  // namespace

pid_t StartProgram(const std::vector<std::string>& command, int kept_fd) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](auto& word) { return const_cast<char*>(word.c_str()); });
  const pid_t pid = fork();
  if (pid != 0) return pid;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (kept_fd >= 0) fcntl(kept_fd, F_SETFD, 0);
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  execvp(words[0], words.data());
  _exit(127);
}

absl::StatusOr<std::unique_ptr<Conductor>> Conductor::Create(const SoakPlan& plan) {
  std::unique_ptr<Conductor> conductor(new Conductor(plan));
  const int fd = conductor->board_fd_ = memfd_create("soak-board", MFD_CLOEXEC);
  void* memory = fd < 0 || ftruncate(fd, sizeof(SoakBoard)) < 0
                     ? MAP_FAILED
                     : mmap(nullptr, sizeof(SoakBoard), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (memory == MAP_FAILED) return absl::ErrnoToStatus(errno, "cannot share memory with the clients");
  conductor->board_ = new (memory) SoakBoard{.largest_output = plan.largest_output};
  plan.reference_dir.copy(conductor->board_->reference_dir.data(), PATH_MAX - 1);
  return conductor;
}

Conductor::~Conductor() {
  for (const Process& process : processes_) {
    if (process.pid <= 0) continue;
    kill(process.pid, SIGKILL);
    waitpid(process.pid, nullptr, 0);
  }
  if (board_ != nullptr) munmap(board_, sizeof(SoakBoard));
  if (board_fd_ >= 0) close(board_fd_);
}

absl::Status Conductor::PlayRound(const Server& server, Clock::duration time, bool until_covered) {
  board_->socket_dir = {};
  server.socket_dir.copy(board_->socket_dir.data(), PATH_MAX - 1);
  board_->leave = false;
  for (int seat = 0; seat < plan_.clients; ++seat) Seat(seat);
  std::mt19937 for_switches(random_());
  std::mt19937 for_modules(random_());
  Background switcher(kSwitchPeriod, [&] { return SwitchOnce(server, for_switches); });
  Background swapper(kModulePeriod,
                     [&] { return SwapModule(server, for_modules() % 100 * kModulePeriod / 100); });

  const Clock::time_point end = Clock::now() + time;
  const auto goes_on = [&](Clock::time_point now) {
    if (switcher.failed() || swapper.failed()) return false;
    return now < end || (until_covered && now < end + kPatience && !Covered(server.device.is_gpu));
  };
  for (Clock::time_point next = Clock::now(); goes_on(Clock::now()); std::this_thread::sleep_for(kTick)) {
    D4R_TRY(Tend().status());
    if (Clock::now() < next) continue;
    Disturb();
    next = Clock::now() + milliseconds(random_() % kLongestCalmMs);
  }

  board_->leave = true;
  for (const Clock::time_point deadline = Clock::now() + kPatience;; std::this_thread::sleep_for(kTick)) {
    D4R_TRY_ASSIGN(const int left, Tend());
    if (left == 0) break;
    if (Clock::now() > deadline) return absl::DeadlineExceededError(absl::StrCat(left, " clients hang"));
  }
  D4R_TRY(clip::At("a switch of engines", switcher.Stop().status()));
  return clip::At("a swap of modules", swapper.Stop().status());
}

void Conductor::Seat(int seat) {
  board_->seats[seat].seed = random_();
  board_->seats[seat].mishap = Mishap::kNone;
  Process& process = processes_[seat];
  process.doomed = false;
  process.resume = Clock::time_point::max();
  process.pid = StartProgram({std::filesystem::read_symlink("/proc/self/exe"), kSoakClientVerb,
                              std::to_string(board_fd_), std::to_string(seat)},
                             board_fd_);
}

absl::StatusOr<int> Conductor::Tend() {
  int left = 0;
  for (int seat = 0; seat < plan_.clients; ++seat) {
    Process& process = processes_[seat];
    if (process.pid == 0) continue;
    if (process.pid < 0) return absl::ResourceExhaustedError("cannot start a client");
    if (Clock::now() >= process.resume) {
      kill(process.pid, SIGCONT);
      process.resume = Clock::time_point::max();
    }
    int status = 0;
    const bool changed = waitpid(process.pid, &status, WNOHANG | WUNTRACED) > 0;
    if (changed && WIFSTOPPED(status)) {
      process.resume = Clock::now() + milliseconds(random_() % kLongestStopMs);
      ++stops_;
    } else if (changed) {
      process.pid = 0;
      if (process.doomed && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
        ++kills_;
        kills_mid_frame_ += process.mid_frame ? 1 : 0;
      } else if (status != 0) {
        return absl::InternalError(WIFEXITED(status)
                                       ? absl::StrCat("client ", seat, " has failed")
                                       : absl::StrCat("client ", seat, " died of signal ", WTERMSIG(status)));
      }
      if (!board_->leave) Seat(seat);
    }
    left += process.pid != 0 ? 1 : 0;
  }
  return left;
}

// The first half of the clients are only ever stopped, so their sessions last.
void Conductor::Disturb() {
  const int seat = static_cast<int>(random_() % plan_.clients);
  const bool mortal = seat >= plan_.clients / 2 && random_() % 2 == 0;
  const uint32_t manner = random_() % 3;
  Process& process = processes_[seat];
  if (process.pid <= 0 || process.doomed || process.resume != Clock::time_point::max()) return;
  process.doomed = mortal;
  process.mid_frame = manner > 0;
  if (!process.mid_frame) {
    kill(process.pid, mortal ? SIGKILL : SIGSTOP);
  } else {
    board_->seats[seat].mishap = !mortal       ? Mishap::kStopBeforeReady
                                 : manner == 1 ? Mishap::kDieBeforeReady
                                               : Mishap::kDieAfterReady;
  }
}

absl::Status Conductor::SwitchOnce(const Server& server, std::mt19937& random) {
  switch_all_next_ |= random() % 32 == 0;
  const int first = switch_all_next_ ? 0 : static_cast<int>(random() % plan_.clients);
  const int end = switch_all_next_ ? plan_.clients : first + 1;
  for (int seat = first; seat < end; ++seat) {
    if (board_->seats[seat].steps < processes_[seat].switchable_at) return absl::OkStatus();
  }
  const pid_t pid = processes_[first].pid;
  if (pid <= 0) return absl::OkStatus();
  const std::string& engine = server.engines[random() % server.engines.size()].name;
  D4R_TRY_ASSIGN(const bool switched,
                 SwitchEngine(server.socket_dir, engine, std::exchange(switch_all_next_, false) ? 0 : pid));
  for (int seat = first; switched && seat < end; ++seat) {
    processes_[seat].switchable_at = board_->seats[seat].steps + 2;  // the step under way, and a whole one
  }
  return absl::OkStatus();
}

absl::Status Conductor::SwapModule(const Server& server, Clock::duration stay) {
  if (plan_.module.empty()) return absl::OkStatus();
  D4R_TRY(LoadModule(server.socket_dir, plan_.module, plan_.allow_inexact));
  std::this_thread::sleep_for(stay);
  D4R_TRY_ASSIGN(const int64_t frames, RollBackModules(server.socket_dir));
  module_frames_ += frames;
  ++module_swaps_;
  return absl::OkStatus();
}

bool Conductor::Covered(bool is_gpu) const {
  if (plan_.allow_inexact && board_->wrong_frames == 0) return false;
  return std::ranges::all_of(Figures(is_gpu),
                             [](const Figure& figure) { return figure.value >= figure.least; });
}

std::vector<Figure> Conductor::Figures(bool is_gpu) const {
  const auto some = [](const char* name, int64_t count) {
    return Figure{.name = name, .value = static_cast<double>(count), .least = 1};
  };
  std::vector<Figure> figures = {{"wrong_frames", static_cast<double>(board_->wrong_frames), 0},
                                 {"lost_frames", static_cast<double>(board_->lost_frames), 0},
                                 some("checked_frames", board_->checked_frames),
                                 some("checked_switches", board_->checked_switches),
                                 some("kills", kills_),
                                 some("kills_mid_frame", kills_mid_frame_),
                                 some("stops", stops_)};
  if (!plan_.module.empty()) {
    figures.insert(figures.end(),
                   {some("module_swaps", module_swaps_), some("module_frames", module_frames_)});
  }
  if (is_gpu) figures.push_back(some("checked_in_gpu_memory", board_->checked_in_gpu_memory));
  return figures;
}

}  // namespace d4r::ctl
