#include "client/ctl/daemon/makers.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/ctl/daemon/control.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/d4r.pb.h"

namespace d4r::ctl {
namespace {

constexpr size_t kIdDigits = 16;
constexpr size_t kMaxModules = 16;

uint64_t ShortHash(const std::string& hash) {
  return std::strtoull(hash.substr(0, kIdDigits).c_str(), nullptr, 16);
}

// Being in service is not enough: newer ones may have all its kernels, or the view may launch none of them.
std::optional<std::vector<ModuleName>> ModulesThatRan(const d4r_frame_result& result,
                                                      const v1::GetStatusReply& status) {
  const size_t count = std::min<size_t>(status.modules_size(), kMaxModules);
  for (uint32_t chosen = 0; chosen < 1U << count; ++chosen) {
    std::vector<ModuleName> ran;
    uint64_t ids = 0;
    for (int i = 0; chosen >> i != 0; ++i) {
      if ((chosen >> i & 1) == 0) continue;
      ran.push_back({status.modules(i).id(), status.modules(i).folder()});
      ids ^= ShortHash(ran.back().id);
    }
    if (ids == result.modules) return ran;
  }
  return std::nullopt;
}

absl::Status Changed(const std::string& what) {
  return absl::AbortedError(absl::StrCat(what, " during the run, so it has no one result; run it again"));
}

}  // namespace

WeightsName WeightsName::Of(const v1::Weights& weights) { return {weights.sha256(), weights.path()}; }

std::string WeightsName::Id() const { return sha256.substr(0, kIdDigits); }

std::string WeightsName::ToString() const { return absl::StrCat(Id(), " from ", path); }

absl::StatusOr<Makers> Makers::Of(const d4r_frame_result& result, const std::string& socket_dir) {
  v1::GetStatusReply status;
  D4R_TRY(GetStatus(socket_dir, status));
  const auto weights = std::ranges::find_if(
      status.weights(), [&](const v1::Weights& one) { return ShortHash(one.sha256()) == result.weights; });
  if (weights == status.weights().end()) return Changed("the weights changed");
  std::optional<std::vector<ModuleName>> modules = ModulesThatRan(result, status);
  if (!modules) return Changed("the modules changed");
  return Makers{WeightsName::Of(*weights), *std::move(modules)};
}

std::string Makers::ModuleIds() const {
  const auto add_id = [](std::string* out, const ModuleName& one) { out->append(one.id); };
  return modules.empty() ? "none" : absl::StrJoin(modules, " ", add_id);
}

std::vector<std::string> Makers::ToLines() const {
  std::vector<std::string> lines = {"Weights " + weights.ToString()};
  for (const auto& [id, folder] : modules) lines.push_back(absl::StrCat("Module ", id, " from ", folder));
  return lines;
}

Json ToJson(const WeightsName& weights) {
  return weights.sha256.empty() ? Json() : Json{{"sha256", weights.sha256}, {"path", weights.path}};
}

Json ToJson(const std::optional<Makers>& makers) {
  if (!makers) return {{"weights", nullptr}, {"modules", nullptr}};
  Json modules = Json::array();
  for (const auto& [id, folder] : makers->modules) modules.push_back({{"id", id}, {"folder", folder}});
  return {{"weights", ToJson(makers->weights)}, {"modules", modules}};
}

absl::Status CheckSameMakers(const d4r_frame_result& first, const d4r_frame_result& later) {
  if (absl::string_view(first.engine) != later.engine)
    return Changed(absl::StrCat("the engine changed from ", first.engine, " to ", later.engine));
  if (first.weights != later.weights)
    return Changed(absl::StrFormat("the weights changed from %016x to %016x", first.weights, later.weights));
  return first.modules == later.modules ? absl::OkStatus() : Changed("the modules changed");
}

}  // namespace d4r::ctl
