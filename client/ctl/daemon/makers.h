// What has made a frame: its engine, its weights and the modules whose kernels ran.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/ctl/cli/json_output.h"
#include "d4r.h"

namespace d4r::v1 {
class Weights;
}  // namespace d4r::v1

namespace d4r::ctl {

struct WeightsName {
  static WeightsName Of(const v1::Weights& weights);

  // The start of the hash, as modules' ids have it.
  std::string Id() const;
  // "ID from PATH".
  std::string ToString() const;

  std::string sha256;
  std::string path;
};

struct ModuleName {
  std::string id;
  std::string folder;
};

struct Makers {
  // Asks the daemon for the names of what a result gives as numbers. Fails if it is no longer in service.
  static absl::StatusOr<Makers> Of(const d4r_frame_result& result, const std::string& socket_dir);

  // "none" if there are none.
  std::string ModuleIds() const;
  // "Weights ID from PATH", and the like for each module.
  std::vector<std::string> ToLines() const;

  WeightsName weights;
  std::vector<ModuleName> modules;  // the newest first
};

Json ToJson(const WeightsName& weights);
// The fields `weights` and `modules`; both are null if the daemon did not say.
Json ToJson(const std::optional<Makers>& makers);

// An error, which names both, unless the same has made the two frames.
absl::Status CheckSameMakers(const d4r_frame_result& first, const d4r_frame_result& later);

}  // namespace d4r::ctl
