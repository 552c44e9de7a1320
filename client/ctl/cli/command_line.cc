#include "client/ctl/cli/command_line.h"

#include <getopt.h>

#include <algorithm>
#include <cerrno>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "proto/clip/errors.h"

namespace d4r::ctl {
namespace {

using clip::Invalid;

std::vector<Option> AllOptions(const Verb& verb) {
  std::vector<Option> options = verb.options;
  options.push_back({"json", nullptr, "print one JSON object"});
  options.push_back({"help", nullptr, "print this help", 'h'});
  return options;
}

std::string Spell(const Option& option) {
  return absl::StrCat("--", option.name, option.value ? " " : "", option.value ? option.value : "");
}

absl::Status Store(const Option& option, const char* value, Arguments& arguments) {
  std::string& stored = arguments.options[option.name] = value ? value : "";
  arguments.in_order.emplace_back(option.name, stored);
  if (!option.value) return absl::OkStatus();
  if (stored.empty()) return Invalid("--", option.name, " needs a value");
  if (!absl::StrContains(option.value, '|')) return absl::OkStatus();
  absl::AsciiStrToLower(&stored);
  for (const absl::string_view choice : absl::StrSplit(option.value, '|')) {
    if (stored == choice) return absl::OkStatus();
  }
  return Invalid("--", option.name, " must be one of ", option.value, ", not \"", value, "\"");
}

// Stores the options and returns the other words.
absl::StatusOr<std::vector<std::string>> ReadOptions(const std::vector<Option>& options, bool until_operand,
                                                     std::vector<std::string> words, Arguments& arguments) {
  constexpr int kFirstLongCode = 256;
  std::vector<::option> table;
  std::string letters = "-:";  // operands in place; a missing value apart from an unknown option
  for (const Option& option : options) {
    const int code = option.letter ? option.letter : kFirstLongCode + static_cast<int>(table.size());
    table.push_back({option.name, option.value ? required_argument : no_argument, nullptr, code});
    if (option.letter) letters += std::string(1, option.letter) + (option.value ? ":" : "");
  }
  table.push_back({});

  words.insert(words.begin(), "d4rctl");
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  std::vector<std::string> operands;
  optind = 1;
  for (;;) {
    const char* word = argv[optind];
    const int code =
        getopt_long(static_cast<int>(words.size()), argv.data(), letters.c_str(), table.data(), nullptr);
    if (code == -1) break;
    if (code == '?') return Invalid("unknown option ", word);
    if (code == ':') return Invalid(word, " needs a value");
    if (code == 1) {
      operands.emplace_back(optarg);
      if (until_operand) break;
    } else {
      D4R_TRY(
          Store(options[std::ranges::find(table, code, &::option::val) - table.begin()], optarg, arguments));
    }
  }
  operands.insert(operands.end(), words.begin() + optind, words.end());
  return operands;
}

}  // namespace

std::string Arguments::Get(const std::string& option, const std::string& otherwise) const {
  return Has(option) ? options.at(option) : otherwise;
}

absl::StatusOr<int> Arguments::GetCount(const std::string& option, int most) const {
  int count = 0;
  if (absl::SimpleAtoi(Get(option), &count) && count >= 1 && count <= most) return count;
  return Invalid("--", option, " must be a whole number from 1 to ", most, ", not \"", Get(option), "\"");
}

absl::StatusOr<clip::Size> Arguments::GetSize(const std::string& option) const {
  const std::vector<std::string> sides = absl::StrSplit(Get(option), absl::ByAnyChar("xX"));
  clip::Size size;
  if (sides.size() == 2 && absl::SimpleAtoi(sides[0], &size.width) &&
      absl::SimpleAtoi(sides[1], &size.height) && clip::Size{1, 1}.FitsIn(size) &&
      size.FitsIn({clip::kMaxSide, clip::kMaxSide})) {
    return size;
  }
  return Invalid("--", option, " must be WIDTHxHEIGHT with sides from 1 to ", clip::kMaxSide, ", not \"",
                 Get(option), "\"");
}

absl::StatusOr<Arguments> ParseArguments(const Verb& verb, std::vector<std::string> words) {
  Arguments arguments;
  D4R_TRY_ASSIGN(const std::vector<std::string> operands,
                 ReadOptions(AllOptions(verb), verb.takes_command, std::move(words), arguments));
  if (verb.takes_command && !operands.empty()) {
    arguments.command = operands;
    return arguments;
  }
  if (arguments.Has("help")) return arguments;
  const size_t wanted = verb.second_operand ? 2 : verb.operand ? 1 : 0;
  if (operands.size() > wanted) {
    if (!verb.more_operands) return Invalid("unexpected argument \"", operands[wanted], "\"");
    arguments.more_operands.assign(operands.begin() + static_cast<ptrdiff_t>(wanted), operands.end());
  }
  if (verb.operand) {
    if (operands.empty() || operands[0].empty()) return Invalid(verb.operand, " is missing");
    arguments.operand = operands[0];
    if (operands.size() > 1) arguments.second_operand = operands[1];
  }
  for (const Option& option : verb.options) {
    if (option.unless && arguments.Has(option.unless)) continue;
    if (option.required && !arguments.Has(option.name)) return Invalid(Spell(option), " is missing");
  }
  return arguments;
}

std::string HelpOf(const Verb& verb) {
  std::string usage =
      absl::StrCat("Usage: ", program_invocation_short_name, *verb.name ? " " : "", verb.name);
  if (verb.takes_command) usage += " [OPTION...]";
  if (verb.operand) absl::StrAppend(&usage, " ", verb.operand);
  if (verb.second_operand) absl::StrAppend(&usage, " [", verb.second_operand, "]");
  if (verb.more_operands) absl::StrAppend(&usage, " [", verb.more_operands, "...]");
  std::string list;
  for (const Option& option : AllOptions(verb)) {
    if (option.required) absl::StrAppend(&usage, " ", Spell(option));
    const std::string letter = option.letter ? absl::StrFormat("-%c,", option.letter) : "";
    absl::StrAppendFormat(&list, "  %-3s %-28s %s\n", letter, Spell(option), option.help);
  }
  return absl::StrCat(usage, verb.takes_command ? "" : " [OPTION...]", "\n\n", verb.summary, "\n\n", list);
}

}  // namespace d4r::ctl
