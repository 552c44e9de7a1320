#include "proto/clip/json_text.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"

namespace d4r::clip {
namespace {

using Json = nlohmann::json;

constexpr int kMaxDepth = 64;
constexpr size_t kMaxShownValue = 60;

// These give the length of what `rest` begins with, or 0.

size_t StringLength(absl::string_view rest) {
  if (rest[0] != '"') return 0;
  size_t end = 1;
  while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
  return std::min(end + 1, rest.size());
}

size_t CommentLength(absl::string_view rest) {
  if (absl::StartsWith(rest, "//")) return std::min(rest.find_first_of("\r\n"), rest.size());
  return absl::StartsWith(rest, "/*") ? std::min(rest.find("*/", 2), rest.size() - 2) + 2 : 0;
}

size_t NonFiniteLength(absl::string_view rest) {
  for (const absl::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    if (rest[0] == word[0] && absl::StartsWith(rest, word)) return word.size();
  }
  return 0;
}

// Blanks comments and trailing commas, and quotes NaN and Infinity. Lines keep their numbers.
absl::StatusOr<std::string> Regularize(absl::string_view rest) {
  std::string text;
  text.reserve(rest.size());
  size_t comma = std::string::npos;  // where the last token is, if it is a comma
  int depth = 0;
  while (!rest.empty()) {
    const char c = rest[0];
    if (const size_t comment = CommentLength(rest); comment > 0) {
      if (rest[1] == '*' && !absl::EndsWith(rest.substr(2, comment - 2), "*/"))
        return Invalid("is cut short: a comment has no end");
      for (const char letter : rest.substr(0, comment)) text += letter == '\n' ? letter : ' ';
      rest.remove_prefix(comment);
      continue;
    }
    const size_t word = NonFiniteLength(rest);
    const size_t length = std::max({StringLength(rest), word, size_t{1}});
    if (c == '[' || c == '{') ++depth;
    if (depth > kMaxDepth) return Invalid("is nested more than ", kMaxDepth, " levels deep");
    if (c == ']' || c == '}') {
      --depth;
      if (comma != std::string::npos) text[comma] = ' ';
    }
    if (!absl::ascii_isspace(c)) comma = c == ',' ? text.size() : std::string::npos;
    if (word > 0) text += '"';
    text.append(rest.data(), length);
    if (word > 0) text += '"';
    rest.remove_prefix(length);
  }
  return text;
}

class SyntaxChecker : public nlohmann::json_sax<Json> {
 public:
  const absl::Status& status() const { return status_; }

  bool parse_error(size_t, const std::string&, const Json::exception& error) override {
    absl::string_view message = error.what();
    message.remove_prefix(message.find("] ") + 2);  // the library's own error number
    status_ =
        Invalid(absl::StrContains(message, "end of input;") || absl::StrContains(message, "missing closing")
                    ? "is cut short: "
                    : "is not valid JSON: ",
                message.substr(0, 300));
    return false;
  }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_object(size_t) override { return true; }
  bool key(string_t&) override { return true; }
  bool end_object() override { return true; }
  bool start_array(size_t) override { return true; }
  bool end_array() override { return true; }

 private:
  absl::Status status_;
};

}  // namespace

absl::StatusOr<std::string> ToStrictJson(std::string text) {
  if (absl::StripAsciiWhitespace(text).empty()) return Invalid("is empty");
  // The parser would stop there, as if it were the end.
  text.resize(std::min(text.find('\0'), text.size()));
  D4R_TRY_ASSIGN(std::string strict, Regularize(std::exchange(text, {})));
  SyntaxChecker checker;
  Json::sax_parse(strict, &checker);
  D4R_TRY(checker.status());
  return strict;
}

JsonValue::JsonValue(absl::string_view text) : text_(absl::StripAsciiWhitespace(text)) {}

std::optional<std::string> JsonValue::AsString() const {
  if (text_[0] != '"') return std::nullopt;
  if (!absl::StrContains(text_, '\\')) return std::string(text_.substr(1, text_.size() - 2));
  return std::move(Json::parse(text_.begin(), text_.end()).get_ref<std::string&>());
}

std::string JsonValue::Show() const {
  std::string shown;
  for (absl::string_view rest = text_; !rest.empty() && shown.size() <= kMaxShownValue;) {
    const size_t length = std::max(StringLength(rest), size_t{1});
    if (!absl::ascii_isspace(rest[0])) shown.append(rest.data(), std::min(length, kMaxShownValue + 1));
    rest.remove_prefix(length);
  }
  return shown.size() <= kMaxShownValue ? shown : shown.substr(0, kMaxShownValue) + "...";
}

std::optional<JsonValue> JsonValue::Cursor::Next() {
  size_t end = 0;
  for (int depth = 0; end < rest_.size(); end += std::max(StringLength(rest_.substr(end)), size_t{1})) {
    const char c = rest_[end];
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
    if (depth < 0 || (depth == 0 && (c == ',' || c == ':'))) break;
  }
  const JsonValue value(rest_.substr(0, end));
  rest_.remove_prefix(std::min(end + 1, rest_.size()));
  return value.text_.empty() ? std::nullopt : std::optional(value);
}

}  // namespace d4r::clip
