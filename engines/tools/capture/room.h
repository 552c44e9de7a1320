// Host memory for the copies that a stream makes while a frame runs.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "kernels/device/device.h"
#include "proto/base/status.h"

namespace d4r::capture {

class Room {
 public:
  // It has none until Add, and so only measures. With a device it adds what it lacks, which a frame of a game
  // cannot wait for.
  explicit Room(Device* grows_on = nullptr) : grows_on_(grows_on) {}

  absl::Status Add(Device& device, size_t bytes) {
    D4R_TRY_ASSIGN(auto block, device.AllocateHost(bytes));
    blocks_.push_back(std::move(block));
    used_ = 0;
    if (!relay_) {
      D4R_TRY_ASSIGN(relay_, device.Allocate(sizeof(uint32_t)));
    }
    return absl::OkStatus();
  }

  // Enqueues a copy of `rows` rows, and returns where they will lie, without padding. Without room for them
  // that is null, and no error.
  absl::StatusOr<const uint8_t*> Copy(Stream& stream, DeviceAddress from, size_t pitch, size_t row_bytes,
                                      size_t rows) {
    const size_t bytes = (row_bytes * rows + kAlignment - 1) / kAlignment * kAlignment;
    asked_ += bytes;
    if (!Fits(bytes) && grows_on_ != nullptr) D4R_TRY(Add(*grows_on_, std::max(bytes, kSmallestBlock)));
    sufficed_ = sufficed_ && Fits(bytes);
    if (!sufficed_) return nullptr;
    const Buffer& block = *blocks_.back();
    const size_t start = std::exchange(used_, used_ + bytes);
    D4R_TRY(stream.CopyRows(block.address() + start, row_bytes, from, std::max(pitch, row_bytes), row_bytes,
                            rows));
    return static_cast<const uint8_t*>(block.host()) + start;
  }

  // The same for a word of host memory. It goes by way of the device, since a GPU's driver makes a copy from
  // host to host only by blocking its caller until the stream has come that far.
  absl::StatusOr<const uint8_t*> CopyHostWord(Stream& stream, DeviceAddress from) {
    constexpr size_t kBytes = sizeof(uint32_t);
    if (!relay_ && grows_on_ != nullptr) D4R_TRY(Add(*grows_on_, kSmallestBlock));
    if (relay_) D4R_TRY(stream.CopyRows(relay_->address(), kBytes, from, kBytes, kBytes, 1));
    return Copy(stream, relay_ ? relay_->address() : 0, kBytes, kBytes, 1);
  }

  // Forgets the copies.
  void Rewind() {
    used_ = asked_ = 0;
    sufficed_ = true;
  }

  size_t asked() const { return asked_; }
  bool sufficed() const { return sufficed_; }

 private:
  static constexpr size_t kAlignment = 256;
  static constexpr size_t kSmallestBlock = 4 << 20;

  bool Fits(size_t bytes) const { return !blocks_.empty() && bytes <= blocks_.back()->size() - used_; }

  Device* grows_on_;
  std::vector<std::unique_ptr<Buffer>> blocks_;
  std::unique_ptr<Buffer> relay_;
  size_t used_ = 0;  // of the last block
  size_t asked_ = 0;
  bool sufficed_ = true;
};

}  // namespace d4r::capture
