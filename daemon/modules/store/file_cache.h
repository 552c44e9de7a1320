// What has been made of files, kept for as long as they do not change.
#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <map>
#include <memory>

#include "proto/base/status.h"

namespace d4r {

// `Contents` has a static Read(path). Beyond `max_bytes` of files, those that were used longest ago are
// dropped.
template <typename Contents>
class FileCache {
 public:
  explicit FileCache(size_t max_bytes) : max_bytes_(max_bytes) {}

  absl::StatusOr<std::shared_ptr<const Contents>> Get(const std::filesystem::path& path) {
    struct stat file = {};
    if (stat(path.c_str(), &file) != 0) return absl::ErrnoToStatus(errno, "cannot be read");
    const Stamp stamp = {static_cast<int64_t>(file.st_ino), file.st_size, file.st_ctim.tv_sec,
                         file.st_ctim.tv_nsec};
    auto found = entries_.find(path);
    if (found == entries_.end() || found->second.stamp != stamp) {
      if (found != entries_.end()) Drop(found);
      D4R_TRY_ASSIGN(Contents contents, Contents::Read(path));
      const size_t bytes = file.st_size + path.native().size();
      while (!entries_.empty() && bytes_ + bytes > max_bytes_) {
        Drop(std::ranges::min_element(entries_, {}, [](const auto& entry) { return entry.second.last_use; }));
      }
      found =
          entries_.emplace(path, Entry{stamp, bytes, std::make_shared<Contents>(std::move(contents))}).first;
      bytes_ += bytes;
    } else {
      ++hits_;
    }
    found->second.last_use = ++uses_;
    return found->second.contents;
  }

  size_t bytes() const { return bytes_; }
  uint64_t hits() const { return hits_; }

 private:
  using Stamp = std::array<int64_t, 4>;
  struct Entry {
    Stamp stamp;
    size_t bytes;
    std::shared_ptr<const Contents> contents;
    uint64_t last_use = 0;
  };
  using Entries = std::map<std::string, Entry>;

  void Drop(typename Entries::iterator entry) {
    bytes_ -= entry->second.bytes;
    entries_.erase(entry);
  }

  const size_t max_bytes_;
  Entries entries_;
  size_t bytes_ = 0;
  uint64_t uses_ = 0;
  uint64_t hits_ = 0;
};

}  // namespace d4r
