#include "daemon/process/daemon.h"

#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "daemon/loop/file_watch.h"
#include "daemon/loop/headroom.h"
#include "daemon/loop/log.h"
#include "daemon/process/control_port.h"
#include "daemon/process/idle_watch.h"
#include "daemon/process/listener.h"
#include "daemon/process/live_settings.h"
#include "daemon/process/metrics_port.h"
#include "daemon/process/restart.h"
#include "daemon/process/service_manager.h"
#include "daemon/process/settings_watch.h"
#include "proto/base/status.h"
#include "proto/sockets.h"

namespace d4r {
namespace {

constexpr std::chrono::seconds kStopTimeout(10);
constexpr std::chrono::seconds kDefaultIdleLimit = std::chrono::minutes(10);
constexpr size_t kMaxCauseBytes = 500;
constexpr char kModuleRecord[] = "/modules-in-service";

[[noreturn]] void Die(const std::string& cause) {
  LogLastWords(cause);
  std::_Exit(EXIT_FAILURE);
}

[[noreturn]] void OnDeviceLost(const absl::Status& status) {
  const std::string cause = Printable(absl::StrCat("the device is lost: ", status.message()), kMaxCauseBytes);
  RestartIfArmed(cause.c_str());
  RestartIfUnwatched(cause);
  Die(cause);
}

std::vector<std::string> EngineNames(const Catalog& catalog) {
  std::vector<std::string> names;
  names.reserve(catalog.engines.size());
  for (const LoadedEngine& engine : catalog.engines) names.emplace_back(engine.info.name);
  return names;
}

class Daemon {
 public:
  Daemon(Loop& loop, const Catalog& catalog, const DaemonOptions& options, GpuPolicy& gpus)
      : loop_(loop),
        catalog_(catalog),
        options_(options),
        gpus_(gpus),
        metrics_(*catalog.device, catalog.backend_reason, EngineNames(catalog)),
        on_terminate_(Handle::OnSignal(loop, SIGTERM, [this] { Quit(); })),
        on_interrupt_(Handle::OnSignal(loop, SIGINT, [this] { Quit(); })) {
    for (const WithheldEngine& engine : catalog.withheld) metrics_.Withhold(engine.name);
    for (const bool recalled : catalog.verdicts_recalled)
      metrics_.CountLookup(CacheKind::kSelfTest, recalled);
    for (const LoadedEngine& loaded : catalog.engines) {
      metrics_.Add(Level::kWeightBytes, static_cast<double>(loaded.engine->device_bytes()));
    }
  }

  absl::Status Start(SocketDir& sockets) {
    const Settings settings = options_.settings != nullptr ? options_.settings->current() : Settings();
    if (absl::Status opened = metrics_port_.Open(MetricsAddress(settings)); !opened.ok()) {
      if (!options_.metrics_address.empty()) return opened;
      Log("warning: ", opened.message());  // the file must not keep games unserved
    }
    D4R_TRY_ASSIGN(stop_timer_, Timer::Create(loop_, [] { Die("a frame will not end; giving up"); }));
    D4R_TRY_ASSIGN(scheduler_, Scheduler::Create(loop_, reaper_, SchedulerOptions()));
    sessions_ =
        std::make_unique<SessionTable>(Session::Context{loop_, *scheduler_, metrics_, options_.limits});
    module_stack_ = std::make_unique<ModuleStack>(sockets.path() + kModuleRecord, metrics_);
    modules_ = std::make_unique<ModuleService>(
        ModuleService::Context{loop_, catalog_, *module_stack_, *scheduler_, reaper_, metrics_, ArmRestart});
    tools_ = std::make_unique<ToolService>(
        loop_, ToolService::Context{catalog_, *sessions_, worker_, reaper_, warm_views_});
    service_ = std::make_unique<Service>(Service::Context{
        catalog_, *sessions_, *scheduler_, worker_, reaper_, metrics_, *tools_, metrics_port_.address(),
        gpus_, [this] { BeginStop(); }, *modules_, options_.versions, OnDeviceLost});
    // gRPC does not promise to name a call's connection, so each socket has a server of its own.
    D4R_TRY_ASSIGN(trusted_control_, MakeControlPort(Callers::kTrusted));
    D4R_TRY_ASSIGN(games_control_, MakeControlPort(Callers::kGames));

    D4R_TRY(ListenIn(sockets));
    WatchSockets(sockets);
    may_idle_ = sockets.activates();
    Use(settings);
    if (options_.settings != nullptr) FollowSettings(*options_.settings);
    Log("listening in ", sockets.path());
    D4R_TRY_ASSIGN(heartbeat_, Heartbeat::Start(loop_, catalog_.device->info().name));
    return absl::OkStatus();
  }

  // Returns whether the daemon is to quit, rather than move to another GPU.
  absl::StatusOr<bool> Run() {
    loop_.Run();
    sessions_->Clear();
    modules_->Drain();
    // Calls that were let in finish by way of the loop, the worker and the loop again.
    loop_.RunPosted();
    tools_->Finish();
    worker_.Drain();
    loop_.RunPosted();
    worker_.Drain();  // views go before the scheduler, which their streams wake
    D4R_TRY(failure_);
    return quitting_;
  }

 private:
  Scheduler::Options SchedulerOptions() {
    return {.ready_timeout = options_.limits.ready_timeout,
            .device = catalog_.device->info(),
            .on_device_lost = OnDeviceLost,
            .on_empty = [this] { StopIfDrained(); }};
  }

  absl::StatusOr<std::unique_ptr<ControlPort>> MakeControlPort(Callers callers) {
    return ControlPort::Create({loop_, worker_, *service_, metrics_, options_.limits, callers});
  }

  std::string MetricsAddress(const Settings& settings) const {
    if (options_.metrics_address.empty()) return settings.Get("Metrics");
    return options_.metrics_address == "off" ? "" : options_.metrics_address;
  }

  // The keys that hold at once, other than Metrics.
  void Use(const Settings& settings) {
    service_->UseSettings(settings);
    modules_->Allow(options_.takes_modules.value_or(settings.Get("Modules") != "off"));
    const std::string idle = settings.Get("IdleSeconds");
    if (may_idle_) QuitIfIdleFor(idle.empty() ? kDefaultIdleLimit : std::chrono::seconds(std::stoi(idle)));
  }

  // Zero is never. A new limit counts from now.
  void QuitIfIdleFor(std::chrono::seconds limit) {
    if (std::exchange(idle_limit_, limit) == limit) return;
    idle_watch_.reset();
    if (limit.count() == 0) return;
    auto watch = IdleWatch::Create(loop_, {limit, [this] { return InUse(); }, [this] { QuitAsIdle(); }});
    if (!watch.ok()) return Log("warning: d4rd will stay when it is idle: ", watch.status().message());
    idle_watch_ = *std::move(watch);
  }

  void FollowSettings(LiveSettings& settings) {
    if (settings.path().empty()) return;
    auto watch = SettingsWatch::Create(loop_, worker_, settings, [this, &settings] {
      if (stopping_) return;
      Use(settings.current());
      metrics_port_.Move(MetricsAddress(settings.current()));
    });
    if (!watch.ok()) return Log("warning: the settings will not be reloaded: ", watch.status().message());
    settings_watch_ = *std::move(watch);
  }

  // The trusted socket is first, so that it is there for whoever has seen one of the others.
  absl::Status ListenIn(SocketDir& sockets) {
    const absl::Status trusted = Listen(sockets.ListenForTrusted(), [this](UniqueFd fd, int pid) {
      trusted_control_->Serve(std::move(fd), pid);
    });
    if (!trusted.ok()) Log("warning: no module can be loaded and no game captured: ", trusted.message());
    D4R_TRY(Listen(sockets.Listen(D4R_CONTROL_SOCKET, SOCK_STREAM),
                   [this](UniqueFd fd, int pid) { games_control_->Serve(std::move(fd), pid); }));
    return Listen(sockets.Listen(D4R_FRAMES_SOCKET, SOCK_SEQPACKET),
                  [this](UniqueFd fd, int pid) { sessions_->Admit(std::move(fd), pid); });
  }

  absl::Status Listen(absl::StatusOr<UniqueFd> socket, Listener::OnConnection on_connection) {
    D4R_TRY(socket.status());
    const auto accept = [this, next = std::move(on_connection)](UniqueFd fd, int pid) {
      if (idle_watch_) idle_watch_->Touch();
      next(std::move(fd), pid);
    };
    D4R_TRY_ASSIGN(auto listener, Listener::Create(loop_, metrics_, *std::move(socket), accept));
    listeners_.push_back(std::move(listener));
    return absl::OkStatus();
  }

  void WatchSockets(SocketDir& sockets) {
    auto watch = FileWatch::Create(loop_, [this, &sockets] {
      socket_watch_->Add(sockets.path(), IN_DELETE | IN_MOVED_FROM | IN_MOVE_SELF);
      if (sockets.IsIntact()) return;
      ListenAgain(sockets);
      socket_watch_->LookSoon();  // to watch the new folder
    });
    if (!watch.ok())
      return Log("warning: removed sockets will not be made again: ", watch.status().message());
    socket_watch_ = *std::move(watch);
  }

  // Connected games notice nothing.
  void ListenAgain(SocketDir& sockets) {
    if (stopping_) return;
    listeners_.clear();
    absl::Status status = sockets.Renew();
    if (status.ok()) status = ListenIn(sockets);
    if (!status.ok()) {
      failure_ = {status.code(), absl::StrCat("the sockets were removed, and ", status.message())};
      return Quit();
    }
    may_idle_ = sockets.activates();
    if (!may_idle_) QuitIfIdleFor({});
    Log("the sockets were removed, and are made again in ", sockets.path());
  }

  bool InUse() {
    return stopping_ || trusted_control_->in_use() || games_control_->in_use() || !sessions_->All().empty() ||
           !module_stack_->in_service().empty() || !metrics_port_.address().empty();
  }

  void QuitAsIdle() {
    Log("idle for ", idle_limit_.count(), " s; the next client starts the daemon again");
    Quit();
  }

  void Quit() {
    quitting_ = true;
    NotifyStopping();
    BeginStop();
  }

  // Sessions stay open until the running frames are answered, or a client would draw its fallback into an
  // output that the device is still writing.
  void BeginStop() {
    if (std::exchange(stopping_, true)) return;
    Log("stopping");
    if (quitting_) DisarmRestart();
    listeners_.clear();
    trusted_control_->RefuseCalls();
    games_control_->RefuseCalls();
    service_->Stop();
    modules_->Stop();
    stop_timer_->Start(kStopTimeout);
    for (const auto& session : sessions_->All()) session->CloseViews();
    StopIfDrained();
  }

  void StopIfDrained() {
    if (stopping_ && scheduler_->empty()) loop_.Stop();
  }

  // Each part uses only those above it.
  Loop& loop_;
  const Catalog& catalog_;
  const DaemonOptions& options_;
  GpuPolicy& gpus_;
  Metrics metrics_;
  WarmViews warm_views_{*catalog_.device, metrics_};
  Handle on_terminate_;
  Handle on_interrupt_;
  Worker worker_{loop_};
  Reaper reaper_{worker_};
  MetricsPort metrics_port_{metrics_, worker_};
  std::unique_ptr<Timer> stop_timer_;
  std::unique_ptr<ModuleStack> module_stack_;
  std::unique_ptr<Scheduler> scheduler_;
  std::unique_ptr<ModuleService> modules_;
  std::unique_ptr<SessionTable> sessions_;
  std::unique_ptr<ToolService> tools_;
  std::unique_ptr<Service> service_;
  std::unique_ptr<SettingsWatch> settings_watch_;
  std::unique_ptr<ControlPort> trusted_control_;
  std::unique_ptr<ControlPort> games_control_;
  std::vector<std::unique_ptr<Listener>> listeners_;
  std::unique_ptr<FileWatch> socket_watch_;
  std::unique_ptr<Heartbeat> heartbeat_;
  std::unique_ptr<IdleWatch> idle_watch_;
  std::chrono::seconds idle_limit_{0};
  bool may_idle_ = false;  // only socket activation brings the daemon back
  bool stopping_ = false;
  bool quitting_ = false;
  absl::Status failure_;  // why it quits, if it was not asked to
};

}  // namespace

absl::Status RunDaemon(SocketDir& sockets, const CatalogOpener& open, const DaemonOptions& options) {
  // The write fails instead.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  KeepMemoryReserve();
  prctl(PR_SET_NAME, program_invocation_short_name);  // a restart leaves it "exe"
  PrepareRestart();
  for (GpuPolicy gpus(options.gpu_pinned_by);;) {
    NotifyOpeningDevice();
    D4R_TRY_ASSIGN(const Catalog catalog, open(gpus.wanted()));
    const DeviceInfo& device = catalog.device->info();
    Log(D4R_RELEASE " runs on ", device.name, " (", device.backend, ", ", device.target,
        "): ", catalog.backend_reason);
    gpus.Opened(device.pci_address, Clock::now());
    D4R_TRY_ASSIGN(const auto loop, Loop::Create());
    Daemon daemon(*loop, catalog, options, gpus);
    D4R_TRY(daemon.Start(sockets));
    D4R_TRY_ASSIGN(const bool quits, daemon.Run());
    if (quits) return absl::OkStatus();
  }
}

}  // namespace d4r
