// Sorts words into options and operands. parser.cc is the only source that includes CLI11, which is slow to
// compile.
#pragma once

#include <span>
#include <string>

#include "absl/strings/str_cat.h"
#include "proto/command_line/command_line.h"

namespace d4r::command_line {

// Adds to `arguments`' options, and sets its operands. With `until_operand`, options end at the first
// operand.
absl::Status ReadWords(std::span<const Option> options, bool until_operand,
                       std::span<const std::string> words, Arguments& arguments);

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// A word of the user's, for a message.
std::string Quoted(const std::string& word);

}  // namespace d4r::command_line
