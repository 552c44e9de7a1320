// Finds the protocol version that a client and the daemon will speak.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "proto/protocol.h"

namespace d4r {

struct VersionRange {
  std::string release = D4R_RELEASE;
  uint32_t oldest = D4R_OLDEST_PROTOCOL;
  uint32_t newest = D4R_PROTOCOL;
};

// The newest that both speak, or FailedPrecondition naming both versions and the side to update.
absl::StatusOr<uint32_t> AgreeOnProtocol(const VersionRange& client, const VersionRange& daemon);

}  // namespace d4r
