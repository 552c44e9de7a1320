#include "proto/command_line/help.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"

namespace d4r::command_line {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kWidth = 100;
constexpr size_t kOptionColumn = 32;
constexpr size_t kVerbColumn = 19;
constexpr size_t kTermColumn = 26;

// `text` starts at `column`: beside `head` if there is room, else below it.
std::string Wrapped(std::string head, size_t column, const char* text) {
  std::string lines;
  std::string line = std::move(head);
  const auto end_line = [&] { absl::StrAppend(&lines, std::exchange(line, ""), "\n"); };
  if (!line.empty() && line.size() + 2 > column) end_line();
  for (const absl::string_view word : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    if (line.size() > column && line.size() + 1 + word.size() > kWidth) end_line();
    line.resize(line.size() > column ? line.size() + 1 : column, ' ');
    absl::StrAppend(&line, word);
  }
  if (!line.empty()) end_line();
  return lines;
}

std::string UsageOf(const Verb* verb) {
  if (!verb) return "VERB [OPTION...]";
  const std::string operands = verb->operands ? verb->operands : "";
  if (verb->takes_command) return "[OPTION...] " + operands;
  std::string usage = operands.empty() ? "" : operands + " ";
  for (const Option& option : verb->options) {
    if (option.required) absl::StrAppend(&usage, Spell(option), " ");
  }
  return usage + "[OPTION...]";
}

const char* SummaryOf(const Program& program, const Verb* verb) {
  return verb ? verb->summary : program.summary;
}

std::span<const Paragraph> DetailsOf(const Program& program, const Verb* verb) {
  return verb ? verb->details : program.details;
}

std::string Heading(const Program& program, const Verb* verb) {
  return absl::StrCat("Usage: ", NameOf(program, verb), " ", UsageOf(verb), "\n\n",
                      Wrapped("", 0, SummaryOf(program, verb)));
}

Json ToJson(const Program& program, const Verb* verb) {
  Json json;
  json["name"] = NameOf(program, verb);
  json["usage"] = UsageOf(verb);
  json["summary"] = SummaryOf(program, verb);
  const char* operands = verb && verb->operands ? verb->operands : "";
  json["operands"] = operands;
  json["operand_choices"] = ChoicesIn(operands);
  json["options"] = json["details"] = json["verbs"] = Json::array();
  for (const Option& option : AllOptions(program, verb)) {
    Json& entry = json["options"].emplace_back();
    entry["name"] = option.name;
    entry["letter"] = std::string(option.letter != 0 ? 1 : 0, option.letter);
    entry["value"] = option.value ? option.value : "";
    entry["choices"] = ChoicesIn(option.value ? option.value : "");
    entry["meaning"] = option.help;
  }
  for (const Paragraph& paragraph : DetailsOf(program, verb)) {
    Json& entry = json["details"].emplace_back();
    entry["term"] = paragraph.term;
    entry["text"] = paragraph.text;
  }
  return json;
}

}  // namespace

const Verb* SoleVerb(const Program& program) {
  return *program.verbs.front().name == '\0' ? &program.verbs.front() : nullptr;
}

std::vector<Option> AllOptions(const Program& program, const Verb* verb) {
  std::vector<Option> options = verb ? verb->options : std::vector<Option>();
  options.insert(options.end(), program.common.begin(), program.common.end());
  options.push_back({"help", nullptr, "print this help", 'h'});
  if (program.release && verb == SoleVerb(program))
    options.push_back({"version", nullptr, "print the release"});
  return options;
}

std::string NameOf(const Program& program, const Verb* verb) {
  return verb == SoleVerb(program) ? program.name : absl::StrCat(program.name, " ", verb->name);
}

std::string OverviewOf(const Program& program) {
  std::string text = Heading(program, nullptr) + "\n";
  for (const Verb& verb : program.verbs)
    text += Wrapped(absl::StrCat("  ", verb.name), kVerbColumn, verb.summary);
  return text;
}

std::string HelpOf(const Program& program, const Verb* verb) {
  std::string text = (verb ? Heading(program, verb) : OverviewOf(program)) + "\n";
  for (const Option& option : AllOptions(program, verb)) {
    const std::string letter = option.letter != 0 ? std::string{'-', option.letter, ','} : "   ";
    text += Wrapped(absl::StrCat("  ", letter, " ", Spell(option)), kOptionColumn, option.help);
  }
  for (const Paragraph& paragraph : DetailsOf(program, verb)) {
    text += *paragraph.term != '\0' ? Wrapped(absl::StrCat("  ", paragraph.term), kTermColumn, paragraph.text)
                                    : "\n" + Wrapped("", 0, paragraph.text);
  }
  return text;
}

std::string Describe(const Program& program) {
  Json json = ToJson(program, SoleVerb(program));
  if (!SoleVerb(program)) {
    for (const Verb& verb : program.verbs) json["verbs"].push_back(ToJson(program, &verb));
  }
  json["release"] = program.release ? program.release : "";
  return json.dump() + "\n";
}

std::string Spell(const Option& option) {
  return absl::StrCat("--", option.name, option.value ? " " : "", option.value ? option.value : "");
}

std::vector<std::string> ChoicesIn(const char* value) {
  if (!absl::StrContains(value, '|') || absl::AsciiStrToLower(value) != value) return {};
  return absl::StrSplit(value, '|');
}

}  // namespace d4r::command_line
