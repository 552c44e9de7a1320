#include "daemon/server/control_server.h"

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>
#include <stop_token>
#include <system_error>
#include <thread>
#include <type_traits>

#include "daemon/loop/headroom.h"
#include "daemon/loop/log.h"
#include "proto/base/status.h"
#include "proto/d4r.grpc.pb.h"
#include "proto/sockets.h"

namespace d4r {
namespace {

using Stubs = v1::Control::AsyncService;

template <typename Request>
constexpr bool kNeedsTrust =
    std::is_same_v<Request, v1::CheckModuleRequest> || std::is_same_v<Request, v1::CaptureRequest>;

absl::Status NotTrusted() {
  return absl::PermissionDeniedError("d4rd takes modules and makes captures only on " D4R_TRUSTED_SOCKET
                                     ", not on " D4R_CONTROL_SOCKET);
}

// gRPC has a pool with a thread for each core, and a few more.
int MostGrpcThreads() { return 8 + std::clamp<int>(std::thread::hardware_concurrency(), 2, 32); }

class GrpcServer final : public ControlServer {
 public:
  GrpcServer(Loop& loop, Service& service, Metrics& metrics, const Limits& limits, Callers callers)
      : loop_(loop), service_(service), metrics_(metrics), limits_(limits), callers_(callers) {}

  ~GrpcServer() override {
    if (!queue_) return;
    RefuseCalls();
    if (server_) server_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(100));
    {
      const std::scoped_lock lock(mutex_);
      queue_open_ = false;
      queue_->Shutdown();
    }
    thread_.joinable() ? thread_.join() : RunQueue();
  }

  absl::Status Start() try {
    D4R_TRY(CheckSpareThreads(MostGrpcThreads()));
    grpc::ServerBuilder builder;
    builder.RegisterService(&stubs_);
    builder.SetMaxReceiveMessageSize(limits_.request_bytes);
    builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, limits_.calls_of_a_connection);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    queue_ = builder.AddCompletionQueue();
    server_ = builder.BuildAndStart();
    if (server_) {
      Await(&Stubs::RequestGetStatus, &Service::GetStatus);
      Await(&Stubs::RequestListEngines, &Service::ListEngines);
      Await(&Stubs::RequestGetMetrics, &Service::GetMetrics);
      Await(&Stubs::RequestUseEngine, &Service::UseEngine);
      Await(&Stubs::RequestSetDisplay, &Service::SetDisplay);
      Await(&Stubs::RequestCheckModule, &Service::CheckModule);
      Await(&Stubs::RequestListModules, &Service::ListModules);
      Await(&Stubs::RequestRollBackModule, &Service::RollBackModule);
      Await(&Stubs::RequestHello, &Service::Hello);
      Await(&Stubs::RequestAddBuffer, &Service::AddBuffer);
      Await(&Stubs::RequestAddView, &Service::AddView);
      Await(&Stubs::RequestCapture, &Service::Capture);
      Await(&Stubs::RequestWarm, &Service::Warm);
      Await(&Stubs::RequestFindNativeKernel, &Service::FindNativeKernel);
    }
    thread_ = std::thread([this] { RunQueue(); });
    return server_ ? absl::OkStatus() : absl::InternalError("cannot start the gRPC server");
  } catch (const std::system_error& error) {
    return absl::ResourceExhaustedError(absl::StrCat("cannot start a thread: ", error.what()));
  }

  void Serve(UniqueFd connection) override {
    grpc::AddInsecureChannelFromFd(server_.get(), connection.Release());
  }

  void RefuseCalls() override {
    const std::scoped_lock lock(mutex_);
    refusing_ = true;
  }

  bool RefuseCallsIfIdle() override {
    const std::scoped_lock lock(mutex_);
    if (open_calls_ > 0) return false;
    refusing_ = true;
    return true;
  }

 private:
  // Every tag in the queue is one of these, on the heap. It learns whether its operation took place.
  using Continuation = absl::AnyInvocable<void(bool)>;

  template <typename Request, typename Reply>
  struct Call {
    grpc::ServerContext context;
    Request request;
    Reply reply;
    grpc::ServerAsyncResponseWriter<Reply> writer{&context};
    std::stop_source ended;  // by its answer, or by the caller's leaving
  };

  void RunQueue() {
    void* tag = nullptr;
    bool took_place = false;
    while (queue_->Next(&tag, &took_place)) {
      const std::unique_ptr<Continuation> continuation(static_cast<Continuation*>(tag));
      const std::scoped_lock lock(mutex_);
      (*continuation)(took_place);
    }
  }

  // Asks gRPC for the next call of one method. A handler that may take long also has a std::stop_token.
  template <typename Stub, typename Request, typename Reply, typename... Token>
  void Await(Stub stub, void (Service::*handler)(const Request&, Reply&, Service::Done, Token...)) {
    const auto call = std::make_shared<Call<Request, Reply>>();
    Continuation* on_end = nullptr;
    if constexpr (sizeof...(Token) > 0) {
      on_end = new Continuation([call](bool /*took_place*/) { call->ended.request_stop(); });
      call->context.AsyncNotifyWhenDone(on_end);
    }
    auto* on_arrival = new Continuation([this, stub, handler, call, on_end](bool arrived) {
      if (!arrived) delete on_end;  // gRPC gives it back only for a call that began
      if (!arrived || !queue_open_) return;
      Await(stub, handler);
      if (++open_calls_ > limits_.open_calls) {
        return Finish(call,
                      absl::ResourceExhaustedError(absl::StrCat(limits_.open_calls, " calls are under way")));
      }
      if (refusing_) return Finish(call, absl::UnavailableError("d4rd is stopping"));
      if (kNeedsTrust<Request> && callers_ != Callers::kTrusted) return Finish(call, NotTrusted());
      if (const absl::Status room = CheckSpareMemory(); !room.ok()) return Finish(call, room);
      loop_.Post([this, handler, call] {
        // GCC 12's UBSan misreads `this` in a plain member pointer call here.
        std::invoke(
            handler, service_, call->request, call->reply,
            [this, call](const absl::Status& status) { Finish(call, status); },
            Token(call->ended.get_token())...);
      });
    });
    (stubs_.*stub)(&call->context, &call->request, &call->writer, queue_.get(), queue_.get(), on_arrival);
  }

  template <typename Request, typename Reply>
  void Finish(const std::shared_ptr<Call<Request, Reply>>& call, const absl::Status& status) {
    if (!status.ok()) {
      metrics_.CountError(ErrorKind::kCall);
      Log("refused ", Request::descriptor()->name(), ": ", status.message());
    }
    --open_calls_;
    const grpc::Status sent(static_cast<grpc::StatusCode>(status.code()), std::string(status.message()));
    call->writer.Finish(call->reply, sent, new Continuation([call](bool /*sent*/) {}));
  }

  Loop& loop_;
  Service& service_;
  Metrics& metrics_;
  const Limits& limits_;
  const Callers callers_;
  Stubs stubs_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::unique_ptr<grpc::Server> server_;
  std::atomic<size_t> open_calls_ = 0;
  std::mutex mutex_;  // held while a continuation runs
  bool refusing_ = false;
  bool queue_open_ = true;
  std::thread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ControlServer>> ControlServer::Create(Loop& loop, Service& service,
                                                                     Metrics& metrics, const Limits& limits,
                                                                     Callers callers) {
  auto server = std::make_unique<GrpcServer>(loop, service, metrics, limits, callers);
  D4R_TRY(server->Start());
  return server;
}

}  // namespace d4r
