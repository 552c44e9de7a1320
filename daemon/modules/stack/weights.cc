#include "daemon/modules/stack/weights.h"

#include <algorithm>
#include <charconv>
#include <climits>

#include "daemon/cache/digest.h"
#include "daemon/loop/log.h"

namespace d4r {
namespace {

std::string ShownPath(const std::filesystem::path& path) {
  std::error_code ignored;
  return Printable(std::filesystem::absolute(path, ignored).string(), PATH_MAX);
}

}  // namespace

Weights::Weights(WeightFile read, bool is_own)
    : file(std::move(read)),
      own(is_own),
      path(ShownPath(file.path())),
      sha256(Sha256(file.bytes())),
      id(ShortHash(sha256)) {}

uint64_t ShortHash(const std::string& hexadecimal) {
  uint64_t id = 0;
  std::from_chars(hexadecimal.data(), hexadecimal.data() + std::min(hexadecimal.size(), 2 * sizeof id), id,
                  16);
  return id;
}

}  // namespace d4r
