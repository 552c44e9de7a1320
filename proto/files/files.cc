#include "proto/files/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "proto/base/status.h"
#include "proto/files/draft.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;

template <typename... Parts>
absl::Status Refusal(const fs::path& path, const Parts&... cause) {
  return absl::InvalidArgumentError(absl::StrCat(path.native(), ": ", cause...));
}

absl::Status StatusOf(int error, const fs::path& path, const char* deed) {
  if (error == 0) return absl::OkStatus();
  const absl::StatusCode code = error == D4R_NOT_A_REGULAR_FILE ? absl::StatusCode::kInvalidArgument
                                : error == ENOTDIR              ? absl::StatusCode::kNotFound
                                                                : absl::ErrnoToStatusCode(error);
  return {code, absl::StrCat(path.native(), ": cannot ", deed, ": ", d4r_file_error_text(error))};
}

absl::Status WriteStatus(int error, const fs::path& path) { return StatusOf(error, path, "write it"); }

absl::StatusOr<uint64_t> RegularSize(const fs::path& path, const struct stat& found) {
  if (S_ISDIR(found.st_mode)) return Refusal(path, "is a folder, not a file");
  if (!S_ISREG(found.st_mode)) return Refusal(path, "is not a regular file");
  return found.st_size;
}

d4r_readers ToC(Readers readers) {
  return readers == Readers::kOwner ? D4R_READERS_OWNER : D4R_READERS_BY_UMASK;
}

absl::Status WithOpenFile(const fs::path& path, absl::FunctionRef<absl::Status(int fd, uint64_t size)> use) {
  // First by name, since merely opening a device may act. Then again, since the file may have been replaced.
  D4R_TRY(ReadableFileSize(path).status());
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (fd < 0) return StatusOf(errno, path, "open it");
  const absl::Cleanup closer = [fd] { close(fd); };
  struct stat found = {};
  if (fstat(fd, &found) != 0) return StatusOf(errno, path, "read it");
  D4R_TRY_ASSIGN(const uint64_t size, RegularSize(path, found));
  return use(fd, size);
}

// Fewer than `wanted` only at the end of the file.
absl::StatusOr<size_t> ReadUpTo(int fd, const fs::path& path, void* to, size_t wanted) {
  size_t done = 0;
  while (done < wanted) {
    const ssize_t got = read(fd, static_cast<char*>(to) + done, wanted - done);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return StatusOf(errno, path, "read it");
    if (got > 0) done += got;
  }
  return done;
}

}  // namespace

absl::StatusOr<uint64_t> ReadableFileSize(const fs::path& path) {
  struct stat found = {};
  if (access(path.c_str(), R_OK) != 0 || stat(path.c_str(), &found) != 0)
    return StatusOf(errno, path, "open it");
  return RegularSize(path, found);
}

absl::Status ReadFileInto(const fs::path& path, uint64_t max_bytes, absl::FunctionRef<void*(size_t)> room) {
  return WithOpenFile(path, [&](int fd, uint64_t size) -> absl::Status {
    if (size > max_bytes) return Refusal(path, "has ", size, " bytes; the limit is ", max_bytes);
    D4R_TRY_ASSIGN(const size_t done, ReadUpTo(fd, path, room(size), size));
    if (done == size) return absl::OkStatus();
    return absl::DataLossError(
        absl::StrCat(path.native(), ": only ", done, " of its ", size, " bytes could be read"));
  });
}

absl::StatusOr<std::string> ReadFileStart(const fs::path& path, size_t max_bytes) {
  std::string bytes(max_bytes, '\0');
  D4R_TRY(WithOpenFile(path, [&](int fd, uint64_t /*size*/) -> absl::Status {
    D4R_TRY_ASSIGN(const size_t done, ReadUpTo(fd, path, bytes.data(), max_bytes));
    bytes.resize(done);
    return absl::OkStatus();
  }));
  return bytes;
}

absl::Status WithoutPath(const absl::Status& status, const fs::path& path) {
  return {status.code(), absl::StripPrefix(status.message(), path.native() + ": ")};
}

absl::Status WriteFile(const fs::path& path, std::string_view bytes, Readers readers) {
  return WriteStatus(d4r_write_whole(path.c_str(), bytes.data(), bytes.size(), ToC(readers)), path);
}

absl::Status WritePrivateFile(const fs::path& path, std::string_view bytes) {
  D4R_TRY(MakeFolder(path.parent_path(), Readers::kOwner));
  return WriteFile(path, bytes, Readers::kOwner);
}

void FileDraft::Discard::operator()(d4r_draft* draft) const {
  d4r_draft_discard(draft);
  std::default_delete<d4r_draft>()(draft);
}

absl::StatusOr<FileDraft> FileDraft::Open(const fs::path& path, Readers readers) {
  FileDraft file;
  file.path_ = path;
  file.draft_.reset(std::make_unique<d4r_draft>().release());
  if (const int error = d4r_draft_open(file.draft_.get(), path.c_str(), ToC(readers)); error != 0)
    return WriteStatus(error, path);
  return file;
}

absl::Status FileDraft::Append(std::string_view bytes) {
  return WriteStatus(d4r_draft_append(draft_.get(), bytes.data(), bytes.size()), path_);
}

absl::Status FileDraft::Commit() { return WriteStatus(d4r_draft_commit(draft_.get()), path_); }

absl::Status MakeFolder(const fs::path& folder, Readers readers) {
  return StatusOf(d4r_make_folder(folder.c_str(), ToC(readers)), folder, "make the folder");
}

absl::Status CheckUnused(const fs::path& folder) {
  std::error_code error;
  if (!fs::exists(folder, error) || (fs::is_directory(folder, error) && fs::is_empty(folder, error)))
    return absl::OkStatus();
  return Refusal(folder, "exists, and is not an empty folder");
}

}  // namespace d4r
