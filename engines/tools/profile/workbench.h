// A job's tensors on a device, and the means to run ops on them.
#pragma once

#include <memory>
#include <vector>

#include "engines/tools/profile/job.h"
#include "kernels/device/device.h"
#include "kernels/ops/op.h"

namespace d4r::profile {

// Bytes of this value are NaN in every element type.
inline constexpr uint8_t kPoison = 0xff;
// So many after the result must stay poisoned.
inline constexpr int kGuardElements = 64;

// `count` elements of the result, `step` apart.
struct Comb {
  int64_t first, step, count;
};

class Workbench {
 public:
  // `job` must outlive it. Without `fill` it has no tensors, and is good for OpsFor alone.
  static absl::StatusOr<std::unique_ptr<Workbench>> Create(Device& device, const Job& job, bool fill);

  const Job& job() const { return job_; }
  // With the values of the two that are read.
  const reference::Tensors& tensors() const { return tensors_; }
  // Empty without a bias.
  const std::vector<float>& bias() const { return bias_; }

  // Must come before OpsFor with so many parts, and moves the workspace.
  absl::Status ReserveParts(int parts);
  // All that computes the result once: transposes, products and the sum of the parts.
  std::vector<Op> OpsFor(const ProductTile& tile, int parts) const;

  // Poisons all that the ops write, and runs them once.
  absl::Status RunAfresh(const std::vector<Op>& ops, int parts);
  // The elements of the combs, one after another. They hold until the next call.
  absl::StatusOr<std::span<const uint8_t>> Fetch(const std::vector<Comb>& combs);
  // The mean of runs back to back. The ops must have run before, so that the driver has loaded their kernels.
  absl::StatusOr<double> Milliseconds(const std::vector<Op>& ops, int warm_ups, int runs);

 private:
  Workbench(Device& device, const Job& job) : device_(device), job_(job), tensors_(job.Shapes()) {}

  absl::Status Prepare();
  absl::Status Fill(int tensor, profile::Fill fill);
  void Lower();
  absl::Status Copy(DeviceAddress to, DeviceAddress from, size_t bytes);
  absl::Status Repeat(const Buffer& pattern, DeviceAddress to, size_t bytes);
  absl::Status Enqueue(const std::vector<Op>& ops, int times);
  bool IsTurned(int tensor) const;
  static DeviceAddress Address(const std::unique_ptr<Buffer>& buffer) {
    return buffer ? buffer->address() : 0;
  }
  DeviceAddress ChannelsLast(int tensor) const {
    return Address((IsTurned(tensor) ? turned_ : buffers_)[tensor]);
  }
  size_t BytesOf(int tensor) const;

  Device& device_;
  const Job& job_;
  reference::Tensors tensors_;
  std::array<std::vector<float>, 3> values_;
  std::vector<float> bias_;
  std::array<std::unique_ptr<Buffer>, 3> buffers_;
  std::array<std::unique_ptr<Buffer>, 3> turned_;  // channels last, where the job's are first
  std::unique_ptr<Buffer> bias_buffer_, workspace_, poison_, fetched_, latch_;
  uint32_t latch_openings_ = 0;
  std::vector<Op> before_, after_;
  std::vector<ProductOp> products_;
  std::unique_ptr<Event> start_, end_;
  std::unique_ptr<Stream> stream_;  // last, so that it ends before the buffers do
};

}  // namespace d4r::profile
