#include "tests/support/clip_fixtures.h"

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
  Must(WriteFile(file, {bytes.data(), bytes.size()}));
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

FramePixels GuidedPatternFrame(Size size) {
  FramePixels pixels = PatternFrame(size);
  pixels.diffuse_albedo = Pattern(size, 3, 4);
  pixels.specular_albedo = Pattern(size, 3, 5);
  pixels.normals = Pattern(size, 3, 6);
  pixels.roughness = Pattern(size, 1, 7);
  return pixels;
}

void WriteFrame(const Path& path, const FramePixels& pixels, Precision precision) {
  std::vector<ExrLayer> layers = {
      {&pixels.diffuse_albedo, {"albedo.R", "albedo.G", "albedo.B"}, precision},
      {&pixels.specular_albedo, {"specular.R", "specular.G", "specular.B"}, precision},
      {&pixels.normals, {"normal.X", "normal.Y", "normal.Z"}, precision},
      {&pixels.roughness, {"roughness.Y"}, precision},
      {&pixels.specular_motion, {"specular_motion.X", "specular_motion.Y"}, precision},
      {&pixels.specular_hit_distance, {"specular_hit_distance.Z"}, precision}};
  std::erase_if(layers, [](const ExrLayer& layer) { return layer.picture->values.empty(); });
  const std::string prefix = layers.empty() ? "" : "noisy.";
  layers.push_back({&pixels.color, {prefix + "R", prefix + "G", prefix + "B"}, precision});
  layers.push_back({&pixels.motion, {"motion.X", "motion.Y"}, precision});
  layers.push_back({&pixels.depth, {"depth.Z"}, Precision::kFloat});
  Must(WriteExr(path, layers));
}

Picture ReadColor(const Path& path) {
  ExrReader reader = Must(ExrReader::Open(path));
  const ExrChannels color = Must(reader.Find(Layer::kColor));
  return Must(reader.Read({color}, color.window.size))[0];
}

}  // namespace d4r::clip
