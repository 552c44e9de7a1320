#include "kernels/backends/hip/relay.h"

#include <atomic>

#include "kernels/backends/host/host_stream.h"
#include "proto/base/status.h"

namespace d4r::hip {

absl::StatusOr<std::unique_ptr<Relay>> Relay::Create(const Context& context, Memory& memory, Handle stream) {
  D4R_TRY_ASSIGN(auto words, memory.AllocateHost(sizeof(Words)));
  return std::unique_ptr<Relay>(new Relay(context, stream, std::move(words)));
}

Relay::Relay(Context context, Handle stream, std::unique_ptr<Buffer> words)
    : gpu_(std::move(context)),
      gpu_stream_(stream),
      words_(std::move(words)),
      host_stream_(MakeHostStream({})) {}

// A GPU that has failed hands nothing over, and the host's stream would wait for ever.
Relay::~Relay() { std::atomic_ref(on_host().due).store(steps_); }

absl::Status Relay::Enqueue(absl::FunctionRef<absl::Status(Stream&)> step) {
  const uint32_t number = ++steps_;
  const char* const doing = "hand a step to the host";
  D4R_TRY(gpu_.Check(gpu_->StreamWriteValue32(gpu_stream_, &on_gpu()->due, number, 0), doing));
  D4R_TRY(gpu_.Check(
      gpu_->StreamWaitValue32(gpu_stream_, &on_gpu()->done, number, kWaitUntilEqual, UINT32_MAX), doing));
  // The GPU must be let go whatever happens.
  absl::Status status = host_stream_->WaitWord(AddressOf(&on_host().due), number);
  status.Update(step(*host_stream_));
  status.Update(host_stream_->WriteWord(AddressOf(&on_host().done), number));
  return status;
}

}  // namespace d4r::hip
