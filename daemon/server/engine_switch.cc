#include "daemon/server/engine_switch.h"

#include "absl/strings/str_cat.h"
#include "proto/base/status.h"

namespace d4r {

absl::StatusOr<std::shared_ptr<EngineSwitch>> EngineSwitch::Create(
    const EngineChoice& choice, const std::vector<std::shared_ptr<Session>>& sessions, const Filter& takes) {
  std::shared_ptr<EngineSwitch> created(new EngineSwitch(choice));
  for (const auto& session : sessions) {
    for (const auto& [id, view] : session->views()) {
      if (takes && !takes(*session, id)) continue;
      if (view->engine().choice.index == choice.index) {
        ++created->unchanged_views_;
      } else {
        created->targets_.push_back({session, session->id(), id, view});
      }
    }
  }
  if (choice.info.needs_guides && created->targets_.empty() && created->unchanged_views_ == 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "engine ", std::string(choice.info.name),
        " needs guides, so it can only take over a running view that has them; there is no view"));
  }
  D4R_TRY(created->CheckGuides());
  return created;
}

absl::Status EngineSwitch::Prepare(Device& device) {
  for (Target& target : targets_) {
    auto made = ViewEngine::Create(device, choice_, target.view->desc(), &target.view->engine());
    if (!made.ok()) return Refusal(target, made.status().code(), std::string(made.status().message()));
    target.successor = *std::move(made);
  }
  return absl::OkStatus();
}

absl::Status EngineSwitch::Finish(const absl::Status& prepared, Reaper& reaper) {
  const auto adopt = [&](std::unique_ptr<ViewEngine> engine) { return reaper.Adopt(std::move(engine)); };
  absl::Status status = prepared.ok() ? CheckGuides() : prepared;
  for (Target& target : targets_) {
    if (const auto owner = OwnerOf(target); owner && status.ok()) {
      owner->SwitchView(target.view_id, std::move(target.successor), adopt);
      ++switched_views_;
    } else if (target.successor) {
      adopt(std::move(target.successor));
    }
  }
  targets_.clear();
  return status;
}

std::shared_ptr<Session> EngineSwitch::OwnerOf(const Target& target) {
  std::shared_ptr<Session> session = target.session.lock();
  return session && session->views().contains(target.view_id) ? session : nullptr;
}

absl::Status EngineSwitch::CheckGuides() const {
  if (!choice_.info.needs_guides) return absl::OkStatus();
  for (const Target& target : targets_) {
    if (const absl::Status guides = target.view->CheckGuides(); !guides.ok() && OwnerOf(target)) {
      return Refusal(target, guides.code(), absl::StrCat("that needs guides, and ", guides.message()));
    }
  }
  return absl::OkStatus();
}

absl::Status EngineSwitch::Refusal(const Target& target, absl::StatusCode code,
                                   const std::string& cause) const {
  return {code, absl::StrCat("view ", target.view_id, " of client ", target.client_id, " cannot take engine ",
                             std::string(choice_.info.name), ": ", cause, "; nothing was changed")};
}

}  // namespace d4r
