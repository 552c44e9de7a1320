// Verbs, their options and their help.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/clip/picture.h"

namespace d4r::ctl {

struct Option {
  const char* name;
  const char* value;  // what the help calls it, or the choices between bars; null for a switch
  const char* help;
  char letter = 0;
  bool required = false;
  const char* unless = nullptr;  // another option, with which this one is not required
};

struct Arguments {
  bool Has(const std::string& option) const { return options.contains(option); }
  std::string Get(const std::string& option, const std::string& otherwise = "") const;
  // Both need the option to be present.
  absl::StatusOr<int> GetCount(const std::string& option, int most) const;
  absl::StatusOr<clip::Size> GetSize(const std::string& option) const;

  std::vector<std::string> command;  // of a verb that takes one
  std::map<std::string, std::string> options;
  std::vector<std::pair<std::string, std::string>> in_order;  // the options again, with every repeat
  std::string operand;
  std::optional<std::string> second_operand;
  std::vector<std::string> more_operands;
};

struct Verb {
  const char* name;     // one word or two; empty in a program of one verb
  const char* operand;  // what the help calls it; null if there is none
  const char* summary;
  std::vector<Option> options;  // every verb also has --help and --json
  absl::Status (*run)(const Arguments&);
  const char* second_operand = nullptr;  // which may be left out
  bool takes_command = false;  // the operand and all words after it, options included, are another program's
  const char* more_operands = nullptr;  // what the help calls any number of further ones
};

// `words` are those after the verb's name. With --help, nothing is required.
absl::StatusOr<Arguments> ParseArguments(const Verb& verb, std::vector<std::string> words);

std::string HelpOf(const Verb& verb);

}  // namespace d4r::ctl
