#include "proto/clip/json_fields.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "proto/clip/errors.h"

namespace d4r::clip {
namespace {

std::string FoldKey(absl::string_view key) {
  std::string folded = absl::AsciiStrToLower(key);
  std::erase_if(folded, [](char c) { return absl::ascii_isspace(c) || c == '_' || c == '-'; });
  return folded;
}

std::optional<float> AsNumber(const JsonValue& value) {
  double number = 0;
  if (absl::SimpleAtod(value.Unquoted(), &number)) return number;
  return std::nullopt;
}

template <typename Array>
std::optional<Array> AsFinite(const JsonValue& value) {
  if (!value.IsList()) return std::nullopt;
  Array numbers;
  JsonValue::Cursor items(value);
  for (float& number : numbers) {
    const std::optional<JsonValue> item = items.Next();
    number = item ? AsNumber(*item).value_or(NAN) : NAN;
    if (!std::isfinite(number)) return std::nullopt;
  }
  return items.Next() ? std::nullopt : std::optional(numbers);
}

}  // namespace

absl::StatusOr<JsonFields> JsonFields::Of(const JsonValue& object, const std::string& path) {
  const std::string name = path.empty() ? "the file" : path;
  if (!object.IsObject()) return Invalid(name, " must be an object, not ", object.Show());
  JsonFields fields;
  fields.path_ = path;
  for (JsonValue::Cursor cursor(object); const std::optional<JsonValue> key = cursor.Next();) {
    if (fields.members_.size() == kMaxKeys) return Invalid(name, " has more than ", kMaxKeys, " keys");
    std::string written = key->Unquoted();
    std::string folded = FoldKey(written);
    if (!fields.members_.emplace(std::move(folded), Member{std::move(written), *cursor.Next()}).second)
      return Invalid(name, " has ", key->Show(), " twice");
  }
  std::erase_if(fields.members_, [](const auto& member) { return member.second.value.IsNull(); });
  return fields;
}

std::string JsonFields::NameOf(absl::string_view key) const {
  return absl::StrCat(path_, path_.empty() ? "" : ".", key);
}

bool JsonFields::Has(absl::string_view key) const { return members_.contains(FoldKey(key)); }

absl::Status JsonFields::Require(absl::string_view key) const {
  return Has(key) ? absl::OkStatus() : Invalid(NameOf(key), " is missing");
}

absl::Status JsonFields::Read(absl::string_view key, bool& value) {
  const JsonValue* json = Take(key);
  if (json == nullptr) return absl::OkStatus();
  if (absl::SimpleAtob(absl::StripAsciiWhitespace(json->Unquoted()), &value)) return absl::OkStatus();
  return Mismatch(key, "true or false", *json);
}

absl::Status JsonFields::Read(absl::string_view key, float& value) {
  const JsonValue* json = Take(key);
  if (json == nullptr) return absl::OkStatus();
  const std::optional<float> number = AsNumber(*json);
  if (!number) return Mismatch(key, "a number", *json);
  value = *number;
  return absl::OkStatus();
}

absl::Status JsonFields::Read(absl::string_view key, Vec2& value) {
  const JsonValue* json = Take(key);
  if (json == nullptr) return absl::OkStatus();
  const std::optional<Vec2> pair = AsFinite<Vec2>(*json);
  if (!pair) return Mismatch(key, "two finite numbers, [x, y]", *json);
  value = *pair;
  return absl::OkStatus();
}

absl::Status JsonFields::Read(absl::string_view key, Matrix& value) {
  const JsonValue* json = Take(key);
  if (json == nullptr) return absl::OkStatus();
  const std::optional<Matrix> matrix = AsFinite<Matrix>(*json);
  if (!matrix) return Mismatch(key, "a list of 16 finite numbers", *json);
  value = *matrix;
  return absl::OkStatus();
}

absl::Status JsonFields::Read(absl::string_view key, Size& value) {
  const JsonValue* json = Take(key);
  if (json == nullptr) return absl::OkStatus();
  const std::optional<Vec2> pair = AsFinite<Vec2>(*json);
  const auto is_side = [](float side) { return side >= 1 && side <= kMaxSide && side == std::floor(side); };
  if (!pair || !std::ranges::all_of(*pair, is_side)) {
    return Mismatch(key, absl::StrCat("[width, height], whole numbers from 1 to ", kMaxSide), *json);
  }
  value = {static_cast<int>((*pair)[0]), static_cast<int>((*pair)[1])};
  return absl::OkStatus();
}

absl::Status JsonFields::Read(absl::string_view key, std::string& value) {
  const JsonValue* json = Take(key);
  if (json == nullptr) return absl::OkStatus();
  std::optional<std::string> text = json->AsString();
  if (!text) return Mismatch(key, "a string", *json);
  value = *std::move(text);
  return absl::OkStatus();
}

absl::Status JsonFields::Read(absl::string_view key, std::vector<JsonFields>& value) {
  if (Has(key)) value.clear();
  return ReadEach(key, [&](JsonFields& item) {
    value.push_back(std::move(item));
    return absl::OkStatus();
  });
}

absl::Status JsonFields::ReadEach(absl::string_view key, absl::FunctionRef<absl::Status(JsonFields&)> read) {
  const JsonValue* json = Take(key);
  if (json == nullptr) return absl::OkStatus();
  int index = 0;
  const auto read_item = [&](const JsonValue& item) -> absl::Status {
    D4R_TRY_ASSIGN(JsonFields fields, Of(item, absl::StrCat(NameOf(key), "[", index++, "]")));
    return read(fields);
  };
  // PowerShell writes a list of one as the item alone.
  if (json->IsObject()) return read_item(*json);
  if (!json->IsList()) return Mismatch(key, "a list of objects", *json);
  for (JsonValue::Cursor items(*json); const std::optional<JsonValue> item = items.Next();)
    D4R_TRY(read_item(*item));
  return absl::OkStatus();
}

size_t JsonFields::Count(absl::string_view key) const {
  const auto member = members_.find(FoldKey(key));
  if (member == members_.end()) return 0;
  if (!member->second.value.IsList()) return 1;
  size_t count = 0;
  for (JsonValue::Cursor items(member->second.value); items.Next();) ++count;
  return count;
}

std::vector<std::string> JsonFields::Unread() const {
  std::vector<std::string> keys;
  for (const auto& [folded, member] : members_) {
    if (!member.read) keys.push_back(member.key);
  }
  return keys;
}

const JsonValue* JsonFields::Take(absl::string_view key) {
  const auto member = members_.find(FoldKey(key));
  if (member == members_.end()) return nullptr;
  member->second.read = true;
  return &member->second.value;
}

absl::Status JsonFields::Mismatch(absl::string_view key, absl::string_view wanted,
                                  const JsonValue& found) const {
  return Invalid(NameOf(key), " must be ", wanted, ", not ", found.Show());
}

}  // namespace d4r::clip
