#include "daemon/modules/stack/module_stack.h"

#include <algorithm>
#include <cstdio>
#include <set>

#include "daemon/loop/log.h"
#include "daemon/modules/stack/module_record.h"

namespace d4r {
namespace {

constexpr size_t kMaxRemoved = 8;

double WeightBytes(const Module& loaded) {
  return loaded.engine() ? static_cast<double>(loaded.engine()->device_bytes()) : 0;
}

}  // namespace

ModuleStack::ModuleStack(std::filesystem::path record, Metrics& metrics)
    : record_(std::move(record)), metrics_(metrics) {
  const ModuleRecord left = TakeModuleRecord(record_);
  const std::string reason =
      absl::StrCat("d4rd went down while it was in service", left.cause.empty() ? "" : ": ", left.cause);
  for (const ModuleInfo& info : left.modules) {
    Log("module ", info.id, " is not loaded again: ", reason);
    removed_.push_back({info, 0, reason});
    metrics_.Count(ModuleEvent::kFault);
  }
}

ModuleStack::~ModuleStack() { std::remove(record_.c_str()); }

std::shared_ptr<Module> ModuleStack::WithWeightsFor(std::string_view engine) const {
  const auto found = std::ranges::find_if(
      in_service_, [&](const auto& one) { return one->weights() && one->info().engine == engine; });
  return found == in_service_.end() ? nullptr : *found;
}

absl::Status ModuleStack::BeginLoad(const ModuleInfo& info) {
  if (in_service_.size() == kMaxModules && !Displaced(info)) {
    return absl::ResourceExhaustedError(
        absl::StrCat(kMaxModules, " modules are in service, and each is in use; roll one back"));
  }
  loading_ = {info};
  absl::Status recorded = Record();
  if (!recorded.ok()) loading_.clear();
  return recorded;
}

void ModuleStack::EndLoad(std::shared_ptr<Module> loaded) {
  loading_.clear();
  if (!loaded) return Record().IgnoreError();
  const ModuleInfo& info = loaded->info();
  const std::shared_ptr<Module> displaced = Displaced(info);
  Log("module ", info.id, " from ", info.folder, " is in service for engine ", info.engine);
  metrics_.Count(ModuleEvent::kLoaded);
  loaded->series = metrics_.OfModule(info.id);
  metrics_.AddModule(*loaded->series, 1);
  metrics_.Add(Level::kWeightBytes, WeightBytes(*loaded));
  in_service_.insert(in_service_.begin(), std::move(loaded));
  if (displaced) {
    Remove(displaced,
           displaced->info().id == info.id ? "it was loaded again" : "newer modules have taken its place");
  }
}

const RemovedModule& ModuleStack::RollBack() {
  metrics_.Count(ModuleEvent::kRolledBack);
  Remove(std::shared_ptr(in_service_.front()), "it was rolled back");
  return removed_.front();
}

absl::Status ModuleStack::EndFrame(const Modules& used) {
  if (used.empty()) return absl::OkStatus();
  metrics_.Count(ModuleEvent::kFrame);
  std::shared_ptr<Module> culprit;
  std::optional<Module::NotFinite> first;
  for (const std::shared_ptr<Module>& ran : used) {
    ++ran->frames;
    const std::optional<Module::NotFinite> found = ran->not_finite();
    if (!found || (first && first->launch <= found->launch)) continue;
    culprit = ran;
    first = found;
  }
  if (!first) return absl::OkStatus();
  // The others have only passed on what they were given.
  for (const std::shared_ptr<Module>& ran : used) {
    if (ran != culprit) ran->ForgetNotFinite();
  }
  const std::string reason = absl::StrCat(std::string(first->kernel), " gave NaN or infinity");
  if (std::ranges::find(in_service_, culprit) != in_service_.end()) {
    metrics_.Count(ModuleEvent::kNotFinite);
    Remove(culprit, reason);
  }
  return absl::InternalError(absl::StrCat("module ", culprit->info().id, " is rolled back: ", reason));
}

std::shared_ptr<Module> ModuleStack::Displaced(const ModuleInfo& next) const {
  std::set<std::pair<std::string, std::string>> taken;
  const auto takes_any = [&](const ModuleInfo& info) {
    const size_t before = taken.size();
    for (const std::string& kernel : info.kernels) taken.emplace(info.engine, kernel);
    if (!info.weights.empty()) taken.emplace(info.engine, "");  // no kernel has that name
    return taken.size() > before;
  };
  takes_any(next);
  std::shared_ptr<Module> idle;
  for (const std::shared_ptr<Module>& older : in_service_) {
    if (older->info().id == next.id) return older;
    if (!takes_any(older->info())) idle = older;
  }
  return in_service_.size() == kMaxModules ? idle : nullptr;
}

void ModuleStack::Remove(const std::shared_ptr<Module>& gone, std::string reason) {
  Log("module ", gone->info().id, " is out of service: ", reason);
  removed_.push_front({gone->info(), gone->frames, std::move(reason)});
  if (removed_.size() > kMaxRemoved) removed_.pop_back();
  std::erase(in_service_, gone);
  metrics_.AddModule(*gone->series, -1);
  metrics_.Add(Level::kWeightBytes, -WeightBytes(*gone));
  Record().IgnoreError();  // a record that names too many misleads, but harms nothing
}

absl::Status ModuleStack::Record() const {
  std::vector<ModuleInfo> modules = loading_;
  for (const std::shared_ptr<Module>& published : in_service_) modules.push_back(published->info());
  return WriteModuleRecord(record_, modules);
}

}  // namespace d4r
