#include "client/ctl/reports/anonymity.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "proto/settings/keys.h"

namespace d4r::ctl {

Anonymity::Anonymity() {
  std::vector<std::string> homes = {Variable("HOME")};
  std::vector<std::string> names = {Variable("USER"), Variable("LOGNAME")};
  if (const passwd* user = getpwuid(geteuid())) {
    homes.emplace_back(user->pw_dir);
    names.emplace_back(user->pw_name);
  }
  const auto add = [&](absl::string_view secret, const char* stand_in) {
    if (!secret.empty()) secrets_.emplace_back(absl::AsciiStrToLower(secret), stand_in);
  };
  for (const std::string& home : homes) {
    std::error_code ignored;
    for (const std::string& spelling : {home, std::filesystem::canonical(home, ignored).string()}) {
      const absl::string_view folder = absl::StripSuffix(spelling, "/");
      add(folder, "~");
      add(absl::StrReplaceAll(folder, {{"/", "\\"}}), "~");
    }
  }
  for (const std::string& name : names) add(name, "USER");
  std::ranges::sort(secrets_, std::greater(), [](const auto& secret) { return secret.first.size(); });
}

std::string Anonymity::Hide(std::string text) const {
  for (const auto& [secret, stand_in] : secrets_) {
    // A short name is part of many words, so it must stand between other signs than letters.
    const std::string lower = absl::AsciiStrToLower(text);
    const auto joins = [&](size_t inside, size_t outside) {
      return outside < lower.size() && absl::ascii_isalpha(lower[outside]) &&
             absl::ascii_isalnum(lower[inside]);
    };
    std::string hidden;
    size_t copied = 0;
    for (size_t at = lower.find(secret); at != std::string::npos; at = lower.find(secret, at + 1)) {
      const size_t end = at + secret.size();
      if (at < copied || joins(at, at - 1) || joins(end - 1, end)) continue;
      hidden.append(text, copied, at - copied).append(stand_in);
      copied = end;
    }
    text = hidden.append(text, copied);
  }
  return text;
}

}  // namespace d4r::ctl
