#include "daemon/process/restart.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "daemon/loop/log.h"
#include "daemon/modules/stack/module_record.h"
#include "daemon/process/service_manager.h"
#include "proto/files/files.h"

namespace d4r {
namespace {

struct Crash {
  int signal;
  const char* cause;
};

// HIP's runtime aborts on a GPU's memory fault.
constexpr Crash kCrashes[] = {
    {SIGSEGV, "a segmentation fault"}, {SIGBUS, "a bus error"}, {SIGILL, "an illegal instruction"},
    {SIGFPE, "an arithmetic fault"},   {SIGTRAP, "a trap"},     {SIGABRT, "an abort"}};

constexpr size_t kMaxCommandBytes = 1 << 20;
// A game that loses the device with every frame must not have the GPU reset for ever.
constexpr int kMaxQuickLosses = 3;
constexpr std::chrono::minutes kQuick(1);
constexpr std::string_view kQuickLosses = "D4RD_QUICK_LOSSES=";  // handed to the next program

// Made beforehand, since a signal handler may not allocate.
struct Successor {
  std::vector<std::string> words;
  std::vector<char*> argv;
  std::vector<int> passed_sockets;
  int parent_death_signal = 0;
  std::chrono::steady_clock::time_point made = std::chrono::steady_clock::now();
};

const Successor* successor = nullptr;
std::atomic<const std::string*> module_record = nullptr;
std::atomic<bool> disarmed = false;
std::atomic<bool> restarting = false;

void OnCrash(int signal) {
  for (const Crash& crash : kCrashes) {
    if (crash.signal == signal) RestartIfArmed(crash.cause);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// Several threads may meet the fault at once.
void AwaitTurn() {
  while (restarting.exchange(true)) pause();
}

// Returns only if it fails.
void Execute(char** environment) {
  // The new program takes these two from whichever thread this is.
  prctl(PR_SET_PDEATHSIG, successor->parent_death_signal);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  // A driver's descriptor would keep the failed context alive.
  close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
  for (const int socket : successor->passed_sockets) fcntl(socket, F_SETFD, 0);
  execve("/proc/self/exe", successor->argv.data(), environment);
  restarting = false;
}

}  // namespace

void PrepareRestart() {
  auto* made = new Successor;
  made->words = absl::StrSplit(ReadFileStart("/proc/self/cmdline", kMaxCommandBytes).value_or(""), '\0');
  made->words.pop_back();  // what follows the last word's zero
  for (std::string& word : made->words) made->argv.push_back(word.data());
  made->argv.push_back(nullptr);
  prctl(PR_GET_PDEATHSIG, &made->parent_death_signal);
  made->passed_sockets = PassedSockets().value_or(std::vector<int>());
  successor = made;
}

void ArmRestart(const std::string& record) {
  if (module_record != nullptr) return;
  module_record = new std::string(record);
  for (const Crash& crash : kCrashes) std::signal(crash.signal, OnCrash);
}

void DisarmRestart() { disarmed = true; }

void RestartIfArmed(const char* cause) {
  const std::string* record = module_record;
  if (record == nullptr || disarmed) return;
  AwaitTurn();
  AppendCause(record->c_str(), cause);
  Execute(environ);
}

void RestartIfUnwatched(const std::string& cause) {
  if (disarmed || HasServiceManager() || successor->parent_death_signal != 0) return;
  int losses = 0;
  std::vector<char*> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(kQuickLosses)) {
      environment.push_back(*entry);
    } else if (!absl::SimpleAtoi(*entry + kQuickLosses.size(), &losses)) {
      losses = 0;
    }
  }
  if (std::chrono::steady_clock::now() - successor->made > kQuick) losses = 0;
  if (losses >= kMaxQuickLosses) return;
  std::string count = std::string(kQuickLosses) + std::to_string(losses + 1);
  environment.insert(environment.end(), {count.data(), nullptr});
  AwaitTurn();
  LogLastWords(cause + "; starting afresh");
  Execute(environment.data());
}

}  // namespace d4r
