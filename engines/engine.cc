#include "engines/engine.h"

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "engines/networks/k/engine_k.h"
#include "kernels/device/status.h"

namespace d4r {
namespace {

constexpr std::array kEngines = {EngineInfo{"K", "Swin transformer upscaler, ratios 1 to 3", "f16"}};
constexpr std::array<decltype(&LoadEngineK), kEngines.size()> kLoaders = {LoadEngineK};

}  // namespace

std::span<const EngineInfo> ListEngines() { return kEngines; }

absl::StatusOr<std::unique_ptr<Engine>> LoadEngine(std::string_view name, Device& device,
                                                   const std::filesystem::path& weights_dir) {
  const std::string wanted(name);
  std::string known;
  for (size_t i = 0; i < kEngines.size(); ++i) {
    if (absl::AsciiStrToUpper(wanted) == kEngines[i].name) {
      const auto path = weights_dir / (absl::AsciiStrToLower(wanted) + ".safetensors");
      D4R_ASSIGN_OR_RETURN(const WeightFile file, WeightFile::Open(path, kEngines[i].name));
      return kLoaders[i](device, file);
    }
    known.append(i == 0 ? "" : ", ").append(kEngines[i].name);
  }
  return absl::NotFoundError(absl::StrCat("no engine \"", absl::CHexEscape(wanted), "\"; there is ", known));
}

}  // namespace d4r
