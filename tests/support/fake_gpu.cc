#include "tests/support/fake_gpu.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "daemon/view/shared_mapping.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

using BufferOr = absl::StatusOr<std::unique_ptr<Buffer>>;

std::atomic<int> pending_waits = 0;
std::mutex driver_lock;

void AbortIfAStreamWaits(const char* deed) {
  if (pending_waits == 0) return;
  std::fprintf(stderr, "fake GPU: %s while a stream waits\n", deed);
  std::abort();
}

class WatchedBuffer final : public Buffer {
 public:
  explicit WatchedBuffer(std::unique_ptr<Buffer> inner)
      : Buffer(inner->address(), inner->size(), inner->host()), inner_(std::move(inner)) {}

  ~WatchedBuffer() override { AbortIfAStreamWaits("memory was freed"); }

 private:
  std::unique_ptr<Buffer> inner_;
};

BufferOr Watched(BufferOr buffer) {
  if (!buffer.ok()) return buffer;
  return std::make_unique<WatchedBuffer>(*std::move(buffer));
}

class BufferPart final : public Buffer {
 public:
  BufferPart(std::unique_ptr<Buffer> whole, size_t offset)
      : Buffer(whole->address() + offset, whole->size() - offset, nullptr), whole_(std::move(whole)) {}

 private:
  std::unique_ptr<Buffer> whole_;
};

// Mesa's software driver exports a memfd that begins with its size and the memory's offset in it.
BufferOr MapLavapipeMemory(Device& host, int descriptor, size_t bytes) {
  size_t header[2] = {};
  if (pread(descriptor, header, sizeof header, 0) < 0) return absl::InvalidArgumentError("it is no memfd");
  D4R_TRY_ASSIGN(auto whole, MapSharedMemory(host, descriptor, header[1] + bytes));
  return std::make_unique<BufferPart>(std::move(whole), header[1]);
}

class FakeStream final : public Stream {
 public:
  explicit FakeStream(std::unique_ptr<Stream> inner) : inner_(std::move(inner)) {}

  absl::Status Run(const Op& op) override { return inner_->Run(op); }
  absl::Status RunWith(const LoadedKernel& kernel, const Op& op) override {
    return inner_->RunWith(kernel, op);
  }
  absl::Status Zero(DeviceAddress to, size_t bytes) override { return inner_->Zero(to, bytes); }
  absl::Status Record(Event& event) override { return inner_->Record(event); }
  absl::Status WriteWord(DeviceAddress word, uint32_t value) override {
    return inner_->WriteWord(word, value);
  }
  absl::Status Synchronize() override { return inner_->Synchronize(); }

  absl::Status CopyRows(DeviceAddress to, size_t to_pitch, DeviceAddress from, size_t from_pitch,
                        size_t row_bytes, size_t rows) override {
    if (to_pitch < row_bytes || from_pitch < row_bytes) return absl::InvalidArgumentError("bad pitch");
    return inner_->CopyRows(to, to_pitch, from, from_pitch, row_bytes, rows);
  }

  absl::Status WaitWord(DeviceAddress word, uint32_t value) override {
    ++pending_waits;
    std::fputs(kFakeGpuWaitLine, stderr);
    D4R_TRY(inner_->WaitWord(word, value));
    return inner_->Notify([](void* /*unused*/) { --pending_waits; }, nullptr);
  }

  absl::Status Notify(void (*function)(void*), void* argument) override {
    return inner_->Notify(function, argument);
  }

  absl::StatusOr<bool> Idle() override {
    const std::scoped_lock lock(driver_lock);
    return inner_->Idle();
  }

 private:
  const std::unique_ptr<Stream> inner_;
};

class FakeGpu final : public Device {
 public:
  FakeGpu(std::unique_ptr<Device> host, const std::string& pci_address, bool stalls)
      : info_{"fake", "Fake GPU", "none", pci_address, true}, host_(std::move(host)), stalls_(stalls) {}

  const DeviceInfo& info() const override { return info_; }
  BufferOr Allocate(size_t bytes) override { return Watched(host_->Allocate(bytes)); }
  BufferOr AllocateHost(size_t bytes) override { return Watched(host_->AllocateHost(bytes)); }
  BufferOr MapHost(void* memory, size_t bytes) override { return Watched(host_->MapHost(memory, bytes)); }
  BufferOr PackWeights(const Network& network) override { return Watched(host_->PackWeights(network)); }
  absl::StatusOr<std::unique_ptr<Event>> CreateEvent() override { return host_->CreateEvent(); }

  absl::StatusOr<size_t> MemoryInUse() override {
    const std::scoped_lock lock(driver_lock);
    while (stalls_ && pending_waits > 0) usleep(1000);
    return host_->MemoryInUse();
  }

  absl::StatusOr<std::unique_ptr<LoadedKernel>> LoadKernel(const std::filesystem::path& file) override {
    AbortIfAStreamWaits("code was loaded");
    return host_->LoadKernel(file);
  }

  BufferOr Import(int descriptor, size_t bytes, SharedMemoryKind kind) override {
    if (kind == SharedMemoryKind::kVulkanOpaque) return Watched(MapLavapipeMemory(*host_, descriptor, bytes));
    return Watched(MapSharedMemory(*host_, descriptor, bytes));
  }

  absl::StatusOr<std::unique_ptr<Stream>> CreateStream() override {
    D4R_TRY_ASSIGN(auto stream, host_->CreateStream());
    return std::make_unique<FakeStream>(std::move(stream));
  }

 private:
  const DeviceInfo info_;
  const std::unique_ptr<Device> host_;
  const bool stalls_;
};

}  // namespace

std::unique_ptr<Device> MakeFakeGpu(std::unique_ptr<Device> host, const std::string& pci_address,
                                    bool stalls) {
  return std::make_unique<FakeGpu>(std::move(host), pci_address, stalls);
}

}  // namespace d4r
