// d4rctl report: one archive for a bug.
#include <sys/utsname.h>
#include <unistd.h>
#include <zip.h>

#include <cerrno>
#include <cstring>
#include <ctime>

#include "absl/strings/match.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/cli/interrupt.h"
#include "client/ctl/cli/json_output.h"
#include "client/ctl/cli/program_output.h"
#include "client/ctl/launch/launch_log.h"
#include "client/ctl/reports/anonymity.h"
#include "client/ctl/verbs/verbs.h"
#include "d4r.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/clip/file.h"
#include "proto/files/files.h"
#include "proto/settings/settings.h"
#include "proto/text.h"

namespace d4r::ctl {
namespace {

namespace fs = std::filesystem;

using Members = std::vector<std::pair<std::string, std::string>>;

constexpr uint64_t kMaxMemberBytes = 1 << 20;

std::string TextOf(const fs::path& file) {
  const absl::StatusOr<std::string> text = ReadFile(file, kMaxMemberBytes);
  return text.ok() ? *text : absl::StrCat(text.status().message(), "\n");
}

// NOLINTNEXTLINE(misc-no-recursion): our own reports are shallow
void HideNames(const Anonymity& anonymity, Json& value) {
  if (value.is_string()) value = anonymity.Hide(value.get<std::string>());
  if (!value.is_structured()) return;
  for (Json& part : value) HideNames(anonymity, part);
}

// Names are hidden in the values, where JSON's escapes do not disguise them.
std::string ReportOf(const Anonymity& anonymity, std::vector<const char*> words) {
  words.insert(words.begin(), {"/proc/self/exe", "--json"});
  Json report = Json::parse(OutputOf(words), nullptr, /*allow_exceptions=*/false);
  if (!report.is_object()) report = {{"error", "it ended without a report"}};
  HideNames(anonymity, report);
  return FormatJson(report);
}

absl::StatusOr<std::string> SelfTest(const Anonymity& anonymity) {
  std::error_code ignored;
  std::string folder = fs::temp_directory_path(ignored) / "d4r-report-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return clip::Invalid(folder, ": ", std::strerror(errno));
  std::string report = ReportOf(anonymity, {"selftest", "--report", (folder + "/selftest.json").c_str()});
  fs::remove_all(folder, ignored);
  return report;
}

// Comments and other programs' variables may hold anything, such as a password.
std::string SettingsText() {
  const auto text = DecodeText(ReadFile(Settings::DefaultPath(), kMaxMemberBytes).value_or(""));
  constexpr char kUnreadable[] = "; it cannot be read: see doctor.json\n";
  if (!text.ok()) return kUnreadable;
  std::string kept;
  for (const IniSection& section : ParseIni(*text)) {
    if (!section.name.empty()) absl::StrAppend(&kept, "[", section.name, "]\n");
    for (const auto& [line, key, value, expected] : section.entries) {
      if (expected != nullptr) return kUnreadable;
      const bool ours = FindSettingKey(key) != nullptr || SameName(key, "Format") || key.starts_with("D4R_");
      absl::StrAppend(&kept, key, " = ", ours ? value : "(left out)", "\n");
    }
  }
  return kept;
}

std::string Versions() {
  utsname system = {};
  uname(&system);
  std::string text = absl::StrCat("d4rctl ", d4r_version(), "\n", system.sysname, " ", system.release, " ",
                                  system.machine, "\n");
  const std::string release = ReadFile("/etc/os-release", kMaxMemberBytes).value_or("");
  for (const absl::string_view line : absl::StrSplit(release, '\n')) {
    if (absl::StartsWith(line, "PRETTY_NAME=")) absl::StrAppend(&text, line, "\n");
  }
  return text;
}

absl::StatusOr<std::string> Zip(const Members& members) {
  const Scratch file;
  zipFile archive = zipOpen(file.path().c_str(), APPEND_STATUS_CREATE);
  bool whole = archive != nullptr;
  zip_fileinfo info = {};
  const std::time_t now = std::time(nullptr);
  std::tm day = {};
  localtime_r(&now, &day);
  info.tmz_date.tm_year = day.tm_year;
  info.tmz_date.tm_mon = day.tm_mon;
  info.tmz_date.tm_mday = day.tm_mday;
  for (const auto& [name, text] : members) {
    whole = whole &&
            zipOpenNewFileInZip(archive, name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr, Z_DEFLATED,
                                Z_DEFAULT_COMPRESSION) == ZIP_OK &&
            zipWriteInFileInZip(archive, text.data(), text.size()) == ZIP_OK &&
            zipCloseFileInZip(archive) == ZIP_OK;
  }
  if (zipClose(archive, nullptr) != ZIP_OK || !whole) return absl::InternalError("cannot make the archive");
  return ReadFile(file.path(), members.size() * 2 * kMaxMemberBytes);
}

absl::Status WriteReport(const Arguments& arguments) {
  const fs::path file = arguments.Get("output", "d4r-report.zip");
  InputFiles inputs;
  inputs.Add(Settings::DefaultPath());
  for (const fs::path& log : LaunchLogs()) inputs.Add(log);
  D4R_TRY(inputs.CheckOutput(file));
  const Anonymity anonymity;
  Members members = {{"versions.txt", Versions()},
                     {"d4r.ini", SettingsText()},
                     {"d4rd.log", OutputOf({"journalctl", "--user", "--unit=d4rd", "--lines=500",
                                            "--output=cat", "--no-pager"})}};
  for (const fs::path& log : LaunchLogs())
    members.emplace_back("launches/" + log.filename().string(), TextOf(log));
  for (auto& [name, text] : members) text = anonymity.Hide(text);
  members.emplace_back("doctor.json", ReportOf(anonymity, {"doctor"}));
  members.emplace_back("status.json", ReportOf(anonymity, {"status"}));
  if (!arguments.Has("no-selftest")) {
    Note("running the self-test; --no-selftest leaves it out");
    DeferInterrupts();
    D4R_TRY_ASSIGN(const std::string verdicts, SelfTest(anonymity));
    D4R_TRY(CheckInterrupt());
    members.emplace_back("selftest.json", verdicts);
  }
  D4R_TRY_ASSIGN(const std::string archive, Zip(members));
  D4R_TRY(WriteFile(file, archive));

  Json names = Json::array();
  for (const auto& [name, text] : members) names.push_back(name);
  arguments.Has("json") ? PrintJson({{"report", file.string()}, {"files", names}})
                        : Print(absl::StrCat("The report is in ", file.string(),
                                             ". It names the games that you last started.\n"));
  return absl::OkStatus();
}

constexpr Paragraph kReportDetails[] = {
    {"Your home folder is written ~, and your user name USER. The archive does name your games and your GPU. "
     "It holds:"},
    {"doctor.json, status.json, selftest.json", "what those verbs print, or their errors"},
    {"d4r.ini",
     "the settings, without comments, and without the values of variables that do not begin with D4R_"},
    {"launches/", "the logs of the last ten launches"},
    {"d4rd.log", "the service's last 500 lines in the journal"},
    {"versions.txt", "d4r, the kernel and the distribution"},
    {"The JSON has report and files."}};

}  // namespace

Verb ReportVerb() {
  return {"report",
          nullptr,
          "Writes one archive to attach to a bug, with no picture, user name or home path.",
          {{"output", "FILE", "where to write it (default: d4r-report.zip)", 'o'},
           {"no-selftest", nullptr, "leave the self-test out, as while a game runs"}},
          WriteReport,
          kReportDetails};
}

}  // namespace d4r::ctl
