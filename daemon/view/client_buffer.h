// Memory that a client keeps its images in. Making and destroying one may block: leave both to the worker.
#pragma once

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "kernels/device/device.h"

namespace d4r {

// Rows of a buffer.
struct Region {
  size_t start = 0;
  size_t pitch = 0;
  size_t row_bytes = 0;
  size_t rows = 0;
};

class ClientBuffer {
 public:
  // A GPU gets a twin of the same size in its own memory. Images keep their place in it, so frames of any
  // format and layout need no allocation.
  static absl::StatusOr<std::unique_ptr<ClientBuffer>> FromMemfd(Device& device, int fd, size_t bytes);
  static absl::StatusOr<std::unique_ptr<ClientBuffer>> FromGpu(Device& device, int fd, size_t bytes,
                                                               SharedMemoryKind kind);

  size_t size() const { return size_; }
  // Where ops find the images.
  DeviceAddress address() const { return (twin_ ? twin_ : shared_)->address(); }

  // Enqueue the copies to and from the twin, if there is one.
  absl::Status Upload(Stream& stream, const Region& region) const;
  absl::Status Download(Stream& stream, const Region& region) const;

 private:
  ClientBuffer(size_t size, std::unique_ptr<Buffer> shared, std::unique_ptr<Buffer> twin)
      : size_(size), shared_(std::move(shared)), twin_(std::move(twin)) {}

  size_t size_;
  std::unique_ptr<Buffer> shared_;
  std::unique_ptr<Buffer> twin_;
};

}  // namespace d4r
