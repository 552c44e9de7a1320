#include "tests/support/daemon_process.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cmath>
#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "tests/support/daemon_stub.h"
#include "tests/support/patience.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;

std::string ReadText(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

int WaitFor(pid_t pid) {
  int status = 0;
  if (!Eventually([&] { return waitpid(pid, &status, WNOHANG) == pid; })) {
    kill(pid, SIGKILL);
    waitpid(pid, &status, 0);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20 * kPatience);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

size_t CountDescriptors(pid_t pid) {
  return std::distance(fs::directory_iterator(fs::path("/proc") / std::to_string(pid) / "fd"), {});
}

size_t CountSharedMappings(pid_t pid) {
  std::ifstream maps(fs::path("/proc") / std::to_string(pid) / "maps");
  size_t count = 0;
  for (std::string line; std::getline(maps, line);) count += line.find("memfd:d4r-") != std::string::npos;
  return count;
}

DaemonProcess::DaemonProcess(const std::string& folder_name) {
  std::string name = fs::temp_directory_path() / "d4r-test-XXXXXX";
  EXPECT_NE(mkdtemp(name.data()), nullptr);
  temp_dir_ = name;
  socket_dir_ = temp_dir_ / folder_name;
}

DaemonProcess::~DaemonProcess() {
  if (pid_ != 0) {
    Signal(SIGCONT);
    Signal(SIGTERM);
    EXPECT_EQ(Wait(), 0);
  }
  if (testing::Test::HasFailure()) std::cerr << log();
  fs::remove_all(temp_dir_);
}

pid_t DaemonProcess::Spawn(const std::vector<std::string>& command, const fs::path& output) const {
  std::vector<std::string> words = {"env", "D4R_SOCKET_DIR=" + socket_dir_, "D4R_NO_CONFIG=1"};
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  const int output_fd = open(output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
  const pid_t pid = fork();
  if (pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output_fd, STDOUT_FILENO);
    dup2(output_fd, STDERR_FILENO);
    execv("/usr/bin/env", arguments.data());
    _exit(127);
  }
  close(output_fd);
  EXPECT_GT(pid, 0);
  return pid;
}

void DaemonProcess::Start(const std::vector<std::string>& flags) {
  std::vector<std::string> command = {FAKE_DAEMON_PATH};
  command.insert(command.end(), flags.begin(), flags.end());
  StartCommand(command);
}

void DaemonProcess::StartCommand(const std::vector<std::string>& command) {
  pid_ = Spawn(command, temp_dir_ / "log");
  EXPECT_TRUE(Eventually([this] { return log().find("listening in") != std::string::npos; }));
}

void DaemonProcess::Halt() const {
  Signal(SIGSTOP);
  int status = 0;
  waitpid(pid_, &status, WUNTRACED);
}

void DaemonProcess::Signal(int signal) const {
  ASSERT_GT(pid_, 0);
  kill(pid_, signal);
}

int DaemonProcess::Wait() { return pid_ > 0 ? WaitFor(std::exchange(pid_, 0)) : -1; }

void DaemonProcess::Kill() {
  Signal(SIGKILL);
  EXPECT_EQ(Wait(), 128 + SIGKILL);
}

ProgramRun DaemonProcess::RunBeside(const std::vector<std::string>& command) const {
  const pid_t pid = Spawn(command, temp_dir_ / "output");
  const int exit_code = pid > 0 ? WaitFor(pid) : -1;
  return {exit_code, ReadText(temp_dir_ / "output")};
}

std::string DaemonProcess::log() const { return ReadText(temp_dir_ / "log"); }

double DaemonProcess::Metric(const std::string& series) const {
  v1::GetMetricsReply reply;
  EXPECT_TRUE(DaemonStub(socket_dir_).Call(&v1::Control::Stub::GetMetrics, {}, reply).ok());
  const size_t at = reply.text().find("\n" + series + " ");
  return at == std::string::npos ? NAN : std::stod(reply.text().substr(at + series.size() + 2));
}

}  // namespace d4r
