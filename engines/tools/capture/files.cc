#include "engines/tools/capture/files.h"

#include "absl/strings/str_cat.h"

namespace d4r::capture {

namespace fs = std::filesystem;

absl::Status BadFile(const fs::path& path, const std::string& cause) {
  return absl::InvalidArgumentError(absl::StrCat(path.string(), ": ", cause));
}

}  // namespace d4r::capture
