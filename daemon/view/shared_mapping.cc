#include "daemon/view/shared_mapping.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "proto/bounds.h"

namespace d4r {
namespace {

class SharedMapping final : public Buffer {
 public:
  SharedMapping(void* memory, size_t bytes, std::unique_ptr<Buffer> on_device)
      : Buffer(on_device->address(), bytes, memory), on_device_(std::move(on_device)) {}

  ~SharedMapping() override {
    on_device_.reset();
    munmap(host(), size());
  }

 private:
  std::unique_ptr<Buffer> on_device_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Buffer>> MapSharedMemory(Device& device, int fd, size_t bytes) {
  if (d4r_why why; !d4r_check_memfd(fd, bytes, &why)) return absl::InvalidArgumentError(why.text);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (memory == MAP_FAILED) {
    const auto code =
        errno == ENOMEM ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInvalidArgument;
    return absl::Status(code, absl::StrCat("cannot map the memfd for writing: ", std::strerror(errno)));
  }
  auto on_device = device.MapHost(memory, bytes);
  if (!on_device.ok()) {
    munmap(memory, bytes);
    return on_device.status();
  }
  return std::make_unique<SharedMapping>(memory, bytes, *std::move(on_device));
}

}  // namespace d4r
