#include "tests/e2e/process.h"
#include "tests/support/patience.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <fstream>
#include <stdexcept>
#include <thread>
#include <utility>

namespace d4r::e2e {
namespace {

std::vector<char*> Pointers(Words& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

Words Environment(const Variables& variables) {
  Words entries;
  for (const auto& [name, value] : variables) entries.emplace_back(name).append("=").append(value);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!variables.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  return entries;
}

std::string ReadAll(int file) {
  std::string text(lseek(file, 0, SEEK_END), '\0');
  if (pread(file, text.data(), text.size(), 0) != std::ssize(text)) throw std::runtime_error("short read");
  return text;
}

}  // namespace

Process::Process(Words command, const Variables& variables, const std::filesystem::path& terminal)
    : out_(memfd_create("out", MFD_CLOEXEC)), err_(memfd_create("err", MFD_CLOEXEC)) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [stream, file] : {std::pair{STDOUT_FILENO, out_}, {STDERR_FILENO, err_}}) {
    if (terminal.empty()) {
      posix_spawn_file_actions_adddup2(&actions, file, stream);
    } else {
      posix_spawn_file_actions_addopen(&actions, stream, terminal.c_str(), O_WRONLY | O_NOCTTY, 0);
    }
  }
  Words environment = Environment(variables);
  const int error = posix_spawn(&pid_, command[0].c_str(), &actions, nullptr, Pointers(command).data(),
                                Pointers(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot run " + command[0]);
}

Process::~Process() {
  if (pid_ != 0) {
    Signal(SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close(out_);
  close(err_);
}

void Process::Signal(int signal) const {
  if (pid_ != 0) kill(pid_, signal);
}

Outcome Process::Wait() {
  int status = 0;
  Await("a program to end", [&] { return waitpid(pid_, &status, WNOHANG) == pid_; });
  pid_ = 0;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), ReadAll(out_), ReadAll(err_)};
}

void Await(const std::string& what, const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(3 * kPatience);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("gave up waiting for " + what);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

bool IsRunning(pid_t pid) {
  std::string line;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), line);
  return !line.empty() && line.find(") Z ") == std::string::npos;
}

}  // namespace d4r::e2e
