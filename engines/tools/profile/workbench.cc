#include "engines/tools/profile/workbench.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <random>

#include "absl/strings/str_cat.h"
#include "kernels/device/transfer.h"

namespace d4r::profile {
namespace {

// A tensor repeats a block of random values. The lengths are primes, so no wrong stride finds the same
// values.
constexpr std::array<int64_t, 3> kPeriods = {262'139, 262'133, 262'127};
constexpr size_t kPoisonBytes = 32 << 20;
// Far fewer than fill a driver's queue, which would block the thread that must release them.
constexpr size_t kMaxHeldLaunches = 200;
constexpr size_t kMaxPitch = 1 << 30;

// Both kinds centre on zero, so that long sums stay within the range of halves.
std::vector<float> MakeValues(Fill fill, int64_t count, uint32_t seed) {
  std::vector<float> values(count, fill == Fill::kOnes ? 1 : 0);
  if (fill == Fill::kZeros || fill == Fill::kOnes) return values;
  std::mt19937 random(seed);
  for (float& value : values) {
    value = fill == Fill::kIntegers ? static_cast<float>(random() % 5) - 2
                                    : static_cast<float>(random()) * 0x1p-31F - 1;
  }
  return values;
}

// Linux grants more than it has, and then kills.
absl::Status CheckHostMemory(double bytes) {
  const double installed =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (bytes < installed / 2) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat("the tensors take ", static_cast<int64_t>(bytes / 1e6),
                                                   " MB, over half of this machine's memory"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Workbench>> Workbench::Create(Device& device, const Job& job, bool fill) {
  std::unique_ptr<Workbench> bench(new Workbench(device, job));
  if (fill) D4R_TRY(bench->Prepare());
  bench->Lower();
  return bench;
}

absl::Status Workbench::Prepare() {
  D4R_TRY_ASSIGN(stream_, device_.CreateStream());
  D4R_TRY_ASSIGN(start_, device_.CreateEvent());
  D4R_TRY_ASSIGN(end_, device_.CreateEvent());
  D4R_TRY_ASSIGN(latch_, device_.AllocateHost(sizeof(uint32_t)));
  const int written = job_.written();
  for (int i = 0; i < 3; ++i) {
    D4R_TRY_ASSIGN(buffers_[i], device_.Allocate(BytesOf(i)));
    if (IsTurned(i)) {
      D4R_TRY_ASSIGN(turned_[i], device_.Allocate(BytesOf(i)));
    }
  }
  D4R_TRY(ReserveParts(job_.parts));
  for (int i = 0, read = 0; i < 3; ++i) {
    if (i != written) D4R_TRY(Fill(i, job_.fills[read++]));
  }
  if (job_.bias) {
    const Convolution& convolution = job_.convolution;
    const bool gemm = job_.direction == Direction::kGemm;
    bias_ = MakeValues(job_.fills[1], gemm ? job_.gemm.columns : convolution.groups * convolution.outputs, 3);
    D4R_TRY_ASSIGN(bias_buffer_, Upload(device_, *stream_, bias_));
  }

  constexpr size_t kSeedBytes = 1 << 16;
  D4R_TRY_ASSIGN(const auto seed, Upload(device_, *stream_, std::vector(kSeedBytes, kPoison)));
  D4R_TRY_ASSIGN(poison_, device_.Allocate(device_.info().is_gpu ? kPoisonBytes : kSeedBytes));
  absl::Status status = Repeat(*seed, poison_->address(), poison_->size());
  status.Update(stream_->Synchronize());
  return status;
}

absl::Status Workbench::Fill(int tensor, profile::Fill fill) {
  const Element element = job_.element();
  std::vector<float>& values = values_[tensor];
  values = MakeValues(fill, std::min(kPeriods[tensor], tensors_[tensor].span()), tensor);
  D4R_TRY_ASSIGN(const auto block, device_.AllocateHost(values.size() * d4r::BytesOf(element)));
  for (size_t i = 0; i < values.size(); ++i) {
    StoreElement(element, AddressOf(block->host()), i, values[i]);
    values[i] = LoadElement(element, AddressOf(block->host()), i);
  }
  tensors_[tensor].values = values;
  absl::Status status = Repeat(*block, buffers_[tensor]->address(), BytesOf(tensor));
  status.Update(stream_->Synchronize());
  return status;
}

void Workbench::Lower() {
  if (job_.direction == Direction::kGemm) {
    Gemm gemm = job_.gemm;
    gemm.element = job_.element();
    gemm.left.address = ChannelsLast(0);
    gemm.right.address = ChannelsLast(1);
    gemm.result.address = ChannelsLast(2);
    if (std::exchange(gemm.result.transposed, false)) {
      std::swap(gemm.left, gemm.right);
      std::swap(gemm.rows, gemm.columns);
    }
    products_ = {GemmProduct(gemm)};
  } else {
    products_ = ConvolutionProducts(job_.convolution, job_.direction,
                                    {ChannelsLast(0), ChannelsLast(1), ChannelsLast(2)});
  }
  for (ProductOp& product : products_) {
    product.result_element = job_.result_element;
    product.bias = Address(bias_buffer_);
    product.relu = job_.relu ? 1 : 0;
  }

  for (int i = 0; i < 3; ++i) {
    if (!IsTurned(i)) continue;
    const auto& [groups, outer, channels, z, y, x] = tensors_[i].size;
    const bool groups_first = i == 1 || job_.convolution.groups_first;
    const auto batches = static_cast<int>(groups_first ? groups * outer : outer);
    const auto planes = static_cast<int>(groups_first ? channels : groups * channels);
    const auto places = static_cast<int>(z * y * x);
    const int bytes = d4r::BytesOf(job_.ElementOf(i));
    if (i == job_.written()) {
      after_.push_back({TransposeOp{ChannelsLast(i), Address(buffers_[i]), batches, places, planes, bytes}});
    } else {
      before_.push_back({TransposeOp{Address(buffers_[i]), ChannelsLast(i), batches, planes, places, bytes}});
    }
  }
}

absl::Status Workbench::ReserveParts(int parts) {
  const size_t bytes = parts > 1 ? sizeof(float) * parts * tensors_[job_.written()].span() : 0;
  if (!device_.info().is_gpu) {
    D4R_TRY_ASSIGN(const size_t in_use, device_.MemoryInUse());
    D4R_TRY(CheckHostMemory(static_cast<double>(in_use + (workspace_ ? 0 : bytes))));
  }
  if (bytes <= (workspace_ ? workspace_->size() : 0)) return absl::OkStatus();
  workspace_.reset();
  D4R_TRY_ASSIGN(workspace_, device_.Allocate(bytes));
  return absl::OkStatus();
}

std::vector<Op> Workbench::OpsFor(const ProductTile& tile, int parts) const {
  std::vector<ProductOp> products = products_;
  for (ProductOp& product : products) product.tile = tile;
  std::vector<Op> ops = before_;
  const int written = job_.written();
  const SumOp sum = parts == 1
                        ? SumOp()
                        : SplitProducts(products, parts, ChannelsLast(written),
                                        static_cast<int>(tensors_[written].span()), Address(workspace_));
  for (const ProductOp& product : products) ops.push_back({product});
  if (parts > 1) ops.push_back({sum});
  ops.insert(ops.end(), after_.begin(), after_.end());
  return ops;
}

absl::Status Workbench::RunAfresh(const std::vector<Op>& ops, int parts) {
  const int written = job_.written();
  D4R_TRY(Repeat(*poison_, buffers_[written]->address(), BytesOf(written)));
  if (IsTurned(written)) D4R_TRY(Repeat(*poison_, ChannelsLast(written), BytesOf(written)));
  if (parts > 1) {
    D4R_TRY(Repeat(*poison_, workspace_->address(), sizeof(float) * parts * tensors_[written].span()));
  }
  D4R_TRY(Enqueue(ops, 1));
  return stream_->Synchronize();
}

absl::StatusOr<std::span<const uint8_t>> Workbench::Fetch(const std::vector<Comb>& combs) {
  const size_t width = d4r::BytesOf(job_.result_element);
  size_t bytes = 0;
  for (const Comb& comb : combs) bytes += comb.count * width;
  if (!fetched_ || fetched_->size() < bytes) {
    D4R_TRY_ASSIGN(fetched_, device_.AllocateHost(bytes));
  }
  DeviceAddress to = fetched_->address();
  for (const Comb& comb : combs) {
    const DeviceAddress from = buffers_[job_.written()]->address() + comb.first * width;
    const size_t pitch = comb.step * width;
    if (comb.step == 1) {
      D4R_TRY(Copy(to, from, comb.count * width));
    } else if (pitch <= kMaxPitch) {
      D4R_TRY(stream_->CopyRows(to, width, from, pitch, width, comb.count));
    } else {
      for (int i = 0; i < comb.count; ++i) D4R_TRY(Copy(to + i * width, from + i * pitch, width));
    }
    to += comb.count * width;
  }
  D4R_TRY(stream_->Synchronize());
  return std::span(static_cast<const uint8_t*>(fetched_->host()), bytes);
}

// A GPU waits at a latch until the first launches are queued, since a short kernel takes less than its
// launch.
absl::StatusOr<double> Workbench::Milliseconds(const std::vector<Op>& ops, int warm_ups, int runs) {
  const int most_held = device_.info().is_gpu ? static_cast<int>(kMaxHeldLaunches / ops.size()) : 0;
  const int held = std::min(runs, most_held);
  const int held_warm_ups = std::min(warm_ups, most_held - held);
  absl::Status status = Enqueue(ops, warm_ups - held_warm_ups);
  if (held > 0) status.Update(stream_->WaitWord(latch_->address(), ++latch_openings_));
  status.Update(Enqueue(ops, held_warm_ups));
  status.Update(stream_->Record(*start_));
  status.Update(Enqueue(ops, held));
  const auto open = [&] { std::atomic_ref(*static_cast<uint32_t*>(latch_->host())) = latch_openings_; };
  if (held < runs) open();
  status.Update(Enqueue(ops, runs - held));
  status.Update(stream_->Record(*end_));
  open();
  status.Update(stream_->Synchronize());
  D4R_TRY(status);
  D4R_TRY_ASSIGN(const float milliseconds, end_->MillisecondsSince(*start_));
  return static_cast<double>(milliseconds) / runs;
}

// CUDA may refuse a copy within the device whose pitch is not aligned.
absl::Status Workbench::Copy(DeviceAddress to, DeviceAddress from, size_t bytes) {
  for (size_t done = 0; done < bytes; done += kMaxPitch) {
    const size_t piece = std::min(bytes - done, kMaxPitch);
    const size_t pitch = (piece + 511) / 512 * 512;
    D4R_TRY(stream_->CopyRows(to + done, pitch, from + done, pitch, piece, 1));
  }
  return absl::OkStatus();
}

absl::Status Workbench::Repeat(const Buffer& pattern, DeviceAddress to, size_t bytes) {
  for (size_t done = 0; done < bytes; done += pattern.size()) {
    D4R_TRY(Copy(to + done, pattern.address(), std::min(pattern.size(), bytes - done)));
  }
  return absl::OkStatus();
}

absl::Status Workbench::Enqueue(const std::vector<Op>& ops, int times) {
  for (int i = 0; i < times; ++i) {
    for (const Op& op : ops) D4R_TRY(stream_->Run(op));
  }
  return absl::OkStatus();
}

bool Workbench::IsTurned(int tensor) const {
  return tensor == 1 ? job_.channels_first.weights : job_.channels_first.activations;
}

size_t Workbench::BytesOf(int tensor) const {
  const int64_t elements = tensors_[tensor].span() + (tensor == job_.written() ? kGuardElements : 0);
  return elements * d4r::BytesOf(job_.ElementOf(tensor));
}

}  // namespace d4r::profile
