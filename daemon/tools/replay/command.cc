#include "daemon/tools/replay/command.h"

#include <algorithm>
#include <cstdio>

#include "absl/strings/numbers.h"
#include "daemon/loop/log.h"
#include "daemon/tools/replay/clip_player.h"
#include "daemon/tools/replay/examiner.h"
#include "engines/tools/capture/phases.h"
#include "kernels/backends/named_gpu.h"
#include "proto/command_line/shared_options.h"
#include "proto/files/files.h"
#include "proto/files/input_files.h"

namespace d4r::replay {
namespace {

namespace fs = std::filesystem;
using capture::Launch;

constexpr int kGpuRuns = 21;
constexpr int kCpuRuns = 3;

// Not the whole folder, where a trace may be written again.
void AddFilesOfDump(const fs::path& dump, InputFiles& inputs) {
  inputs.AddAllIn(dump / "expected");
  std::error_code error;
  for (fs::directory_iterator entry(dump, error), end; !error && entry != end; entry.increment(error)) {
    const fs::path extension = entry->path().extension();
    if (extension == ".bin" || extension == ".txt") inputs.Add(entry->path());
  }
}

class Command {
 public:
  absl::Status Run(const Arguments& arguments) {
    arguments_ = arguments;
    if (Has("npz")) return Relate();
    if (!Has("dumps") && !Has("clip"))
      return absl::InvalidArgumentError("this is a part of d4rctl; see d4rctl replay --help");
    if (Has("layer")) filter_ = capture::Matching(Get("layer"));
    if (Has("dumps")) {
      D4R_TRY_ASSIGN(dumps_, capture::ListDumps(Get("dumps")));
    }
    D4R_TRY(CheckOutputs());
    if (Has("dumps") && Has("phases") && Has("backend"))
      return absl::InvalidArgumentError("--phases runs a dump on no back end, so it takes no --backend");
    if (Has("clip") || !Has("phases")) {
      D4R_TRY_ASSIGN(OpenedDevice opened, OpenNamedGpu({Get("backend", "auto"), data_dir_ / "kernels"}));
      device_ = std::move(opened.device);
    }
    if (Has("clip")) {
      const std::string engine = Get("engine", std::string(ListEngines().front().name));
      D4R_TRY_ASSIGN(clip_, PlayClip(stdin, *device_, engine, data_dir_ / "weights", filter_));
    }
    return Has("phases") ? WritePhases() : Examine();
  }

  // The report has it, if there is one.
  void PrintError(const std::string& message, bool json) const {
    std::fprintf(stderr, "d4rctl: %s\n", Printable(message, message.size()).c_str());
    if (json && !reported_) PrintJsonError(message);
  }

 private:
  bool Has(const std::string& name) const { return arguments_.Has(name); }
  std::string Get(const std::string& name, const std::string& otherwise = "") const {
    return arguments_.Get(name, otherwise);
  }
  uint32_t Number(const std::string& name, uint32_t otherwise) const {
    uint32_t number = 0;
    return absl::SimpleAtoi(Get(name), &number) ? number : otherwise;
  }
  bool Wanted(const std::string& layer, const std::string& kernel) const {
    return !filter_ || filter_(layer, kernel);
  }

  // d4rctl has done the same for the files of a clip.
  absl::Status CheckOutputs() const {
    if (!Has("trace") && !Has("phases")) return absl::OkStatus();
    const fs::path output = Get("trace", Get("phases"));
    InputFiles inputs;
    for (const fs::path& dump : dumps_) AddFilesOfDump(dump, inputs);
    inputs.Add(Get("code"));
    inputs.AddAllIn(Get("code"));
    inputs.AddAllIn(data_dir_ / "weights");
    if (Has("trace")) D4R_TRY(MakeFolder(output.parent_path()));
    return inputs.CheckOutput(output);
  }

  absl::Status Relate() const {
    D4R_TRY_ASSIGN(const auto relations, capture::FindRelations(Get("npz"), Number("wave", 0)));
    Print(relations, Number("wave", 0), Has("json"));
    return absl::OkStatus();
  }

  absl::StatusOr<Launch> FirstFp8Block() const {
    const auto is_block = [](const Launch& launch) {
      return std::holds_alternative<Fp8BlockOp>(launch.op.kind);
    };
    if (const auto found = std::ranges::find_if(clip_.launches, is_block); found != clip_.launches.end())
      return *found;
    for (const fs::path& dump : dumps_) {
      D4R_TRY_ASSIGN(Launch launch, capture::LoadLaunch(dump));
      if (is_block(launch) && Wanted(launch.stage, launch.kernel)) return launch;
    }
    return absl::NotFoundError(
        absl::StrCat("--phases needs a launch of an FP8 block, as engines M and RR have, and there is none",
                     Has("layer") ? " that fits --layer" : ""));
  }

  absl::Status WritePhases() const {
    D4R_TRY_ASSIGN(const Launch launch, FirstFp8Block());
    const Offset square = {static_cast<int>(Number("block-x", 0)), static_cast<int>(Number("block-y", 0))};
    D4R_TRY_ASSIGN(const capture::Phases phases, TracePhases(launch, square));
    D4R_TRY(WriteNpz(Get("phases"), phases.matrices));
    PrintPhases(launch, phases.layers, Get("phases"), Has("json"));
    return absl::OkStatus();
  }

  absl::Status ExamineDump(const fs::path& folder, Examiner& examiner, Report& report) const {
    LaunchReport found;
    if (capture::IsPortable(folder)) {
      D4R_TRY_ASSIGN(Launch launch, capture::LoadLaunch(folder));
      if (!Wanted(launch.stage, launch.kernel)) return absl::OkStatus();
      D4R_TRY_ASSIGN(found, examiner.Examine(std::move(launch)));
    } else {
      D4R_TRY_ASSIGN(capture::Dump dump, capture::ReadDump(folder));
      if (!Wanted("", dump.kernel)) return absl::OkStatus();
      if (report.against == "cpu" || report.against == "reference") {
        return capture::BadFile(folder,
                                "has no d4r.txt, so it can be compared only with what it has recorded");
      }
      D4R_TRY_ASSIGN(found, examiner.Examine(std::move(dump)));
    }
    found.dump = (folder / "").parent_path().filename();
    report.launches.push_back(std::move(found));
    return absl::OkStatus();
  }

  absl::Status Examine() {
    const bool is_gpu = device_->info().is_gpu;
    Report report = {device_->info(),
                     Get("against", Has("dumps") ? "recorded"
                                    : is_gpu     ? "cpu"
                                                 : "reference"),
                     clip_.times, clip_.weights};
    Examiner examiner(*device_,
                      {report.against, static_cast<int>(Number("runs", is_gpu ? kGpuRuns : kCpuRuns)),
                       data_dir_ / "kernels", Get("code"), Get("save")});
    for (Launch& launch : clip_.launches) {
      D4R_TRY_ASSIGN(report.launches.emplace_back(), examiner.Examine(std::move(launch)));
    }
    for (const fs::path& dump : dumps_) D4R_TRY(ExamineDump(dump, examiner, report));
    if (report.launches.empty())
      return absl::NotFoundError(absl::StrCat("no layer or kernel fits --layer ", Get("layer")));

    absl::Status status = Has("trace") ? WriteTrace(Get("trace"), report) : absl::OkStatus();
    status.Update(Judge(report));
    Print(report, Has("json"), std::string(status.message()));
    reported_ = true;
    return status;
  }

  absl::Status Judge(const Report& report) const {
    for (const LaunchReport& launch : report.launches) {
      const std::string& name = launch.dump.empty() ? launch.layer : launch.dump;
      if (!launch.fault.empty()) return absl::InternalError(absl::StrCat(name, ": ", launch.fault));
      if (!Has("exact")) continue;
      if (launch.differs()) return absl::InternalError(name + " differs");
      if (launch.outputs.empty() && std::ranges::none_of(launch.allocations, &ByteDifference::compared)) {
        return absl::InternalError(name + " was compared with nothing, so --exact cannot hold");
      }
    }
    const auto ran_code = [](const LaunchReport& launch) { return launch.replaced || launch.layer.empty(); };
    if (!Has("code") || std::ranges::any_of(report.launches, ran_code)) return absl::OkStatus();
    return capture::BadFile(Get("code"),
                            "has none of these kernels for the " + report.device.backend + " back end");
  }

  Arguments arguments_;
  const fs::path data_dir_ = DefaultDataDir();
  capture::Filter filter_;
  std::unique_ptr<Device> device_;
  std::vector<fs::path> dumps_;
  PlayedClip clip_;
  bool reported_ = false;
};

Program Declaration(Command& command) {
  Verb verb = {.name = "",
               .summary = "Does the work of d4rctl replay and d4rctl relations, which start it.",
               .options = ReplayDeclaration().options,
               .run = std::bind_front(&Command::Run, &command)};
  verb.options.insert(verb.options.end(),
                      {{"dumps", "DIR", "replay these"},
                       {"clip", nullptr, "play the clip that is spooled to the standard input"},
                       {"block-x", "X", "of --block"},
                       {"block-y", "Y", "of --block"},
                       {"npz", "FILE", "find the relations in this phase dump"},
                       {"wave", "N", "of this wave"},
                       kJsonOption});
  return {.name = "d4r-replay", .verbs = {verb}, .report = std::bind_front(&Command::PrintError, &command)};
}

}  // namespace

int RunCommand(int argc, char** argv) {
  Command command;
  return RunCommandLine(Declaration(command), argc, argv);
}

}  // namespace d4r::replay
