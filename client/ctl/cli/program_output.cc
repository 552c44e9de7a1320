#include "client/ctl/cli/program_output.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "proto/clip/file.h"

namespace d4r::ctl {

std::string OutputOf(std::vector<const char*> command) {
  constexpr uint64_t kMaxBytes = 1 << 20;
  const Scratch output;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.fd(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  command.push_back(nullptr);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, command[0], &actions, nullptr, const_cast<char**>(command.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return absl::StrCat("cannot run ", command[0], ": ", std::strerror(error), "\n");
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  const absl::StatusOr<std::string> text = ReadFile(output.path(), kMaxBytes);
  return text.ok() ? *text : absl::StrCat(text.status().message(), "\n");
}

}  // namespace d4r::ctl
