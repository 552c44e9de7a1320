// The daemon's control calls through grpc++. Slow to compile: include it in few files.
#pragma once

#include <grpcpp/create_channel_posix.h>

#include <string>
#include <type_traits>

#include "proto/d4r.grpc.pb.h"
#include "proto/sockets.h"
#include "tests/support/patience.h"

namespace d4r {

class DaemonStub {
 public:
  explicit DaemonStub(const std::string& socket_dir) {
    const int fd = d4r_socket_connect(socket_dir.c_str(), D4R_CONTROL_SOCKET);
    if (fd >= 0) stub_ = v1::Control::NewStub(grpc::CreateInsecureChannelFromFd("d4rd", fd));
  }

  template <typename Request, typename Reply>
  grpc::Status Call(grpc::Status (v1::Control::Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
                    const std::type_identity_t<Request>& request, Reply& reply) {
    if (!stub_) return {grpc::UNAVAILABLE, "no daemon"};
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(20 * kPatience));
    return (*stub_.*method)(&context, request, &reply);
  }

 private:
  std::unique_ptr<v1::Control::Stub> stub_;
};

}  // namespace d4r
