#include "engines/tools/profile/search.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "engines/tools/profile/verifier.h"
#include "kernels/backends/cpu/matrix_tasks.h"
#include "kernels/instances/instances.h"
#include "proto/base/status.h"

namespace d4r::profile {
namespace {

constexpr int kMostAutomaticParts = 512;
constexpr int64_t kMostWorkspaceFloats = 1 << 28;  // where the counts are ours to choose
constexpr int64_t kMostLogged = 1 << 16;
// Counts of runs that nobody asked for are cut to fit this.
constexpr double kPatienceMilliseconds = 2000;
constexpr double kQuickPatienceMilliseconds = 100;

bool HasInstances(const DeviceInfo& device) { return device.backend != "cpu"; }

// Those that make one to eight blocks for each compute unit. DeviceInfo has no count of them, so this takes
// an H100's or a middling chip's.
std::set<int> AutomaticParts(const DeviceInfo& device, const ProductTile& tile, const ProductOp& product) {
  const int units = !HasInstances(device) ? 4 : device.target == "sm_90a" ? 132 : 48;
  const int64_t blocks =
      int64_t{CeilDiv(product.rows(), tile.rows)} * CeilDiv(product.columns(), tile.columns) * product.groups;
  const int steps = std::max(CeilDiv(product.inner(), 128), 1);
  std::set<int> counts;
  for (const int each : {1, 2, 3, 4, 8}) {
    const auto parts = static_cast<int>(std::clamp<int64_t>(each * units / blocks, 1, kMostAutomaticParts));
    counts.insert(CeilDiv(steps, CeilDiv(steps, parts)));  // so that no part is empty
  }
  return counts;
}

std::vector<ProductOp> ProductsOf(const std::vector<Op>& ops) {
  std::vector<ProductOp> products;
  for (const Op& op : ops) {
    if (const auto* product = std::get_if<ProductOp>(&op.kind)) products.push_back(*product);
  }
  return products;
}

class Searcher {
 public:
  Searcher(const DeviceInfo& device, Workbench& bench, const SearchOptions& options)
      : device_(device), job_(bench.job()), bench_(bench), options_(options) {}

  absl::StatusOr<Findings> Run(const std::vector<Trial>& instances) {
    for (const Trial& instance : instances) D4R_TRY(AddTrials(instance));
    if (options_.list_only) return findings_;
    std::optional<Verifier> verifier;
    if (job_.verify) findings_.checked = verifier.emplace(bench_, options_.verify_whole).checked();
    for (Trial& trial : findings_.trials) {
      if (!trial.supported) continue;
      if (const absl::Status status = Try(trial, verifier); !status.ok()) {
        return absl::Status(status.code(),
                            absl::StrCat(trial.name, ", SplitK ", trial.parts, ": ", status.message()));
      }
    }
    if (options_.quick && job_.time) D4R_TRY(TimeLeaders());
    ChooseBest();
    if (verifier && !CheckedAll() && (options_.verify_winner_whole || Verifier::AffordsWholeOnce(bench_)))
      D4R_TRY(VerifyBestWhole());
    if (findings_.best() != nullptr) D4R_TRY(Conclude(*findings_.best()));
    return findings_;
  }

 private:
  static bool Passed(const Trial& trial) { return trial.supported && trial.fault.empty() && !trial.dropped; }
  std::vector<Op> OpsFor(const Trial& trial) const { return bench_.OpsFor(trial.tile, trial.parts); }

  bool IsSupported(const Trial& trial) const {
    const auto supports = [&](const ProductOp& product) { return Supports(trial.tile, product); };
    return !HasInstances(device_) || std::ranges::all_of(ProductsOf(OpsFor(trial)), supports);
  }

  absl::Status AddTrials(Trial trial) {
    trial.supported = IsSupported(trial);
    std::set<int> counts = {std::max(job_.parts, 1)};
    if (trial.supported && !options_.list_only && job_.parts <= 0) {
      counts = job_.parts == kAutomaticParts
                   ? AutomaticParts(device_, trial.tile, ProductsOf(OpsFor(trial))[0])
                   : std::set{1, 2, 4, 8, 16, 32, 64, 128};
      const int64_t floats = bench_.tensors()[job_.written()].span();
      std::erase_if(counts, [&](int parts) { return parts > 1 && parts * floats > kMostWorkspaceFloats; });
      if (counts.empty()) counts = {1};
    }
    if (!options_.list_only) D4R_TRY(bench_.ReserveParts(*counts.rbegin()));
    for (const int parts : counts) {
      trial.parts = parts;
      findings_.trials.push_back(trial);
    }
    return absl::OkStatus();
  }

  absl::Status Time(Trial& trial, int warm_ups, int runs) {
    D4R_TRY_ASSIGN(trial.milliseconds, bench_.Milliseconds(OpsFor(trial), warm_ups, runs));
    trial.runs = runs;
    return absl::OkStatus();
  }

  int Affordable(const Trial& trial, int runs) const {
    const double patience = options_.quick ? kQuickPatienceMilliseconds : kPatienceMilliseconds;
    return static_cast<int>(std::clamp<double>(patience / trial.milliseconds, 1, runs));
  }

  absl::Status Try(Trial& trial, const std::optional<Verifier>& verifier) {
    D4R_TRY(bench_.RunAfresh(OpsFor(trial), trial.parts));
    if (verifier) {
      D4R_TRY_ASSIGN(trial.fault, verifier->FindFault(bench_));
    }
    if (!job_.time || !Passed(trial)) return absl::OkStatus();
    D4R_TRY(Time(trial, 0, 1));
    if (options_.quick) return absl::OkStatus();
    const int runs = job_.runs.value_or(Affordable(trial, job_.direction == Direction::kGemm ? 10 : 50));
    return Time(trial, job_.warm_ups.value_or(std::min(runs / 10, 5)), runs);
  }

  // A single run has a few microseconds of noise.
  absl::Status TimeLeaders() {
    ChooseBest();
    if (findings_.best() == nullptr) return absl::OkStatus();
    const double limit = 1.2 * findings_.best()->milliseconds + 0.004;
    for (Trial& trial : findings_.trials) {
      trial.dropped = trial.milliseconds > limit;
      if (!Passed(trial)) continue;
      const int usual = static_cast<int>(std::clamp(2 / trial.milliseconds, 10.0, 50.0));
      const int runs = job_.runs.value_or(Affordable(trial, usual));
      if (runs > 1) D4R_TRY(Time(trial, job_.warm_ups.value_or(1), runs));
    }
    return absl::OkStatus();
  }

  void ChooseBest() {
    findings_.best_index = -1;
    for (int i = 0; i < std::ssize(findings_.trials); ++i) {
      const Trial& trial = findings_.trials[i];
      const Trial* best = findings_.best();
      if (Passed(trial) && (best == nullptr || trial.milliseconds < best->milliseconds))
        findings_.best_index = i;
    }
  }

  bool CheckedAll() const { return findings_.checked == bench_.tensors()[job_.written()].elements(); }

  // One that fails yields to the next.
  absl::Status VerifyBestWhole() {
    if (findings_.best() == nullptr) return absl::OkStatus();
    const Verifier verifier(bench_, /*whole=*/true);
    findings_.checked = verifier.checked();
    for (; findings_.best() != nullptr; ChooseBest()) {
      Trial& best = findings_.trials[findings_.best_index];
      D4R_TRY(bench_.RunAfresh(OpsFor(best), best.parts));
      D4R_TRY_ASSIGN(best.fault, verifier.FindFault(bench_));
      if (best.fault.empty()) break;
    }
    return absl::OkStatus();
  }

  absl::Status Conclude(Trial best) {
    const std::vector<Op> ops = OpsFor(best);
    if (ops.size() == 1 && CheckedAll()) findings_.winner = ProductsOf(ops)[0];
    if (job_.direction == Direction::kGemm && job_.time && !job_.older_driver && !options_.quick) {
      const int runs = Affordable(best, 200);
      D4R_TRY(Time(best, runs / 4, runs));
    }
    findings_.best_milliseconds = best.milliseconds;
    if (!job_.log) return absl::OkStatus();
    D4R_TRY(bench_.RunAfresh(ops, best.parts));
    for (int i = 0; i < 3; ++i) D4R_TRY(Log(i));
    return absl::OkStatus();
  }

  absl::Status Log(int index) {
    const reference::Tensor& tensor = bench_.tensors()[index];
    const int64_t count = std::min(tensor.span(), kMostLogged);
    D4R_TRY_ASSIGN(const auto result, bench_.Fetch({{0, 1, index == job_.written() ? count : 0}}));
    absl::StrAppend(&findings_.log, NameOf(job_.direction, index), ": ");
    for (int64_t i = 0; i < count; ++i) {
      absl::StrAppend(
          &findings_.log, i == 0 ? "" : ",",
          result.empty() ? tensor.values[i] : LoadElement(job_.result_element, AddressOf(result.data()), i));
    }
    findings_.log += count < tensor.span() ? ",...\n" : "\n";
    return absl::OkStatus();
  }

  const DeviceInfo& device_;
  const Job& job_;
  Workbench& bench_;
  const SearchOptions& options_;
  Findings findings_;
};

}  // namespace

std::vector<Trial> ListInstances(const DeviceInfo& device, Direction direction, Element element) {
  if (!HasInstances(device)) {
    if (element == Element::kFp8 && reference::ResultOf(direction) != 2) return {};
    return {
        {.name = "Cpu<" + device.target + ">", .tile = {cpu::kProductTaskRows, cpu::kProductTaskColumns}}};
  }
  std::vector<Trial> instances;
  int id = 0;
  for (const Instance& instance : Instances()) {
    if (instance.direction != direction || instance.element != element) continue;
    if (IsBuiltFor(instance, device.target))
      instances.push_back({id, std::string(instance.line), instance.tile});
    ++id;
  }
  return instances;
}

absl::StatusOr<Findings> Search(Device& device, const Job& job, const SearchOptions& options) {
  std::vector<Trial> instances = ListInstances(device.info(), job.direction, job.element());
  std::erase_if(instances, [&](const Trial& each) { return each.id != options.instance.value_or(each.id); });
  if (instances.empty()) {
    return absl::NotFoundError(absl::StrCat(
        "there is no instance ", options.instance ? absl::StrCat(*options.instance, " ") : "", "of ",
        NameOf(job.direction), " in ", NameOf(job.element()), " for ", device.info().target));
  }
  D4R_TRY_ASSIGN(const auto bench, Workbench::Create(device, job, /*fill=*/!options.list_only));
  return Searcher(device.info(), *bench, options).Run(instances);
}

}  // namespace d4r::profile
