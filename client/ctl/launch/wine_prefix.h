// The one change that a launch may make to a Wine prefix.
#pragma once

#include <filesystem>

#include "absl/status/status.h"
#include "client/ctl/launch/run_environment.h"

namespace d4r::ctl {

// Wine gives a builtin only in place of a file that exists, and some loaders open a DLL by its full path in
// system32. This copies `placeholder` there as `name`, unless the prefix has such a file or is not made yet.
// The copy has no code, and fails to load wherever Wine does not find our DLL.
absl::Status AddPlaceholder(const std::filesystem::path& placeholder, const char* name, Runner runner);

}  // namespace d4r::ctl
