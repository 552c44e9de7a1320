// JSON that is read where it lies. A tree of it could take 200 times the text's size, and ends the process if
// memory runs out while it is freed.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace d4r::clip {

// Makes strict JSON of UTF-8 text that may have comments, trailing commas and Python's NaN and Infinity,
// which become strings. Errors give the line.
absl::StatusOr<std::string> ToStrictJson(std::string text);

// The text of one value, within the result of ToStrictJson.
class JsonValue {
 public:
  explicit JsonValue(absl::string_view text);

  bool IsNull() const { return text_[0] == 'n'; }
  bool IsList() const { return text_[0] == '['; }
  bool IsObject() const { return text_[0] == '{'; }
  std::optional<std::string> AsString() const;
  // A string's contents, or else the text itself.
  std::string Unquoted() const { return text_[0] == '"' ? *AsString() : std::string(text_); }
  // Its beginning, for a message.
  std::string Show() const;

  // Goes through a list's items, or an object's keys and values in turn.
  class Cursor {
   public:
    explicit Cursor(const JsonValue& container) : rest_(container.text_.substr(1)) {}
    std::optional<JsonValue> Next();

   private:
    absl::string_view rest_;
  };

 private:
  absl::string_view text_;
};

}  // namespace d4r::clip
