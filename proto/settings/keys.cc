#include "proto/settings/keys.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "proto/presets.h"
#include "proto/settings/ini.h"

namespace d4r {
namespace {

using enum SettingKey::Effect;
using enum SettingKey::Kind;

constexpr SettingKey kKeys[] = {
    {"DLSS", "Model", kAtOnce, kModel},
    {"Display", "SplitScreen", kAtOnce, kSwitch},
    {"Display", "Label", kAtOnce, kSwitch},
    {"Display", "Sharpness", kAtOnce, kFraction},
    {"Launch", "CudaBridge", kAtLaunch, kSwitch},
    {"Launch", "AllowAntiCheat", kAtLaunch, kSwitch},
    {"Latency", "FrameAge", kNever, kNumber, "", 0, 3},
    {"Latency", "FrameTimeoutMs", kAtLaunch, kNumber, "", 1, 600'000},
    {"Interop", "VramInterop", kAtLaunch, kSwitch},
    {"Kernels", "NativeKernels", kAtLaunch, kChoice, "fast, exact, off"},
    {"Kernels", "PreferAccuracy", kAtLaunch, kSwitch},
    {"Kernels", "NativeFp8", kAtLaunch, kSwitch},
    {"Paths", "NativeKernelDirFast", kAtLaunch, kPath},
    {"Paths", "NativeKernelDirExact", kAtLaunch, kPath},
    {"Paths", "ZludaDir", kAtLaunch, kPath},
    {"Paths", "RocmDir", kAtDaemonStart, kPath},
    {"Paths", "DataDir", kAtDaemonStart, kPath},
    {"Daemon", "Backend", kAtDaemonStart, kChoice, "hip, cuda, vulkan, cpu"},
    {"Daemon", "Gpu", kAtDaemonStart, kPciAddress},
    {"Daemon", "Metrics", kAtOnce, kHostPort},
    {"Daemon", "Threads", kAtDaemonStart, kNumber, "", 0, 1024},
    {"Daemon", "SelfTest", kAtDaemonStart, kSwitch},
    {"Daemon", "SelfTestSeconds", kAtDaemonStart, kNumber, "", 1, 86'400},
    {"Daemon", "IdleSeconds", kAtOnce, kNumber, "", 0, 604'800},
    {"Daemon", "Modules", kAtOnce, kSwitch},
    {"Daemon", "TrustContainers", kNever, kSwitch},
};

bool IsOneOf(const std::string& word, const char* choices) {
  for (const absl::string_view choice : absl::StrSplit(choices, ", ")) {
    if (word == choice) return true;
  }
  return false;
}

bool IsNumber(absl::string_view text, int least, int most, int& number) {
  return absl::SimpleAtoi(text, &number) && number >= least && number <= most;
}

bool IsPciAddress(const std::string& word) {
  constexpr char kForm[] = "?(H?(H)?(H)?(H)?(H)?(H)?(H)?(H):)HH:[01]H.[0-7]";
  return fnmatch(absl::StrReplaceAll(kForm, {{"H", "[[:xdigit:]]"}}).c_str(), word.c_str(), FNM_EXTMATCH) ==
         0;
}

std::string AbsolutePath(const std::string& value, const std::filesystem::path& folder) {
  for (const std::string home : {"~/", "$HOME/"}) {
    if (absl::StartsWith(value + "/", home)) return Variable("HOME") + value.substr(home.size() - 1);
  }
  return folder / value;
}

std::string Bare(absl::string_view name) {
  return absl::AsciiStrToLower(absl::StrReplaceAll(name, {{" ", ""}, {"-", ""}, {"_", ""}}));
}

size_t EditDistance(const std::string& a, const std::string& b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

constexpr size_t kMostSlips = 2;
constexpr size_t kPartOfTheOther = kMostSlips + 1;
constexpr size_t kUnlike = kPartOfTheOther + 1;

// Of two bare names: the number of slips, or one of the above.
size_t Unlikeness(const std::string& name, const std::string& known) {
  constexpr size_t kShortestPart = 5;
  const size_t allowed = known.size() < kShortestPart ? 1 : kMostSlips;
  if (name.size() <= known.size() + allowed && known.size() <= name.size() + allowed) {
    if (const size_t slips = EditDistance(name, known); slips <= allowed) return slips;
  }
  const bool part = absl::StrContains(name, known) || absl::StrContains(known, name);
  return part && std::min(name.size(), known.size()) >= kShortestPart ? kPartOfTheOther : kUnlike;
}

}  // namespace

const char* SettingKey::Off() const {
  if (effect == kNever || absl::string_view(name) == "SelfTest") return nullptr;
  if (kind == kHostPort) return "";
  return kind == kSwitch || IsOneOf("off", choices) ? "off" : nullptr;
}

std::span<const SettingKey> SettingKeys() { return kKeys; }

bool SameName(absl::string_view a, absl::string_view b) { return Bare(a) == Bare(b); }

const SettingKey* FindSettingKey(absl::string_view name) {
  const std::string bare = Bare(name);
  for (const SettingKey& key : kKeys) {
    if (absl::EqualsIgnoreCase(key.name, bare)) return &key;
  }
  return nullptr;
}

bool Resembles(absl::string_view name, absl::string_view known) {
  return Unlikeness(Bare(name), Bare(known)) != kUnlike;
}

const SettingKey* ResembledKey(absl::string_view name, bool has_off) {
  const std::string bare = Bare(name);
  const SettingKey* nearest = nullptr;
  size_t least = kUnlike;
  for (const SettingKey& key : kKeys) {
    if (has_off && key.Off() == nullptr) continue;
    const size_t unlikeness = Unlikeness(bare, absl::AsciiStrToLower(key.name));
    if (unlikeness < least) nearest = &key;
    least = std::min(least, unlikeness);
  }
  return nearest;
}

SettingKey::Effect EffectOfVariable(absl::string_view name) {
  return name == "D4R_NGX_FRAME" || name == "D4R_SHIM_SPLIT_FRAME" ? kNever : kAtLaunch;
}

absl::StatusOr<std::string> CanonicalValue(const SettingKey& key, const std::string& value,
                                           const std::filesystem::path& folder) {
  std::string word = absl::AsciiStrToLower(value);
  if (word.empty() || word == "auto") return "";
  const auto refuse = [&](const std::string& expected) {
    return absl::InvalidArgumentError(absl::StrCat("must be auto or ", expected, ", not ", Shown(value)));
  };
  int number = 0;
  switch (key.kind) {
    case kSwitch:
      if (IsOneOf(word, "1, true, yes, on")) return "on";
      if (IsOneOf(word, "0, false, no, off")) return "off";
      return refuse("one of on, off");
    case kChoice:
      if (IsOneOf(word, key.choices)) return word;
      return refuse(absl::StrCat("one of ", key.choices));
    case kNumber:
      if (IsNumber(word, key.least, key.most, number)) return absl::StrCat(number);
      return refuse(absl::StrCat("a whole number from ", key.least, " to ", key.most));
    case kFraction:
      // Below 1, a comma cannot stand for thousands.
      if (word.starts_with("0,") || word == "1,0") word[1] = '.';
      if (float part = 0; absl::SimpleAtof(word, &part) && part >= 0 && part <= 1) return absl::StrCat(part);
      return refuse("a number from 0 to 1, such as 0.4");
    case kModel:
      if (IsOneOf(word, "0, default")) return "";
      if (const char* engine = d4r_engine_of_model(absl::StrReplaceAll(word, {{" ", ""}}).c_str()))
        return engine;
      return refuse("K, M, E, Q or another preset of DLSS (A to G, J, L)");
    case kPciAddress:
      if (IsPciAddress(word)) return word;
      return refuse("a PCI address, such as 0000:03:00.0");
    case kHostPort:
      if (word == "off") return "";
      if (const size_t colon = word.rfind(':'); colon != std::string::npos && colon > 0 &&
                                                word.find_first_of(", ") == std::string::npos &&
                                                IsNumber(word.substr(colon + 1), 0, 65'535, number)) {
        return word;
      }
      return refuse("HOST:PORT, such as 127.0.0.1:9464");
    case kPath:
      break;
  }
  return AbsolutePath(value, folder);
}

absl::StatusOr<std::string> CanonicalEngine(const std::string& value) {
  if (absl::EqualsIgnoreCase(value, "off")) return "off";
  if (auto model = CanonicalValue({.kind = kModel}, value); model.ok()) return model;
  return absl::InvalidArgumentError("must be auto, off, K, M, E or Q, not " + Shown(value));
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace d4r
