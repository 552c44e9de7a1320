// Hands weights to a check's process: the very bytes that the daemon holds, with nothing left on a disk.
#pragma once

#include <string>

#include "daemon/loop/unique_fd.h"
#include "daemon/modules/stack/weights.h"

namespace d4r {

struct WeightsCopy {
  static absl::StatusOr<WeightsCopy> Of(const Weights& weights);

  UniqueFd memory;
  std::string path;  // by which a child opens it, while this object lasts
};

}  // namespace d4r
