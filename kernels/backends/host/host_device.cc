#include "kernels/backends/host/host_device.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "kernels/backends/host/host_stream.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

constexpr size_t kAlignment = 256;

class MappedBuffer : public Buffer {
 public:
  MappedBuffer(void* memory, size_t bytes) : Buffer(AddressOf(memory), bytes, memory) {}
};

class OwnedBuffer final : public MappedBuffer {
 public:
  OwnedBuffer(void* memory, size_t bytes, std::atomic<size_t>& in_use)
      : MappedBuffer(memory, bytes), in_use_(in_use) {
    in_use_ += bytes;
  }
  ~OwnedBuffer() override {
    in_use_ -= size();
    std::free(host());
  }

 private:
  std::atomic<size_t>& in_use_;
};

class HostDevice final : public Device {
 public:
  HostDevice(DeviceInfo info, std::unique_ptr<HostExecutor> executor)
      : info_(std::move(info)), executor_(std::move(executor)) {}

  const DeviceInfo& info() const override { return info_; }

  absl::StatusOr<std::unique_ptr<Buffer>> Allocate(size_t bytes) override {
    void* memory = nullptr;
    if (posix_memalign(&memory, kAlignment, std::max<size_t>(bytes, 1)) != 0) {
      return absl::ResourceExhaustedError(absl::StrCat("out of memory for ", bytes, " bytes"));
    }
    return std::make_unique<OwnedBuffer>(memory, bytes, in_use_);
  }

  absl::StatusOr<std::unique_ptr<Buffer>> AllocateHost(size_t bytes) override {
    D4R_TRY_ASSIGN(auto buffer, Allocate(bytes));
    std::memset(buffer->host(), 0, bytes);
    return buffer;
  }

  absl::StatusOr<std::unique_ptr<Buffer>> MapHost(void* memory, size_t bytes) override {
    return std::make_unique<MappedBuffer>(memory, bytes);
  }

  absl::StatusOr<std::unique_ptr<Buffer>> Import(int /*descriptor*/, size_t /*bytes*/,
                                                 SharedMemoryKind /*kind*/) override {
    return absl::UnimplementedError(absl::StrCat("the ", info_.backend, " back end cannot map GPU memory"));
  }

  absl::StatusOr<std::unique_ptr<Buffer>> PackWeights(const Network& network) override {
    D4R_TRY_ASSIGN(const std::vector<std::byte> packed, executor_->PackWeights(network));
    D4R_TRY_ASSIGN(auto buffer, Allocate(packed.size()));
    std::ranges::copy(packed, static_cast<std::byte*>(buffer->host()));
    return buffer;
  }

  absl::StatusOr<std::unique_ptr<LoadedKernel>> LoadKernel(const std::filesystem::path& file) override {
    return executor_->LoadKernel(file);
  }

  absl::StatusOr<std::unique_ptr<Stream>> CreateStream() override try {
    return MakeHostStream({.check = [this](const Op& op) { return executor_->Check(op); },
                           .run =
                               [this](const Op& op, const LoadedKernel* kernel) {
                                 const std::scoped_lock lock(running_);
                                 kernel != nullptr ? executor_->RunWith(*kernel, op) : executor_->Run(op);
                               }});
  } catch (const std::system_error& error) {
    return absl::ResourceExhaustedError(absl::StrCat("cannot start a thread: ", error.what()));
  }

  absl::StatusOr<std::unique_ptr<Event>> CreateEvent() override { return MakeHostEvent(); }
  absl::StatusOr<size_t> MemoryInUse() override { return in_use_.load(); }

 private:
  const DeviceInfo info_;
  const std::unique_ptr<HostExecutor> executor_;
  std::mutex running_;
  std::atomic<size_t> in_use_ = 0;
};

}  // namespace

std::unique_ptr<Device> MakeHostDevice(DeviceInfo info, std::unique_ptr<HostExecutor> executor) {
  return std::make_unique<HostDevice>(std::move(info), std::move(executor));
}

}  // namespace d4r
