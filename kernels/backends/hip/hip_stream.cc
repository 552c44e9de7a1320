#include "kernels/backends/hip/hip_stream.h"

#include <atomic>

#include "kernels/backends/gpu/launching_stream.h"
#include "kernels/backends/hip/relay.h"
#include "proto/base/status.h"

namespace d4r::hip {
namespace {

class HipEvent final : public Event {
 public:
  HipEvent(Context context, Handle event) : gpu_(std::move(context)), event_(event) {}
  ~HipEvent() override { gpu_->EventDestroy(event_); }

  absl::StatusOr<float> MillisecondsSince(const Event& start) const override {
    float milliseconds = 0;
    const Result result =
        gpu_->EventElapsedTime(&milliseconds, static_cast<const HipEvent&>(start).event_, event_);
    D4R_TRY(gpu_.Check(result, "read an event's time"));
    return milliseconds;
  }

  Handle handle() const { return event_; }

 private:
  const Context gpu_;
  Handle event_;
};

// HIP compares words as unsigned numbers, and our words wrap around. Below 2^31 the two agree, and whatever
// a watchdog stores to end our kind of wait ends HIP's too.
bool GpuCanWait(const HostPlace& word, uint32_t value) {
  return word.mirror == 0 && value <= INT32_MAX && std::atomic_ref(*At<uint32_t>(word.memory)) <= INT32_MAX;
}

class HipStream final : public gpu::LaunchingStream {
 public:
  HipStream(Context context, Memory& memory, const gpu::KernelSet& kernels, Handle stream)
      : LaunchingStream(kernels), gpu_(std::move(context)), memory_(memory), stream_(stream) {}
  ~HipStream() override {
    gpu_->StreamSynchronize(stream_);
    gpu_->StreamDestroy(stream_);
  }

  absl::Status Zero(DeviceAddress to, size_t bytes) override {
    D4R_TRY(gpu_.Check(gpu_->MemsetAsync(At<void>(to), 0, bytes, stream_), "clear memory"));
    const auto place = FindMirrored(to);
    return place ? OnHost([&](Stream& host) { return host.Zero(place->memory, bytes); }) : absl::OkStatus();
  }

  absl::Status CopyRows(DeviceAddress to, size_t to_pitch, DeviceAddress from, size_t from_pitch,
                        size_t row_bytes, size_t rows) override {
    const auto copy_on_host = [&](DeviceAddress target, DeviceAddress source, size_t pitch) {
      return OnHost(
          [&](Stream& host) { return host.CopyRows(target, pitch, source, pitch, row_bytes, rows); });
    };
    if (const auto source = FindMirrored(from)) {
      D4R_TRY(copy_on_host(source->mirror, source->memory, from_pitch));
    }
    const bool contiguous = rows == 1 || (to_pitch == row_bytes && from_pitch == row_bytes);
    const Result result = contiguous ? gpu_->MemcpyAsync(At<void>(to), At<void>(from), row_bytes * rows,
                                                         kCopyByAddress, stream_)
                                     : gpu_->Memcpy2DAsync(At<void>(to), to_pitch, At<void>(from), from_pitch,
                                                           row_bytes, rows, kCopyByAddress, stream_);
    D4R_TRY(gpu_.Check(result, "copy memory"));
    const auto target = FindMirrored(to);
    return target ? copy_on_host(target->memory, target->mirror, to_pitch) : absl::OkStatus();
  }

  absl::Status Record(Event& event) override {
    return gpu_.Check(gpu_->EventRecord(static_cast<HipEvent&>(event).handle(), stream_), "record an event");
  }

  absl::Status WaitWord(DeviceAddress word, uint32_t value) override {
    const auto place = memory_.FindOnHost(word);
    if (!place) return absl::InvalidArgumentError("cannot wait for a word outside host memory");
    if (!GpuCanWait(*place, value)) {
      return OnHost([&](Stream& host) { return host.WaitWord(place->memory, value); });
    }
    return gpu_.Check(gpu_->StreamWaitValue32(stream_, At<void>(word), value, kWaitUntilAtLeast, UINT32_MAX),
                      "wait for a word");
  }

  absl::Status WriteWord(DeviceAddress word, uint32_t value) override {
    if (const auto place = FindMirrored(word)) {
      return OnHost([&](Stream& host) { return host.WriteWord(place->memory, value); });
    }
    return gpu_.Check(gpu_->StreamWriteValue32(stream_, At<void>(word), value, 0), "write a word");
  }

  absl::Status Notify(void (*function)(void*), void* argument) override {
    return gpu_.Check(gpu_->LaunchHostFunc(stream_, function, argument), "enqueue a notification");
  }

  absl::StatusOr<bool> Idle() override {
    const Result result = gpu_->StreamQuery(stream_);
    if (result == kNotReady) return false;
    D4R_TRY(gpu_.Check(result, "run the GPU's work"));
    return true;
  }

  absl::Status Synchronize() override {
    return gpu_.Check(gpu_->StreamSynchronize(stream_), "run the GPU's work");
  }

 private:
  absl::Status Start(const gpu::Kernel& kernel, unsigned blocks, gpu::Launch launch) override {
    void* argument = const_cast<void*>(launch.argument);  // it is only read
    return gpu_.Check(
        gpu_->ModuleLaunchKernel(static_cast<Handle>(kernel.function), blocks, 1, 1, kernel.info.threads, 1,
                                 1, kernel.info.shared_bytes, stream_, &argument, nullptr),
        "launch a kernel");
  }

  std::optional<HostPlace> FindMirrored(DeviceAddress address) const {
    const auto place = memory_.FindOnHost(address);
    return place && place->mirror != 0 ? place : std::nullopt;
  }

  // The one allocation on the frame path: few streams ever need a relay, and it costs a thread.
  absl::Status OnHost(absl::FunctionRef<absl::Status(Stream&)> step) {
    if (relay_ == nullptr) {
      D4R_TRY_ASSIGN(relay_, Relay::Create(gpu_, memory_, stream_));
    }
    return relay_->Enqueue(step);
  }

  const Context gpu_;
  Memory& memory_;
  Handle stream_;
  std::unique_ptr<Relay> relay_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Stream>> MakeStream(const Context& context, Memory& memory,
                                                   const gpu::KernelSet& kernels) {
  Handle stream = nullptr;
  D4R_TRY(context.Check(context->StreamCreateWithFlags(&stream, kNonBlockingStream), "create a stream"));
  return std::make_unique<HipStream>(context, memory, kernels, stream);
}

absl::StatusOr<std::unique_ptr<Event>> MakeEvent(const Context& context) {
  Handle event = nullptr;
  D4R_TRY(context.Check(context->EventCreate(&event), "create an event"));
  return std::make_unique<HipEvent>(context, event);
}

}  // namespace d4r::hip
