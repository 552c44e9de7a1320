#include "client/ctl/scoring/png.h"

#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <csetjmp>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "proto/clip/errors.h"

namespace d4r::clip {
namespace {

using namespace std::string_view_literals;

constexpr uint64_t kMaxFileBytes = uint64_t{1} << 30;
constexpr std::string_view kSignature = "\x89PNG\r\n\x1a\n";
constexpr size_t kHeaderEnd = 33;  // of the signature and the first chunk

std::string BigEndian(uint32_t number) {
  std::string bytes(sizeof number, '\0');
  png_save_uint_32(reinterpret_cast<png_bytep>(bytes.data()), number);
  return bytes;
}

// The chunk that names the maker, which libpng's simple writer cannot add.
std::string Mark() {
  constexpr std::string_view kTypeAndText = "tEXtSoftware\0d4r"sv;
  const uLong sum = crc32(0, reinterpret_cast<const Bytef*>(kTypeAndText.data()), kTypeAndText.size());
  return BigEndian(kTypeAndText.size() - 4) + std::string(kTypeAndText) + BigEndian(sum);
}

absl::Status Write(const Path& path, Size size, const void* rgb) {
  png_image image = {};
  image.version = PNG_IMAGE_VERSION;
  image.width = size.width;
  image.height = size.height;
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(length, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &length, 0, rgb, 0, nullptr) == 0) {
    return absl::InternalError(absl::StrCat(path.string(), ": cannot encode it: ", image.message));
  }
  bytes.resize(length);
  return WriteFile(path, bytes.insert(kHeaderEnd, Mark()));
}

// libpng's simple reader would convert 16 bits from linear light.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  absl::StatusOr<Picture> Decode() {
    if (info_ == nullptr || !DecodeRows()) return Invalid("cannot be read as a PNG (", error_, ")");
    const Size size = {static_cast<int>(png_get_image_width(png_, info_)),
                       static_cast<int>(png_get_image_height(png_, info_))};
    const int channels = png_get_channels(png_, info_);
    Picture picture(size, 3);
    for (int y = 0; y < size.height; ++y) {
      const png_byte* row = png_get_rows(png_, info_)[y];
      for (int x = 0; x < size.width; ++x, row += 2 * channels) {
        for (int c = 0; c < 3; ++c) picture.At(x, y)[c] = png_get_uint_16(row + 2 * c) / 65535.0f;
      }
    }
    return picture;
  }

 private:
  // An error jumps back here, past nothing that has a destructor.
  bool DecodeRows() {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;  // NOLINT(modernize-avoid-setjmp-longjmp): libpng's way
    png_set_user_limits(png_, kMaxSide, kMaxSide);
    png_set_read_fn(png_, &rest_, Take);
    png_read_png(png_, info_, PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_EXPAND_16 | PNG_TRANSFORM_GRAY_TO_RGB,
                 nullptr);
    return true;
  }

  static void Take(png_structp png, png_bytep to, size_t bytes) {
    auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
    if (bytes > rest.size()) png_error(png, "it is cut short");
    std::memcpy(to, rest.data(), bytes);
    rest.remove_prefix(bytes);
  }

  static void Fail(png_structp png, const char* message) {
    *static_cast<std::string*>(png_get_error_ptr(png)) = message;
    png_longjmp(png, 1);
  }

  std::string_view rest_;
  std::string error_ = "out of memory";
  png_structp png_ =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, &error_, Fail, [](png_structp, const char*) {});
  png_infop info_ = png_create_info_struct(png_);
};

}  // namespace

absl::Status WritePng(const Path& path, const Canvas& canvas) {
  return Write(path, canvas.size(), canvas.pixels().data());
}

absl::Status WritePng(const Path& path, const Picture& picture) {
  std::vector<uint8_t> codes(picture.values.size());
  std::ranges::transform(picture.values, codes.begin(), [](float value) { return std::lround(255 * value); });
  return Write(path, picture.size, codes.data());
}

absl::StatusOr<Picture> ReadPng(const Path& path) {
  D4R_TRY_ASSIGN(const std::string bytes, ReadFile(path, kMaxFileBytes));
  absl::StatusOr<Picture> picture = Decoder(bytes).Decode();
  D4R_TRY(At(path.string(), picture.status()));
  return picture;
}

bool IsOthersPng(const Path& path) {
  const std::string bytes = ReadFile(path, kMaxFileBytes).value_or("");
  return bytes.size() > kHeaderEnd && bytes.starts_with(kSignature) &&
         !std::string_view(bytes).substr(kHeaderEnd).starts_with(Mark());
}

}  // namespace d4r::clip
