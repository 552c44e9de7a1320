// d4rctl: upscales clips, times the daemon and asks it what it is doing.
#include <algorithm>
#include <cstdio>
#include <new>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/cli/interrupt.h"
#include "client/ctl/cli/json_output.h"
#include "client/ctl/verbs/verbs.h"
#include "d4r.h"

namespace d4r::ctl {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

std::string Overview(const std::vector<Verb>& verbs) {
  std::string text = "Usage: d4rctl VERB [OPTION...]\n\n";
  for (const Verb& verb : verbs) absl::StrAppendFormat(&text, "  %-16s %s\n", verb.name, verb.summary);
  return text + "\nEvery verb has --help and --json. d4rctl --version prints the release.\n";
}

int Fail(int exit_code, const std::string& message, bool json) {
  Note(message);
  if (json) PrintJsonError(message);
  return exit_code;
}

absl::Status Run(const Verb& verb, const Arguments& arguments) {
  try {
    return verb.run(arguments);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  }
}

int Main(std::vector<std::string> words) {
  const std::vector<Verb> verbs = {
      UpscaleVerb(),   BenchVerb(),       SelfTestVerb(),   RunVerb(),        SettingsVerb(),
      StatusVerb(),    TopVerb(),         DoctorVerb(),     ReportVerb(),     EngineListVerb(),
      EngineUseVerb(), SplitVerb(),       LabelVerb(),      MetricsVerb(),    WarmVerb(),
      ModuleNewVerb(), ModuleCheckVerb(), ModuleLoadVerb(), ModuleListVerb(), ModuleRollBackVerb(),
      CaptureVerb(),   ReplayVerb(),      RelationsVerb(),  ProfileVerb(),    ManifestVerb()};
  const auto given = [&](const char* word) { return std::ranges::find(words, word) != words.end(); };
  const bool json = given("--json");
  // --json may come before the verb.
  const bool json_first = !words.empty() && words[0] == "--json";
  if (json_first) words.erase(words.begin());

  for (const Verb& verb : verbs) {
    const std::vector<std::string> name = absl::StrSplit(verb.name, ' ');
    if (words.size() < name.size() || !std::equal(name.begin(), name.end(), words.begin())) continue;
    if (json_first) words.insert(words.begin() + std::ssize(name), "--json");
    const absl::StatusOr<Arguments> arguments =
        ParseArguments(verb, {words.begin() + std::ssize(name), words.end()});
    if (!arguments.ok()) {
      return Fail(kBadUsage,
                  absl::StrCat(arguments.status().message(), "; see d4rctl ", verb.name, " --help"), json);
    }
    if (arguments->Has("help")) {
      Print(HelpOf(verb));
      return 0;
    }
    const absl::Status status = Run(verb, *arguments);
    return status.ok() ? 0 : Fail(kFailed, std::string(status.message()), json);
  }

  if (given("--version")) {
    Print(absl::StrCat("d4rctl ", d4r_version(), "\n"));
    return 0;
  }
  if (given("--help") || given("-h") || given("help")) {
    Print(Overview(verbs));
    return 0;
  }
  const std::string problem =
      words.empty() ? "a verb is missing" : absl::StrCat("unknown verb \"", words[0], "\"");
  return Fail(kBadUsage, absl::StrCat(problem, "\n\n", Overview(verbs)), json);
}

}  // namespace
}  // namespace d4r::ctl

int main(int argc, char** argv) {
  const int exit_code = d4r::ctl::Main({argv + 1, argv + argc});
  const bool printed = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
  if (!printed) d4r::ctl::Note("cannot write to the standard output");
  d4r::ctl::EndIfInterrupted();
  return exit_code == 0 && !printed ? d4r::ctl::kFailed : exit_code;
}
