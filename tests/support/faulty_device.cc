#include "tests/support/faulty_device.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <system_error>

#include "engines/plan/forwarding_stream.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

template <typename Object>
using Made = absl::StatusOr<std::unique_ptr<Object>>;

absl::Status Health(const Faults& faults) {
  return faults.lost ? absl::InternalError(kLostDevice) : absl::OkStatus();
}

template <typename Object>
struct Counted {
  Counted(std::unique_ptr<Object> object, Faults& faults) : object(std::move(object)), faults(faults) {
    ++faults.alive;
  }
  ~Counted() {
    object.reset();
    --faults.alive;
  }

  std::unique_ptr<Object> object;
  Faults& faults;
};

struct CountedBuffer final : Counted<Buffer>, Buffer {
  CountedBuffer(std::unique_ptr<Buffer> inner, Faults& faults)
      : Counted(std::move(inner), faults), Buffer(object->address(), object->size(), object->host()) {}
};

struct CountedKernel final : Counted<LoadedKernel>, LoadedKernel {
  using Counted::Counted;
};

struct CountedEvent final : Counted<Event>, Event {
  using Counted::Counted;

  absl::StatusOr<float> MillisecondsSince(const Event& start) const override {
    return object->MillisecondsSince(*static_cast<const CountedEvent&>(start).object);
  }
};

struct CountedStream final : Counted<Stream>, ForwardingStream {
  CountedStream(std::unique_ptr<Stream> inner, Faults& faults)
      : Counted(std::move(inner), faults), ForwardingStream(*object) {}

  absl::Status Run(const Op& op) override { return object->Run(op); }
  absl::Status RunWith(const LoadedKernel& kernel, const Op& op) override {
    return object->RunWith(*static_cast<const CountedKernel&>(kernel).object, op);
  }
  absl::Status Record(Event& event) override {
    return object->Record(*static_cast<CountedEvent&>(event).object);
  }
  absl::Status Notify(void (*function)(void*), void* argument) override {
    return faults.lost ? absl::OkStatus() : object->Notify(function, argument);
  }
  absl::StatusOr<bool> Idle() override {
    D4R_TRY(Health(faults));
    return object->Idle();
  }
};

class FaultyDevice final : public Device {
 public:
  FaultyDevice(std::unique_ptr<Device> inner, std::shared_ptr<Faults> faults)
      : inner_(std::move(inner)), faults_(std::move(faults)) {}

  const DeviceInfo& info() const override { return inner_->info(); }
  Made<Buffer> Allocate(size_t bytes) override { return Admit<CountedBuffer>(inner_->Allocate(bytes)); }
  Made<Buffer> AllocateHost(size_t bytes) override {
    return Admit<CountedBuffer>(inner_->AllocateHost(bytes));
  }
  Made<Buffer> MapHost(void* memory, size_t bytes) override {
    return Admit<CountedBuffer>(inner_->MapHost(memory, bytes));
  }
  Made<Buffer> Import(int descriptor, size_t bytes, SharedMemoryKind kind) override {
    return Admit<CountedBuffer>(inner_->Import(descriptor, bytes, kind));
  }
  Made<Buffer> PackWeights(const Network& network) override {
    return Admit<CountedBuffer>(inner_->PackWeights(network));
  }
  Made<LoadedKernel> LoadKernel(const std::filesystem::path& file) override {
    return Admit<CountedKernel>(inner_->LoadKernel(file));
  }
  Made<Stream> CreateStream() override { return Admit<CountedStream>(inner_->CreateStream()); }
  Made<Event> CreateEvent() override { return Admit<CountedEvent>(inner_->CreateEvent()); }

  absl::StatusOr<size_t> MemoryInUse() override {
    D4R_TRY(Health(*faults_));
    return inner_->MemoryInUse();
  }

 private:
  template <typename Wrapper, typename Object>
  Made<Object> Admit(Made<Object> made) {
    D4R_TRY(Health(*faults_));
    if (--faults_->countdown == 0) return absl::ResourceExhaustedError(kRefusedAllocation);
    if (!made.ok()) return made;
    return std::make_unique<Wrapper>(*std::move(made), *faults_);
  }

  const std::unique_ptr<Device> inner_;
  const std::shared_ptr<Faults> faults_;
};

}  // namespace

std::shared_ptr<Faults> Faults::Map(const std::filesystem::path& file) {
  const int fd = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  void* memory = ftruncate(fd, sizeof(Faults)) == 0
                     ? mmap(nullptr, sizeof(Faults), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                     : MAP_FAILED;
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), file);
  close(fd);
  return {static_cast<Faults*>(memory), [](Faults* faults) { munmap(faults, sizeof *faults); }};
}

std::unique_ptr<Device> MakeFaultyDevice(std::unique_ptr<Device> inner, std::shared_ptr<Faults> faults) {
  return std::make_unique<FaultyDevice>(std::move(inner), std::move(faults));
}

}  // namespace d4r
