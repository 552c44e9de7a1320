#include "daemon/modules/store/native_kernel.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "kernels/module/code_object.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

constexpr int kMaxPosts = 8;

// 0 if it is absent.
uint32_t Global(std::string_view code, const std::string& name) {
  const std::string_view bytes = FindSymbol(code, name).value_or("");
  uint32_t value = 0;
  if (bytes.size() == sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

NativeGeometry GeometryOf(std::string_view code, const std::string& prefix) {
  return {Global(code, prefix + "grid_x"), Global(code, prefix + "grid_y"), Global(code, prefix + "block_x"),
          Global(code, prefix + "block_y"), Global(code, prefix + "block_z")};
}

}  // namespace

absl::StatusOr<NativeKernel> NativeKernel::Read(const std::filesystem::path& path) {
  NativeKernel kernel;
  D4R_TRY_ASSIGN(kernel.code, ReadCodeObject(path));
  const std::string_view code = kernel.code;
  const std::string name = path.stem();
  D4R_TRY(FindSymbol(code, name).status());
  kernel.geometry = GeometryOf(code, "d4r_");
  if (FindSymbol(code, name + "_prep").ok()) kernel.prep_blocks = Global(code, "d4r_prep_blocks");
  const uint32_t key_offset = Global(code, "d4r_prep_key_offset");
  kernel.prep_key_at = Global(code, "d4r_prep_key_at");
  if (kernel.prep_key_at == 0 && key_offset != 0) kernel.prep_key_at = key_offset + 1;
  kernel.prep_key_slots = Global(code, "d4r_prep_key_slots");
  for (int post = 1; post <= kMaxPosts && FindSymbol(code, absl::StrCat(name, "_post", post)).ok(); ++post) {
    kernel.posts.push_back(GeometryOf(code, absl::StrCat("d4r_post", post, "_")));
  }
  return kernel;
}

}  // namespace d4r
