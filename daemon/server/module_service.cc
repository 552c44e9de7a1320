#include "daemon/server/module_service.h"

#include "absl/strings/str_cat.h"
#include "daemon/server/describe.h"

namespace d4r {
namespace {

constexpr int kMaxWaiting = 16;
constexpr uint32_t kMaxTimeoutSeconds = 3600;

absl::Status NotAllowed() {
  return absl::PermissionDeniedError(
      "this d4rd takes no modules: it has D4R_MODULES=off, or Modules is off in d4r.ini; see d4rctl "
      "settings");
}

absl::Status NotLoaded(const absl::Status& cause) {
  return {absl::IsResourceExhausted(cause) ? cause.code() : absl::StatusCode::kInternal,
          absl::StrCat("the module passed the gate, but is not loaded: ", cause.message(),
                       "; the baseline is unchanged")};
}

absl::StatusOr<ModuleOrder> ToOrder(const v1::CheckModuleRequest& request) {
  const auto is_path = [](const std::string& text) {
    return text.starts_with('/') && text.find('\0') == std::string::npos;
  };
  if (!is_path(request.folder()) || (!request.captures().empty() && !is_path(request.captures()))) {
    return absl::InvalidArgumentError("the folders of a module and of its captures must be absolute paths");
  }
  if (request.timeout_seconds() > kMaxTimeoutSeconds) {
    return absl::InvalidArgumentError(absl::StrCat("a check may take at most ", kMaxTimeoutSeconds, " s"));
  }
  return ModuleOrder{.folder = request.folder(),
                     .captures = request.captures(),
                     .allow_inexact = request.allow_inexact(),
                     .benchmark = request.benchmark(),
                     .timeout = std::chrono::seconds(request.timeout_seconds()),
                     .may_recall = request.load()};
}

}  // namespace

ModuleService::ModuleService(const Context& context) : context_(context), checker_(context.loop) {
  NameWeights();
}

SharedWeights ModuleService::WeightsOf(const LoadedEngine& engine) const {
  const std::shared_ptr<Module> own = stack().WithWeightsFor(engine.info.name);
  return own ? own->weights() : engine.weights;
}

void ModuleService::NameWeights() {
  for (const LoadedEngine& engine : context_.catalog.engines) {
    if (const SharedWeights weights = WeightsOf(engine))
      context_.metrics.NameWeights(std::string(engine.info.name), weights->sha256, weights->path);
  }
}

absl::Status ModuleService::Cancelled() const {
  return stopping_ ? absl::UnavailableError("d4rd is stopping") : absl::CancelledError("the caller has left");
}

void ModuleService::Check(const v1::CheckModuleRequest& request, v1::CheckModuleReply& reply, Done done,
                          std::stop_token caller_left) {
  if (!allowed_ || !context_.catalog.check_module) return done(NotAllowed());
  const absl::StatusOr<ModuleOrder> order = ToOrder(request);
  if (!order.ok()) return done(order.status());
  if (waiting_ == kMaxWaiting) {
    return done(absl::ResourceExhaustedError(absl::StrCat(kMaxWaiting, " modules are waiting for the gate")));
  }
  ++waiting_;
  turns_.Take([this, order = *order, load = request.load(), &reply, done = std::move(done),
               caller_left = std::move(caller_left)]() mutable {
    on_caller_left_.reset();
    cancelled_ = stopping_;
    on_caller_left_.emplace(caller_left, [this] { cancelled_ = true; });
    RunGate(order, load, reply, [this, done = std::move(done)](absl::Status status) mutable {
      --waiting_;
      done(std::move(status));
      turns_.End();
    });
  });
}

void ModuleService::RunGate(ModuleOrder order, bool load, v1::CheckModuleReply& reply, Done done) {
  if (cancelled_) return done(Cancelled());
  if (!allowed_) return done(NotAllowed());
  for (const LoadedEngine& engine : context_.catalog.engines) {
    if (SharedWeights weights = WeightsOf(engine)) order.weights_in_service.push_back(std::move(weights));
  }
  checker_.Run([this, order] { return context_.catalog.check_module(order, cancelled_); },
               [this, load, &reply, done = std::move(done)](ModuleCheck check) mutable {
                 if (cancelled_) return done(Cancelled());
                 context_.metrics.Count(check.passed ? ModuleEvent::kPassed : ModuleEvent::kRefused);
                 if (load) context_.metrics.CountLookup(CacheKind::kModuleGate, check.recalled);
                 reply.set_passed(check.passed);
                 reply.set_report(check.report);
                 reply.set_report_path(check.info.report_path);
                 if (!check.passed || !load) return done(absl::OkStatus());
                 context_.scheduler.InNextLull(
                     [this, check = std::move(check), &reply, done = std::move(done)]() mutable {
                       Load(std::move(check), reply, std::move(done));
                     });
               });
}

void ModuleService::Load(ModuleCheck check, v1::CheckModuleReply& reply, Done done) {
  if (cancelled_) return done(Cancelled());
  if (!allowed_) return done(NotAllowed());
  absl::Status begun = context_.catalog.Find(check.info.engine).status();
  if (begun.ok()) begun = stack().BeginLoad(check.info);
  if (!begun.ok()) return done(NotLoaded(begun));
  context_.before_load(stack().record());
  context_.reaper.Run([this, check = std::move(check), &reply, done = std::move(done)]() mutable {
    Device& device = *context_.catalog.device;
    auto made = check.weights ? Module::Load(device, check.info, check.weights)
                              : Module::Load(device, check.info, check.files);
    context_.loop.Post([this, made = std::move(made), &reply, done = std::move(done)]() mutable {
      done(Publish(std::move(made), reply));
    });
  });
}

absl::Status ModuleService::Publish(absl::StatusOr<std::unique_ptr<Module>> made,
                                    v1::CheckModuleReply& reply) {
  absl::Status status = made.ok() ? absl::OkStatus() : NotLoaded(made.status());
  const std::shared_ptr<Module> loaded = made.ok() ? context_.reaper.Adopt(*std::move(made)) : nullptr;
  stack().EndLoad(allowed_ ? loaded : nullptr);
  NameWeights();
  if (!allowed_) return NotAllowed();
  if (loaded) Describe(*loaded, *reply.mutable_loaded());
  return status;
}

void ModuleService::Allow(bool allowed) {
  allowed_ = allowed;
  while (!allowed && !stack().in_service().empty()) stack().RollBack();
  NameWeights();
}

void ModuleService::List(const v1::ListModulesRequest& /*request*/, v1::ListModulesReply& reply, Done done) {
  for (const auto& published : stack().in_service()) Describe(*published, *reply.add_in_service());
  for (const RemovedModule& removed : stack().removed()) Describe(removed, *reply.add_removed());
  Describe(context_.catalog.device->info(), *reply.mutable_device());
  std::error_code ignored;
  const char* kind = reply.device().is_gpu() ? "gpu" : "cpu";
  reply.set_template_dir(
      std::filesystem::absolute(context_.catalog.data_dir / "module-template" / kind, ignored).string());
  done(absl::OkStatus());
}

void ModuleService::RollBack(const v1::RollBackModuleRequest& request, v1::RollBackModuleReply& reply,
                             Done done) {
  if (stack().in_service().empty()) {
    return done(absl::NotFoundError("no module is in service; the baseline runs"));
  }
  do {
    Describe(stack().RollBack(), *reply.add_removed());
  } while (request.all() && !stack().in_service().empty());
  NameWeights();
  for (const auto& published : stack().in_service()) Describe(*published, *reply.add_in_service());
  done(absl::OkStatus());
}

}  // namespace d4r
