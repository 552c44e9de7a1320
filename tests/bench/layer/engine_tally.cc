#include <climits>
#include <stdexcept>

#include "tests/bench/layer/bench.h"
#include "tests/support/daemon_stub.h"

namespace d4r::layer_test {

EngineTally::Sums EngineTally::Read() {
  char folder[PATH_MAX] = "";
  d4r_socket_dir(folder, sizeof folder);
  v1::GetMetricsRequest request;
  request.set_as_samples(true);
  v1::GetMetricsReply reply;
  const grpc::Status status = DaemonStub(folder).Call(&v1::Control::Stub::GetMetrics, request, reply);
  if (!status.ok()) throw std::runtime_error("d4rd gives no metrics: " + status.error_message());
  Sums sums;
  for (const v1::MetricSample& sample : reply.samples()) {
    if (sample.name() == "d4r_device_seconds_count") sums.frames += sample.value();
    if (sample.name() == "d4r_device_seconds_sum") sums.seconds += sample.value();
  }
  return sums;
}

double EngineTally::MeanMs(int frames) const {
  const Sums now = Read();
  const int upscaled = static_cast<int>(now.frames - start_.frames);
  if (upscaled != frames) {
    throw std::runtime_error("d4rd has upscaled " + std::to_string(upscaled) + " frames, not " +
                             std::to_string(frames));
  }
  return 1000 * (now.seconds - start_.seconds) / frames;
}

}  // namespace d4r::layer_test
