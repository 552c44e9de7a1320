#include "tests/client/clip/fixtures.h"

#include <cstdlib>
#include <limits>
#include <random>
#include <stdexcept>

namespace d4r::clip {

void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(ErrorOf(status));
}

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "d4r-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Path ScratchFolder::Write(const Path& name, absl::string_view bytes) const {
  Path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  Must(WriteFile(file, bytes));
  return file;
}

std::string Contents(const Path& path) { return Must(ReadFile(path, std::numeric_limits<uint64_t>::max())); }

Path SampleClip() { return Path(D4R_SOURCE_DIR) / "deploy/sample/clip.json"; }

Path CourtyardClip() { return Path(D4R_SOURCE_DIR) / "../shared/clips/courtyard/clip.json"; }

Picture Pattern(Size size, int channels, int seed) {
  std::mt19937 random(seed);
  Picture picture(size, channels);
  for (float& value : picture.values) value = static_cast<float>(random() % 256) / 256;
  return picture;
}

FramePixels PatternFrame(Size size) {
  return {Pattern(size, 3, 1), Pattern(size, 2, 2), Pattern(size, 1, 3)};
}

void WriteFrame(const Path& path, const FramePixels& pixels, Precision precision) {
  Must(WriteExr(path, {{&pixels.color, {"R", "G", "B"}, precision},
                       {&pixels.motion, {"motion.X", "motion.Y"}, precision},
                       {&pixels.depth, {"depth.Z"}, Precision::kFloat}}));
}

Picture ReadColor(const Path& path) {
  ExrReader reader = Must(ExrReader::Open(path));
  const ExrChannels color = Must(reader.Find(Layer::kColor));
  return Must(reader.Read({color}, color.size))[0];
}

}  // namespace d4r::clip
