#include "daemon/modules/gate/weights_copy.h"

#include <sys/mman.h>

#include <cerrno>
#include <fstream>

#include "absl/strings/str_cat.h"

namespace d4r {

absl::StatusOr<WeightsCopy> WeightsCopy::Of(const Weights& weights) {
  WeightsCopy copy = {UniqueFd(memfd_create("d4r-weights", MFD_CLOEXEC))};
  std::error_code ignored;
  // Not getpid(), since /proc may be another namespace's.
  const std::string process = std::filesystem::read_symlink("/proc/self", ignored);
  copy.path = absl::StrCat("/proc/", process, "/fd/", copy.memory.get());
  if (copy.memory.valid() && std::ofstream(copy.path, std::ios::binary) << weights.file.bytes() << std::flush)
    return copy;
  return absl::ErrnoToStatus(errno, "d4rd cannot copy the weights for the check");
}

}  // namespace d4r
