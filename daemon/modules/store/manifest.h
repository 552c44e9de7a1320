// d4r-kernels.txt: for each native kernel, the hashes of the PTX modules that it was written for.
//
// A line is "NAME HASH", with the FNV-1a 64 of a PTX module that defines `.entry NAME`, without its final
// zeros, in hexadecimal. A name may have several lines, and "#" starts a comment. The file may have 4 MiB.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

namespace d4r {

inline constexpr char kManifestName[] = "d4r-kernels.txt";

// Letters, digits, '_' and '$', at most 127.
bool IsKernelName(std::string_view name);

class Manifest {
 public:
  // Lines that do not parse are skipped, as upstream does. Errors give the cause without the path.
  static absl::StatusOr<Manifest> Read(const std::filesystem::path& path);

  // An error unless one of the hashes is listed for `name`. It mentions a skipped line, which may be the
  // cause.
  absl::Status Authorise(const std::string& name, std::span<const uint64_t> hashes) const;

 private:
  std::set<std::pair<std::string, uint64_t>> listed_;
  int first_skipped_line_ = 0;
};

}  // namespace d4r
