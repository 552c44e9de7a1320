#include "engines/tools/profile/command.h"

#include <algorithm>
#include <cstdio>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "engines/tools/profile/grammar.h"
#include "engines/tools/profile/report.h"
#include "kernels/backends/named_gpu.h"
#include "proto/base/status.h"

namespace d4r::profile {
namespace {

void Print(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

class Command {
 public:
  explicit Command(const Words& words) : json_(std::ranges::count(words, "--json") > 0) {
    status_ = ReadOptions(words);
  }

  int Run(const KeepWinners& keep) {
    if (Has("--help") || Has("-h")) {
      Print(DescribeGrammar() + "\nd4rctl profile --help lists the options.\n");
      return 0;
    }
    try {
      if (status_.ok()) status_ = Profile();
    } catch (const std::bad_alloc&) {
      status_ = absl::ResourceExhaustedError("out of memory");
    }
    if (keep && !winners_.empty()) keep(device_->info(), winners_);
    const std::string error(status_.message());
    if (json_) Print(ToJson(device_ ? &device_->info() : nullptr, outcomes_, error));
    if (!status_.ok()) std::fprintf(stderr, "d4rctl: %s\n", error.c_str());
    return status_.ok() && std::ferror(stdout) == 0 ? 0 : 1;
  }

 private:
  bool Has(const std::string& option) const { return options_.contains(option); }

  // Not getopt, for which a negative stride would be an option. What is not the command's is the job's.
  absl::Status ReadOptions(const Words& words) {
    const auto among = [](const std::string& name, std::initializer_list<const char*> names) {
      return std::ranges::find(names, name) != names.end();
    };
    for (auto word = words.begin(); word != words.end(); ++word) {
      const std::string name = word->substr(0, word->find('='));
      if (among(*word, {"--help", "-h", "--json", "--list-instances", "--whole"})) {
        options_[name];
      } else if (among(name, {"--backend", "--gpu", "--instance", "--sweep", "--tune", "--type"})) {
        const std::string value = name != *word             ? word->substr(name.size() + 1)
                                  : word + 1 != words.end() ? *++word
                                                            : "";
        if (value.empty()) return absl::InvalidArgumentError(name + " needs a value");
        options_[name] = value;
      } else {
        job_words_.push_back(*word);
      }
    }
    if (Has("--type")) job_words_.push_back("--type=" + options_["--type"]);
    search_ = {.list_only = Has("--list-instances"),
               .quick = Has("--sweep") || Has("--tune"),
               .verify_whole = Has("--whole"),
               .verify_winner_whole = Has("--tune")};
    if (search_.list_only && search_.verify_whole)
      return absl::InvalidArgumentError("--list-instances verifies nothing, so it takes no --whole");
    if (Has("--instance") &&
        (!absl::SimpleAtoi(options_["--instance"], &search_.instance.emplace()) || search_.instance < 0)) {
      return absl::InvalidArgumentError("--instance takes an id that --list-instances gives");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Job>> ReadJobs() {
    if (Has("--tune")) {
      if (job_words_.empty() && !Has("--sweep")) return TuningJobs(options_["--tune"]);
      return absl::InvalidArgumentError("--tune has its own problems, so it takes no op and no --sweep");
    }
    if (Has("--sweep")) {
      const std::string& name = options_["--sweep"];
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
    if (!json_)
      Print((search_.list_only ? DescribeInstances
             : search_.quick   ? DescribeBriefly
                               : DescribeInFull)(outcome));
    outcomes_.push_back(std::move(outcome));
  }

  absl::Status Profile() {
    D4R_TRY_ASSIGN(const std::vector<Job> jobs, ReadJobs());
    options_.try_emplace("--backend", "auto");
    D4R_TRY_ASSIGN(OpenedDevice opened, OpenNamedGpu({.backend = options_["--backend"],
                                                      .kernel_dir = DefaultDataDir() / "kernels",
                                                      .pci_address = options_["--gpu"]}));
    device_ = std::move(opened.device);
    const DeviceInfo& info = device_->info();
    if (!json_) Print(absl::StrCat("Device: ", info.name, " (", info.backend, ", ", info.target, ")\n"));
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

  const bool json_;
  std::map<std::string, std::string> options_;
  Words job_words_;
  SearchOptions search_;
  absl::Status status_;
  std::unique_ptr<Device> device_;
  std::vector<Outcome> outcomes_;
  std::vector<ProductOp> winners_;
};

}  // namespace

int RunCommand(int argc, char** argv, const KeepWinners& keep) {
  return Command({argv + 1, argv + argc}).Run(keep);
}

}  // namespace d4r::profile
