// Programs that a test runs.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace d4r::e2e {

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

struct Outcome {
  int exit_code = 0;  // minus the signal, if one ended it
  std::string out;
  std::string err;
};

// Killed on destruction if it still runs. Failures throw.
class Process {
 public:
  // `variables` are added to ours. With a `terminal`, both outputs go there instead of into the Outcome.
  Process(Words command, const Variables& variables, const std::filesystem::path& terminal = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void Signal(int signal) const;
  Outcome Wait();

 private:
  pid_t pid_ = 0;
  int out_;
  int err_;
};

// Polls until `condition` holds, and throws, naming `what`, if it takes minutes.
void Await(const std::string& what, const std::function<bool()>& condition);

// A zombie does not run.
bool IsRunning(pid_t pid);

}  // namespace d4r::e2e
