#include "daemon/modules/gate/module_folder.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "daemon/cache/digest.h"
#include "daemon/loop/log.h"
#include "engines/engine.h"
#include "kernels/module/code_object.h"
#include "kernels/module/kernel_file.h"
#include "nlohmann/json.hpp"
#include "proto/base/status.h"
#include "proto/files/files.h"
#include "proto/text.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr char kDescription[] = "build-info.json";
constexpr size_t kMaxDescriptionBytes = 1 << 20;
constexpr size_t kMaxKernels = 64;
constexpr size_t kMaxNameLength = 47;
constexpr size_t kMaxModuleBytes = 256 << 20;

template <typename... Parts>
absl::Status Bad(const fs::path& file, const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(file.string(), ": ", parts...));
}

std::string Quoted(const std::string& text) { return absl::StrCat("\"", Printable(text, 100), "\""); }

absl::StatusOr<Json> Parse(const std::string& bytes) {
  const absl::StatusOr<std::string> text = DecodeText(bytes);
  if (!text.ok()) return Bad(kDescription, text.status().message());
  try {
    Json json = Json::parse(*text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    if (json.is_object()) return json;
    return Bad(kDescription, "it must hold one JSON object");
  } catch (const Json::exception& error) {
    const std::string what = error.what();
    return Bad(kDescription, Printable(what.substr(what.find("] ") + 2), 300));
  }
}

absl::StatusOr<std::string> TextOf(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end()) return Bad(kDescription, "\"", key, "\" is missing");
  if (!found->is_string()) return Bad(kDescription, "\"", key, "\" must be a string");
  return std::string(absl::StripAsciiWhitespace(found->get<std::string>()));
}

absl::Status ReadHeading(const Json& json, const DeviceInfo& device, ModuleFolder& into) {
  D4R_TRY_ASSIGN(const std::string architecture, TextOf(json, "architecture"));
  if (!absl::EqualsIgnoreCase(architecture, device.target)) {
    return Bad(kDescription, "it is built for ", Quoted(architecture), ", and d4rd runs ", device.target,
               " on ", device.backend);
  }
  D4R_TRY_ASSIGN(const std::string family, TextOf(json, "family"));
  const auto engine = FindEngine(Printable(family, 100));
  if (!engine.ok()) return Bad(kDescription, "\"family\": ", engine.status().message());
  into.engine = (*engine)->name;
  if (absl::StrContains(absl::AsciiStrToLower(TextOf(json, "numerics").value_or("")), "fnuz")) {
    return Bad(kDescription, "\"numerics\" declares FNUZ, and d4r's FP8 is OCP e4m3");
  }
  if (const auto packing = json.find("hardwarePacking"); packing != json.end() && !packing->is_null()) {
    if (!packing->is_boolean()) return Bad(kDescription, "\"hardwarePacking\" must be true or false");
    into.hardware_packing = *packing;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadCode(const fs::path& folder, const fs::path& file) {
  auto code = ReadCodeObject(folder / file);
  return code.ok() ? code : Bad(file, code.status().message());
}

absl::Status Admit(const fs::path& file, std::string code, const DeviceInfo& device, ModuleFolder& into) {
  const absl::Status fits = module::CheckKernelFile(device.backend, file.stem(), code);
  if (!fits.ok()) return Bad(file, fits.message());
  size_t bytes = code.size();
  for (const auto& [name, contents] : into.files) bytes += contents.size();
  if (bytes > kMaxModuleBytes) return Bad(file, "a module may have ", kMaxModuleBytes >> 20, " MiB in all");
  if (!into.files.emplace(file, std::move(code)).second)
    return Bad(kDescription, file.string(), " is listed twice");
  return absl::OkStatus();
}

absl::Status ReadKernel(const fs::path& folder, const Json& entry, const DeviceInfo& device,
                        ModuleFolder& into) {
  // A path is where the file was when it was hashed, perhaps on Windows.
  D4R_TRY_ASSIGN(const std::string path, TextOf(entry, "Path"));
  const fs::path file = path.substr(path.find_last_of("/\\") + 1);
  const std::string kernel = file.stem();
  const auto in_name = [](char letter) { return absl::ascii_isalnum(letter) || letter == '_'; };
  if (file.extension() != into.extension || kernel.size() > kMaxNameLength ||
      !std::ranges::all_of(kernel, in_name)) {
    return Bad(kDescription, Quoted(file), " is not a kernel's name with ", into.extension, ", as the ",
               device.backend, " back end needs");
  }
  D4R_TRY_ASSIGN(const std::string algorithm, TextOf(entry, "Algorithm"));
  if (!absl::EqualsIgnoreCase(algorithm, "SHA256") && !absl::EqualsIgnoreCase(algorithm, "SHA-256")) {
    return Bad(kDescription, "\"Algorithm\" must be SHA256, not ", Quoted(algorithm));
  }
  D4R_TRY_ASSIGN(const std::string hash, TextOf(entry, "Hash"));
  const bool is_probe = kernel == module::kPackingProbe;
  D4R_TRY_ASSIGN(std::string code, ReadCode(folder, is_probe ? into.ProbeFile() : file));
  if (const std::string actual = Sha256(code); !absl::EqualsIgnoreCase(hash, actual)) {
    return Bad(file, "its SHA-256 is ", absl::AsciiStrToUpper(actual), ", and ", kDescription, " has ",
               Quoted(hash), "; build the module again");
  }
  if (!is_probe) into.kernels.push_back(kernel);
  return Admit(is_probe ? into.ProbeFile() : file, std::move(code), device, into);
}

absl::Status ReadKernels(const fs::path& folder, const Json& json, const DeviceInfo& device,
                         ModuleFolder& into) {
  const auto entries = json.find("modules");
  if (entries != json.end() && entries->is_object()) {  // PowerShell's list of one
    D4R_TRY(ReadKernel(folder, *entries, device, into));
  } else if (entries != json.end() && entries->is_array() && entries->size() <= kMaxKernels) {
    for (const Json& entry : *entries) D4R_TRY(ReadKernel(folder, entry, device, into));
  }
  if (into.kernels.empty()) return Bad(kDescription, "\"modules\" must list 1 to ", kMaxKernels, " kernels");
  return absl::OkStatus();
}

// Times say little, since a copy has new ones.
std::string WarnOfNewerSource(const fs::path& folder) {
  std::error_code error;
  const fs::file_time_type built = fs::last_write_time(folder / kDescription, error);
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const fs::path type = entry->path().extension();
    std::error_code ignored;
    if ((type == ".h" || type == ".cc" || type == ".hip") && entry->last_write_time(ignored) > built)
      return absl::StrCat(Quoted(entry->path().filename()), " is newer than the build; run make");
  }
  return "";
}

// A source that is absent was left behind, as from the daemon's own copy.
absl::Status CheckSources(const fs::path& folder, const Json& json, ModuleFolder& into) {
  const auto sources = json.find("sources");
  if (sources == json.end() || !sources->is_object()) {
    into.warning = WarnOfNewerSource(folder);
    return absl::OkStatus();
  }
  size_t room = kMaxModuleBytes;
  for (const auto& [name, hash] : sources->items()) {
    std::error_code ignored;
    if (!hash.is_string() || !fs::exists(folder / name, ignored)) continue;
    D4R_TRY_ASSIGN(const std::string text, ReadFile(folder / name, room));
    room -= text.size();
    if (!absl::EqualsIgnoreCase(hash.get<std::string>(), Sha256(text)))
      return Bad(folder, Quoted(name), " has changed since the module was built; run make there");
  }
  return absl::OkStatus();
}

}  // namespace

fs::path ModuleFolder::ProbeFile() const { return "packing-probe" / FileOf(module::kPackingProbe); }

std::vector<fs::path> ModuleFolder::KernelFilesIn(const fs::path& folder) const {
  std::vector<fs::path> paths;
  paths.reserve(kernels.size());
  for (const std::string& kernel : kernels) paths.push_back(folder / FileOf(kernel));
  return paths;
}

absl::StatusOr<ModuleFolder> ReadModuleFolder(const fs::path& folder, const DeviceInfo& device) {
  if (device.one_pass_only) {
    return absl::UnimplementedError(
        absl::StrCat("the ", device.backend, " back end takes no kernel modules, only a file of weights"));
  }
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored)) return Bad(folder, "there is no such folder");
  if (!fs::exists(folder / kDescription, ignored)) {
    return Bad(folder, "it has no ", kDescription,
               fs::exists(folder / "Makefile", ignored) ? "; run make there" : "");
  }
  D4R_TRY_ASSIGN(const std::string text, ReadFile(folder / kDescription, kMaxDescriptionBytes));
  ModuleFolder read = {.extension = module::ExtensionOf(device.backend)};
  D4R_TRY_ASSIGN(const Json json, Parse(read.files[kDescription] = text));
  D4R_TRY(CheckSources(folder, json, read));
  D4R_TRY(ReadHeading(json, device, read));
  D4R_TRY(ReadKernels(folder, json, device, read));
  if (const fs::path probe = read.ProbeFile();
      read.hardware_packing && !read.files.contains(probe) && fs::exists(folder / probe, ignored)) {
    D4R_TRY_ASSIGN(std::string code, ReadCode(folder, probe));
    D4R_TRY(Admit(probe, std::move(code), device, read));
  }
  Digest digest;
  for (const auto& [file, contents] : read.files) digest.Add(file.string()).Add(contents);
  read.id = digest.hex().substr(0, 16);
  return read;
}

}  // namespace d4r
