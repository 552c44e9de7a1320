// OpenEXR files: scan lines or tiles, one part or several. Every error begins with the path.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/clip/exr_layers.h"
#include "proto/clip/file.h"
#include "proto/clip/picture.h"
#include "proto/clip/primaries.h"

namespace d4r::clip {

bool IsExr(const Path& path);

// The channels of one layer, as a file spells them.
struct ExrChannels {
  int part = 0;
  std::vector<std::string> names;          // of a colour, just one if it is stored as luminance
  bool has_chroma = false;                 // beside that luminance
  int channels = 0;                        // of the picture
  Rectangle window;                        // what is read: the display window, unless the caller changes it
  Rectangle stored;                        // the data window
  Precision precision = Precision::kHalf;  // half only if every channel is
  Primaries primaries = kRec709;           // of a colour
};

class ExrReader {
 public:
  // Fails for a file that is cut short, without decoding all of it.
  static absl::StatusOr<ExrReader> Open(const Path& path);
  ExrReader(ExrReader&&) noexcept;
  ~ExrReader();

  // Knows our names and Blender's, in any letter case. Fails if several layers fit equally well.
  absl::StatusOr<ExrChannels> Find(Layer layer) const;
  // Whether any layer fits.
  bool Has(Layer layer) const;

  // The top left `size` pixels of each window, with zeros where nothing is stored. Values keep their
  // primaries.
  absl::StatusOr<std::vector<Picture>> Read(const std::vector<ExrChannels>& layers, Size size);

  // Who wrote it, if it says.
  std::string Software() const;
  bool IsBlenders() const;
  // For a message.
  std::string ListChannels() const;
  // What it states, and d4r cannot honour.
  std::vector<std::string> Doubts() const;

 private:
  struct File;
  ExrReader(Path path, std::unique_ptr<File> file);

  Path path_;
  std::unique_ptr<File> file_;
};

struct ExrLayer {
  const Picture* picture = nullptr;
  std::vector<std::string> names;  // of the picture's first channels
  Precision precision = Precision::kHalf;
};

struct ExrOptions {
  Readers readers = Readers::kByUmask;
  Primaries primaries = kRec709;  // only stated
  std::string software;
};

// Lossless. The pictures must be of one size.
absl::Status WriteExr(const Path& path, const std::vector<ExrLayer>& layers, const ExrOptions& options = {});

}  // namespace d4r::clip
