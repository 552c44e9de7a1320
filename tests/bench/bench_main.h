// The command line of a benchmark that is one verb.
#pragma once

#include <cstdlib>

#include "client/ctl/cli/command_line.h"
#include "client/ctl/cli/console.h"

namespace d4r::ctl {

inline int BenchMain(const Verb& verb, int argc, char** argv) {
  const absl::StatusOr<Arguments> arguments = ParseArguments(verb, {argv + 1, argv + argc});
  if (arguments.ok() && arguments->Has("help")) {
    Print(HelpOf(verb));
    return EXIT_SUCCESS;
  }
  const absl::Status status = arguments.ok() ? verb.run(*arguments) : arguments.status();
  if (!status.ok()) Note(status.message());
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace d4r::ctl
