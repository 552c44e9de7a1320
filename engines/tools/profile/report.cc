#include "engines/tools/profile/report.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "nlohmann/json.hpp"

namespace d4r::profile {
namespace {

using Json = nlohmann::ordered_json;

double Teraflops(const Job& job, double milliseconds) {
  return milliseconds > 0 ? job.Operations() / 1e9 / milliseconds : 0;
}
double Gigabytes(const Job& job, double milliseconds) {
  return milliseconds > 0 ? job.Bytes() / 1e6 / milliseconds : 0;
}
int64_t Elements(const Job& job) { return job.Shapes()[job.written()].elements(); }

std::string Split(const Job& job, const Trial& trial) {
  return job.direction == Direction::kBackwardWeight || job.parts != 1
             ? absl::StrCat(", SplitK ", trial.parts)
             : "";
}

std::string Speeds(const Job& job, double milliseconds, const Trial& trial) {
  return absl::StrCat(" ms, ", Teraflops(job, milliseconds), " TFlops, ", Gigabytes(job, milliseconds),
                      " GB/s, ", trial.name, Split(job, trial));
}

std::string Perf(const Job& job, const Trial& trial) {
  return absl::StrFormat("Perf: %10g%s", trial.milliseconds, Speeds(job, trial.milliseconds, trial));
}

std::string Fault(const Job& job, const Trial& trial) {
  return absl::StrCat(trial.name, Split(job, trial), " failed verification: ", trial.fault, "\n");
}

std::string Coverage(const Outcome& outcome) {
  const int64_t checked = outcome.findings.checked;
  const int64_t elements = Elements(outcome.job);
  if (checked == 0) return "not verified";
  return checked == elements
             ? absl::StrCat("verified on all ", elements, " elements")
             : absl::StrCat("verified on a sample of ", checked, " of ", elements, " elements");
}

std::string Conclusion(const Job& job, const Trial& best, double milliseconds) {
  if (job.older_driver) {
    return absl::StrCat("Average time : ", milliseconds, " ms, ", Teraflops(job, milliseconds), " TFlop/s\n");
  }
  if (job.direction != Direction::kGemm) {
    return absl::StrCat("Best configuration parameters:\nname: ", best.name, "\navg_time: ", milliseconds,
                        "\ntflops: ", Teraflops(job, milliseconds), "\nGB/s: ", Gigabytes(job, milliseconds),
                        Split(job, best), "\n");
  }
  const Gemm& gemm = job.gemm;
  return absl::StrFormat(
      "Best Perf for datatype = %s ALayout =  %s BLayout =  %s M = %d N = %d K = %d StrideA = %d StrideB = "
      "%d StrideC = %d : %g%s\n",
      NameOf(job.element()), gemm.left.transposed ? "ColumnMajor" : "RowMajor",
      gemm.right.transposed ? "RowMajor" : "ColumnMajor", gemm.rows, gemm.columns, gemm.inner,
      gemm.left.stride, gemm.right.stride, gemm.result.stride, milliseconds, Speeds(job, milliseconds, best));
}

Json TrialToJson(const Job& job, const Trial& trial, double milliseconds) {
  Json json = {
      {"id", trial.id}, {"name", trial.name}, {"supported", trial.supported}, {"split_k", trial.parts}};
  if (!trial.fault.empty()) json["fault"] = trial.fault;
  if (trial.runs == 0) return json;
  json["ms"] = milliseconds;
  json["runs"] = trial.runs;
  json["tflops"] = Teraflops(job, milliseconds);
  json["gb_per_s"] = Gigabytes(job, milliseconds);
  return json;
}

Json OutcomeToJson(const Outcome& outcome) {
  const auto& [job, findings] = outcome;
  Json json = {{"op", NameOf(job.direction)}, {"type", NameOf(job.element())}, {"instances", Json::array()}};
  for (const Trial& trial : findings.trials)
    json["instances"].push_back(TrialToJson(job, trial, trial.milliseconds));
  if (job.words.empty()) return json;
  json["arguments"] = job.words;
  json["label"] = job.label;
  json["elements"] = Elements(job);
  json["verified_elements"] = findings.checked;
  json["best"] =
      findings.best() != nullptr ? TrialToJson(job, *findings.best(), findings.best_milliseconds) : Json();
  if (job.log) json["log"] = findings.log;
  return json;
}

}  // namespace

std::string DescribeInFull(const Outcome& outcome) {
  const auto& [job, findings] = outcome;
  std::string text = absl::StrCat(findings.log, "Each instance is ", Coverage(outcome), ".\n");
  for (const Trial& trial : findings.trials) {
    text += !trial.supported       ? trial.name + " does not support this problem\n"
            : !trial.fault.empty() ? Fault(job, trial)
                                   : Perf(job, trial) + "\n";
  }
  return findings.best() == nullptr ? text
                                    : text + Conclusion(job, *findings.best(), findings.best_milliseconds);
}

std::string DescribeBriefly(const Outcome& outcome) {
  const auto& [job, findings] = outcome;
  std::string text = findings.log;
  for (const Trial& trial : findings.trials) {
    if (!trial.fault.empty()) text += Fault(job, trial);
  }
  return absl::StrCat(text, job.label.empty() ? job.words : job.label, ": ",
                      findings.best() == nullptr ? "no instance computes it"
                                                 : Perf(job, *findings.best()) + "; " + Coverage(outcome),
                      "\n");
}

std::string DescribeInstances(const Outcome& outcome) {
  const Job& job = outcome.job;
  std::string text =
      job.words.empty() ? absl::StrCat(NameOf(job.direction), " ", NameOf(job.element())) : job.words;
  text += ":\n";
  for (const Trial& trial : outcome.findings.trials) {
    absl::StrAppendFormat(&text, "%4d  %s%s\n", trial.id, trial.name,
                          trial.supported ? "" : " does not support this problem");
  }
  return text;
}

std::string ToJson(const DeviceInfo* device, const std::vector<Outcome>& outcomes, const std::string& error) {
  Json json = Json::object();
  if (device != nullptr) {
    json = {{"backend", device->backend},
            {"device", device->name},
            {"target", device->target},
            {"problems", Json::array()}};
  }
  for (const Outcome& outcome : outcomes) json["problems"].push_back(OutcomeToJson(outcome));
  if (!error.empty()) json["error"] = error;
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace d4r::profile
