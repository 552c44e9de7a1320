#include "daemon/cache/cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "absl/strings/str_split.h"
#include "daemon/loop/log.h"
#include "proto/files/files.h"

namespace d4r {
namespace {

constexpr char kMagic[] = "d4r-cache";
constexpr char kVersion[] = "1";
constexpr size_t kMaxEntryBytes = 1 << 16;

absl::Status Keep(const std::filesystem::path& file, std::string_view entry) {
  if (entry.size() > kMaxEntryBytes) return absl::InvalidArgumentError("it is too large");
  const absl::Status made = MakeFolder(file.parent_path());
  return made.ok() ? WriteFile(file, entry, Readers::kOwner) : made;
}

// Drafts that a killed process has left count too. Other files in the folder are not ours to remove.
void Evict(const std::filesystem::path& folder, const std::filesystem::path& keep) {
  std::vector<std::pair<std::filesystem::file_time_type, std::filesystem::path>> others;
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder, error), end; !error && file != end;
       file.increment(error)) {
    std::error_code ignored;
    if (file->path() == keep || !file->is_regular_file(ignored)) continue;
    const std::string start = ReadFileStart(file->path(), sizeof kMagic - 1).value_or("");
    if (start == kMagic) others.emplace_back(file->last_write_time(ignored), file->path());
  }
  std::ranges::sort(others, std::greater());
  for (size_t i = Cache::kMaxEntries - 1; i < others.size(); ++i) unlink(others[i].second.c_str());
}

}  // namespace

std::filesystem::path Cache::DefaultFolder() {
  // XDG's rule: a relative path counts as none.
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "d4r"}, {"HOME", ".cache/d4r"}}) {
    const char* base = std::getenv(variable);
    if (base != nullptr && *base == '/') return std::filesystem::path(base) / below;
  }
  return {};
}

std::optional<std::string> Cache::Get(const std::string& name, const Digest& key) const {
  const std::filesystem::path file = folder_ / name;
  if (folder_.empty()) return {};
  const absl::StatusOr<std::string> entry = ReadFile(file, kMaxEntryBytes);
  if (!entry.ok()) return {};

  const std::pair<std::string, std::string> parts = absl::StrSplit(*entry, absl::MaxSplits('\n', 1));
  const std::vector<std::string> header = absl::StrSplit(parts.first, ' ');
  if (header.size() > 2 && header[0] == kMagic && header[1] != kVersion) return {};
  if (header.size() != 4 || header[0] != kMagic || header[3] != Digest().Add(parts.second).hex()) {
    Log("warning: ", file.string(), " is cut short or damaged, and will be made again");
    return {};
  }
  if (header[2] != key.hex()) return {};
  utimensat(AT_FDCWD, file.c_str(), nullptr, 0);  // for Evict alone
  return parts.second;
}

void Cache::Put(const std::string& name, const Digest& key, const std::string& value) const {
  if (folder_.empty()) return Log("warning: cannot keep ", name, ": neither XDG_CACHE_HOME nor HOME is set");
  const std::filesystem::path file = folder_ / name;
  const std::string entry =
      absl::StrCat(kMagic, " ", kVersion, " ", key.hex(), " ", Digest().Add(value).hex(), "\n", value);
  if (const absl::Status kept = Keep(file, entry); !kept.ok()) {
    Log("warning: cannot write the cache's ", name, ": ", kept.message());
    unlink(file.c_str());
  }
  Evict(folder_, file);
}

}  // namespace d4r
