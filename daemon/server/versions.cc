#include "daemon/server/versions.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace d4r {
namespace {

std::string Describe(const char* side, const VersionRange& range) {
  std::string text = absl::StrCat(side, " ", range.release, " speaks protocol ", range.oldest);
  if (range.newest != range.oldest) absl::StrAppend(&text, " to ", range.newest);
  return text;
}

}  // namespace

absl::StatusOr<uint32_t> AgreeOnProtocol(const VersionRange& client, const VersionRange& daemon) {
  const uint32_t common = std::min(client.newest, daemon.newest);
  if (common >= client.oldest && common >= daemon.oldest) return common;
  return absl::FailedPreconditionError(absl::StrCat(Describe("libd4r", client), " but ",
                                                    Describe("d4rd", daemon), "; update ",
                                                    client.newest < daemon.oldest ? "libd4r" : "d4rd"));
}

}  // namespace d4r
