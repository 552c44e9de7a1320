// d4rctl module new, check, load, list and rollback.
#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/daemon/control.h"
#include "client/ctl/daemon/daemon.h"
#include "client/ctl/reports/module_report.h"
#include "client/ctl/verbs/verbs.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/clip/file.h"
#include "proto/d4r.pb.h"

namespace d4r::ctl {
namespace {

namespace fs = std::filesystem;
using clip::Invalid;
using Modules = google::protobuf::RepeatedPtrField<v1::Module>;

constexpr int kMaxTimeoutSeconds = 3600;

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
  const fs::path folder = arguments.operand;
  std::error_code error;
  if (fs::exists(folder, error) && (!fs::is_directory(folder, error) || !fs::is_empty(folder, error))) {
    return Invalid(folder.string(), " exists, and is not an empty folder");
  }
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
  fs::create_directories(folder, error);
  if (!error) fs::copy(source, folder, fs::copy_options::recursive, error);
  if (error) return Invalid("cannot write ", folder.string(), ": ", error.message());
  D4R_TRY(WriteFile(folder / "config.mk",
                    absl::StrCat("BACKEND = ", device.backend(), "\nTARGET = ", device.target(), "\n")));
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
  D4R_TRY_ASSIGN(*request.mutable_folder(), Absolute(arguments.operand));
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

}  // namespace

Verb ModuleNewVerb() {
  return {"module new",
          "DIR",
          "Writes a copy of an engine's kernels that make builds into a module.",
          {{"engine", "m|k|e|rr|q", "whose kernels (default: m)"},
           {"target", "NAME", "for this GPU, such as gfx1201 or sm_90a (default: the daemon's device)"},
           kBackendOption},
          RunNew};
}

Verb ModuleCheckVerb() {
  std::vector<Option> options = GateOptions();
  options.push_back(kBackendOption);
  return {"module check", "DIR|WEIGHTS",
          "Checks a module's kernels against the baseline's, or a file of weights.", options, RunCheck};
}

Verb ModuleLoadVerb() {
  return {"module load", "DIR|WEIGHTS",
          "Checks kernels or weights, then puts them in service between two frames.", GateOptions(), RunLoad};
}

Verb ModuleListVerb() {
  return {"module list", nullptr, "Lists the modules in service, and why others were removed.", {}, RunList};
}

Verb ModuleRollBackVerb() {
  return {"module rollback",
          nullptr,
          "Takes the newest module out of service, between two frames.",
          {{"all", nullptr, "take out every module"}},
          RunRollBack};
}

}  // namespace d4r::ctl
