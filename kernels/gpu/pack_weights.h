// Lays weights out, once, in the order in which a GPU kernel reads them.
#pragma once

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/ops/network.h"
#include "kernels/tile/packing.h"

namespace d4r::gpu {

// `kernel` describes the kernel that will read them. Fails if it expects another size.
absl::StatusOr<std::vector<std::byte>> PackWeights(const Network& network, const tile::LaunchInfo& kernel);

}  // namespace d4r::gpu
