#include "proto/files/folders.h"

#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/base/status.h"
#include "proto/files/files.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;

// Adds to `made` what it is about to make, each folder before its contents.
absl::Status WriteWithFolders(const fs::path& file, const std::string& bytes, std::vector<fs::path>& made) {
  fs::path part;
  for (const fs::path& name : file) {
    part /= name;
    std::error_code ignored;
    if (fs::symlink_status(part, ignored).type() == fs::file_type::not_found) made.push_back(part);
    if (part != file) D4R_TRY(MakeFolder(part));
  }
  return WriteFile(file, bytes);
}

}  // namespace

absl::StatusOr<FolderContents> ReadFolder(const fs::path& folder, uint64_t max_file_bytes) {
  FolderContents contents;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (std::error_code ignored; entry->is_directory(ignored)) continue;
    D4R_TRY_ASSIGN(contents[entry->path().lexically_relative(folder)], ReadFile(*entry, max_file_bytes));
  }
  if (error) return absl::ErrnoToStatus(error.value(), absl::StrCat(folder.native(), ": cannot list it"));
  return contents;
}

absl::Status WriteFolder(const fs::path& folder, const FolderContents& contents) {
  D4R_TRY(CheckUnused(folder));
  std::vector<fs::path> made;
  absl::Status status;
  for (const auto& [name, bytes] : contents) {
    if (status.ok()) status = WriteWithFolders(folder / name, bytes, made);
  }
  for (std::error_code ignored; !status.ok() && !made.empty(); made.pop_back())
    fs::remove(made.back(), ignored);
  return status;
}

}  // namespace d4r
