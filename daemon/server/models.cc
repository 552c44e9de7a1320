// The part of Service that finds each view's engine: by the Model keys of d4r.ini, where no call or launch
// has chosen.
#include <set>

#include "daemon/loop/log.h"
#include "daemon/server/engine_switch.h"
#include "daemon/server/service.h"
#include "proto/settings/settings.h"

namespace d4r {
namespace {

constexpr char kKey[] = "Model";
constexpr char kVariable[] = "D4R_DLSS_PRESET";

// The daemon's own variable, which wins over the file.
absl::StatusOr<std::string> ForcedModel() {
  return CanonicalValue(*FindSettingKey(kKey), Variable(kVariable));
}

void WarnOfUnusable(const Settings::Values& models, const Catalog& catalog) {
  std::set<std::string> names = {ForcedModel().value_or("")};
  for (const auto& [game, name] : models) names.insert(name);
  names.erase("");
  for (const std::string& name : names) {
    if (const auto found = catalog.Find(name); !found.ok())
      Log("warning: Model ", name, " is ignored: ", found.status().message());
  }
}

}  // namespace

void Service::UseModels(bool views_may_run) {
  WarnOfUnusable(settings_->ByGame(kKey), context_.catalog);
  default_engine_ = ModelOf("", "").value_or(0);
  default_is_chosen_ = false;
  if (!views_may_run) return;
  for (const auto& session : context_.sessions.All()) session->set_default_engine(std::nullopt);
  const auto report = [](const absl::Status& status) {
    if (!status.ok()) Log("warning: Model holds only for new views: ", status.message());
  };
  const auto yields = [](const Session& session, uint64_t view) {
    return !session.wishes().at(view).insists;
  };
  InTurn(report, [this, yields](Done end) { GatherViews(yields, 0, std::move(end)); });
}

std::optional<size_t> Service::ChosenEngine(const Session& session) const {
  if (session.default_engine()) return session.default_engine();
  if (session.launch().engine) return session.launch().engine;
  return ModelOf(session.name(), session.launch().app_id);
}

std::optional<size_t> Service::ModelOf(const std::string& game, const std::string& app_id) const {
  std::string name = ForcedModel().value_or("");
  if (name.empty()) name = settings_->Get(kKey, game, app_id);
  const absl::StatusOr<size_t> engine = context_.catalog.Find(name);
  return engine.ok() ? std::optional(*engine) : std::nullopt;
}

size_t Service::DueEngine(const Session& session, uint64_t view) const {
  const Session::Wish& wish = session.wishes().at(view);
  return wish.insists ? wish.engine : ChosenEngine(session).value_or(wish.engine);
}

void Service::GatherViews(EngineSwitch::Filter takes, size_t first, Done done) {
  if (first == context_.catalog.engines.size()) return done(absl::OkStatus());
  // An engine that cannot be had does not hold the others up.
  Done next = [this, takes, first, done = std::move(done)](const absl::Status& status) mutable {
    GatherViews(takes, first + 1, [status, done = std::move(done)](const absl::Status& later) mutable {
      done(status.ok() ? later : status);
    });
  };
  context_.scheduler.InNextLull([this, takes = std::move(takes), first, next = std::move(next)]() mutable {
    if (stopping_) return next(absl::OkStatus());
    bool any = false;
    const auto belongs = [&](const Session& session, uint64_t view) {
      const bool due = takes(session, view) && DueEngine(session, view) == first;
      any |= due;
      return due;
    };
    auto created = EngineSwitch::Create(context_.catalog.Choose(first), *Games(0), belongs);
    if (!any || !created.ok()) return next(any ? created.status() : absl::OkStatus());
    context_.worker.Run(
        [this, change = created->get()] { return change->Prepare(*context_.catalog.device); },
        [this, change = *created, next = std::move(next)](const absl::Status& prepared) mutable {
          next(change->Finish(prepared, context_.reaper));
        });
  });
}

}  // namespace d4r
