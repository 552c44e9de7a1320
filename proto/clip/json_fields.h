// Typed access to JSON that people wrote or edited.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "proto/clip/json_text.h"
#include "proto/clip/picture.h"

namespace d4r::clip {

inline constexpr size_t kMaxKeys = 10'000;  // of an object that is read

// The members of one object, whose text must outlive this. Keys match whatever their letter case, spaces,
// hyphens and underscores; numbers and booleans may be quoted; null counts as absent. Each Read leaves
// `value` alone if the key is absent, and its error names the field and shows what it holds.
class JsonFields {
 public:
  // `path` names the object in messages, such as "frames[3]"; it is empty for the document. Refuses an object
  // that has a key twice.
  static absl::StatusOr<JsonFields> Of(const JsonValue& object, const std::string& path);

  std::string NameOf(absl::string_view key) const;
  bool Has(absl::string_view key) const;
  absl::Status Require(absl::string_view key) const;

  absl::Status Read(absl::string_view key, bool& value);
  absl::Status Read(absl::string_view key, float& value);   // may be NaN or infinite
  absl::Status Read(absl::string_view key, Vec2& value);    // finite
  absl::Status Read(absl::string_view key, Matrix& value);  // finite
  absl::Status Read(absl::string_view key, Size& value);    // 1 to kMaxSide
  absl::Status Read(absl::string_view key, std::string& value);
  absl::Status Read(absl::string_view key, std::vector<JsonFields>& value);

  // For a list that may be long: holds one of its objects at a time, and stops at the first error.
  absl::Status ReadEach(absl::string_view key, absl::FunctionRef<absl::Status(JsonFields&)> read);
  // How many objects ReadEach would visit.
  size_t Count(absl::string_view key) const;

  // The keys, as they were written, that no Read asked for.
  std::vector<std::string> Unread() const;

 private:
  struct Member {
    std::string key;
    JsonValue value;
    bool read = false;
  };

  const JsonValue* Take(absl::string_view key);
  absl::Status Mismatch(absl::string_view key, absl::string_view wanted, const JsonValue& found) const;

  std::string path_;
  std::map<std::string, Member> members_;
};

}  // namespace d4r::clip
