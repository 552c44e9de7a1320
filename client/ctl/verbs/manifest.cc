// d4rctl manifest.
#include <algorithm>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/cli/json_output.h"
#include "client/ctl/verbs/dll.h"
#include "client/ctl/verbs/verbs.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/clip/text.h"

namespace d4r::ctl {
namespace {

using clip::Invalid;
using clip::Path;
using Listing = std::map<std::string, std::set<uint64_t>>;

constexpr size_t kDigestDigits = 16;
// The two libraries have kernels of the same name that differ, so each speaks only for its own.
constexpr char kRrPrefix[] = "cuda_dldn_engine_";

struct Source {
  Path path;
  bool is_rr;
  Dll dll;
};

std::string Hexadecimal(uint64_t hash) { return absl::StrCat(absl::Hex(hash, absl::kZeroPad16)); }

// With no hashes yet.
absl::StatusOr<Listing> ListKernels(const Path& folder) {
  Listing kernels;
  std::error_code error;
  for (std::filesystem::directory_iterator next(folder, error), end; !error && next != end;
       next.increment(error)) {
    const Path& file = next->path();
    const std::string name = file.stem();
    if ((file.extension() != ".hsaco" && file.extension() != ".cubin") || name.starts_with('.')) continue;
    if (name.size() > kMaxKernelNameLength || !std::ranges::all_of(name, IsNameLetter)) {
      return Invalid(file.native(), ": a kernel's name is at most 127 letters, digits, _ and $");
    }
    kernels[name];
  }
  if (error) return Invalid(folder.native(), ": ", error.message());
  if (kernels.empty()) {
    return Invalid(folder.native(),
                   " has no .hsaco or .cubin file; each target's folder gets its own manifest");
  }
  return kernels;
}

absl::Status Authorise(const std::vector<Source>& sources, Listing& kernels) {
  std::vector<std::string> problems;
  for (auto& [name, hashes] : kernels) {
    const bool is_rr = name.starts_with(kRrPrefix);
    bool in_wrong_dll = false;
    for (const Source& source : sources) {
      const auto found = source.dll.kernels.find(name);
      if (found == source.dll.kernels.end()) continue;
      in_wrong_dll |= source.is_rr != is_rr;
      if (source.is_rr == is_rr) hashes.insert(found->second.begin(), found->second.end());
    }
    if (!hashes.empty()) continue;
    problems.push_back(!in_wrong_dll ? absl::StrCat("no DLL defines ", name)
                       : is_rr       ? absl::StrCat("only an --rr-dll may authorise ", name)
                                     : absl::StrCat("an --rr-dll may not authorise ", name));
  }
  return problems.empty() ? absl::OkStatus()
                          : Invalid(absl::StrJoin(problems, "; "), "; no manifest is written");
}

std::string Format(const std::vector<Source>& sources, const Listing& kernels) {
  std::string text = "# Native kernels, each with the FNV-1a 64 of a PTX module that it may replace. From:\n";
  for (const Source& source : sources) {
    const std::string name =
        absl::StrReplaceAll(clip::Printable(source.path.filename().native()), {{"\n", "\\x0a"}});
    absl::StrAppend(&text, "#   ", name, " sha256 ", source.dll.sha256.substr(0, kDigestDigits),
                    source.is_rr ? " (--rr-dll)\n" : "\n");
  }
  for (const auto& [name, hashes] : kernels) {
    for (const uint64_t hash : hashes) absl::StrAppend(&text, name, " ", Hexadecimal(hash), "\n");
  }
  return text;
}

Json ToJson(const Path& manifest, const std::vector<Source>& sources, const Listing& kernels) {
  Json json = {{"manifest", manifest.native()}, {"dlls", Json::array()}, {"kernels", Json::object()}};
  for (const Source& source : sources) {
    json["dlls"].push_back(
        {{"path", source.path.native()}, {"sha256", source.dll.sha256}, {"rr", source.is_rr}});
  }
  for (const auto& [name, hashes] : kernels) {
    for (const uint64_t hash : hashes) json["kernels"][name].push_back(Hexadecimal(hash));
  }
  return json;
}

absl::Status RunManifest(const Arguments& arguments) {
  std::vector<Source> sources;
  for (size_t i = 1; i < arguments.operands.size(); ++i) sources.push_back({arguments.operands[i], false});
  for (const auto& [option, value] : arguments.in_order) {
    if (option == "rr-dll") sources.push_back({value, true});
  }
  if (sources.empty()) return Invalid("no DLL is given; no manifest is written");
  D4R_TRY_ASSIGN(Listing kernels, ListKernels(arguments.operands[0]));
  const Path manifest = Path(arguments.operands[0]) / "d4r-kernels.txt";
  InputFiles inputs;
  for (const Source& source : sources) inputs.Add(source.path);
  D4R_TRY(inputs.CheckOutput(manifest));
  for (Source& source : sources) {
    D4R_TRY_ASSIGN(source.dll, ReadDll(source.path));
    if (source.dll.kernels.empty())
      Note(absl::StrCat(source.path.native(), " has no fatbin with PTX kernels"));
  }
  D4R_TRY(Authorise(sources, kernels));

  D4R_TRY(WriteFile(manifest, Format(sources, kernels)));
  if (arguments.Has("json")) {
    PrintJson(ToJson(manifest, sources, kernels));
  } else {
    Print(absl::StrCat("Listed ", kernels.size(), kernels.size() == 1 ? " kernel in " : " kernels in ",
                       clip::Printable(manifest.native()), "\n"));
  }
  return absl::OkStatus();
}

constexpr Paragraph kManifestDetails[] = {
    {"It writes KERNEL_DIR/d4r-kernels.txt for each NAME.hsaco and NAME.cubin in the folder, from the plain, "
     "LZ4 and zstd fatbins in the DLLs or any other files. Only an --rr-dll authorises cuda_dldn_engine_*, "
     "and it authorises nothing else."},
    {"It fails and writes nothing if no DLL is given, a name has no DLL that may authorise it, or a file is "
     "cut short or lies about a size."},
    {"The JSON has manifest, dlls (each with path, sha256 and rr) and kernels, the hashes by name."}};

}  // namespace

Verb ManifestVerb() {
  return {.name = "manifest",
          .operands = "KERNEL_DIR [DLL...]",
          .summary = "Lists which of a game's kernels the native ones in a folder may replace.",
          .options = {{"rr-dll", "DLL",
                       "the ray reconstruction library, for cuda_dldn_engine_* only; may be repeated"}},
          .run = RunManifest,
          .details = kManifestDetails};
}

}  // namespace d4r::ctl
