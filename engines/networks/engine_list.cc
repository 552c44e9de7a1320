#include "engines/engine.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "engines/networks/e/engine_e.h"
#include "engines/networks/k/engine_k.h"
#include "engines/networks/m/engine_m.h"
#include "engines/networks/q/engine_q.h"
#include "engines/networks/rr/engine_rr.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

// The first that a device can serve is its default, so the one that needs guides is last.
constexpr std::array kEngines = {
    EngineInfo{"Q", "Upscaler in one kernel, ratios 1 to 3", "f16", false, true},
    EngineInfo{"K", "Swin transformer upscaler, ratios 1 to 3", "f16"},
    EngineInfo{"M", "Wider upscaler with 4x4 windows, ratios 1 to 3", "fp8"},
    EngineInfo{"E", "Light convolutional upscaler, ratios 1 to 3", "f16"},
    EngineInfo{"RR", "Denoiser and upscaler for path-traced frames; needs guides", "fp8", true},
};
constexpr std::array<decltype(&LoadEngineK), kEngines.size()> kLoaders = {
    LoadEngineQ, LoadEngineK, LoadEngineM, LoadEngineE, LoadEngineRr};

}  // namespace

std::span<const EngineInfo> ListEngines() { return kEngines; }

absl::StatusOr<const EngineInfo*> FindEngine(std::string_view name) {
  const std::string wanted(name);
  std::string known;
  for (const EngineInfo& engine : kEngines) {
    if (absl::AsciiStrToUpper(wanted) == engine.name) return &engine;
    known.append(known.empty() ? "" : ", ").append(engine.name);
  }
  return absl::NotFoundError(absl::StrCat("no engine \"", absl::CHexEscape(wanted), "\"; there is ", known));
}

absl::Status CheckKernelsFor(const EngineInfo& engine, const DeviceInfo& device) {
  if (engine.one_pass || !device.one_pass_only) return absl::OkStatus();
  return absl::UnimplementedError(absl::StrCat("the ", device.backend, " back end serves engine Q alone; ",
                                               std::string(engine.name), " needs HIP, CUDA or the CPU"));
}

std::filesystem::path DefaultWeights(const EngineInfo& engine, const DeviceInfo& device,
                                     const std::filesystem::path& folder) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(folder, ignored)) return folder;
  const std::string name = absl::AsciiStrToLower(std::string(engine.name));
  const std::filesystem::path slim = folder / (name + "-slim.safetensors");
  const bool takes_slim = device.prefers_slim_network && std::filesystem::exists(slim, ignored);
  return takes_slim ? slim : folder / (name + ".safetensors");
}

absl::StatusOr<WeightFile> OpenWeights(std::string_view name, const std::filesystem::path& weights) {
  D4R_TRY_ASSIGN(const EngineInfo* engine, FindEngine(name));
  std::error_code ignored;
  return WeightFile::Open(std::filesystem::is_regular_file(weights, ignored)
                              ? weights
                              : weights / (absl::AsciiStrToLower(std::string(name)) + ".safetensors"),
                          engine->name);
}

absl::StatusOr<std::unique_ptr<Engine>> LoadEngine(Device& device, const WeightFile& file) {
  const auto engine = std::ranges::find(kEngines, file.engine(), &EngineInfo::name);
  if (engine == kEngines.end()) return file.WrongEngine("one that this release has");
  D4R_TRY(CheckKernelsFor(*engine, device.info()));
  return kLoaders[engine - kEngines.begin()](device, file);
}

absl::StatusOr<std::unique_ptr<Engine>> LoadEngine(std::string_view name, Device& device,
                                                   const std::filesystem::path& weights) {
  D4R_TRY_ASSIGN(const EngineInfo* engine, FindEngine(name));
  D4R_TRY_ASSIGN(const WeightFile file,
                 WeightFile::Open(DefaultWeights(*engine, device.info(), weights), engine->name));
  return LoadEngine(device, file);
}

}  // namespace d4r
