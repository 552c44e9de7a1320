// Small folders, read and written whole.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace d4r {

// Each file's bytes, by its path within the folder.
using FolderContents = std::map<std::filesystem::path, std::string>;

absl::StatusOr<FolderContents> ReadFolder(const std::filesystem::path& folder, uint64_t max_file_bytes);

// `folder` must be absent or empty. A failure removes every file and folder that was made.
absl::Status WriteFolder(const std::filesystem::path& folder, const FolderContents& contents);

}  // namespace d4r
