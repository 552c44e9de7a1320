// d4rctl profile. d4r-profile reads the arguments, does the work and prints.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "client/ctl/verbs/profiler.h"
#include "client/ctl/verbs/verbs.h"

namespace d4r::ctl {
namespace {

std::string Program() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("d4r-profile");
}

std::vector<char*> ArgvOf(std::vector<std::string>& words) {
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  return argv;
}

absl::Status RunProfile(const Arguments& arguments) {
  std::vector<std::string> words = {Program()};
  for (const auto& [name, value] : arguments.options) {
    words.push_back(absl::StrCat("--", name, value.empty() ? "" : "=", value));
  }
  words.insert(words.end(), arguments.operands.begin(), arguments.operands.end());
  execv(words[0].c_str(), ArgvOf(words).data());
  return absl::ErrnoToStatus(errno, "cannot run " + words[0]);
}

}  // namespace

absl::Status TuneEngines(const DeviceInfo& device, const std::string& output) {
  std::vector<std::string> words = {Program(), "--tune=" + output, "--backend=" + device.backend};
  if (!device.pci_address.empty()) words.push_back("--gpu=" + device.pci_address);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0].c_str(), &actions, nullptr, ArgvOf(words).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return absl::ErrnoToStatus(error, "cannot run " + words[0]);
  int status = 0;
  if (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
  }
  return status == 0 ? absl::OkStatus() : absl::InternalError("d4rctl profile --tune " + output + " fails");
}

Verb ProfileVerb() {
  Verb verb = ProfileDeclaration();
  verb.run = RunProfile;
  verb.takes_command = true;
  return verb;
}

}  // namespace d4r::ctl
