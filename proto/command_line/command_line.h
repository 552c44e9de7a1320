// How a program declares its verbs and options. The parser, --help, the man pages and the shell completions
// all follow from that one declaration.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/base/size.h"

namespace d4r {

struct Option {
  const char* name;
  // What the help calls it; null for a switch. Words in lower case between bars are the only values allowed.
  const char* value;
  const char* help;
  char letter = 0;
  bool required = false;
  const char* unless = nullptr;  // another option, with which this one is not required
  bool may_be_empty = false;     // which then counts as leaving it out
};

// Of the help that follows the options: prose, or a term with its meaning.
struct Paragraph {
  constexpr Paragraph(const char* prose) : text(prose) {}  // NOLINT(google-explicit-constructor)
  constexpr Paragraph(const char* term, const char* meaning) : term(term), text(meaning) {}

  const char* term = "";
  const char* text;
};

// `name` is what the error calls the text, such as "--frames".
absl::StatusOr<int> ParseCount(const std::string& name, const std::string& text, int most);
absl::StatusOr<Size> ParseSize(const std::string& name, const std::string& text);

struct Arguments {
  bool Has(const std::string& option) const { return options.contains(option); }
  std::string Get(const std::string& option, const std::string& otherwise = "") const;
  // Both fail if the option is absent and there is no `otherwise`.
  absl::StatusOr<int> GetCount(const std::string& option, int most, const char* otherwise = "") const;
  absl::StatusOr<Size> GetSize(const std::string& option, const char* otherwise = "") const;

  std::map<std::string, std::string> options;                 // the last value of each; empty for a switch
  std::vector<std::pair<std::string, std::string>> in_order;  // the options again, with every repeat
  std::vector<std::string> operands;                          // the required ones are there, and not empty
};

struct Verb {
  const char* name;      // one word or two; empty in a program without verbs
  const char* operands;  // such as "DIR [DLL...]": brackets for optional, dots for any number; may be null
  const char* summary;
  std::vector<Option> options;
  std::function<absl::Status(const Arguments&)> run;
  std::span<const Paragraph> details;
  bool takes_command = false;  // all words from the first operand on, options included, are another program's
};

struct Program {
  const char* name;
  const char* summary = "";  // of one with verbs
  std::vector<Verb> verbs;
  std::vector<Option> common;  // of every verb, and allowed before it. --help is always there
  std::span<const Paragraph> details;
  const char* release = nullptr;  // gives it --version
  int usage_status = 1;           // the exit status for a command line that cannot be parsed
  // Tells of a failure. `json` is whether --json was given. By default, a line on the standard error.
  std::function<void(const std::string& message, bool json)> report;
};

// Runs the verb that the arguments name, and returns the exit status, which is 1 if the verb fails.
// `PROGRAM --describe` prints the declaration as JSON, for deploy/manual.
int RunCommandLine(const Program& program, int argc, char** argv);

}  // namespace d4r
