// d4rctl profile. d4r-profile reads the arguments, does the work and prints.
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "client/ctl/verbs.h"

namespace d4r::ctl {
namespace {

absl::Status RunProfile(const Arguments& arguments) {
  std::error_code ignored;
  std::vector<std::string> words = {
      std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("d4r-profile")};
  for (const auto& [name, value] : arguments.options) {
    words.push_back(absl::StrCat("--", name, value.empty() ? "" : "=", value));
  }
  words.insert(words.end(), arguments.command.begin(), arguments.command.end());
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  execv(argv[0], argv.data());
  return absl::ErrnoToStatus(errno, "cannot run " + words[0]);
}

}  // namespace

Verb ProfileVerb() {
  return {.name = "profile",
          .operand = nullptr,
          .summary = "Verifies and times convolution and GEMM instances, with ckProfiler's arguments.",
          .options = {{"sweep", "FILE", "run a file of shapes, or one of resnet50, gemm and engine-e"},
                      {"list-instances", nullptr, "list the instances and their ids; without an OP, all"},
                      {"instance", "ID", "run only this one"},
                      {"bias", nullptr, "add a bias (forward and gemm)"},
                      {"relu", nullptr, "apply ReLU (forward and gemm)"},
                      {"type", "f32|f16|bf16|fp8", "for the older drivers' lines (default: f16)"},
                      {"whole", nullptr, "verify every element of a large result, not a sample"},
                      {"backend", "auto|hip|cuda|cpu", "run on this back end (default: auto)"},
                      {"gpu", "ADDRESS", "prefer the GPU at this PCI address"}},
          .run = RunProfile,
          .takes_command = true,
          .more_operands = "OP ARGUMENT"};
}

}  // namespace d4r::ctl
