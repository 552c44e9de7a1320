// d4rctl module new, check, load, list and rollback.
#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/cli/interrupt.h"
#include "client/ctl/daemon/control.h"
#include "client/ctl/daemon/daemon.h"
#include "client/ctl/reports/module_report.h"
#include "client/ctl/verbs/verbs.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/d4r.pb.h"
#include "proto/files/files.h"
#include "proto/files/folders.h"

namespace d4r::ctl {
namespace {

namespace fs = std::filesystem;
using clip::Invalid;
using Modules = google::protobuf::RepeatedPtrField<v1::Module>;

constexpr int kMaxTimeoutSeconds = 3600;
constexpr uint64_t kMaxTemplateFileBytes = 1 << 20;

Json ToJson(const v1::Module& one) {
  Json json = {{"id", one.id()},
               {"folder", one.folder()},
               {"engine", one.engine()},
               {"kernels", std::vector<std::string>(one.kernels().begin(), one.kernels().end())},
               {"weights", one.weights().empty() ? Json() : Json(one.weights())},
               {"exact", one.exact()},
               {"frames", one.frames()},
               {"report_path", one.report_path()}};
  if (!one.removal().empty()) json["removal"] = one.removal();
  return json;
}

Json ToJson(const Modules& modules) {
  Json json = Json::array();
  for (const v1::Module& one : modules) json.push_back(ToJson(one));
  return json;
}

std::string InServiceAsText(const Modules& modules) {
  std::vector<std::vector<std::string>> rows = {
      {"In service", "Engine", "Codes", "Frames", "Folder", "Kernels"}};
  for (const v1::Module& one : modules) {
    const bool has_kernels = one.weights().empty();
    rows.push_back({one.id(), one.engine(),
                    !has_kernels  ? "-"
                    : one.exact() ? "exact"
                                  : "inexact",
                    absl::StrCat(one.frames()), one.folder(),
                    has_kernels ? absl::StrJoin(one.kernels(), " ") : "none; it has weights"});
  }
  return modules.empty() ? "No module is in service; the baseline runs.\n" : FormatTable(rows);
}

std::string RemovedAsText(const Modules& modules) {
  std::vector<std::vector<std::string>> rows = {{"Removed", "Folder", "Why"}};
  for (const v1::Module& one : modules) rows.push_back({one.id(), one.folder(), one.removal()});
  return modules.empty() ? "" : "\n" + FormatTable(rows);
}

absl::Status PrintModules(const Arguments& arguments, const Modules& in_service, const Modules& removed) {
  arguments.Has("json") ? PrintJson({{"in_service", ToJson(in_service)}, {"removed", ToJson(removed)}})
                        : Print(InServiceAsText(in_service) + RemovedAsText(removed));
  return absl::OkStatus();
}

// The daemon has a working folder of its own.
absl::StatusOr<std::string> Absolute(const fs::path& path) {
  std::error_code error;
  fs::path whole = fs::absolute(path, error);
  if (!error) whole = fs::weakly_canonical(whole, error);
  if (error) return Invalid(path.string(), ": ", error.message());
  return whole.string();
}

// Only `backend` and `target` are set. It need not be in this machine.
absl::StatusOr<v1::Device> DeviceOfTarget(const std::string& target) {
  const bool radeon = absl::StartsWith(target, "gfx");
  const bool is_word = std::ranges::all_of(target, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
  if (!is_word || target.size() < 5 || !(radeon || absl::StartsWith(target, "sm_")))
    return Invalid("--target must be a GPU's, such as gfx1201 or sm_90a");
  v1::Device device;
  device.set_backend(radeon ? "hip" : "cuda");
  device.set_target(target);
  return device;
}

absl::Status RunNew(const Arguments& arguments) {
  const fs::path folder = arguments.operands[0];
  std::error_code error;
  D4R_TRY(CheckUnused(folder));
  if (arguments.Has("target") && arguments.Has("backend"))
    return Invalid("--target names the back end too, so it takes no --backend");
  v1::Device device;
  if (arguments.Has("target")) {
    D4R_TRY_ASSIGN(device, DeviceOfTarget(arguments.Get("target")));
  }
  D4R_TRY_ASSIGN(Daemon daemon, Daemon::FindOrStart(arguments.Get("backend", "auto")));
  v1::ListModulesReply reply;
  D4R_TRY(daemon.Explain(ListModules(daemon.socket_dir(), reply)));
  if (!arguments.Has("target")) device = reply.device();
  if (device.backend() == "vulkan") {
    return Invalid(
        "the vulkan back end takes no kernel modules, only a file of weights; name another with --backend");
  }
  if (device.target().starts_with("compute_")) {
    return Invalid(
        "d4rd runs PTX on this GPU, and a module needs the chip's own code: build d4r with an nvcc that "
        "knows the chip");
  }
  // The daemon names M's template for its own back end, and the others are beside that.
  const std::string engine = absl::AsciiStrToUpper(arguments.Get("engine", "M"));
  const std::string kind = device.backend() == "cpu" ? "cpu" : "gpu";
  const fs::path source =
      fs::path(reply.template_dir()).replace_filename(engine == "M" ? kind : absl::StrCat(kind, "-", engine));
  if (!fs::is_directory(source, error)) return Invalid("the daemon has no template at ", source.string());
  D4R_TRY_ASSIGN(FolderContents files, ReadFolder(source, kMaxTemplateFileBytes));
  files["config.mk"] = absl::StrCat("BACKEND = ", device.backend(), "\nTARGET = ", device.target(), "\n");
  DeferInterrupts();
  D4R_TRY(WriteFolder(folder, files));
  if (arguments.Has("json")) {
    PrintJson({{"folder", folder.string()},
               {"engine", engine},
               {"backend", device.backend()},
               {"target", device.target()}});
  } else {
    Print(FormatTable({{absl::StrCat("Wrote a copy of ", engine, "'s kernels for ", device.backend(), " (",
                                     device.target(), ") to ", folder.string(), ".")},
                       {absl::StrCat("Edit ", fs::exists(folder / "block.h", error) ? "block.h" : "up.hip",
                                     " there, then run make and d4rctl module check on the folder.")}}));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::CheckModuleRequest> ToRequest(const Arguments& arguments) {
  v1::CheckModuleRequest request;
  D4R_TRY_ASSIGN(*request.mutable_folder(), Absolute(arguments.operands[0]));
  if (arguments.Has("captures")) {
    D4R_TRY_ASSIGN(*request.mutable_captures(), Absolute(arguments.Get("captures")));
  }
  if (arguments.Has("timeout")) {
    D4R_TRY_ASSIGN(const int seconds, arguments.GetCount("timeout", kMaxTimeoutSeconds));
    request.set_timeout_seconds(seconds);
  }
  request.set_allow_inexact(arguments.Has("allow-inexact"));
  request.set_benchmark(arguments.Has("benchmark"));
  return request;
}

absl::Status PrintCheck(const Arguments& arguments, const v1::CheckModuleReply& reply) try {
  Json report = Json::parse(reply.report());
  const std::string reason = report.at("reason");
  if (arguments.Has("json")) {
    report["report_path"] = reply.report_path();
    report["loaded"] = reply.has_loaded();
    if (!reply.passed()) report["error"] = reason;
    PrintJson(report);
  } else {
    Print(FormatModuleReport(report) + "\n");
    if (!reply.report_path().empty()) Print(FormatTable({{"The report is " + reply.report_path()}}));
    if (reply.passed()) Print(absl::StrFormat("Passed in %.1f s.\n", report.at("seconds").get<double>()));
    if (reply.has_loaded()) {
      Print(absl::StrCat("In service: views on engine ", reply.loaded().engine(),
                         " run it from their next frame.\n"));
    }
  }
  return reply.passed() ? absl::OkStatus() : absl::FailedPreconditionError(reason);
} catch (const Json::exception& error) {
  return absl::InternalError(absl::StrCat("cannot read the daemon's report: ", error.what()));
}

absl::Status RunCheck(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const v1::CheckModuleRequest request, ToRequest(arguments));
  D4R_TRY_ASSIGN(Daemon daemon, Daemon::FindOrStart(arguments.Get("backend", "auto")));
  v1::CheckModuleReply reply;
  D4R_TRY(daemon.Explain(CheckModule(daemon.socket_dir(), request, reply)));
  return PrintCheck(arguments, reply);
}

absl::Status RunLoad(const Arguments& arguments) {
  D4R_TRY_ASSIGN(v1::CheckModuleRequest request, ToRequest(arguments));
  request.set_load(true);
  D4R_TRY_ASSIGN(const std::string socket_dir, DefaultSocketDir());
  v1::CheckModuleReply reply;
  D4R_TRY(CheckModule(socket_dir, request, reply));
  return PrintCheck(arguments, reply);
}

absl::Status RunList(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const std::string socket_dir, DefaultSocketDir());
  v1::ListModulesReply reply;
  D4R_TRY(ListModules(socket_dir, reply));
  return PrintModules(arguments, reply.in_service(), reply.removed());
}

absl::Status RunRollBack(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const std::string socket_dir, DefaultSocketDir());
  v1::RollBackModuleReply reply;
  D4R_TRY(RollBackModule(socket_dir, arguments.Has("all"), reply));
  return PrintModules(arguments, reply.in_service(), reply.removed());
}

std::vector<Option> GateOptions() {
  return {{"captures", "DIR", "replay these launches, from d4rctl capture (default: the gate makes its own)"},
          {"allow-inexact", nullptr, "judge by error bounds instead of exact codes"},
          {"benchmark", nullptr, "time it against the baseline, in 64 pairs"},
          {"timeout", "SECONDS", "the limit for the whole check (default: 60, or 900 with --captures)"}};
}

constexpr Paragraph kNewDetails[] = {
    {"DIR must be empty or absent, and a failure leaves it so. The copy builds anywhere, with make and the "
     "back end's compiler: nvcc, clang-22, or g++ with Highway's headers. The CPU's sources and a GPU's "
     "differ."},
    {"What to edit, and what make builds (make -j KERNELS=all builds every shape or stage):"},
    {"m", "block.h; the FP8 block of enc1 and dec1, one of six shapes"},
    {"q", "block.h; one_pass, its whole frame"},
    {"rr", "block.h; its first FP8 block, one of eleven shapes"},
    {"k", "block.h; its first f16 block, one of ten shapes"},
    {"e",
     "block.h, or for a GPU up.hip, stem.hip and max_pool.hip; up0, one of the body's stages that are no "
     "products"},
    {"The JSON has folder, engine, backend and target."}};

constexpr Paragraph kCheckDetails[] = {
    {"A check changes nothing in service. It stops at the first step that fails, with exit status 1. The "
     "steps for kernels:"},
    {"description",
     "build-info.json, the hashes, the target and the ABI fit, no file is cut short, and no source has "
     "changed since make"},
    {"packing", "with hardwarePacking, the probe packs and unpacks each finite FP8 code"},
    {"replay",
     "for each launch of a replaced kernel, the baseline agrees with the plain reference and the module "
     "gives the baseline's codes; then the whole engine gives the baseline's pictures"},
    {"benchmark", "with --benchmark, it runs. A slower module passes too"},
    {"For weights:"},
    {"description",
     "it is a whole weight file, with every tensor of its engine in the right shape and finite"},
    {"picture",
     "on 16 frames of the self-test's scene, the worst of the last 5 scores 1.5 dB above the worst of plain "
     "scaling. Untrained weights pass and ruined ones do not; whether yours are better is for upscale to "
     "say"},
    {"The JSON is the report, which the daemon also keeps in $XDG_CACHE_HOME/d4r/modules/ID/:"},
    {"format, version, backend, device, target, driver_version, seconds", "1; what checked it"},
    {"id, folder, engine, kernels, weights",
     "the module, whose id is a hash of its files; the SHA-256 of the weights that it has, or was tried on"},
    {"passed, exact, reason, recalled", "the verdict"},
    {"steps", "name, result (passed, failed or skipped) and detail"},
    {"layers", "layer, kernel, launches, elements, different, rms_error and worst_place_error"},
    {"sequence", "frame_db and block_db, or null"},
    {"benchmark", "layer, baseline_ms, module_ms, ratio (below 1 is faster), ratio_low and ratio_high"},
    {"report_path, loaded", "where the report is; whether the module is now in service"}};

constexpr Paragraph kLoadDetails[] = {
    {"The steps and the JSON are those of module check, whose latest pass of the same files it takes, unless "
     "--captures or --benchmark is given. No frame is lost, and views keep their history."},
    {"Modules stack: each kernel, and each engine's weights, come from the newest that has them. Up to 16 "
     "are in service. None survives a restart of the daemon, and with D4R_MODULES=off or Modules = off none "
     "is taken."}};

constexpr Paragraph kListDetails[] = {
    {"The JSON has in_service and removed (the last eight), each a list of id, folder, engine, kernels, "
     "weights, exact, frames, report_path and, once removed, removal."}};

}  // namespace

Verb ModuleNewVerb() {
  return {"module new",
          "DIR",
          "Writes a copy of an engine's kernels that make builds into a module.",
          {{"engine", "m|k|e|rr|q", "whose kernels (default: m)"},
           {"target", "NAME", "for this GPU, such as gfx1201 or sm_90a (default: the daemon's device)"},
           kBackendOption},
          RunNew,
          kNewDetails};
}

Verb ModuleCheckVerb() {
  std::vector<Option> options = GateOptions();
  options.push_back(kBackendOption);
  return {"module check",
          "DIR|WEIGHTS",
          "Checks a module's kernels against the baseline's, or a file of weights.",
          options,
          RunCheck,
          kCheckDetails};
}

Verb ModuleLoadVerb() {
  return {"module load",
          "DIR|WEIGHTS",
          "Checks kernels or weights, then puts them in service between two frames.",
          GateOptions(),
          RunLoad,
          kLoadDetails};
}

Verb ModuleListVerb() {
  return {"module list", nullptr,     "Lists the modules in service, and why others were removed.", {},
          RunList,       kListDetails};
}

Verb ModuleRollBackVerb() {
  return {"module rollback",
          nullptr,
          "Takes the newest module out of service, between two frames.",
          {{"all", nullptr, "take out every module"}},
          RunRollBack,
          kListDetails};
}

}  // namespace d4r::ctl
