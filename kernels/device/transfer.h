// Copies between ordinary memory and a device, and waits. For tools and tests, not for the frame path.
#pragma once

#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "kernels/device/device.h"
#include "proto/base/status.h"

namespace d4r {

template <typename T>
absl::StatusOr<std::unique_ptr<Buffer>> Upload(Device& device, Stream& stream, const std::vector<T>& values) {
  const size_t bytes = values.size() * sizeof(T);
  D4R_TRY_ASSIGN(const auto staging, device.AllocateHost(bytes));
  D4R_TRY_ASSIGN(auto buffer, device.Allocate(bytes));
  std::memcpy(staging->host(), values.data(), bytes);
  D4R_TRY(stream.CopyRows(buffer->address(), bytes, staging->address(), bytes, bytes, 1));
  D4R_TRY(stream.Synchronize());
  return buffer;
}

template <typename T>
absl::StatusOr<std::vector<T>> Download(Device& device, Stream& stream, const Buffer& buffer) {
  const size_t bytes = buffer.size();
  D4R_TRY_ASSIGN(const auto staging, device.AllocateHost(bytes));
  D4R_TRY(stream.CopyRows(staging->address(), bytes, buffer.address(), bytes, bytes, 1));
  D4R_TRY(stream.Synchronize());
  const auto* values = static_cast<const T*>(staging->host());
  const size_t count = bytes / sizeof(T);
  return std::vector<T>(values, values + count);
}

}  // namespace d4r
