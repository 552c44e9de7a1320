#include "client/clip/png.h"

#include <png.h>

#include <string>

#include "absl/strings/str_cat.h"

namespace d4r::clip {

absl::Status WritePng(const Path& path, const Canvas& canvas) {
  png_image image = {};
  image.version = PNG_IMAGE_VERSION;
  image.width = canvas.size().width;
  image.height = canvas.size().height;
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, canvas.pixels().data(), 0, nullptr) == 0) {
    return absl::InternalError(absl::StrCat(path.string(), ": cannot encode it: ", image.message));
  }
  bytes.resize(size);
  return WriteFile(path, bytes);
}

}  // namespace d4r::clip
