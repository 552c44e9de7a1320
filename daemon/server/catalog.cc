#include "daemon/server/catalog.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "daemon/loop/log.h"
#include "proto/base/status.h"

namespace d4r {

absl::StatusOr<LoadedEngine> LoadedEngine::Load(const EngineInfo& info, Device& device,
                                                const std::filesystem::path& data_dir) {
  D4R_TRY_ASSIGN(WeightFile file,
                 OpenWeights(info.name, DefaultWeights(info, device.info(), data_dir / "weights")));
  D4R_TRY_ASSIGN(auto engine, LoadEngine(device, file));
  return LoadedEngine{info, std::move(engine), std::make_shared<Weights>(std::move(file), /*is_own=*/false)};
}

absl::StatusOr<size_t> Catalog::Find(const std::string& name) const {
  std::string known;
  for (size_t i = 0; i < engines.size(); ++i) {
    const std::string candidate(engines[i].info.name);
    if (absl::EqualsIgnoreCase(name, candidate)) return i;
    absl::StrAppend(&known, i == 0 ? "" : ", ", candidate);
  }
  for (const WithheldEngine& engine : withheld) {
    if (absl::EqualsIgnoreCase(name, engine.name)) {
      return absl::UnimplementedError(absl::StrCat("engine ", engine.name, " is withheld: ", engine.reason));
    }
  }
  return absl::NotFoundError(absl::StrCat("there is no engine \"", Printable(name, D4R_RING_NAME_BYTES - 1),
                                          "\"; d4rd has ", known));
}

}  // namespace d4r
