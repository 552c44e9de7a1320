// Moves running views to another engine: all of them, or none.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/scheduler/reaper.h"
#include "daemon/server/session.h"

namespace d4r {

// Frames run on meanwhile, and views and clients may go; none may come, and no other switch may be under way.
// Prepare is for the worker. All else is for the loop's thread, and so is the destructor.
class EngineSwitch {
 public:
  using Filter = std::function<bool(const Session& session, uint64_t view)>;

  // For the views that `takes` accepts, else all. Fails if the engine needs guides that one of them lacks.
  static absl::StatusOr<std::shared_ptr<EngineSwitch>> Create(
      const EngineChoice& choice, const std::vector<std::shared_ptr<Session>>& sessions,
      const Filter& takes = nullptr);

  // Makes every allocation.
  absl::Status Prepare(Device& device);

  // Must follow, with its result. Switches, unless that is an error or guides have gone missing since the
  // switch. Leaves all that is of no more use to the reaper, which knows when freeing is safe.
  absl::Status Finish(const absl::Status& prepared, Reaper& reaper);

  int switched_views() const { return switched_views_; }
  int unchanged_views() const { return unchanged_views_; }

 private:
  struct Target {
    std::weak_ptr<Session> session;
    uint64_t client_id;
    uint64_t view_id;
    std::shared_ptr<const View> view;
    std::unique_ptr<ViewEngine> successor;
  };

  explicit EngineSwitch(const EngineChoice& choice) : choice_(choice) {}

  // Null if the view has gone.
  static std::shared_ptr<Session> OwnerOf(const Target& target);
  absl::Status CheckGuides() const;
  absl::Status Refusal(const Target& target, absl::StatusCode code, const std::string& cause) const;

  const EngineChoice choice_;
  std::vector<Target> targets_;
  int switched_views_ = 0;
  int unchanged_views_ = 0;
};

}  // namespace d4r
