#include "proto/command_line/command_line.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "proto/base/status.h"
#include "proto/command_line/help.h"
#include "proto/command_line/parser.h"

namespace d4r {
namespace {

using command_line::AllOptions;
using command_line::Invalid;
using command_line::Quoted;
using command_line::ReadWords;
using Words = std::vector<std::string>;

// Takes the verb's name off the front of `words`.
const Verb* TakeVerb(const Program& program, Words& words) {
  for (const Verb& verb : program.verbs) {
    const Words name = absl::StrSplit(verb.name, ' ');
    if (words.size() < name.size() || !std::equal(name.begin(), name.end(), words.begin())) continue;
    words.erase(words.begin(), words.begin() + std::ssize(name));
    return &verb;
  }
  return nullptr;
}

bool AsksForText(const Arguments& arguments) { return arguments.Has("help") || arguments.Has("version"); }

absl::Status CheckComplete(const Verb& verb, const Arguments& arguments) {
  const Words names = absl::StrSplit(verb.operands ? verb.operands : "", ' ', absl::SkipEmpty());
  const Words& given = arguments.operands;
  if (given.size() > names.size() && (names.empty() || !absl::StrContains(names.back(), "...")))
    return Invalid("unexpected argument ", Quoted(given[names.size()]));
  for (size_t i = 0; i < names.size() && !names[i].starts_with('['); ++i) {
    if (i >= given.size() || given[i].empty()) return Invalid(names[i], " is missing");
  }
  for (const Option& option : verb.options) {
    if (option.required && !arguments.Has(option.name) && !(option.unless && arguments.Has(option.unless)))
      return Invalid(command_line::Spell(option), " is missing");
  }
  return absl::OkStatus();
}

// One start of a program.
class Invocation {
 public:
  Invocation(const Program& program, Words words)
      : program_(program), words_(std::move(words)), verb_(command_line::SoleVerb(program)) {}

  int Run() {
    int status = Dispatch();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      Report("cannot write to the standard output", /*json=*/false);
      status = std::max(status, EXIT_FAILURE);
    }
    return status;
  }

 private:
  bool Given(const char* word) const { return std::ranges::count(words_, word) > 0; }

  int Dispatch() {
    if (words_ == Words{"--describe"}) return Print(command_line::Describe(program_));
    if (const absl::Status parsed = Parse(); !parsed.ok()) {
      return Fail(program_.usage_status,
                  absl::StrCat(parsed.message(), "; see ", command_line::NameOf(program_, verb_), " --help"));
    }
    if (arguments_.Has("version")) return Print(absl::StrCat(program_.name, " ", program_.release, "\n"));
    // A group such as "module" has no help of its own.
    if (arguments_.Has("help") || (!verb_ && (Given("--help") || Given("-h"))))
      return Print(command_line::HelpOf(program_, verb_));
    if (!verb_) {
      const Words& rest = arguments_.operands;
      return Fail(program_.usage_status,
                  absl::StrCat(rest.empty() ? "a verb is missing" : "unknown verb " + Quoted(rest[0]), "\n\n",
                               command_line::OverviewOf(program_)));
    }
    const absl::Status status = RunVerb();
    return status.ok() ? EXIT_SUCCESS : Fail(EXIT_FAILURE, std::string(status.message()));
  }

  // Leaves `verb_` null if the words name none.
  absl::Status Parse() {
    Words rest = words_;
    if (!verb_) {
      if (!rest.empty() && rest[0] == "help") rest[0] = "--help";
      D4R_TRY(ReadWords(AllOptions(program_, nullptr), /*until_operand=*/true, rest, arguments_));
      rest = arguments_.operands;
      verb_ = TakeVerb(program_, rest);
      if (!verb_) return absl::OkStatus();
    }
    D4R_TRY(ReadWords(AllOptions(program_, verb_), verb_->takes_command, rest, arguments_));
    return AsksForText(arguments_) ? absl::OkStatus() : CheckComplete(*verb_, arguments_);
  }

  absl::Status RunVerb() const {
    try {
      return verb_->run(arguments_);
    } catch (const std::bad_alloc&) {
      return absl::ResourceExhaustedError("out of memory");
    }
  }

  static int Print(const std::string& text) {
    std::fputs(text.c_str(), stdout);
    return EXIT_SUCCESS;
  }

  int Fail(int status, const std::string& message) const {
    Report(message, Given("--json"));
    return status;
  }

  void Report(const std::string& message, bool json) const {
    std::fflush(stdout);
    if (program_.report) return program_.report(message, json);
    std::fprintf(stderr, "%s: %s\n", program_.name, message.c_str());
  }

  const Program& program_;
  const Words words_;
  const Verb* verb_;
  Arguments arguments_;
};

}  // namespace

absl::StatusOr<int> ParseCount(const std::string& name, const std::string& text, int most) {
  int count = 0;
  if (absl::SimpleAtoi(text, &count) && count >= 1 && count <= most) return count;
  return Invalid(name, " must be a whole number from 1 to ", most, ", not ", Quoted(text));
}

absl::StatusOr<Size> ParseSize(const std::string& name, const std::string& text) {
  const Words sides = absl::StrSplit(text, absl::ByAnyChar("xX"));
  Size size;
  if (sides.size() == 2 && absl::SimpleAtoi(sides[0], &size.width) &&
      absl::SimpleAtoi(sides[1], &size.height) && Size{1, 1}.FitsIn(size) &&
      size.FitsIn({kMaxSide, kMaxSide})) {
    return size;
  }
  return Invalid(name, " must be WIDTHxHEIGHT with sides from 1 to ", kMaxSide, ", not ", Quoted(text));
}

std::string Arguments::Get(const std::string& option, const std::string& otherwise) const {
  return Has(option) ? options.at(option) : otherwise;
}

absl::StatusOr<int> Arguments::GetCount(const std::string& option, int most, const char* otherwise) const {
  return ParseCount("--" + option, Get(option, otherwise), most);
}

absl::StatusOr<Size> Arguments::GetSize(const std::string& option, const char* otherwise) const {
  return ParseSize("--" + option, Get(option, otherwise));
}

int RunCommandLine(const Program& program, int argc, char** argv) {
  return Invocation(program, {argv + 1, argv + argc}).Run();
}

}  // namespace d4r
