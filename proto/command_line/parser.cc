#include "proto/command_line/parser.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "proto/base/status.h"
#include "proto/command_line/help.h"

namespace d4r::command_line {
namespace {

// CLI11 would take the word after "--name=" as its value, and "[a,b]" as a list. A zero at the end, which no
// argument can hold, keeps such a word as it was typed.
std::string Shielded(const std::string& word) {
  return word.ends_with('=') || word.ends_with(']') ? word + '\0' : word;
}

std::string Unshielded(const std::string& word) { return word.substr(0, word.find('\0')); }

CLI::Option* Declare(const Option& option, CLI::App& app) {
  const std::string letter = option.letter != 0 ? std::string{'-', option.letter, ','} : "";
  const std::string names = absl::StrCat(letter, "--", option.name);
  return (option.value ? app.add_option(names) : app.add_flag(names))->take_all();
}

absl::StatusOr<std::string> Checked(const Option& option, const std::string& value) {
  if (!option.value) {
    if (value == "true") return "";  // CLI11's word for a switch that is given
    return Invalid("--", option.name, " takes no value");
  }
  if (value.empty() && !option.may_be_empty) return Invalid("--", option.name, " needs a value");
  const std::vector<std::string> choices = ChoicesIn(option.value);
  if (choices.empty()) return value;
  if (std::string choice = absl::AsciiStrToLower(value); std::ranges::count(choices, choice) > 0)
    return choice;
  return Invalid("--", option.name, " must be one of ", option.value, ", not ", Quoted(value));
}

}  // namespace

std::string Quoted(const std::string& word) { return "\"" + absl::Utf8SafeCHexEscape(word) + "\""; }

absl::Status ReadWords(std::span<const Option> options, bool until_operand,
                       std::span<const std::string> words, Arguments& arguments) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras()->positionals_at_end(until_operand);
  std::map<const CLI::Option*, const Option*> declared;
  for (const Option& option : options) declared[Declare(option, app)] = &option;
  const CLI::Option* operands = app.add_option("operands")->take_all()->allow_extra_args();

  std::vector<std::string> last_first(words.size());
  std::ranges::transform(words, last_first.rbegin(), Shielded);
  try {
    app.parse(last_first);
  } catch (const CLI::ArgumentMismatch&) {
    // An option takes the next word whatever it is, so only the last can lack one.
    return Invalid(absl::Utf8SafeCHexEscape(words.back()), " needs a value");
  } catch (const CLI::ParseError& error) {
    return Invalid(absl::Utf8SafeCHexEscape(error.what()));
  }
  for (const std::string& word : app.remaining()) {
    if (word != "--") return Invalid("unknown option ", absl::Utf8SafeCHexEscape(Unshielded(word)));
  }

  arguments.operands.clear();
  std::map<const CLI::Option*, size_t> taken;
  for (const CLI::Option* given : app.parse_order()) {
    const std::string word = Unshielded(given->results().at(taken[given]++));
    if (given == operands) {
      arguments.operands.push_back(word);
      continue;
    }
    const Option& option = *declared.at(given);
    D4R_TRY_ASSIGN(const std::string value, Checked(option, word));
    arguments.in_order.emplace_back(option.name, value);
    arguments.options[option.name] = value;
    if (option.value && value.empty()) arguments.options.erase(option.name);
  }
  return absl::OkStatus();
}

}  // namespace d4r::command_line
