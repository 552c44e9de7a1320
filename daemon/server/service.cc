#include "daemon/server/service.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "daemon/loop/log.h"
#include "daemon/server/describe.h"
#include "daemon/server/engine_switch.h"
#include "proto/base/status.h"
#include "proto/daemon_variables.h"
#include "proto/settings/keys.h"

namespace d4r {
namespace {

constexpr size_t kMaxClientNameBytes = 63;

ViewDesc ToViewDesc(const v1::AddViewRequest& request) {
  return {.output = ExtentFromWire(request.output().width(), request.output().height()),
          .max_render = ExtentFromWire(request.max_render().width(), request.max_render().height()),
          .hdr = !request.ldr(),
          .depth_inverted = request.depth_inverted(),
          .motion_jittered = request.motion_jittered(),
          .motion_at_output_size = request.motion_at_output_size(),
          .alpha = request.alpha()};
}

// `chosen` is the user's engine for this client, if there is one.
absl::StatusOr<size_t> EngineFor(const v1::AddViewRequest& request, std::optional<size_t> chosen,
                                 const Catalog& catalog) {
  if (request.engine().empty()) return chosen.value_or(0);
  if (!request.engine_is_wish()) return catalog.Find(request.engine());
  return chosen.value_or(catalog.Find(request.engine()).value_or(0));
}

absl::StatusOr<std::unique_ptr<ClientBuffer>> MakeBuffer(Device& device, const v1::AddBufferRequest& request,
                                                         int fd) {
  switch (request.kind()) {
    case v1::MEMORY_KIND_HOST:
      return ClientBuffer::FromMemfd(device, fd, request.bytes());
    case v1::MEMORY_KIND_GPU:
      return ClientBuffer::FromGpu(device, fd, request.bytes(), SharedMemoryKind::kComputeApi);
    case v1::MEMORY_KIND_GPU_VULKAN:
      if (const std::string& ours = device.info().vulkan_uuids;
          !ours.empty() && request.vulkan_uuids() != ours) {
        return absl::UnimplementedError(
            "the memory is of another GPU or Vulkan driver than d4rd's, by their UUIDs");
      }
      return ClientBuffer::FromGpu(device, fd, request.bytes(), SharedMemoryKind::kVulkanOpaque);
    default:
      return absl::UnimplementedError(
          absl::StrCat("memory kind ", request.kind(), " is unknown to d4rd " D4R_RELEASE));
  }
}

// Clients take these two codes to be about the connection and the version, not about what they asked for.
absl::Status AsRefusal(const absl::Status& status) {
  const bool misleading = absl::IsUnavailable(status) || absl::IsFailedPrecondition(status);
  return misleading ? absl::InternalError(status.message()) : status;
}

void EndPlainScaling(DisplayChoices& choices) { choices.plain = false; }

absl::Status Stopping() { return absl::UnavailableError("d4rd is stopping"); }

}  // namespace

void Service::GetStatus(const v1::GetStatusRequest& /*request*/, v1::GetStatusReply& reply, Done done) {
  const Catalog& catalog = context_.catalog;
  Describe(context_.versions, *reply.mutable_version());
  reply.set_pid(getpid());
  reply.set_uptime_seconds(std::chrono::duration<double>(Clock::now() - start_).count());
  Describe(catalog.device->info(), *reply.mutable_device());
  reply.set_backend_reason(catalog.backend_reason);
  for (const Obstacle& obstacle : catalog.obstacles) Describe(obstacle, *reply.add_obstacles());
  reply.set_metrics_address(context_.metrics_address);
  reply.set_default_engine(std::string(catalog.engines[default_engine_].info.name));
  reply.set_self_test(catalog.self_test);
  for (const WithheldEngine& engine : catalog.withheld) Describe(engine, *reply.add_withheld());
  for (const auto& loaded : context_.modules.stack().in_service()) Describe(*loaded, *reply.add_modules());
  for (const LoadedEngine& engine : catalog.engines) {
    if (const SharedWeights weights = context_.modules.WeightsOf(engine))
      Describe(*weights, *reply.add_weights());
  }
  std::error_code ignored;
  reply.set_data_dir(std::filesystem::absolute(catalog.data_dir, ignored).string());
  for (const char* name : kDaemonVariables) {
    if (const std::string value = Variable(name); !value.empty())
      reply.add_variables(absl::StrCat(name, "=", value));
  }
  for (const auto& session : context_.sessions.All()) {
    if (session->greeted()) Describe(*session, *reply.add_clients());
  }
  // On the worker, the count comes after the freeing of what has been released.
  context_.worker.Run([&catalog] { return catalog.device->MemoryInUse(); },
                      [&reply, done = std::move(done)](const absl::StatusOr<size_t>& bytes) mutable {
                        reply.set_memory_in_use_bytes(bytes.value_or(0));
                        done(bytes.status());
                      });
}

void Service::ListEngines(const v1::ListEnginesRequest& /*request*/, v1::ListEnginesReply& reply, Done done) {
  for (const LoadedEngine& engine : context_.catalog.engines) {
    v1::Engine& listed = *reply.add_engines();
    Describe(engine, listed);
    if (const SharedWeights weights = context_.modules.WeightsOf(engine))
      Describe(*weights, *listed.mutable_weights());
  }
  reply.mutable_engines(static_cast<int>(default_engine_))->set_is_default(true);
  for (const WithheldEngine& engine : context_.catalog.withheld) Describe(engine, *reply.add_withheld());
  done(absl::OkStatus());
}

void Service::GetMetrics(const v1::GetMetricsRequest& request, v1::GetMetricsReply& reply, Done done) {
  context_.worker.Run(
      [&metrics = context_.metrics, &request, &reply] {
        if (request.as_samples()) {
          for (const MetricSample& sample : SamplesOf(metrics)) Describe(sample, *reply.add_samples());
        } else {
          reply.set_text(metrics.Text());
        }
        return absl::OkStatus();
      },
      std::move(done));
}

void Service::Hello(const v1::HelloRequest& request, v1::HelloReply& reply, Done done) {
  const v1::Version& version = request.version();
  const VersionRange client = {Printable(version.release(), kMaxNameBytes), version.oldest_protocol(),
                               version.protocol()};
  const auto protocol = AgreeOnProtocol(client, context_.versions);
  if (!protocol.ok()) return done(protocol.status());
  const auto session = context_.sessions.Find(request.token());
  if (!session.ok()) return done(session.status());

  if (absl::Status admitted = AdmitGpu(request.pci_address(), **session); !admitted.ok())
    return done(std::move(admitted));

  (*session)->Greet(Printable(request.name(), kMaxClientNameBytes));
  TakeLaunch(request.launch(), **session);
  (*session)->set_default_engine(
      default_is_chosen_ && !(*session)->launch().engine ? std::optional(default_engine_) : std::nullopt);
  Describe(context_.versions, *reply.mutable_version());
  reply.set_protocol(*protocol);
  reply.set_lacks_denoiser(absl::IsUnimplemented(context_.catalog.Find("RR").status()));
  reply.set_fell_back_to_cpu(context_.catalog.fell_back_to_cpu);
  Describe(context_.catalog.device->info(), *reply.mutable_device());
  done(absl::OkStatus());
}

absl::Status Service::AdmitGpu(const std::string& pci_address, Session& session) {
  if (pci_address.empty()) return absl::OkStatus();
  if (stopping_) return Stopping();
  D4R_TRY_ASSIGN(const std::string address, ParsePciAddress(pci_address));
  const bool others = std::ranges::any_of(context_.sessions.All(), &Session::greeted);
  GpuPolicy::Decision decision = context_.gpus.Admit(address, others, Clock::now());
  if (decision.action == GpuPolicy::Action::kMove) {
    session.AnnounceMove();
    context_.on_move();
    return absl::UnavailableError(
        absl::StrCat("d4rd is moving to GPU ", address, ", and will be back shortly"));
  }
  if (!decision.warning.empty()) Log("client ", session.id(), ": ", decision.warning);
  session.set_gpu({address, std::move(decision.warning)});
  return absl::OkStatus();
}

template <typename Object>
absl::StatusOr<Object> Service::NoticeLoss(absl::StatusOr<Object> made) const {
  if (made.ok()) return made;
  const absl::Status health = context_.catalog.device->MemoryInUse().status();
  if (absl::IsInternal(health)) context_.on_device_lost(health);
  return made;
}

void Service::AddBuffer(const v1::AddBufferRequest& request, v1::AddBufferReply& /*reply*/, Done done) {
  const auto session = context_.sessions.Find(request.token());
  if (!session.ok()) return done(session.status());
  if (const std::string& warning = (*session)->gpu().warning;
      !warning.empty() && request.kind() != v1::MEMORY_KIND_HOST) {
    return done(absl::UnimplementedError(absl::StrCat("this client must use host memory: ", warning)));
  }
  if (request.kind() == v1::MEMORY_KIND_HOST && request.bytes() <= D4R_MAX_BUFFER_BYTES) {
    const absl::Status share =
        (*session)->CheckShare(ClientBuffer::HeldBytes(request.bytes()), context_.catalog.memory_budget);
    if (!share.ok()) return done(share);
  }
  auto fd = (*session)->BeginBuffer(request.id(), request.bytes());
  if (!fd.ok()) return done(fd.status());

  context_.worker.Run(
      [this, &request, fd = *std::move(fd)] {
        return NoticeLoss(MakeBuffer(*context_.catalog.device, request, fd.get()));
      },
      [this, &request, weak = std::weak_ptr(*session), done = std::move(done)](auto made) mutable {
        const absl::Status status = AsRefusal(made.status());
        auto buffer = status.ok() ? context_.reaper.Adopt(*std::move(made)) : nullptr;
        if (const auto owner = weak.lock()) owner->FinishBuffer(request.id(), std::move(buffer));
        done(status);
      });
}

void Service::AddView(const v1::AddViewRequest& request, v1::AddViewReply& reply, Done done) {
  InTurn(std::move(done), [this, &request, &reply](Done end) { MakeView(request, reply, std::move(end)); });
}

void Service::MakeView(const v1::AddViewRequest& request, v1::AddViewReply& reply, Done done) {
  const auto session = context_.sessions.Find(request.token());
  if (!session.ok()) return done(session.status());
  const absl::StatusOr<size_t> index = EngineFor(request, ChosenEngine(**session), context_.catalog);
  if (!index.ok()) return done(index.status());
  const View::Setup setup = {*context_.catalog.device, context_.catalog.Choose(*index), context_.metrics,
                             ToViewDesc(request),      context_.modules.stack(),        (*session)->series()};
  auto fd = (*session)->BeginView(request.id(), setup.desc);
  if (!fd.ok()) return done(fd.status());

  context_.worker.Run(
      [this, &warm_views = context_.tools.warm_views(), setup,
       fd = *std::move(fd)]() -> absl::StatusOr<std::unique_ptr<View>> {
        D4R_TRY_ASSIGN(ViewParts parts, NoticeLoss(warm_views.Take(setup.first_engine, setup.desc)));
        return NoticeLoss(View::Create(setup, std::move(parts), fd.get()));
      },
      [this, &request, &reply, weak = std::weak_ptr(*session), done = std::move(done)](auto made) mutable {
        absl::Status status = AsRefusal(made.status());
        auto view = status.ok() ? context_.reaper.Adopt(*std::move(made)) : nullptr;
        if (stopping_) return done(Stopping());
        if (const auto owner = weak.lock()) {
          // Only now is its size known.
          if (view)
            status = owner->CheckShare(view->engine().view->device_bytes(), context_.catalog.memory_budget);
          if (!status.ok()) view.reset();
          if (view) {
            Describe(view->engine(), reply);
            owner->set_wish(request.id(), {*EngineFor(request, std::nullopt, context_.catalog),
                                           !request.engine().empty() && !request.engine_is_wish()});
          }
          owner->FinishView(request.id(), std::move(view));
        }
        done(status);
      });
}

void Service::UseEngine(const v1::UseEngineRequest& request, v1::UseEngineReply& reply, Done done) {
  InTurn(std::move(done), [this, &request, &reply](Done end) {
    if (absl::EqualsIgnoreCase(request.engine(), "off")) return SwitchOff(request, reply, std::move(end));
    if (absl::EqualsIgnoreCase(request.engine(), "auto")) return SwitchBack(request, reply, std::move(end));
    context_.scheduler.InNextLull([this, &request, &reply, end = std::move(end)]() mutable {
      stopping_ ? end(Stopping()) : Switch(request, reply, std::move(end));
    });
  });
}

void Service::Switch(const v1::UseEngineRequest& request, v1::UseEngineReply& reply, Done done) {
  const auto index = context_.catalog.Find(request.engine());
  if (!index.ok()) return done(index.status());
  const auto clients = Games(request.client());
  if (!clients.ok()) return done(clients.status());
  const EngineChoice choice = context_.catalog.Choose(*index);
  auto created = EngineSwitch::Create(choice, *clients);
  if (!created.ok()) return done(created.status());

  context_.worker.Run([this, change = created->get()] { return change->Prepare(*context_.catalog.device); },
                      [this, &request, &reply, choice, change = *created,
                       done = std::move(done)](const absl::Status& prepared) mutable {
                        const absl::Status status = change->Finish(prepared, context_.reaper);
                        if (!status.ok()) return done(AsRefusal(status));
                        // Nothing says that a view yet to come will have guides.
                        if (!choice.info.needs_guides) SetDefaultEngine(choice.index, request.client());
                        // The client may have gone.
                        ChangeDisplay(request.client(), EndPlainScaling).IgnoreError();
                        reply.set_engine(std::string(choice.info.name));
                        reply.set_switched_views(change->switched_views());
                        reply.set_unchanged_views(change->unchanged_views());
                        reply.set_for_later_views(!choice.info.needs_guides);
                        done(status);
                      });
}

void Service::SwitchOff(const v1::UseEngineRequest& request, v1::UseEngineReply& reply, Done done) {
  const auto counts = ChangeDisplay(request.client(), [](DisplayChoices& choices) { choices.plain = true; });
  if (!counts.ok()) return done(counts.status());
  reply.set_engine("off");
  reply.set_switched_views(counts->changed);
  reply.set_unchanged_views(counts->unchanged);
  reply.set_for_later_views(true);
  done(absl::OkStatus());
}

void Service::SwitchBack(const v1::UseEngineRequest& request, v1::UseEngineReply& reply, Done done) {
  const uint64_t client = request.client();
  const auto sessions = Games(client);
  if (!sessions.ok()) return done(sessions.status());
  if (client == 0) {
    default_engine_ = ModelOf("", "").value_or(0);
    default_is_chosen_ = false;
  }
  for (const auto& session : *sessions) {
    session->set_default_engine(std::nullopt);
    for (const auto& [id, view] : session->views()) {
      if (view->display().plain || view->engine().choice.index != DueEngine(*session, id)) {
        reply.set_switched_views(reply.switched_views() + 1);
      } else {
        reply.set_unchanged_views(reply.unchanged_views() + 1);
      }
    }
  }
  ChangeDisplay(client, EndPlainScaling).IgnoreError();
  reply.set_engine("auto");
  reply.set_for_later_views(true);
  GatherViews(
      [client](const Session& session, uint64_t /*view*/) { return client == 0 || client == session.id(); },
      0, [done = std::move(done)](const absl::Status& status) mutable { done(AsRefusal(status)); });
}

void Service::SetDefaultEngine(size_t engine, uint64_t client) {
  if (client == 0) default_engine_ = engine;
  default_is_chosen_ |= client == 0;
  for (const auto& session : Games(client).value_or(Sessions())) session->set_default_engine(engine);
}

void Service::InTurn(Done done, absl::AnyInvocable<void(Done)> call) {
  turns_.Take([this, done = std::move(done), call = std::move(call)]() mutable {
    Done end = [this, done = std::move(done)](absl::Status status) mutable {
      done(std::move(status));
      turns_.End();
    };
    stopping_ ? end(Stopping()) : call(std::move(end));
  });
}

}  // namespace d4r
