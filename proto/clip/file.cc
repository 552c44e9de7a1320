#include "proto/clip/file.h"

#include <optional>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace d4r::clip {

namespace fs = std::filesystem;

Path FileFinder::Find(const Path& folder, absl::string_view name) {
  Path found = folder / std::string(name);
  if (IdOf(found)) return found;
  found = folder;
  bool lost = false;
  for (const Path& part : Path(absl::StrReplaceAll(absl::StripAsciiWhitespace(name), {{"\\", "/"}}))) {
    found /= lost ? part : FindEntry(found, part);
    lost = lost || !IdOf(found);
  }
  return found;
}

// `name`, unless `folder` lacks it and has exactly one entry that differs from it only in letter case.
Path FileFinder::FindEntry(const Path& folder, const Path& name) {
  if (IdOf(folder / name)) return name;
  const std::optional<FileId> id = IdOf(folder / ".");
  if (!id) return name;
  const auto [known, is_new] = listings_.try_emplace(*id);
  Listing& listing = known->second;
  if (is_new) {
    std::error_code error;
    for (fs::directory_iterator entry(folder / ".", error), end; !error && entry != end;
         entry.increment(error)) {
      const std::string found = entry->path().filename();
      if (const auto [place, is_first] = listing.emplace(absl::AsciiStrToLower(found), found); !is_first)
        place->second.clear();
    }
  }
  const auto match = listing.find(absl::AsciiStrToLower(name.native()));
  return match == listing.end() || match->second.empty() ? name : Path(match->second);
}

}  // namespace d4r::clip
