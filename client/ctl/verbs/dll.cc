#include "client/ctl/verbs/dll.h"

#include <elf.h>
#include <sha2.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "client/cuda_bridge/fatbin.h"
#include "proto/clip/errors.h"

namespace d4r::ctl {
namespace {

constexpr uint64_t kMaxBytes = uint64_t{2} << 30;
constexpr size_t kMaxDefinitions = 250'000;

// Reads a file's headers, and notes how far they say that it goes.
class Extent {
 public:
  explicit Extent(std::string_view file) : file_(file) {}

  // Zero beyond the file's end.
  template <typename Field>
  Field Read(uint64_t offset) {
    Field field = {};
    Reach(offset, sizeof field);
    if (end_ <= file_.size()) std::memcpy(&field, file_.data() + offset, sizeof field);
    return field;
  }

  void Reach(uint64_t offset, uint64_t bytes) { end_ = std::max({end_, offset, offset + bytes}); }
  uint64_t end() const { return end_; }

 private:
  std::string_view file_;
  uint64_t end_ = 0;
};

// A file that is cut between two fatbins would otherwise only seem to lack kernels.
uint64_t ClaimedBytes(std::string_view file) {
  Extent extent(file);
  if (file.starts_with("MZ")) {
    constexpr uint64_t kHeaderPointer = 0x3c, kSectionCount = 6, kOptionalBytes = 20, kOptionalHeader = 24;
    constexpr uint64_t kSectionBytes = 40, kRawBytes = 16, kRawOffset = 20;
    const uint64_t header = extent.Read<uint32_t>(kHeaderPointer);
    uint64_t section = header + kOptionalHeader + extent.Read<uint16_t>(header + kOptionalBytes);
    for (int left = extent.Read<uint16_t>(header + kSectionCount); left > 0;
         --left, section += kSectionBytes) {
      const auto offset = extent.Read<uint32_t>(section + kRawOffset);
      extent.Reach(offset, extent.Read<uint32_t>(section + kRawBytes));
    }
  } else if (file.starts_with(ELFMAG "\2")) {
    const auto header = extent.Read<Elf64_Ehdr>(0);
    extent.Reach(header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize);
  }
  return extent.end();
}

struct Findings {
  Dll dll;
  size_t definitions = 0;
};

// Finds each ".entry NAME (".
void NoteKernels(const char* text, size_t bytes, void* context) {
  auto& [dll, definitions] = *static_cast<Findings*>(context);
  if (definitions > kMaxDefinitions) return;
  constexpr std::string_view kEntry = ".entry";
  const std::string_view ptx(text, bytes);
  const uint64_t hash = d4r_ptx_hash(text, bytes);
  for (size_t at = ptx.find(kEntry); at != std::string_view::npos; at = ptx.find(kEntry, at + 1)) {
    const char* after = text + at + kEntry.size();
    const char* end = text + bytes;
    const char* name = std::find_if_not(after, end, absl::ascii_isspace);
    const char* name_end = std::find_if_not(name, end, IsNameLetter);
    const char* next = std::find_if_not(name_end, end, absl::ascii_isspace);
    if (name == after || name_end == name || next == end || *next != '(') continue;
    if (++definitions > kMaxDefinitions) return;
    // No native kernel can have a longer name.
    if (static_cast<size_t>(name_end - name) <= kMaxKernelNameLength)
      dll.kernels[{name, name_end}].insert(hash);
  }
}

// `read` is d4r_measure_fatbin or d4r_read_fatbin.
absl::Status ForEachFatbin(std::string_view file,
                           absl::FunctionRef<size_t(const char*, size_t, d4r_error*)> read) {
  for (size_t at = 0; (at = d4r_find_fatbin(file.data(), file.size(), at)) < file.size();) {
    d4r_error error;
    const size_t bytes = read(file.data() + at, file.size() - at, &error);
    if (bytes == 0) return clip::Invalid("the fatbin at byte ", at, ": ", error.message);
    at += bytes;
  }
  return absl::OkStatus();
}

// Measures all before it unpacks any, so that a file that would cost too much is refused at once.
absl::StatusOr<Dll> FindKernels(std::string_view file) {
  uint64_t ptx_bytes = 0;
  D4R_TRY(ForEachFatbin(file, [&](const char* fatbin, size_t left, d4r_error* error) {
    return d4r_measure_fatbin(fatbin, left, &ptx_bytes, error);
  }));
  Findings findings;
  D4R_TRY(ForEachFatbin(file, [&](const char* fatbin, size_t left, d4r_error* error) {
    return d4r_read_fatbin(fatbin, left, NoteKernels, &findings, error);
  }));
  if (findings.definitions > kMaxDefinitions)
    return clip::Invalid("it defines more than the limit of ", kMaxDefinitions, " kernels");
  return std::move(findings.dll);
}

}  // namespace

bool IsNameLetter(char letter) { return absl::ascii_isalnum(letter) || letter == '_' || letter == '$'; }

absl::StatusOr<Dll> ReadDll(const clip::Path& path) {
  const absl::StatusOr<std::string> contents = ReadFile(path, kMaxBytes);
  D4R_TRY(contents.status());
  const std::string_view file = *contents;
  if (const uint64_t claimed = ClaimedBytes(file); claimed > file.size()) {
    return clip::Invalid(path.native(), ": it is cut short: it has ", file.size(),
                         " bytes, and its headers claim at least ", claimed);
  }
  absl::StatusOr<Dll> dll = FindKernels(file);
  D4R_TRY(clip::At(path.native(), dll.status()));
  std::array<char, SHA256_DIGEST_STRING_LENGTH> hex = {};
  dll->sha256 = SHA256Data(reinterpret_cast<const uint8_t*>(file.data()), file.size(), hex.data());
  return dll;
}

}  // namespace d4r::ctl
