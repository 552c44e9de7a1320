#include "daemon/view/shared_device.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "daemon/loop/headroom.h"
#include "proto/base/status.h"
#include "proto/files/files.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;
using BufferOr = absl::StatusOr<std::unique_ptr<Buffer>>;

// An integrated GPU may report only the little that the firmware has set aside.
constexpr uint64_t kSmallestGpuBudget = uint64_t{1} << 30;

// The least along the path of cgroup v2.
uint64_t GroupMemoryLimit() {
  uint64_t least = UINT64_MAX;
  const std::vector<std::string> groups =
      absl::StrSplit(ReadFileStart("/proc/self/cgroup", 64 << 10).value_or(""), '\n');
  for (const std::string& line : groups) {
    if (!line.starts_with("0::")) continue;
    fs::path folder = "/sys/fs/cgroup";
    for (const fs::path& part : fs::path(line.substr(3))) {
      folder /= part.relative_path();
      const std::string most = ReadFileStart(folder / "memory.max", 32).value_or("");
      if (uint64_t limit = 0; absl::SimpleAtoi(most, &limit)) least = std::min(least, limit);
    }
  }
  return least;
}

// Whole pages go back to the kernel, so that what no frame touches takes no memory.
void ZeroHeapMemory(void* memory, size_t bytes) {
  const size_t page = sysconf(_SC_PAGESIZE);
  auto* first = static_cast<std::byte*>(memory);
  const size_t head = std::min(bytes, (page - AddressOf(first) % page) % page);
  size_t pages = (bytes - head) / page * page;
  if (pages > 0 && madvise(first + head, pages, MADV_DONTNEED) != 0) pages = 0;
  std::memset(first, 0, head);
  std::memset(first + head + pages, 0, bytes - head - pages);
}

class LentBuffer final : public Buffer {
 public:
  using Return = absl::AnyInvocable<void(std::unique_ptr<Buffer>)>;

  LentBuffer(std::unique_ptr<Buffer> inner, Return on_end)
      : Buffer(inner->address(), inner->size(), inner->host()),
        inner_(std::move(inner)),
        on_end_(std::move(on_end)) {}
  ~LentBuffer() override { on_end_(std::move(inner_)); }

 private:
  std::unique_ptr<Buffer> inner_;
  Return on_end_;
};

class SharedDevice final : public Device {
 public:
  SharedDevice(std::unique_ptr<Device> inner, std::unique_ptr<Stream> wiper, uint64_t budget)
      : inner_(std::move(inner)), wiper_(std::move(wiper)), budget_(budget) {}

  BufferOr Allocate(size_t bytes) override {
    BufferOr buffer = Lend(bytes, /*wiped=*/info().is_gpu, [&] { return inner_->Allocate(bytes); });
    if (buffer.ok() && !info().is_gpu) ZeroHeapMemory((*buffer)->host(), bytes);
    return buffer;
  }
  BufferOr AllocateHost(size_t bytes) override {
    if (info().is_gpu) return inner_->AllocateHost(bytes);
    return Lend(bytes, /*wiped=*/false, [&] { return inner_->AllocateHost(bytes); });
  }
  BufferOr MapHost(void* memory, size_t bytes) override {
    const size_t with_mirror = info().mirrors_host_memory ? 2 * bytes : bytes;
    return Lend(with_mirror, /*wiped=*/false, [&] { return inner_->MapHost(memory, bytes); });
  }

  const DeviceInfo& info() const override { return inner_->info(); }
  BufferOr Import(int descriptor, size_t bytes, SharedMemoryKind kind) override {
    return inner_->Import(descriptor, bytes, kind);
  }
  BufferOr PackWeights(const Network& network) override { return inner_->PackWeights(network); }
  absl::StatusOr<std::unique_ptr<LoadedKernel>> LoadKernel(const fs::path& file) override {
    return inner_->LoadKernel(file);
  }
  absl::StatusOr<std::unique_ptr<Stream>> CreateStream() override {
    D4R_TRY_ASSIGN(auto stream, inner_->CreateStream());
    D4R_TRY(CheckSpareMemory());
    return stream;
  }
  absl::StatusOr<std::unique_ptr<Event>> CreateEvent() override { return inner_->CreateEvent(); }
  absl::StatusOr<size_t> MemoryInUse() override { return inner_->MemoryInUse(); }

 private:
  BufferOr Lend(size_t bytes, bool wiped, absl::FunctionRef<BufferOr()> make) {
    D4R_TRY(Charge(bytes));
    BufferOr made = make();
    if (!made.ok()) {
      used_ -= bytes;
      return made;
    }
    auto lent =
        std::make_unique<LentBuffer>(*std::move(made), [this, bytes, wiped](std::unique_ptr<Buffer> inner) {
          if (wiped) Wipe(*inner);
          inner.reset();
          used_ -= bytes;
        });
    D4R_TRY(CheckSpareMemory());
    return lent;
  }

  absl::Status Charge(size_t bytes) {
    uint64_t used = used_;
    while (bytes <= budget_ - used) {
      if (used_.compare_exchange_weak(used, used + bytes)) return absl::OkStatus();
    }
    return absl::ResourceExhaustedError(
        absl::StrCat("d4rd may use ", budget_ >> 20, " MiB of memory for all its clients; ", used >> 20,
                     " are in use, and ", (bytes >> 20) + 1, " more are needed"));
  }

  // It fails only on a lost device, which serves nobody again.
  void Wipe(const Buffer& buffer) {
    const std::scoped_lock lock(wiper_mutex_);
    if (wiper_->Zero(buffer.address(), buffer.size()).ok()) wiper_->Synchronize().IgnoreError();
  }

  const std::unique_ptr<Device> inner_;
  std::mutex wiper_mutex_;
  const std::unique_ptr<Stream> wiper_;  // null on the CPU
  const uint64_t budget_;
  std::atomic<uint64_t> used_ = 0;
};

}  // namespace

uint64_t HostMemoryBudget() {
  static const uint64_t budget =
      std::min(static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE), GroupMemoryLimit()) /
      2;
  return budget;
}

uint64_t MemoryBudget(uint64_t gpu_memory_bytes) {
  if (gpu_memory_bytes == 0) return HostMemoryBudget();
  return std::min(HostMemoryBudget(), std::max(gpu_memory_bytes / 2, kSmallestGpuBudget));
}

absl::StatusOr<std::unique_ptr<Device>> ShareDevice(std::unique_ptr<Device> device, uint64_t budget) {
  std::unique_ptr<Stream> wiper;
  if (device->info().is_gpu) {
    D4R_TRY_ASSIGN(wiper, device->CreateStream());
  }
  return std::make_unique<SharedDevice>(std::move(device), std::move(wiper), budget);
}

}  // namespace d4r
