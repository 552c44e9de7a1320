#include "engines/tools/capture/npz.h"

#include <sys/mman.h>
#include <unistd.h>
#include <unzip.h>
#include <zip.h>

#include <array>
#include <cstring>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "engines/tools/capture/files.h"
#include "proto/base/status.h"

namespace d4r::capture {
namespace {

namespace fs = std::filesystem;
using Unzip = std::unique_ptr<void, decltype(&unzClose)>;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::string_view kSuffix = ".npy";
constexpr size_t kHeaderAlignment = 64;
constexpr size_t kMaxKeyBytes = 255;

// What lies between `start` and the next `end`.
std::string Between(const std::string& text, const std::string& start, char end) {
  const size_t found = text.find(start);
  if (found == std::string::npos) return "";
  const size_t first = found + start.size();
  return text.substr(first, text.find(end, first) - first);
}

absl::StatusOr<Matrix> ParseNpy(std::string_view bytes) {
  const auto byte = [&](size_t at) -> size_t { return static_cast<uint8_t>(bytes[at]); };
  if (bytes.size() < 12 || !bytes.starts_with(kMagic) || byte(6) < 1 || byte(6) > 3) {
    return absl::InvalidArgumentError("is not a NumPy array");
  }
  const size_t start = byte(6) == 1 ? 10 : 12;
  const size_t length = byte(8) | byte(9) << 8 | (start == 12 ? byte(10) << 16 | byte(11) << 24 : 0);
  if (length > bytes.size() - start) return absl::InvalidArgumentError("is cut short");
  const std::string header =
      absl::StrReplaceAll(std::string(bytes.substr(start, length)), {{" ", ""}, {"\"", "'"}});
  bytes.remove_prefix(start + length);

  const std::string type = Between(header, "'descr':'", '\'');
  const std::string kind = type.empty() ? "" : type.substr(1);
  if (kind != "u1" && kind != "u2" && kind != "f2") {
    return absl::InvalidArgumentError(
        absl::StrCat("has the type '", type.substr(0, 16), "', not uint8 or uint16"));
  }
  const std::vector<std::string> sides =
      absl::StrSplit(Between(header, "'shape':(", ')'), absl::ByAnyChar(",L"), absl::SkipEmpty());
  uint32_t rows = 0;
  uint32_t columns = 0;
  if (sides.size() != 2 || !absl::SimpleAtoi(sides[0], &rows) || !absl::SimpleAtoi(sides[1], &columns) ||
      rows == 0 || columns == 0) {
    return absl::InvalidArgumentError("is not a matrix");
  }
  const size_t width = kind == "u1" ? 1 : 2;
  if (bytes.size() / width < size_t{rows} * columns) return absl::InvalidArgumentError("is cut short");

  Matrix matrix(rows, columns, static_cast<int>(8 * width));
  const bool by_columns = header.find("'fortran_order':True") != std::string::npos;
  const size_t low = type[0] == '>' ? 1 : 0;
  for (size_t i = 0; i < matrix.values.size(); ++i) {
    uint16_t& value = by_columns ? matrix.at(i % rows, i / rows) : matrix.values[i];
    value = width == 1 ? byte(i) : byte(2 * i + low) | byte(2 * i + 1 - low) << 8;
  }
  return matrix;
}

std::string FormatNpy(const Matrix& matrix) {
  std::string header =
      absl::StrCat("{'descr': '", matrix.bits == 8 ? "|u1" : "<u2", "', 'fortran_order': False, 'shape': (",
                   matrix.rows, ", ", matrix.columns, "), }");
  const size_t length = 2 * kHeaderAlignment - kMagic.size() - 4;
  header.resize(length - 1, ' ');
  std::string bytes = std::string(kMagic) + std::string{1, 0, static_cast<char>(length), 0} + header + '\n';
  for (const uint16_t value : matrix.values) {
    bytes += static_cast<char>(value);
    if (matrix.bits == 16) bytes += static_cast<char>(value >> 8);
  }
  return bytes;
}

absl::StatusOr<Matrix> ReadCurrentEntry(unzFile zip, const unz_file_info64& entry) {
  if ((entry.flag & 1) != 0 || (entry.compression_method != 0 && entry.compression_method != Z_DEFLATED)) {
    return absl::InvalidArgumentError("is encrypted, or neither stored nor deflated");
  }
  std::string bytes(entry.uncompressed_size, 0);
  // Closing tests the checksum.
  if (unzOpenCurrentFile(zip) != UNZ_OK ||
      unzReadCurrentFile(zip, bytes.data(), bytes.size()) != std::ssize(bytes) ||
      unzCloseCurrentFile(zip) != UNZ_OK) {
    return absl::InvalidArgumentError("is damaged");
  }
  return ParseNpy(bytes);
}

bool WriteZip(const fs::path& file, const Matrices& matrices) {
  zipFile zip = zipOpen64(file.c_str(), APPEND_STATUS_CREATE);
  if (zip == nullptr) return false;
  const zip_fileinfo info = {.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
  bool written = true;
  for (const auto& [key, matrix] : matrices) {
    const std::string bytes = FormatNpy(matrix);
    written = written &&
              zipOpenNewFileInZip(zip, (key + std::string(kSuffix)).c_str(), &info, nullptr, 0, nullptr, 0,
                                  nullptr, Z_DEFLATED, Z_DEFAULT_COMPRESSION) == ZIP_OK &&
              zipWriteInFileInZip(zip, bytes.data(), bytes.size()) == ZIP_OK &&
              zipCloseFileInZip(zip) == ZIP_OK;
  }
  return zipClose(zip, nullptr) == ZIP_OK && written;
}

}  // namespace

absl::StatusOr<Matrices> ReadNpz(const fs::path& file,
                                 const std::function<bool(const std::string&)>& wanted) {
  D4R_TRY(ReadableFileSize(file).status());
  const Unzip zip(unzOpen64(file.c_str()), unzClose);
  if (!zip) return BadFile(file, "is not an .npz file, or is cut short");
  Matrices matrices;
  size_t total = 0;
  for (int step = unzGoToFirstFile(zip.get()); step != UNZ_END_OF_LIST_OF_FILE;
       step = unzGoToNextFile(zip.get())) {
    unz_file_info64 entry;
    std::array<char, kMaxKeyBytes + 1> name = {};
    if (step != UNZ_OK || unzGetCurrentFileInfo64(zip.get(), &entry, name.data(), kMaxKeyBytes, nullptr, 0,
                                                  nullptr, 0) != UNZ_OK) {
      return BadFile(file, "has a damaged list of arrays");
    }
    std::string key = name.data();
    if (key.ends_with(kSuffix)) key.resize(key.size() - kSuffix.size());
    if (!wanted(key)) continue;
    if (entry.uncompressed_size > kMaxNpzBytes - total) {
      return BadFile(file, absl::StrCat("unpacks to more than the limit of ", kMaxNpzBytes >> 20, " MiB"));
    }
    total += entry.uncompressed_size;
    absl::StatusOr<Matrix> matrix = ReadCurrentEntry(zip.get(), entry);
    if (!matrix.ok()) return BadFile(file, absl::StrCat(key, " ", matrix.status().message()));
    matrices[key] = *std::move(matrix);
  }
  return matrices;
}

absl::Status WriteNpz(const fs::path& file, const Matrices& matrices) {
  // The library writes only to a path, so it gets one in memory.
  const int memory = memfd_create("npz", MFD_CLOEXEC);
  const absl::Cleanup closer = [memory] { close(memory); };
  const fs::path packed = absl::StrCat("/proc/self/fd/", memory);
  if (memory < 0 || !WriteZip(packed, matrices))
    return BadFile(file, absl::StrCat("cannot pack it: ", std::strerror(errno)));
  D4R_TRY_ASSIGN(const std::string bytes, ReadFile(packed, kMaxNpzBytes));
  return WriteFile(file, bytes, Readers::kOwner);
}

}  // namespace d4r::capture
