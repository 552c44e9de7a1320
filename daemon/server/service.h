// What each call of proto/d4r.proto does. It knows the messages but not gRPC.
#pragma once

#include <string>

#include "absl/functional/any_invocable.h"
#include "daemon/server/catalog.h"
#include "daemon/server/session_table.h"

namespace d4r {

namespace v1 {
class AddBufferReply;
class AddBufferRequest;
class AddViewReply;
class AddViewRequest;
class GetMetricsReply;
class GetMetricsRequest;
class GetStatusReply;
class GetStatusRequest;
class HelloReply;
class HelloRequest;
class ListEnginesReply;
class ListEnginesRequest;
}  // namespace v1

// For the loop's thread.
class Service {
 public:
  struct Context {
    const Catalog& catalog;
    SessionTable& sessions;
    Worker& worker;
    Reaper& reaper;
    Metrics& metrics;
    std::string metrics_address;
  };
  // Called exactly once, on the loop's thread. The request and the reply must last until then.
  using Done = absl::AnyInvocable<void(absl::Status)>;

  explicit Service(Context context) : context_(std::move(context)) {}

  void GetStatus(const v1::GetStatusRequest& request, v1::GetStatusReply& reply, Done done);
  void ListEngines(const v1::ListEnginesRequest& request, v1::ListEnginesReply& reply, Done done);
  void GetMetrics(const v1::GetMetricsRequest& request, v1::GetMetricsReply& reply, Done done);
  void Hello(const v1::HelloRequest& request, v1::HelloReply& reply, Done done);
  void AddBuffer(const v1::AddBufferRequest& request, v1::AddBufferReply& reply, Done done);
  void AddView(const v1::AddViewRequest& request, v1::AddViewReply& reply, Done done);

  // From now on no view is added, not even one that is being made.
  void Stop() { stopping_ = true; }

 private:
  absl::StatusOr<size_t> FindEngine(const std::string& name) const;

  const Context context_;
  const Clock::time_point start_ = Clock::now();
  bool stopping_ = false;
};

}  // namespace d4r
