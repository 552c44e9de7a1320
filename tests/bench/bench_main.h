// The command line of a benchmark that starts a daemon.
#pragma once

#include "client/ctl/cli/console.h"
#include "proto/command_line/shared_options.h"

namespace d4r::ctl {

inline int BenchMain(Program program, int argc, char** argv) {
  program.common = {kJsonOption};
  program.report = [](const std::string& message, bool /*json*/) { Note(message); };
  return RunCommandLine(program, argc, argv);
}

}  // namespace d4r::ctl
