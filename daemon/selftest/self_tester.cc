#include "daemon/selftest/self_tester.h"

#include <csignal>
#include <cstring>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "daemon/loop/log.h"
#include "daemon/selftest/child.h"

namespace d4r {
namespace {

using enum Verdict::Result;

// Other signals come from outside, and say nothing of the device.
bool IsCrash(int signal) {
  return signal == SIGABRT || signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
         signal == SIGTRAP;
}

// A runtime may print lines of its own.
std::optional<Verdict> FindVerdict(const std::string& out) {
  for (const absl::string_view line : absl::StrSplit(out, '\n')) {
    if (auto verdict = VerdictFromJson(std::string(line))) return verdict;
  }
  return std::nullopt;
}

Verdict Interpret(const EngineInfo& engine, const absl::StatusOr<ChildOutcome>& child,
                  std::chrono::milliseconds timeout) {
  const auto verdict = [&](Verdict::Result result, const auto&... reason) {
    return Verdict{std::string(engine.name), result, absl::StrCat(reason...), selftest::Tolerance(engine)};
  };
  if (!child.ok()) return verdict(kUnknown, child.status().message());
  if (auto own = FindVerdict(child->out)) return *std::move(own);
  if (child->timed_out)
    return verdict(kFailed, "it hung for ", std::chrono::duration<double>(timeout).count(), " s",
                   LastWords(*child));
  if (child->signal != 0) {
    return verdict(IsCrash(child->signal) ? kFailed : kUnknown, "it was ended by a signal (",
                   strsignal(child->signal), ")", LastWords(*child));
  }
  return verdict(kUnknown, "it exited with status ", child->exit_code, LastWords(*child));
}

}  // namespace

std::vector<std::string> SelfTester::CommandOn(const DeviceInfo& device, const Options& options) {
  std::vector<std::string> command = {options.program, "--backend=" + device.backend,
                                      "--gpu=" + device.pci_address,
                                      "--data-dir=" + options.data_dir.string()};
  if (device.backend == "vulkan") command.push_back("--target=" + device.target);
  return command;
}

SelfTester::SelfTester(Options options, DeviceInfo device)
    : options_(std::move(options)), device_(std::move(device)), cache_(options_.cache_dir) {
  common_key_.Add(device_.name).Add(device_.target).Add(device_.driver_version);
  common_key_.Add(std::to_string(options_.large_lines));
  // The program holds the test itself, and the code that packs weights and launches kernels.
  common_key_.AddFile(options_.program).AddFolder(options_.data_dir / "kernels" / device_.target);
}

Verdict SelfTester::Recall(const EngineInfo& engine) const {
  const std::optional<std::string> entry = cache_.Get(EntryName(engine), KeyOf(engine));
  if (auto verdict = entry ? VerdictFromJson(*entry) : std::nullopt) {
    verdict->recalled = true;
    return *std::move(verdict);
  }
  return Check(engine);
}

Verdict SelfTester::Check(const EngineInfo& engine) const {
  const std::string name(engine.name);
  Log("self-test: checking engine ", name, " on ", device_.name);
  const Digest key = KeyOf(engine);  // first, in case a file is replaced meanwhile
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::string> command = CommandOn(device_, options_);
  command.insert(command.begin() + 1, "--check-engine=" + name);
  const auto child = RunChild(command, options_.timeout);
  Verdict verdict = Interpret(engine, child, options_.timeout);
  verdict.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (device_.is_gpu && verdict.result != kUnknown) cache_.Put(EntryName(engine), key, ToJson(verdict));
  return verdict;
}

std::string SelfTester::EntryName(const EngineInfo& engine) const {
  // Both of Vulkan's forms may be tried at one start.
  const char* form = device_.target == "matrices" ? "-matrices" : "";
  return absl::StrCat("selftest-", device_.backend, form, "-",
                      absl::StrReplaceAll(device_.pci_address, {{":", "_"}, {"/", "_"}}), "-",
                      std::string(engine.name));
}

Digest SelfTester::KeyOf(const EngineInfo& engine) const {
  return Digest(common_key_).AddFile(DefaultWeights(engine, device_, options_.data_dir / "weights"));
}

}  // namespace d4r
