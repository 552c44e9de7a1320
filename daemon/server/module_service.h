// The control calls about modules: check first, publish second, retire last.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <stop_token>

#include "daemon/modules/stack/module_stack.h"
#include "daemon/scheduler/scheduler.h"
#include "daemon/server/catalog.h"
#include "daemon/server/turns.h"

namespace d4r {

namespace v1 {
class CheckModuleReply;
class CheckModuleRequest;
class ListModulesReply;
class ListModulesRequest;
class RollBackModuleReply;
class RollBackModuleRequest;
}  // namespace v1

// For the loop's thread.
class ModuleService {
 public:
  struct Context {
    Loop& loop;
    const Catalog& catalog;
    ModuleStack& stack;
    Scheduler& scheduler;
    Reaper& reaper;
    Metrics& metrics;
    // Called with the module record before foreign code enters the process.
    std::function<void(const std::string&)> before_load;
  };
  // As Service's.
  using Done = absl::AnyInvocable<void(absl::Status)>;

  explicit ModuleService(const Context& context);

  ModuleStack& stack() const { return context_.stack; }
  // What the next frame of one of the catalog's engines runs on; null if it has no file.
  SharedWeights WeightsOf(const LoadedEngine& engine) const;

  void Check(const v1::CheckModuleRequest& request, v1::CheckModuleReply& reply, Done done,
             std::stop_token caller_left);
  void List(const v1::ListModulesRequest& request, v1::ListModulesReply& reply, Done done);
  void RollBack(const v1::RollBackModuleRequest& request, v1::RollBackModuleReply& reply, Done done);

  // With false, rolls every module back, and refuses checks and loads, those that are under way too.
  void Allow(bool allowed);

  // Ends the check that is under way. From now on nothing is checked or loaded.
  void Stop() { stopping_ = cancelled_ = true; }
  // After Stop: blocks until that check has posted its end to the loop.
  void Drain() { checker_.Drain(); }

 private:
  absl::Status Cancelled() const;
  void RunGate(ModuleOrder order, bool load, v1::CheckModuleReply& reply, Done done);
  void Load(ModuleCheck check, v1::CheckModuleReply& reply, Done done);
  absl::Status Publish(absl::StatusOr<std::unique_ptr<Module>> made, v1::CheckModuleReply& reply);
  // Tells the metrics. It must follow each change of the stack's weights.
  void NameWeights();

  const Context context_;
  Turns turns_;  // one module at a time, from its check to its publication
  int waiting_ = 0;
  bool allowed_ = true;
  bool stopping_ = false;
  std::atomic<bool> cancelled_ = false;  // the turn that is under way, by a stop or its caller's leaving
  std::optional<std::stop_callback<std::function<void()>>> on_caller_left_;
  Worker checker_;  // a check takes seconds, which the daemon's worker cannot spare
};

}  // namespace d4r
