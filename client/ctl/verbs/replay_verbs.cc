// d4rctl replay and relations. d4r-replay does the work and prints.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <functional>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/verbs/spool.h"
#include "client/ctl/verbs/verbs.h"
#include "proto/clip/errors.h"

namespace d4r::ctl {
namespace {

namespace fs = std::filesystem;
using clip::Invalid;
using Options = std::map<std::string, std::string>;
using Feed = std::function<absl::Status(std::FILE*)>;

constexpr int kMaxRuns = 100'000;

// Ends this program too if it has failed and said why.
absl::Status RunReplayer(const Options& options, const Feed& feed = nullptr) {
  std::error_code ignored;
  std::vector<std::string> words = {
      fs::read_symlink("/proc/self/exe", ignored).replace_filename("d4r-replay")};
  for (const auto& [name, value] : options)
    words.push_back(absl::StrCat("--", name, value.empty() ? "" : "=", value));
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });

  int ends[2] = {};
  const pid_t child = access(argv[0], X_OK) == 0 && pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0)
    return absl::InternalError(absl::StrCat("cannot run ", words[0], ": ", std::strerror(errno)));
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[0], STDIN_FILENO);
    execv(argv[0], argv.data());
    _exit(127);
  }
  close(ends[0]);
  std::signal(SIGPIPE, SIG_IGN);
  std::FILE* pipe = fdopen(ends[1], "wb");
  const absl::Status fed = pipe == nullptr ? absl::ResourceExhaustedError("out of memory")
                           : feed          ? feed(pipe)
                                           : absl::OkStatus();
  if (!fed.ok()) kill(child, SIGKILL);
  if (pipe != nullptr) std::fclose(pipe);
  int status = 0;
  waitpid(child, &status, 0);
  D4R_TRY(fed);
  if (WIFSIGNALED(status)) {
    return absl::AbortedError(
        absl::StrCat("the replay was ended by a signal (", strsignal(WTERMSIG(status)), ")"));
  }
  if (WEXITSTATUS(status) == EXIT_FAILURE) std::exit(EXIT_FAILURE);
  return WEXITSTATUS(status) == 0
             ? absl::OkStatus()
             : absl::InternalError(absl::StrCat(words[0], " exited with status ", WEXITSTATUS(status)));
}

bool IsIndex(const std::string& text) {
  int index = 0;
  return absl::SimpleAtoi(text, &index) && index >= 0;
}

absl::Status CheckOptions(const Arguments& arguments, Options& options) {
  if (arguments.Has("runs")) D4R_TRY(arguments.GetCount("runs", kMaxRuns).status());
  if (arguments.Has("save")) D4R_TRY(CheckUnused(arguments.Get("save")));
  if (!arguments.Has("phases"))
    return arguments.Has("block") ? Invalid("--block needs --phases") : absl::OkStatus();
  for (const char* option : {"against", "code", "exact", "runs", "save", "trace"}) {
    if (arguments.Has(option))
      return Invalid("--phases only writes its file, so --", option, " cannot go with it");
  }
  const std::vector<std::string> place = absl::StrSplit(arguments.Get("block", "0,0"), ',');
  if (place.size() != 2 || !IsIndex(place[0]) || !IsIndex(place[1])) {
    return Invalid("--block must be X,Y, counted from 0, not \"", arguments.Get("block"), "\"");
  }
  options.insert({{"block-x", place[0]}, {"block-y", place[1]}});
  return absl::OkStatus();
}

absl::Status ReplayClip(const Arguments& arguments, Options options) {
  D4R_TRY_ASSIGN(clip::Clip clip, clip::LoadClip(arguments.operands[0]));
  for (const char* option : {"trace", "phases"}) {
    if (arguments.Has(option)) D4R_TRY(FilesOf(clip).CheckNotAmong(arguments.Get(option)));
  }
  if (arguments.Has("frames")) {
    D4R_TRY_ASSIGN(const int frames, arguments.GetCount("frames", static_cast<int>(clip.frames.size())));
    clip.frames.resize(frames);
  }
  options.insert({"clip", ""});
  const auto inputs = absl::EqualsIgnoreCase(arguments.Get("engine"), "RR") ? clip::Inputs::kNoisyWithGuides
                                                                            : clip::Inputs::kClean;
  D4R_TRY_ASSIGN(const clip::FileSurvey survey, CheckFiles(clip, inputs));
  for (const auto& warnings : {clip.warnings, survey.warnings}) {
    for (const std::string& warning : warnings) Note("warning: " + warning);
  }
  return RunReplayer(options,
                     [&](std::FILE* pipe) { return SpoolClip(clip, inputs, survey.precision, pipe); });
}

absl::Status RunReplay(const Arguments& arguments) {
  Options options = arguments.options;
  D4R_TRY(CheckOptions(arguments, options));
  fs::path input = arguments.operands[0];
  std::error_code ignored;
  if (input.filename() == "manifest.txt") input = input.has_parent_path() ? input.parent_path() : ".";
  const auto holds = [&](const char* name) { return fs::exists(clip::FindFile(input, name), ignored); };
  if (!fs::is_directory(input, ignored) || holds("clip.json") || holds("frames.json"))
    return ReplayClip(arguments, options);
  for (const char* option : {"engine", "frames"}) {
    if (arguments.Has(option))
      return Invalid("--", option, " is for a clip, and ", input.string(), " holds none");
  }
  options["dumps"] = input;
  return RunReplayer(options);
}

absl::Status RunRelations(const Arguments& arguments) {
  const std::string wave = arguments.operands.size() > 1 ? arguments.operands[1] : "0";
  if (!IsIndex(wave)) return Invalid("WAVE must be a whole number from 0, not \"", wave, "\"");
  Options options = arguments.options;
  options.insert({{"npz", arguments.operands[0]}, {"wave", wave}});
  return RunReplayer(options);
}

constexpr Paragraph kRelationsDetails[] = {
    {"It reads what replay --phases writes, compressed or not. A wave may have 4,096 phases and 256 MiB."}};

}  // namespace

Verb ReplayVerb() {
  Verb verb = ReplayDeclaration();
  verb.run = RunReplay;
  return verb;
}

Verb RelationsVerb() {
  return {"relations",
          "DUMP.npz [WAVE]",
          "Says which earlier result each operand of a phase dump is. WAVE is 0 by default.",
          {},
          RunRelations,
          kRelationsDetails};
}

}  // namespace d4r::ctl
