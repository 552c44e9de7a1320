#include "daemon/view/client_buffer.h"

#include <algorithm>

#include "daemon/view/shared_mapping.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

absl::Status Copy(Stream& stream, const Buffer& to, const Buffer& from, const Region& region) {
  const size_t pitch = std::max(region.pitch, region.row_bytes);  // a single row may have any
  return stream.CopyRows(to.address() + region.start, pitch, from.address() + region.start, pitch,
                         region.row_bytes, region.rows);
}

}  // namespace

absl::StatusOr<std::unique_ptr<ClientBuffer>> ClientBuffer::FromMemfd(Device& device, int fd, size_t bytes) {
  D4R_TRY_ASSIGN(auto shared, MapSharedMemory(device, fd, bytes));
  D4R_TRY_ASSIGN(auto twin, device.Allocate(bytes));
  return std::unique_ptr<ClientBuffer>(
      new ClientBuffer(bytes, std::move(shared), std::move(twin), /*copies_inputs=*/device.info().is_gpu));
}

absl::StatusOr<std::unique_ptr<ClientBuffer>> ClientBuffer::FromGpu(Device& device, int fd, size_t bytes,
                                                                    SharedMemoryKind kind) {
  D4R_TRY_ASSIGN(auto shared, device.Import(fd, bytes, kind));
  return std::unique_ptr<ClientBuffer>(
      new ClientBuffer(bytes, std::move(shared), nullptr, /*copies_inputs=*/false));
}

absl::Status ClientBuffer::Upload(Stream& stream, const Region& region) const {
  return copies_inputs_ ? Copy(stream, *twin_, *shared_, region) : absl::OkStatus();
}

absl::Status ClientBuffer::Download(Stream& stream, const Region& region) const {
  return twin_ ? Copy(stream, *shared_, *twin_, region) : absl::OkStatus();
}

}  // namespace d4r
