// The files of captures. Errors start with the path.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/files/files.h"

namespace d4r::capture {

using Bytes = std::vector<uint8_t>;

inline std::string_view AsText(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// InvalidArgument: "PATH: cause".
absl::Status BadFile(const std::filesystem::path& path, const std::string& cause);

}  // namespace d4r::capture
