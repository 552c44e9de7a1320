#include "engines/tools/capture/replay.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "proto/base/status.h"

namespace d4r::capture {
namespace {

class DeviceReplay final : public Replay {
 public:
  DeviceReplay(const Launch& launch, const LoadedKernel* replacement, Sandbox sandbox)
      : launch_(launch),
        replacement_(replacement),
        operands_(UsedOperandsOf(launch.op)),
        sandbox_(std::move(sandbox)),
        op_(launch.op) {}

  absl::Status Prepare(Device& device) {
    D4R_TRY_ASSIGN(start_, device.CreateEvent());
    D4R_TRY_ASSIGN(end_, device.CreateEvent());
    if (launch_.weights) {
      D4R_TRY_ASSIGN(weights_, device.PackWeights(*launch_.weights));
      SetAddress(0, weights_->address());
    }
    for (const Operand& operand : OperandsOf(launch_.op)) {
      const size_t index = launch_.IndexOf(operand);
      SetAddress(operand.offset, operand.bytes() == 0 ? 0
                                                      : sandbox_.address(index) +
                                                            (operand.address - launch_.memory[index].base));
    }
    Poison();
    return absl::OkStatus();
  }

  absl::StatusOr<Outcome> Run(Stream& stream) override {
    absl::Status status = sandbox_.Reset(stream);
    if (status.ok()) status = Enqueue(stream);
    status.Update(sandbox_.Fetch(stream));
    D4R_TRY(status);
    Outcome outcome = {std::vector<Bytes>(launch_.memory.size()), FindStrayWrite()};
    for (size_t i = 0; i < launch_.memory.size(); ++i) {
      if (!launch_.memory[i].after.empty())
        outcome.memory[i].assign(sandbox_.result(i).begin(), sandbox_.result(i).end());
    }
    return outcome;
  }

  // The launches are enqueued while the copy runs, so the time has none of the host's in it.
  absl::StatusOr<float> Time(Stream& stream, int runs) override {
    absl::Status status = sandbox_.Reset(stream);
    status.Update(stream.Record(*start_));
    for (int run = 0; run < runs && status.ok(); ++run) status = Enqueue(stream);
    status.Update(stream.Record(*end_));
    status.Update(stream.Synchronize());
    D4R_TRY(status);
    D4R_TRY_ASSIGN(const float milliseconds, end_->MillisecondsSince(*start_));
    return milliseconds / static_cast<float>(runs);
  }

 private:
  absl::Status Enqueue(Stream& stream) const {
    return replacement_ ? stream.RunWith(*replacement_, op_) : stream.Run(op_);
  }

  void SetAddress(size_t offset, DeviceAddress address) {
    std::visit(
        [&](auto& kind) { std::memcpy(reinterpret_cast<char*>(&kind) + offset, &address, sizeof address); },
        op_.kind);
  }

  // Inputs come last, since an op may work in place.
  void Poison() const {
    for (const bool inputs : {false, true}) {
      for (const Operand& operand : operands_) {
        if (operand.read != inputs) continue;
        const size_t index = launch_.IndexOf(operand);
        const Allocation& allocation = launch_.memory[index];
        operand.ForEachRow(allocation.base, [&](size_t row) {
          uint8_t* to = &sandbox_.initial(index)[row];
          inputs ? std::memcpy(to, &allocation.before[row], operand.row_bytes())
                 : std::memset(to, kPoison, operand.row_bytes());
        });
      }
    }
  }

  std::string FindStrayWrite() const {
    std::vector<std::string> names(launch_.memory.size(), "an unused allocation");
    for (const Operand& operand : operands_)
      names[launch_.IndexOf(operand)] = "`" + std::string(operand.name) + "`";
    if (std::string broken = sandbox_.CheckGuards(names); !broken.empty()) return broken;
    for (size_t index = 0; index < names.size(); ++index) {
      const std::span<const uint8_t> initial = sandbox_.initial(index);
      Bytes rest(sandbox_.result(index).begin(), sandbox_.result(index).end());
      for (const Operand& operand : operands_) {
        if (!operand.written || launch_.IndexOf(operand) != index) continue;
        operand.ForEachRow(launch_.memory[index].base,
                           [&](size_t row) { std::memcpy(&rest[row], &initial[row], operand.row_bytes()); });
      }
      if (std::memcmp(rest.data(), initial.data(), rest.size()) == 0) continue;
      return absl::StrCat("wrote to byte ", std::ranges::mismatch(rest, initial).in1 - rest.begin(), " of ",
                          names[index], ", which is not part of an output");
    }
    return "";
  }

  const Launch& launch_;
  const LoadedKernel* replacement_;
  const std::vector<Operand> operands_;
  const Sandbox sandbox_;
  Op op_;  // with this device's addresses
  std::unique_ptr<Buffer> weights_;
  std::unique_ptr<Event> start_, end_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Replay>> Replay::Create(Device& device, const Launch& launch,
                                                       const LoadedKernel* replacement) {
  D4R_TRY_ASSIGN(Sandbox sandbox, Sandbox::Create(device, launch.memory));
  auto replay = std::make_unique<DeviceReplay>(launch, replacement, std::move(sandbox));
  D4R_TRY(replay->Prepare(device));
  return replay;
}

absl::StatusOr<Outcome> RunOnce(Device& device, const Launch& launch) {
  D4R_TRY_ASSIGN(const auto replay, Replay::Create(device, launch));
  D4R_TRY_ASSIGN(const auto stream, device.CreateStream());
  return replay->Run(*stream);
}

Outcome RecordedOutcome(const Launch& launch) {
  Outcome outcome;
  for (const Allocation& allocation : launch.memory) outcome.memory.push_back(allocation.after);
  return outcome;
}

}  // namespace d4r::capture
