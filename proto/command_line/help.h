// What a declaration amounts to: its options, and its description for people and for programs.
#pragma once

#include <string>
#include <vector>

#include "proto/command_line/command_line.h"

namespace d4r::command_line {

// Null if the program has verbs.
const Verb* SoleVerb(const Program& program);

// In these, a null `verb` means the program before any verb.
std::vector<Option> AllOptions(const Program& program, const Verb* verb);
std::string NameOf(const Program& program, const Verb* verb);  // such as "d4rctl module new"
std::string HelpOf(const Program& program, const Verb* verb);

// The usage line and the list of verbs.
std::string OverviewOf(const Program& program);

// JSON, which deploy/manual/description.py reads.
std::string Describe(const Program& program);

// Such as "--output DIR".
std::string Spell(const Option& option);

// Empty unless `value` is words in lower case between bars.
std::vector<std::string> ChoicesIn(const char* value);

}  // namespace d4r::command_line
