// A dump's allocations on a device, each between guard bytes and at its old alignment.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engines/tools/capture/dump.h"
#include "kernels/device/device.h"

namespace d4r::capture {

inline constexpr uint8_t kGuard = 0xa5;
inline constexpr size_t kGuardBytes = 65536;

class Sandbox {
 public:
  static absl::StatusOr<Sandbox> Create(Device& device, std::span<const Allocation> allocations);

  DeviceAddress address(size_t index) const { return memory_->address() + places_[index].start; }
  // What Reset puts in an allocation. At first, its `before`.
  std::span<uint8_t> initial(size_t index) const { return PartOf(*initial_, index); }
  // As Fetch found it.
  std::span<const uint8_t> result(size_t index) const { return PartOf(*result_, index); }

  // Enqueues only.
  absl::Status Reset(Stream& stream) const;
  // Waits.
  absl::Status Fetch(Stream& stream) const;

  // Empty if Fetch found the guards whole; else such as "wrote 3 bytes past the end of NAME".
  std::string CheckGuards(std::span<const std::string> names) const;

 private:
  struct Place {
    size_t start, bytes;
  };

  std::span<uint8_t> PartOf(const Buffer& buffer, size_t index) const {
    return {static_cast<uint8_t*>(buffer.host()) + places_[index].start, places_[index].bytes};
  }

  std::vector<Place> places_;
  std::unique_ptr<Buffer> memory_, initial_, result_;
};

}  // namespace d4r::capture
