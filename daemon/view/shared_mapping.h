// A client's memfd, mapped for the daemon and its device. Whatever the client does, touching it is safe.
#pragma once

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "kernels/device/device.h"

namespace d4r {

// The result owns the mapping; `fd` stays the caller's.
absl::StatusOr<std::unique_ptr<Buffer>> MapSharedMemory(Device& device, int fd, size_t bytes);

}  // namespace d4r
