// The replay dump of countervolts/d4r: a folder for each launch of a kernel. docs/capture.md has the format.
// Nothing here knows what a kernel does.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "engines/tools/capture/files.h"

namespace d4r::capture {

inline constexpr size_t kMaxAllocations = 64;
inline constexpr size_t kMaxArgumentBytes = 32768;
inline constexpr uint64_t kMaxDumpBytes = uint64_t{8} << 30;  // the allocations of one launch

struct Allocation {
  bool Holds(uint64_t address) const { return address >= base && address - base < before.size(); }

  uint64_t base = 0;  // its address when it was captured
  Bytes before;
  Bytes after;  // what the launch left in it; empty if that was not recorded
};

// The 8 bytes at `offset` of the arguments are the address of byte `delta` of an allocation.
struct Pointer {
  size_t offset, allocation;
  uint64_t delta;
};

struct Geometry {
  std::array<uint32_t, 3> grid = {1, 1, 1};
  std::array<uint32_t, 3> block = {1, 1, 1};
  uint32_t shared_bytes = 0;
};

struct Dump {
  std::string kernel;
  Geometry geometry;
  Bytes arguments;
  std::vector<Allocation> allocations;  // in the order of their first pointers
  std::vector<Pointer> pointers;
  std::vector<size_t> image_offsets;  // arguments that are textures or surfaces, whose contents no dump has
};

// "replay-000012-KERNEL"
std::string DumpName(size_t number, std::string_view kernel);

// `folder` if it is a dump, else the dumps in it, in the order of their launches. An error if there is none.
absl::StatusOr<std::vector<std::filesystem::path>> ListDumps(const std::filesystem::path& folder);

// Trusts nothing. Errors name the file, and the line where there is one.
absl::StatusOr<Dump> ReadDump(const std::filesystem::path& folder);

// The lines of a text file, each split into words. Blank lines give no words. Takes a byte-order mark and
// CRLF.
absl::StatusOr<std::vector<std::vector<std::string>>> ReadWords(const std::filesystem::path& file);

// The manifest comes last, so that a dump that was cut short has none.
absl::Status WriteDump(const std::filesystem::path& folder, const Dump& dump);

}  // namespace d4r::capture
