#include "engines/tools/capture/files.h"

#include "absl/strings/str_cat.h"
#include "proto/base/status.h"

namespace d4r::capture {

namespace fs = std::filesystem;

absl::Status WriteFile(const fs::path& path, std::string_view contents) {
  D4R_TRY(MakeFolder(path.parent_path(), Readers::kOwner));
  return d4r::WriteFile(path, contents, Readers::kOwner);
}

absl::Status BadFile(const fs::path& path, const std::string& cause) {
  return absl::InvalidArgumentError(absl::StrCat(path.string(), ": ", cause));
}

}  // namespace d4r::capture
