// Finds the files that a description names.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "absl/strings/string_view.h"
#include "proto/files/files.h"
#include "proto/files/input_files.h"

namespace d4r::clip {

using Path = std::filesystem::path;

// Lists a folder at most once.
class FileFinder {
 public:
  // The file that `name` means, seen from `folder`. If nothing has exactly that name, it is read as Windows
  // would: backslashes separate folders, and letter case and surrounding spaces do not matter.
  Path Find(const Path& folder, absl::string_view name);

 private:
  // By their names in lower case. A name is empty if several entries share that.
  using Listing = std::map<std::string, std::string>;

  Path FindEntry(const Path& folder, const Path& name);

  std::map<FileId, Listing> listings_;
};

inline Path FindFile(const Path& folder, absl::string_view name) { return FileFinder().Find(folder, name); }

}  // namespace d4r::clip
