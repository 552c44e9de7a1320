#include "daemon/modules/store/manifest.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "proto/files/files.h"

namespace d4r {
namespace {

constexpr size_t kMaxBytes = 4 << 20;
constexpr size_t kMaxNameLength = 127;
constexpr size_t kHashDigits = 16;

// All that counts in a manifest is ASCII. Without marks and zeros, that is what is left of UTF-16 too.
std::string WithoutEncoding(std::string text) {
  std::erase(text, '\0');
  for (const std::string_view mark : {"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}) {
    if (text.starts_with(mark)) text.erase(0, mark.size());
  }
  return text;
}

}  // namespace

bool IsKernelName(std::string_view name) {
  return !name.empty() && name.size() <= kMaxNameLength && std::ranges::all_of(name, [](char letter) {
    return absl::ascii_isalnum(letter) || letter == '_' || letter == '$';
  });
}

absl::StatusOr<Manifest> Manifest::Read(const std::filesystem::path& path) {
  absl::StatusOr<std::string> bytes = ReadFile(path, kMaxBytes);
  if (!bytes.ok()) return WithoutPath(bytes.status(), path);

  Manifest manifest;
  const std::string text = WithoutEncoding(*std::move(bytes));
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, absl::StrContains(text, '\n') ? '\n' : '\r')) {
    ++number;
    const std::vector<std::string> words =
        absl::StrSplit(line.substr(0, line.find('#')), absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.size() == 2 && IsKernelName(words[0]) && words[1].size() == kHashDigits &&
        std::ranges::all_of(words[1], absl::ascii_isxdigit)) {
      manifest.listed_.emplace(words[0], std::stoull(words[1], nullptr, 16));
    } else if (!words.empty() && manifest.first_skipped_line_ == 0) {
      manifest.first_skipped_line_ = number;
    }
  }
  return manifest;
}

absl::Status Manifest::Authorise(const std::string& name, std::span<const uint64_t> hashes) const {
  if (std::ranges::any_of(hashes, [&](uint64_t hash) { return listed_.contains({name, hash}); })) {
    return absl::OkStatus();
  }
  std::string cause = hashes.empty()
                          ? "the game's module has no PTX to check it by"
                          : absl::StrCat("it does not list the game's module, ",
                                         absl::Hex(hashes[0], absl::kZeroPad16), ", for this kernel");
  if (first_skipped_line_ > 0) {
    absl::StrAppend(&cause, "; line ", first_skipped_line_, " is not a name and 16 hexadecimal digits");
  }
  return absl::PermissionDeniedError(cause);
}

}  // namespace d4r
