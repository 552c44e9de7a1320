#include <deque>
#include <mutex>

#include "kernels/backends/host/host_device.h"
#include "kernels/reference/reference.h"

namespace d4r::reference {
namespace {

// Packed weights are a pointer to a copy of the network, which lives as long as the device.
class Executor final : public HostExecutor {
 public:
  absl::StatusOr<std::vector<std::byte>> PackWeights(const Network& network) override {
    const std::scoped_lock lock(mutex_);
    const DeviceAddress copy = AddressOf(&networks_.emplace_back(network));
    const auto bytes = std::as_bytes(std::span(&copy, 1));
    return std::vector(bytes.begin(), bytes.end());
  }

  absl::Status Check(const Op& /*op*/) override { return absl::OkStatus(); }

  void Run(const Op& op) override {
    std::visit([](const auto& kind) { RunKind(kind); }, op.kind);
  }

 private:
  template <typename Weights>
  static const Weights& Unpack(DeviceAddress packed) {
    return std::get<Weights>(At<const Network>(*At<const DeviceAddress>(packed))->kind);
  }

  static void RunKind(const auto& op) { reference::Run(op); }
  static void RunKind(const FrontOp& op) {
    if (op.kind == TokenKind::kSamples) return reference::Run(op);
    reference::Run(op, Unpack<FrontWeights>(op.weights));
  }
  static void RunKind(const Fp8BlockOp& op) { reference::Run(op, Unpack<Fp8BlockWeights>(op.weights)); }
  static void RunKind(const EmbedOp& op) { reference::Run(op, Unpack<EmbedWeights>(op.weights)); }
  static void RunKind(const StemOp& op) { reference::Run(op, Unpack<StemWeights>(op.weights)); }
  static void RunKind(const UpOp& op) { reference::Run(op, Unpack<UpWeights>(op.weights)); }
  static void RunKind(const SwinOp& op) { reference::Run(op, Unpack<SwinWeights>(op.weights)); }
  static void RunKind(const BackOp& op) { reference::Run(op, Unpack<BackWeights>(op.weights)); }
  static void RunKind(const OnePassOp& op) { reference::Run(op, Unpack<OnePassWeights>(op.weights)); }

  std::mutex mutex_;
  std::deque<Network> networks_;
};

}  // namespace

std::unique_ptr<HostExecutor> MakeExecutor() { return std::make_unique<Executor>(); }

std::unique_ptr<Device> MakeDevice() {
  return MakeHostDevice({.backend = "reference", .name = "plain C++", .target = "scalar"},
                        std::make_unique<Executor>());
}

}  // namespace d4r::reference
