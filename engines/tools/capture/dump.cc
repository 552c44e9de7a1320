#include "engines/tools/capture/dump.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "proto/base/status.h"

namespace d4r::capture {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr char kManifest[] = "manifest.txt";
constexpr size_t kMaxTextBytes = 1 << 20;
constexpr size_t kMaxKernelName = 1024;
constexpr size_t kPointerBytes = sizeof(uint64_t);

std::string FileOf(size_t allocation) { return absl::StrCat("alloc-", allocation, ".bin"); }

std::optional<uint64_t> ToNumber(std::string_view word) {
  const bool hex = word.starts_with("0x") || word.starts_with("0X");
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(word.begin() + (hex ? 2 : 0), word.end(), number, hex ? 16 : 10);
  return error == std::errc() && end == word.end() ? std::optional(number) : std::nullopt;
}

absl::StatusOr<Bytes> ReadExactly(const fs::path& file, uint64_t size) {
  D4R_TRY_ASSIGN(Bytes bytes, ReadFile<Bytes>(file, size));
  if (bytes.size() == size) return bytes;
  return BadFile(file, absl::StrCat("has ", bytes.size(), " bytes, but the manifest says ", size));
}

class DumpReader {
 public:
  explicit DumpReader(fs::path folder) : folder_(std::move(folder)) {}

  absl::StatusOr<Dump> Read() && {
    D4R_TRY_ASSIGN(const std::vector<Words> lines, ReadWords(folder_ / kManifest));
    constexpr std::array kOpening = {&DumpReader::ReadKernel, &DumpReader::ReadLaunch,
                                     &DumpReader::ReadArguments};
    size_t entries = 0;
    for (const Words& words : lines) {
      ++line_;
      if (words.empty()) continue;
      const auto read = entries < kOpening.size() ? kOpening[entries] : &DumpReader::ReadOther;
      D4R_TRY((this->*read)(words));
      ++entries;
    }
    if (entries < kOpening.size()) return Fault("it ends before `kernel`, `launch` and `args` are all given");
    return std::move(dump_);
  }

 private:
  absl::Status Fault(const std::string& cause) const {
    return BadFile(folder_ / kManifest, absl::StrCat("line ", line_, ": ", cause));
  }

  // The numbers of a line that has the same first word and as many words as `form`.
  absl::StatusOr<std::vector<uint64_t>> Numbers(const Words& words, const std::string& form) const {
    const Words expected = absl::StrSplit(form, ' ');
    std::vector<uint64_t> numbers;
    for (size_t i = 1; i < words.size(); ++i) {
      if (const auto number = ToNumber(words[i])) numbers.push_back(*number);
    }
    if (words[0] == expected[0] && words.size() == expected.size() && numbers.size() + 1 == words.size()) {
      return numbers;
    }
    return Fault(absl::StrCat("expected `", form, "`"));
  }

  // The name becomes part of paths.
  absl::Status ReadKernel(const Words& words) {
    const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '$'; };
    if (words.size() != 2 || words[0] != "kernel" || words[1].size() > kMaxKernelName ||
        !std::ranges::all_of(words[1], allowed)) {
      return Fault("expected `kernel NAME`, with letters, digits, _ and $");
    }
    dump_.kernel = words[1];
    return absl::OkStatus();
  }

  absl::Status ReadLaunch(const Words& words) {
    D4R_TRY_ASSIGN(const auto numbers, Numbers(words, "launch GX GY GZ BX BY BZ SHARED"));
    if (std::ranges::max(numbers) > INT32_MAX || *std::min_element(numbers.begin(), numbers.end() - 1) == 0) {
      return Fault("a side of the launch is 0, or a number is above 2^31 - 1");
    }
    std::copy_n(numbers.begin(), 3, dump_.geometry.grid.begin());
    std::copy_n(numbers.begin() + 3, 3, dump_.geometry.block.begin());
    dump_.geometry.shared_bytes = numbers.back();
    return absl::OkStatus();
  }

  absl::Status ReadArguments(const Words& words) {
    D4R_TRY_ASSIGN(const auto numbers, Numbers(words, "args BYTES"));
    if (numbers[0] > kMaxArgumentBytes)
      return Fault(absl::StrCat("the limit is ", kMaxArgumentBytes, " bytes"));
    D4R_TRY_ASSIGN(dump_.arguments, ReadExactly(folder_ / "args.bin", numbers[0]));
    return absl::OkStatus();
  }

  absl::Status ReadOther(const Words& words) {
    if (words[0] == "alloc") return ReadAllocation(words);
    if (words[0] == "pointer") return ReadPointer(words);
    if (words[0] != "texture" && words[0] != "surface")
      return Fault("expected alloc, pointer, texture or surface");
    D4R_TRY_ASSIGN(const auto numbers, Numbers(words, words[0] + " ARG_OFFSET"));
    dump_.image_offsets.push_back(numbers[0]);
    return CheckOffset(numbers[0]);
  }

  absl::Status ReadAllocation(const Words& words) {
    D4R_TRY_ASSIGN(const auto numbers, Numbers(words, "alloc N 0xBASE BYTES"));
    const size_t index = dump_.allocations.size();
    const uint64_t size = numbers[2];
    if (numbers[0] != index) return Fault(absl::StrCat("expected allocation ", index));
    if (index == kMaxAllocations)
      return Fault(absl::StrCat("the limit is ", kMaxAllocations, " allocations"));
    if (size > kMaxDumpBytes - total_) {
      return Fault(absl::StrCat("the allocations are above the limit of ", kMaxDumpBytes >> 30, " GiB"));
    }
    total_ += size;
    Allocation& allocation = dump_.allocations.emplace_back(Allocation{numbers[1]});
    D4R_TRY_ASSIGN(allocation.before, ReadExactly(folder_ / FileOf(index), size));
    const fs::path expected = folder_ / "expected" / FileOf(index);
    if (std::error_code ignored; fs::exists(expected, ignored)) {
      D4R_TRY_ASSIGN(allocation.after, ReadExactly(expected, size));
    }
    return absl::OkStatus();
  }

  absl::Status ReadPointer(const Words& words) {
    D4R_TRY_ASSIGN(const auto numbers, Numbers(words, "pointer ARG_OFFSET N DELTA"));
    const Pointer pointer = {numbers[0], numbers[1], numbers[2]};
    D4R_TRY(CheckOffset(pointer.offset));
    if (pointer.allocation >= dump_.allocations.size())
      return Fault("no line before it gives that allocation");
    if (pointer.delta > dump_.allocations[pointer.allocation].before.size()) {
      return Fault("the pointer lies outside its allocation");
    }
    dump_.pointers.push_back(pointer);
    return absl::OkStatus();
  }

  absl::Status CheckOffset(uint64_t offset) const {
    const size_t size = dump_.arguments.size();
    return size >= kPointerBytes && offset <= size - kPointerBytes
               ? absl::OkStatus()
               : Fault("the offset lies outside args.bin");
  }

  const fs::path folder_;
  Dump dump_;
  int line_ = 0;
  uint64_t total_ = 0;
};

std::string ManifestOf(const Dump& dump) {
  std::string text = absl::StrCat("kernel ", dump.kernel, "\nlaunch");
  for (const auto& sides : {dump.geometry.grid, dump.geometry.block}) {
    for (const uint32_t side : sides) absl::StrAppend(&text, " ", side);
  }
  absl::StrAppend(&text, " ", dump.geometry.shared_bytes, "\nargs ", dump.arguments.size(), "\n");
  size_t listed = 0;
  const auto list_until = [&](size_t end) {
    for (; listed < end; ++listed) {
      const Allocation& allocation = dump.allocations[listed];
      absl::StrAppend(&text, "alloc ", listed, " 0x", absl::Hex(allocation.base), " ",
                      allocation.before.size(), "\n");
    }
  };
  for (const Pointer& pointer : dump.pointers) {
    list_until(pointer.allocation + 1);
    absl::StrAppend(&text, "pointer ", pointer.offset, " ", pointer.allocation, " ", pointer.delta, "\n");
  }
  list_until(dump.allocations.size());
  for (const size_t offset : dump.image_offsets) absl::StrAppend(&text, "texture ", offset, "\n");
  return text;
}

}  // namespace

std::string DumpName(size_t number, std::string_view kernel) {
  return absl::StrCat("replay-", absl::Dec(number, absl::kZeroPad6), "-", std::string(kernel));
}

absl::StatusOr<std::vector<fs::path>> ListDumps(const fs::path& folder) {
  std::error_code error;
  if (fs::exists(folder / kManifest, error)) return std::vector{folder};
  std::vector<std::pair<uint64_t, fs::path>> found;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const Words parts = absl::StrSplit(entry->path().filename().string(), '-');
    const auto number = parts.size() > 2 && parts[0] == "replay" ? ToNumber(parts[1]) : std::nullopt;
    if (std::error_code ignored; number && entry->is_directory(ignored))
      found.emplace_back(*number, entry->path());
  }
  if (error) return BadFile(folder, error.message());
  if (found.empty()) return BadFile(folder, "holds no manifest.txt and no folder replay-NNNNNN-KERNEL");
  std::ranges::sort(found);
  std::vector<fs::path> dumps(found.size());
  std::ranges::transform(found, dumps.begin(), [](const auto& dump) { return dump.second; });
  return dumps;
}

absl::StatusOr<Dump> ReadDump(const fs::path& folder) { return DumpReader(folder).Read(); }

absl::StatusOr<std::vector<Words>> ReadWords(const fs::path& file) {
  D4R_TRY_ASSIGN(const Bytes bytes, ReadFile<Bytes>(file, kMaxTextBytes));
  std::string text(AsText(bytes));
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  std::vector<Words> lines;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    lines.push_back(absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty()));
  }
  return lines;
}

absl::Status WriteDump(const fs::path& folder, const Dump& dump) {
  D4R_TRY(WritePrivateFile(folder / "args.bin", AsText(dump.arguments)));
  for (size_t index = 0; const Allocation& allocation : dump.allocations) {
    const std::string name = FileOf(index++);
    D4R_TRY(WritePrivateFile(folder / name, AsText(allocation.before)));
    if (allocation.after.empty()) continue;
    D4R_TRY(WritePrivateFile(folder / "expected" / name, AsText(allocation.after)));
  }
  return WritePrivateFile(folder / kManifest, ManifestOf(dump));
}

}  // namespace d4r::capture
