// Whole files. Every error begins with the path. draft.h has the rules of writing, and input_files.h keeps
// outputs off inputs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

struct d4r_draft;

namespace d4r {

// Who may read a new file or folder. What is captured of a game is its owner's alone.
enum class Readers { kByUmask, kOwner };

// Fails for anything but a regular file that may be read, so that a pipe cannot block a reader. The code is
// NotFound if there is no such file.
absl::StatusOr<uint64_t> ReadableFileSize(const std::filesystem::path& path);

// Fails as ReadableFileSize does. `room` is given the file's size, and returns where its bytes go.
absl::Status ReadFileInto(const std::filesystem::path& path, uint64_t max_bytes,
                          absl::FunctionRef<void*(size_t)> room);

// `Bytes` is a string, or a vector of bytes.
template <typename Bytes = std::string>
absl::StatusOr<Bytes> ReadFile(const std::filesystem::path& path, uint64_t max_bytes) {
  Bytes bytes;
  absl::Status status = ReadFileInto(path, max_bytes, [&](size_t size) -> void* {
    bytes.resize(size);
    return bytes.data();
  });
  if (!status.ok()) return status;
  return bytes;
}

// At most its first `max_bytes`. Also for the files of /proc and /sys, which do not state their size.
absl::StatusOr<std::string> ReadFileStart(const std::filesystem::path& path, size_t max_bytes);

// The same error without its "PATH: ", for a caller that names the file in its own way.
absl::Status WithoutPath(const absl::Status& status, const std::filesystem::path& path);

absl::Status WriteFile(const std::filesystem::path& path, std::string_view bytes,
                       Readers readers = Readers::kByUmask);

// Makes its folder too, and both for Readers::kOwner.
absl::Status WritePrivateFile(const std::filesystem::path& path, std::string_view bytes);

// A file that is written in pieces. Without a Commit, it leaves nothing.
class FileDraft {
 public:
  static absl::StatusOr<FileDraft> Open(const std::filesystem::path& path,
                                        Readers readers = Readers::kByUmask);

  absl::Status Append(std::string_view bytes);
  absl::Status Commit();

 private:
  struct Discard {
    void operator()(d4r_draft* draft) const;
  };
  FileDraft() = default;

  std::filesystem::path path_;
  std::unique_ptr<d4r_draft, Discard> draft_;
};

// With its parents. An empty path is the current folder.
absl::Status MakeFolder(const std::filesystem::path& folder, Readers readers = Readers::kByUmask);

// Fails if `folder` exists and is not an empty folder.
absl::Status CheckUnused(const std::filesystem::path& folder);

}  // namespace d4r
