// Runs the ControlServer only while someone is connected to it. gRPC's timer threads wake once a second for
// as long as it is up, and libd4r hangs up once it has made its calls, so a daemon at rest sleeps for good.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "daemon/loop/worker.h"
#include "daemon/server/control_server.h"

namespace d4r {

// For the loop's thread. The server is started and stopped on the worker.
class ControlPort {
 public:
  struct Context {
    Loop& loop;
    Worker& worker;
    Service& service;
    Metrics& metrics;
    const Limits& limits;
    Callers callers;
  };

  static absl::StatusOr<std::unique_ptr<ControlPort>> Create(const Context& context);

  void Serve(UniqueFd connection, int pid);
  // For good. What is already on the loop or the worker must finish before this object is destroyed.
  void RefuseCalls();
  bool in_use() const { return server_ || !connections_.empty(); }

 private:
  // gRPC does not tell when a connection ends, so a copy of its descriptor is watched.
  struct Watched {
    UniqueFd copy;
    int pid = 0;
    Handle hang_up;
  };

  explicit ControlPort(const Context& context) : context_(context) {}

  void StartServer();
  void StopServerIfUnused();

  const Context context_;
  std::unique_ptr<Timer> linger_;
  std::unique_ptr<ControlServer> server_;
  std::vector<UniqueFd> awaiting_server_;
  std::list<Watched> connections_;
  bool refusing_ = false;
};

}  // namespace d4r
