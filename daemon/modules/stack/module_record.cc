#include "daemon/modules/stack/module_record.h"

#include <fcntl.h>
#include <sys/uio.h>

#include <cstdio>
#include <cstring>
#include <sstream>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "daemon/loop/log.h"
#include "daemon/loop/unique_fd.h"
#include "proto/files/files.h"

namespace d4r {
namespace {

constexpr char kHeader[] = "d4r-modules 1";
constexpr size_t kMaxFieldBytes = 4096;
constexpr size_t kMaxRecordBytes = 1 << 20;

}  // namespace

absl::Status WriteModuleRecord(const std::filesystem::path& file, std::span<const ModuleInfo> modules) {
  std::ostringstream out;
  out << kHeader << '\n';
  for (const ModuleInfo& info : modules) {
    out << "module\t" << info.id << '\t' << info.engine << '\t' << absl::StrJoin(info.kernels, " ") << '\t'
        << info.exact << '\t' << info.folder << '\t' << Printable(info.report_path, kMaxFieldBytes) << '\t'
        << info.weights << '\n';
  }
  return WriteFile(file, out.view(), Readers::kOwner);
}

void AppendCause(const char* file, const char* cause) {
  const UniqueFd fd(open(file, O_WRONLY | O_APPEND | O_CLOEXEC));
  char key[] = "cause\t";
  const iovec parts[] = {{key, sizeof key - 1}, {const_cast<char*>(cause), std::strlen(cause)}};
  [[maybe_unused]] const ssize_t written = writev(fd.get(), parts, 2);
}

ModuleRecord TakeModuleRecord(const std::filesystem::path& file) {
  ModuleRecord record;
  std::istringstream in(ReadFile(file, kMaxRecordBytes).value_or(""));
  std::remove(file.c_str());
  std::string line;
  if (!std::getline(in, line) || line != kHeader) return record;
  while (std::getline(in, line)) {
    std::vector<std::string> fields = absl::StrSplit(line, '\t');
    for (std::string& field : fields) field = Printable(field, kMaxFieldBytes);
    if (fields.size() >= 2 && fields[0] == "cause") record.cause = fields[1];
    if (fields.size() < 7 || fields[0] != "module") continue;
    record.modules.push_back({.id = fields[1],
                              .folder = fields[5],
                              .engine = fields[2],
                              .kernels = absl::StrSplit(fields[3], ' ', absl::SkipEmpty()),
                              .exact = fields[4] == "1",
                              .report_path = fields[6],
                              .weights = fields.size() > 7 ? fields[7] : ""});
  }
  return record;
}

}  // namespace d4r
