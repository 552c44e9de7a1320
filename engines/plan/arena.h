// Gathers a view's planes into one allocation: a GPU rounds each allocation up to 2 MB.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "kernels/device/device.h"
#include "proto/base/status.h"

namespace d4r {

class Arena {
 public:
  struct Loan {
    DeviceAddress address = 0;  // a multiple of 256
    size_t bytes = 0;
  };

  // Later planes lie in this memory of another's, where they fit.
  void Borrow(Loan loan) { loan_ = loan; }

  // Commit sets `address`, which must stay where it is until then.
  void Reserve(DeviceAddress& address, Extent size, size_t bytes_each) {
    constexpr size_t kAlignment = 256;
    const size_t bytes = (bytes_each * size.width * size.height + kAlignment - 1) / kAlignment * kAlignment;
    if (loan_.address != 0 && bytes <= loan_.bytes) {
      address = loan_.address;
      loan_ = {address + bytes, loan_.bytes - bytes};
    } else {
      places_.emplace_back(&address, bytes_);
      bytes_ += bytes;
    }
  }

  absl::Status Commit(Device& device) {
    D4R_TRY_ASSIGN(buffer_, device.Allocate(bytes_));
    for (const auto& [address, offset] : std::exchange(places_, {})) *address = buffer_->address() + offset;
    return absl::OkStatus();
  }

  size_t bytes() const { return bytes_; }

 private:
  std::vector<std::pair<DeviceAddress*, size_t>> places_;
  size_t bytes_ = 0;
  Loan loan_;
  std::unique_ptr<Buffer> buffer_;
};

}  // namespace d4r
