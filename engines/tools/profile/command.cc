#include "engines/tools/profile/command.h"

#include <algorithm>
#include <cstdio>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "engines/tools/profile/grammar.h"
#include "engines/tools/profile/report.h"
#include "kernels/backends/named_gpu.h"
#include "proto/base/status.h"
#include "proto/command_line/shared_options.h"

namespace d4r::profile {
namespace {

void Print(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

class Command {
 public:
  explicit Command(KeepWinners keep) : keep_(std::move(keep)) {}

  absl::Status Run(const Arguments& arguments) {
    arguments_ = arguments;
    D4R_TRY(ReadOptions());
    absl::Status status = Profile();
    if (keep_ && !winners_.empty()) keep_(device_->info(), winners_);
    if (status.ok() && Has("json")) PrintJson("");
    return status;
  }

  void PrintError(const std::string& message, bool json) const {
    if (json) PrintJson(message);
    std::fprintf(stderr, "d4rctl: %s\n", message.c_str());
  }

 private:
  bool Has(const std::string& option) const { return arguments_.Has(option); }

  void PrintJson(const std::string& error) const {
    Print(ToJson(device_ ? &device_->info() : nullptr, outcomes_, error));
  }

  absl::Status ReadOptions() {
    // A sweep's lines may hold these three too, so the grammar reads them.
    job_words_ = arguments_.operands;
    if (Has("bias")) job_words_.emplace_back("--bias");
    if (Has("relu")) job_words_.emplace_back("--relu");
    if (Has("type")) job_words_.push_back("--type=" + arguments_.Get("type"));
    search_ = {.list_only = Has("list-instances"),
               .quick = Has("sweep") || Has("tune"),
               .verify_whole = Has("whole"),
               .verify_winner_whole = Has("tune")};
    if (search_.list_only && search_.verify_whole)
      return absl::InvalidArgumentError("--list-instances verifies nothing, so it takes no --whole");
    if (Has("instance") && (!absl::SimpleAtoi(arguments_.Get("instance"), &search_.instance.emplace()) ||
                            search_.instance < 0)) {
      return absl::InvalidArgumentError("--instance takes an id that --list-instances gives");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Job>> ReadJobs() {
    if (Has("tune")) {
      if (job_words_.empty() && !Has("sweep")) return TuningJobs(arguments_.Get("tune"));
      return absl::InvalidArgumentError("--tune has its own problems, so it takes no op and no --sweep");
    }
    if (Has("sweep")) {
      const std::string name = arguments_.Get("sweep");
      const std::filesystem::path shipped = DefaultDataDir() / "shapes" / (name + ".txt");
      std::error_code ignored;
      const bool own =
          std::filesystem::is_regular_file(name, ignored) || !std::filesystem::exists(shipped, ignored);
      return ReadSweep(own ? std::filesystem::path(name) : shipped, job_words_);
    }
    if (search_.list_only && job_words_.empty()) return std::vector<Job>();
    D4R_TRY_ASSIGN(Job job, ParseJob(job_words_));
    return std::vector{std::move(job)};
  }

  void ListAll() {
    using enum Direction;
    for (const Direction direction : {kForward, kBackwardData, kBackwardWeight, kGemm}) {
      for (const Element element : {Element::kF32, Element::kF16, Element::kBf16, Element::kFp8}) {
        std::vector<Trial> instances = ListInstances(device_->info(), direction, element);
        if (instances.empty()) continue;
        Report({{.direction = direction, .convolution = {.element = element}}, {std::move(instances)}});
      }
    }
  }

  void Report(Outcome outcome) {
    if (!Has("json"))
      Print((search_.list_only ? DescribeInstances
             : search_.quick   ? DescribeBriefly
                               : DescribeInFull)(outcome));
    outcomes_.push_back(std::move(outcome));
  }

  absl::Status Profile() {
    D4R_TRY_ASSIGN(const std::vector<Job> jobs, ReadJobs());
    D4R_TRY_ASSIGN(OpenedDevice opened, OpenNamedGpu({.backend = arguments_.Get("backend", "auto"),
                                                      .kernel_dir = DefaultDataDir() / "kernels",
                                                      .pci_address = arguments_.Get("gpu")}));
    device_ = std::move(opened.device);
    const DeviceInfo& info = device_->info();
    if (!Has("json"))
      Print(absl::StrCat("Device: ", info.name, " (", info.backend, ", ", info.target, ")\n"));
    if (jobs.empty()) ListAll();
    absl::Status status;
    for (const Job& job : jobs) {
      const std::string which = jobs.size() > 1 ? job.words + ": " : "";
      absl::StatusOr<Findings> findings = Search(*device_, job, search_);
      if (!findings.ok()) return {findings.status().code(), absl::StrCat(which, findings.status().message())};
      if (std::ranges::any_of(findings->trials, [](const Trial& trial) { return !trial.fault.empty(); })) {
        status.Update(absl::InternalError(which + "an instance failed verification"));
      } else if (findings->best() == nullptr && !search_.list_only) {
        status.Update(absl::UnimplementedError(which + "no instance that was tried supports this problem"));
      }
      // Zeros verify little, and run faster than real values.
      const bool fair = job.verify && job.time && job.fills[0] != Fill::kZeros && !search_.instance;
      if (findings->winner && fair && info.is_gpu) winners_.push_back(*findings->winner);
      Report({job, *std::move(findings)});
    }
    return status;
  }

  const KeepWinners keep_;
  Arguments arguments_;
  Words job_words_;
  SearchOptions search_;
  std::unique_ptr<Device> device_;
  std::vector<Outcome> outcomes_;
  std::vector<ProductOp> winners_;
};

}  // namespace

int RunCommand(int argc, char** argv, const KeepWinners& keep) {
  Command command(keep);
  Verb verb = ProfileDeclaration();
  verb.name = "";
  verb.run = std::bind_front(&Command::Run, &command);
  return RunCommandLine({.name = "d4r-profile",
                         .verbs = {verb},
                         .common = {kJsonOption},
                         .report = std::bind_front(&Command::PrintError, &command)},
                        argc, argv);
}

}  // namespace d4r::profile
