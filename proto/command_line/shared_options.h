// What several programs declare alike. d4rctl profile and d4rctl replay pass theirs on to the program that
// does the work.
#pragma once

#include "proto/command_line/command_line.h"

namespace d4r {

inline constexpr char kBackends[] = "auto|hip|cuda|vulkan|cpu";

inline constexpr Option kJsonOption = {"json", nullptr, "print one JSON object"};
inline constexpr Option kOwnBackendOption = {"backend", kBackends, "run on this back end (default: auto)"};

// Both lack `run`.
Verb ProfileDeclaration();
Verb ReplayDeclaration();

}  // namespace d4r
