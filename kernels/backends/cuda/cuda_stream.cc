#include "kernels/backends/cuda/cuda_stream.h"

#include "kernels/backends/gpu/launching_stream.h"
#include "proto/base/status.h"

namespace d4r::cuda {
namespace {

constexpr unsigned kNonBlockingStream = 1;
constexpr int kProgrammaticSerialization = 6;

class CudaEvent final : public Event {
 public:
  CudaEvent(const Context& context, Handle event) : gpu_(context), event_(event) {}
  ~CudaEvent() override { gpu_->EventDestroy(event_); }

  absl::StatusOr<float> MillisecondsSince(const Event& start) const override {
    float milliseconds = 0;
    const Result result =
        gpu_->EventElapsedTime(&milliseconds, static_cast<const CudaEvent&>(start).event_, event_);
    D4R_TRY(gpu_.Check(result, "read an event's time"));
    return milliseconds;
  }

  Handle handle() const { return event_; }

 private:
  Context gpu_;
  Handle event_;
};

class CudaStream final : public gpu::LaunchingStream {
 public:
  CudaStream(const Context& context, const gpu::KernelSet& kernels, Handle stream)
      : LaunchingStream(kernels), gpu_(context), stream_(stream) {}
  ~CudaStream() override {
    gpu_->StreamSynchronize(stream_);
    gpu_->StreamDestroy(stream_);
  }

  absl::Status Zero(DeviceAddress to, size_t bytes) override {
    return gpu_.Check(gpu_->MemsetD8Async(to, 0, bytes, stream_), "clear memory");
  }

  absl::Status CopyRows(DeviceAddress to, size_t to_pitch, DeviceAddress from, size_t from_pitch,
                        size_t row_bytes, size_t rows) override {
    const Copy2D copy = {
        {.address = from, .pitch = from_pitch}, {.address = to, .pitch = to_pitch}, row_bytes, rows};
    return gpu_.Check(gpu_->Memcpy2DAsync(&copy, stream_), "copy memory");
  }

  absl::Status Record(Event& event) override {
    return gpu_.Check(gpu_->EventRecord(static_cast<CudaEvent&>(event).handle(), stream_), "record an event");
  }

  absl::Status WaitWord(DeviceAddress word, uint32_t value) override {
    return gpu_.Check(gpu_->StreamWaitValue32(stream_, word, value, 0), "wait for a word");
  }

  absl::Status WriteWord(DeviceAddress word, uint32_t value) override {
    return gpu_.Check(gpu_->StreamWriteValue32(stream_, word, value, 0), "write a word");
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
    LaunchAttribute overlap = {kProgrammaticSerialization, {1}};
    const LaunchConfig config = {.grid = {blocks, 1, 1},
                                 .block = {kernel.info.threads, 1, 1},
                                 .shared_bytes = kernel.info.shared_bytes,
                                 .stream = stream_,
                                 .attributes = &overlap,
                                 .attribute_count = launch.overlaps && kernel.can_overlap ? 1U : 0U};
    return gpu_.Check(
        gpu_->LaunchKernelEx(&config, static_cast<Handle>(kernel.function), &launch.argument, nullptr),
        "launch a kernel");
  }

  Context gpu_;
  Handle stream_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Stream>> MakeStream(const Context& context, const gpu::KernelSet& kernels) {
  Handle stream = nullptr;
  D4R_TRY(context.Check(context->StreamCreate(&stream, kNonBlockingStream), "create a stream"));
  return std::make_unique<CudaStream>(context, kernels, stream);
}

absl::StatusOr<std::unique_ptr<Event>> MakeEvent(const Context& context) {
  Handle event = nullptr;
  D4R_TRY(context.Check(context->EventCreate(&event, 0), "create an event"));
  return std::make_unique<CudaEvent>(context, event);
}

}  // namespace d4r::cuda
