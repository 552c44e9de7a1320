#include "daemon/server/service.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "daemon/loop/log.h"
#include "daemon/server/versions.h"
#include "proto/d4r.pb.h"

namespace d4r {
namespace {

// libd4r reads replies into arrays of these sizes, less the final zero: see proto/d4r.options.
constexpr size_t kMaxNameBytes = 31;
constexpr size_t kMaxDeviceNameBytes = 127;
constexpr size_t kMaxClientNameBytes = 63;

void Describe(const VersionRange& range, v1::Version& version) {
  version.set_release(range.release);
  version.set_protocol(range.newest);
  version.set_oldest_protocol(range.oldest);
}

void Describe(const DeviceInfo& info, v1::Device& device) {
  device.set_backend(info.backend);
  device.set_name(Printable(info.name, kMaxDeviceNameBytes));
  device.set_target(info.target);
  device.set_pci_address(info.pci_address);
  device.set_is_gpu(info.is_gpu);
}

void Describe(Extent extent, v1::Size& size) {
  size.set_width(extent.width);
  size.set_height(extent.height);
}

void Describe(const View& view, const Catalog& catalog, v1::ViewStatus& status) {
  const ViewStats& stats = view.stats();
  status.set_engine(std::string(catalog.engines[view.engine_index()].info.name));
  Describe(view.desc().output, *status.mutable_output());
  Describe(view.desc().max_render, *status.mutable_max_render());
  status.set_device_bytes(view.engine_view().device_bytes());
  status.set_frames(stats.frames);
  status.set_failed_frames(stats.failed_frames);
  status.set_fallback_frames(stats.fallback_frames);
  status.set_repaired_frames(stats.repaired_frames);
  status.set_last_device_ms(stats.last_device_ms);
  status.set_last_error(std::string(stats.last_error.message()));
}

void Describe(const Session& session, const Catalog& catalog, v1::ClientStatus& status) {
  status.set_id(session.id());
  status.set_name(session.name());
  status.set_pid(session.pid());
  status.set_buffers(session.buffers().size());
  status.set_buffer_bytes(session.buffer_bytes());
  for (const auto& [id, view] : session.views()) {
    v1::ViewStatus& view_status = *status.add_views();
    view_status.set_id(id);
    Describe(*view, catalog, view_status);
  }
}

ViewDesc ToViewDesc(const v1::AddViewRequest& request) {
  return {.output = ExtentFromWire(request.output().width(), request.output().height()),
          .max_render = ExtentFromWire(request.max_render().width(), request.max_render().height()),
          .hdr = !request.ldr(),
          .depth_inverted = request.depth_inverted(),
          .motion_jittered = request.motion_jittered(),
          .motion_at_output_size = request.motion_at_output_size(),
          .alpha = request.alpha()};
}

absl::StatusOr<std::unique_ptr<ClientBuffer>> MakeBuffer(Device& device, const v1::AddBufferRequest& request,
                                                         int fd) {
  switch (request.kind()) {
    case v1::MEMORY_KIND_HOST:
      return ClientBuffer::FromMemfd(device, fd, request.bytes());
    case v1::MEMORY_KIND_GPU:
      return ClientBuffer::FromGpu(device, fd, request.bytes(), SharedMemoryKind::kComputeApi);
    case v1::MEMORY_KIND_GPU_VULKAN:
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

}  // namespace

void Service::GetStatus(const v1::GetStatusRequest& /*request*/, v1::GetStatusReply& reply, Done done) {
  const Catalog& catalog = context_.catalog;
  Describe(VersionRange(), *reply.mutable_version());
  reply.set_pid(getpid());
  reply.set_uptime_seconds(std::chrono::duration<double>(Clock::now() - start_).count());
  Describe(catalog.device->info(), *reply.mutable_device());
  reply.set_backend_reason(catalog.backend_reason);
  reply.set_metrics_address(context_.metrics_address);
  for (const auto& session : context_.sessions.All()) {
    if (session->greeted()) Describe(*session, catalog, *reply.add_clients());
  }
  // On the worker, the count comes after the freeing of what has been released.
  context_.worker.Run([&catalog] { return catalog.device->MemoryInUse(); },
                      [&reply, done = std::move(done)](const absl::StatusOr<size_t>& bytes) mutable {
                        reply.set_memory_in_use_bytes(bytes.value_or(0));
                        done(bytes.status());
                      });
}

void Service::ListEngines(const v1::ListEnginesRequest& /*request*/, v1::ListEnginesReply& reply, Done done) {
  for (const auto& [info, loaded] : context_.catalog.engines) {
    v1::Engine& engine = *reply.add_engines();
    engine.set_name(std::string(info.name));
    engine.set_description(std::string(info.description));
    engine.set_precision(std::string(info.precision));
    engine.set_device_bytes(loaded->device_bytes());
  }
  done(absl::OkStatus());
}

void Service::GetMetrics(const v1::GetMetricsRequest& /*request*/, v1::GetMetricsReply& reply, Done done) {
  context_.worker.Run([this] { return context_.metrics.Text(); },
                      [&reply, done = std::move(done)](std::string text) mutable {
                        reply.set_text(std::move(text));
                        done(absl::OkStatus());
                      });
}

void Service::Hello(const v1::HelloRequest& request, v1::HelloReply& reply, Done done) {
  const v1::Version& version = request.version();
  const VersionRange client = {Printable(version.release(), kMaxNameBytes), version.oldest_protocol(),
                               version.protocol()};
  const auto protocol = AgreeOnProtocol(client, VersionRange());
  if (!protocol.ok()) return done(protocol.status());
  const auto session = context_.sessions.Find(request.token());
  if (!session.ok()) return done(session.status());

  (*session)->Greet(Printable(request.name(), kMaxClientNameBytes));
  Describe(VersionRange(), *reply.mutable_version());
  reply.set_protocol(*protocol);
  Describe(context_.catalog.device->info(), *reply.mutable_device());
  done(absl::OkStatus());
}

void Service::AddBuffer(const v1::AddBufferRequest& request, v1::AddBufferReply& /*reply*/, Done done) {
  const auto session = context_.sessions.Find(request.token());
  if (!session.ok()) return done(session.status());
  auto fd = (*session)->BeginBuffer(request.id(), request.bytes());
  if (!fd.ok()) return done(fd.status());

  context_.worker.Run(
      [this, &request, fd = *std::move(fd)] {
        return MakeBuffer(*context_.catalog.device, request, fd.get());
      },
      [this, &request, weak = std::weak_ptr(*session), done = std::move(done)](auto made) mutable {
        const absl::Status status = AsRefusal(made.status());
        auto buffer = status.ok() ? context_.reaper.Adopt(*std::move(made)) : nullptr;
        if (const auto owner = weak.lock()) owner->FinishBuffer(request.id(), std::move(buffer));
        done(status);
      });
}

void Service::AddView(const v1::AddViewRequest& request, v1::AddViewReply& reply, Done done) {
  const auto session = context_.sessions.Find(request.token());
  if (!session.ok()) return done(session.status());
  const auto index = FindEngine(request.engine());
  if (!index.ok()) return done(index.status());
  const LoadedEngine& engine = context_.catalog.engines[*index];
  const View::Setup setup = {*context_.catalog.device, *engine.engine, *index, context_.metrics,
                             ToViewDesc(request)};
  auto fd = (*session)->BeginView(request.id(), setup.desc);
  if (!fd.ok()) return done(fd.status());

  reply.set_engine(std::string(engine.info.name));
  context_.worker.Run(
      [setup, fd = *std::move(fd)] { return View::Create(setup, fd.get()); },
      [this, &request, &reply, weak = std::weak_ptr(*session), done = std::move(done)](auto made) mutable {
        const absl::Status status = AsRefusal(made.status());
        auto view = status.ok() ? context_.reaper.Adopt(*std::move(made)) : nullptr;
        if (stopping_) return done(absl::UnavailableError("d4rd is stopping"));
        if (view) {
          reply.set_device_bytes(view->engine_view().device_bytes());
          for (const std::string& name : view->engine_view().stage_names()) {
            reply.add_stage_names(Printable(name, kMaxNameBytes));
          }
        }
        if (const auto owner = weak.lock()) owner->FinishView(request.id(), std::move(view));
        done(status);
      });
}

absl::StatusOr<size_t> Service::FindEngine(const std::string& name) const {
  const auto& engines = context_.catalog.engines;
  std::string known;
  for (size_t i = 0; i < engines.size(); ++i) {
    const std::string candidate(engines[i].info.name);
    if (name.empty() || absl::EqualsIgnoreCase(name, candidate)) return i;
    absl::StrAppend(&known, i == 0 ? "" : ", ", candidate);
  }
  return absl::NotFoundError(
      absl::StrCat("there is no engine \"", Printable(name, kMaxNameBytes), "\"; d4rd has ", known));
}

}  // namespace d4r
