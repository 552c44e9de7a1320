#include "daemon/modules/store/kernel_store.h"

#include <functional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "proto/files/files.h"
#include "proto/text.h"

namespace d4r {
namespace {

using Path = std::filesystem::path;

constexpr size_t kMaxTargets = 8;

bool IsFile(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

bool IsMarkedAccurate(const Path& folder) {
  constexpr size_t kMaxBytes = 64 << 10;
  const std::string mark =
      DecodeText(ReadFile(folder / "d4r-accuracy.txt", kMaxBytes).value_or("")).value_or("");
  return std::strtol(mark.c_str(), nullptr, 10) == 1;
}

bool IsTargetName(const std::string& name) {
  return !name.empty() && std::ranges::all_of(name, [](char letter) {
    return absl::ascii_isalnum(letter) || letter == '_' || letter == '-';
  });
}

absl::Status Check(const KernelStore::Question& question) {
  if (!IsKernelName(question.name)) return absl::InvalidArgumentError("the kernel's name is malformed");
  if (question.targets.empty() || question.targets.size() > kMaxTargets ||
      !std::ranges::all_of(question.targets, IsTargetName)) {
    return absl::InvalidArgumentError(
        "the GPU's name is missing or malformed; it looks like gfx1201 or sm_90");
  }
  std::error_code ignored;
  if (question.root.is_absolute() && std::filesystem::is_directory(question.root, ignored))
    return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat("d4rd sees no folder ", question.root.native()));
}

// Best first. The accurate set never falls back to the fast one.
std::vector<Path> Candidates(const KernelStore::Question& question) {
  const bool descend = question.prefer_accuracy && !IsMarkedAccurate(question.root);
  const Path base = descend ? question.root / "accuracy" : question.root;
  std::vector<Path> folders;
  folders.reserve(question.targets.size() + 1);
  for (const std::string& target : question.targets) folders.push_back(base / target);
  folders.push_back(base);
  if (question.prefer_accuracy) std::erase_if(folders, std::not_fn(IsMarkedAccurate));
  return folders;
}

}  // namespace

absl::StatusOr<KernelStore::Answer> KernelStore::Find(const Question& question) {
  D4R_TRY(Check(question));
  const std::string file = question.name + (question.targets[0].starts_with("sm_") ? ".cubin" : ".hsaco");
  const std::vector<Path> folders = Candidates(question);
  const auto first_with = [&](const std::string& name) {
    return std::ranges::find_if(folders, [&](const Path& folder) { return IsFile(folder / name); });
  };
  if (const auto chosen = first_with(kManifestName); chosen != folders.end() && IsFile(*chosen / file)) {
    return Serve(question, *chosen / file);
  }
  const auto unlisted = first_with(file);
  if (unlisted == folders.end() || IsFile(*unlisted / kManifestName)) return Answer();
  return Decline(NativeOutcome::kNoManifest, *unlisted, "it has no d4r-kernels.txt; run d4rctl manifest");
}

KernelStore::Answer KernelStore::Serve(const Question& question, const Path& file) {
  const Path manifest_path = file.parent_path() / kManifestName;
  const auto manifest = manifests_.Get(manifest_path);
  if (!manifest.ok()) return Decline(NativeOutcome::kBadFile, manifest_path, manifest.status().message());
  const absl::Status authorised = (*manifest)->Authorise(question.name, question.ptx_hashes);
  if (!authorised.ok()) return Decline(NativeOutcome::kNotListed, manifest_path, authorised.message());

  const auto bytes_before = static_cast<double>(kernels_.bytes());
  const uint64_t hits_before = kernels_.hits();
  const auto kernel = kernels_.Get(file);
  metrics_.CountLookup(CacheKind::kNativeKernels, kernels_.hits() > hits_before);
  metrics_.Add(Level::kNativeKernelBytes, static_cast<double>(kernels_.bytes()) - bytes_before);
  if (!kernel.ok()) return Decline(NativeOutcome::kBadFile, file, kernel.status().message());
  metrics_.CountNativeKernel(NativeOutcome::kServed);
  return {*kernel};
}

KernelStore::Answer KernelStore::Decline(NativeOutcome outcome, const Path& path, absl::string_view cause) {
  metrics_.CountNativeKernel(outcome);
  return {nullptr, absl::StrCat(path.native(), ": ", cause)};
}

}  // namespace d4r
