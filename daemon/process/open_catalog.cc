#include "daemon/process/open_catalog.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "daemon/cache/tuning.h"
#include "daemon/loop/log.h"
#include "daemon/modules/gate/module_gate.h"
#include "daemon/modules/gate/weights_gate.h"
#include "daemon/view/shared_device.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

// The best first. Some may come to the same device.
std::vector<DeviceOptions> Attempts(const DeviceOptions& wanted) {
  std::vector<DeviceOptions> attempts = {wanted};
  DeviceOptions next = wanted;
  next.pci_address.clear();
  if (!wanted.pci_address.empty()) attempts.push_back(next);
  const bool is_auto = wanted.backend == "auto";
  next.software_allowed = !is_auto;
  const auto add = [&](const char* backend, const char* target, const std::string& pci_address) {
    next.backend = backend;
    next.target = target;
    next.pci_address = pci_address;
    attempts.push_back(next);
  };
  if (is_auto) add("cuda", "", "");
  if (is_auto) add("vulkan", "", wanted.pci_address);
  // A driver may get its matrices wrong, and nothing else.
  if (is_auto || (wanted.backend == "vulkan" && wanted.target.empty()))
    add("vulkan", "halves", wanted.pci_address);
  if (is_auto) add("cpu", "", "");
  return attempts;
}

std::string Complaint(const Verdict& verdict) {
  return absl::StrCat(verdict.result == Verdict::Result::kFailed ? "it failed the self-test: "
                                                                 : "the self-test could not be run: ",
                      verdict.reason);
}

ModuleChecker MakeModuleChecker(const CatalogOptions& options, const DeviceInfo& device) {
  const auto kernels = std::make_shared<ModuleGate>(options.self_test, device, options.device.cpu_threads);
  return [=](const ModuleOrder& order, const std::atomic<bool>& cancelled) {
    return NamesWeights(order.folder)
               ? CheckWeights(options.self_test, device, options.device.cpu_threads, order, cancelled)
               : kernels->Check(order, cancelled);
  };
}

absl::StatusOr<Catalog> Load(OpenedDevice opened, const CatalogOptions& options) {
  Catalog catalog = {std::move(opened.device), std::move(opened.reason)};
  catalog.memory_budget = MemoryBudget(opened.gpu_memory_bytes);
  D4R_TRY_ASSIGN(catalog.device, ShareDevice(std::move(catalog.device), catalog.memory_budget));
  const DeviceInfo& device = catalog.device->info();
  catalog.fell_back_to_cpu = !device.is_gpu && options.device.backend != "cpu";
  catalog.obstacles = std::move(opened.obstacles);
  catalog.data_dir = options.self_test.data_dir;
  catalog.check_module = MakeModuleChecker(options, device);
  std::optional<SelfTester> tester;
  if (!device.is_gpu) {
    catalog.self_test = "not needed on the CPU";
  } else if (!options.tests_gpus) {
    catalog.self_test = "turned off, so nothing has checked this GPU";
    catalog.obstacles.push_back({"self_test_off", "the self-test is " + catalog.self_test});
  } else {
    tester.emplace(options.self_test, device);
  }
  const auto tuning = device.is_gpu ? std::make_shared<Tuning>(Cache(options.self_test.cache_dir), device,
                                                               options.self_test.data_dir / "kernels")
                                    : nullptr;
  for (const EngineInfo& info : ListEngines()) {
    if (const absl::Status kernels = CheckKernelsFor(info, device); !kernels.ok()) {
      catalog.withheld.push_back(
          {std::string(info.name), std::string(kernels.message()), /*no_kernels=*/true});
      continue;
    }
    const Verdict verdict = tester ? tester->Recall(info) : Verdict();
    if (tester) catalog.verdicts_recalled.push_back(verdict.recalled);
    if (tester && verdict.result != Verdict::Result::kPassed) {
      catalog.withheld.push_back({verdict.engine, Complaint(verdict)});
      Log("engine ", verdict.engine, " is withheld: ", catalog.withheld.back().reason);
      continue;
    }
    D4R_TRY_ASSIGN(catalog.engines.emplace_back(),
                   LoadedEngine::Load(info, *catalog.device, catalog.data_dir));
    catalog.engines.back().engine->TakeTilesFrom(tuning);
  }
  if (tester)
    catalog.self_test = absl::StrCat(catalog.engines.size(), " of ", catalog.verdicts_recalled.size(),
                                     " engines agree with the CPU");
  return catalog;
}

}  // namespace

absl::StatusOr<Catalog> OpenCatalog(const CatalogOptions& options) {
  std::set<std::string> tried;
  std::vector<std::string> failures;
  for (const DeviceOptions& attempt : Attempts(options.device)) {
    absl::StatusOr<OpenedDevice> opened = OpenDevice(attempt);
    if (!opened.ok() && failures.empty()) return opened.status();
    if (!opened.ok()) continue;
    const DeviceInfo& info = opened->device->info();
    if (!tried.insert(absl::StrCat(info.backend, info.target, info.pci_address)).second) continue;
    D4R_TRY_ASSIGN(Catalog catalog, Load(*std::move(opened), options));
    if (!catalog.engines.empty() && !catalog.engines[0].info.needs_guides) {
      if (failures.empty()) return catalog;
      catalog.backend_reason = absl::StrCat("a fallback; ", absl::StrJoin(failures, "; "));
      catalog.obstacles.clear();
      for (const std::string& failure : failures) catalog.obstacles.push_back({"self_test_failed", failure});
      return catalog;
    }
    const DeviceInfo& device = catalog.device->info();
    const WithheldEngine& first = *std::ranges::find(catalog.withheld, false, &WithheldEngine::no_kernels);
    failures.push_back(absl::StrCat(device.backend, ": ", device.name, " at ", device.pci_address,
                                    " is not served: engine ", first.name, ": ", first.reason));
  }
  return absl::FailedPreconditionError(
      absl::StrCat(absl::StrJoin(failures, "; "), "; d4rctl selftest checks again and writes a report"));
}

}  // namespace d4r
