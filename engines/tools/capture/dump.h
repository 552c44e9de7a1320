// The replay dump of countervolts/d4r: a folder replay-NNNNNN-KERNEL for each launch of a kernel. Nothing
// here knows what a kernel does.
//
//   args.bin              the kernel's arguments, with their original addresses
//   alloc-N.bin           each allocation that they point into, before the launch
//   manifest.txt          kernel NAME
//                         launch GX GY GZ BX BY BZ SHARED   blocks, threads, dynamic shared memory in bytes
//                         args BYTES
//                         alloc N 0xBASE BYTES              before the first pointer into it
//                         pointer OFFSET N DELTA            args.bin has BASE + DELTA at OFFSET, in 64 bits
//                         texture OFFSET                    or surface; its contents are not saved
//
// A dump of one of our own launches also has:
//
//   expected/alloc-N.bin  each allocation that the launch writes, afterwards
//   d4r.txt               "d4r-launch 2", then lines for engine, stage, frame, backend and target
//   weights.bin           the layer's tensors as 32-bit floats, in the order of Network::ForEachTensor
//
// One that a GPU made holds that target's packed weights and a launch of one block for each work item, so any
// runner can launch the build's kernels/TARGET/KERNEL.hsaco or .cubin on it.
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
