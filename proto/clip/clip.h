// The description of a clip, from clip.json or upstream's frames.json. docs/clips.md gives both formats.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/clip/file.h"
#include "proto/clip/picture.h"

namespace d4r::clip {

inline constexpr int kClipFormat = 1;

// A description within these is read in less than 512 MiB.
inline constexpr uint64_t kMaxDescriptionBytes = uint64_t{64} << 20;
inline constexpr size_t kMaxClipFrames = 250'000;
inline constexpr int kMaxRatio = 3;

// The transfer function of colour, output and reference, numbered as in d4r.h.
enum class Encoding : uint8_t { kOfClip, kSrgb, kPq };
inline constexpr std::array kEncodingNames = {"none", "srgb", "pq"};

// The tightly packed files of a frame in frames.json, each of the frame's render size.
struct RawFiles {
  std::string color;   // RGBA
  std::string motion;  // RG
  std::string depth;   // always floats
  Precision precision = Precision::kHalf;
  Vec2 motion_offset = {0, 0};
};

// Its paths are strings, which take a fifth of the memory.
struct FrameInfo {
  std::string exr;  // empty if `raw` is set
  std::optional<RawFiles> raw;
  std::string reference;  // may be empty
  Size render;
  Size output;
  bool own_render = false;        // the frame gave its size, so its EXR may be larger
  Vec2 jitter = {0, 0};           // pixel i shows the scene at i + 0.5 - jitter
  Vec2 motion_scale = {1, 1};     // previous position = position + vector * motion_scale, in render pixels
  bool has_motion_scale = false;  // if not, Blender's vectors are turned the right way up as they are read
  float pre_exposure = 1;         // positive and finite
  float exposure = 0;             // the engine measures its own if this is unusable
  bool reset = false;
  Encoding encoding = Encoding::kOfClip;
  bool linear = true;  // the clip is HDR, and the frame has no encoding
  float sharpness = 0;
  Matrix world_to_view = {};  // both are zeros unless given
  Matrix view_to_clip = {};
};

struct Clip {
  Path path;
  Size max_render;
  Size output;  // the largest
  bool hdr = true;
  bool depth_inverted = false;
  bool motion_jittered = false;
  std::vector<FrameInfo> frames;      // at least one
  std::vector<std::string> warnings;  // what was ignored or assumed
};

// Reads and checks the description alone; CheckFiles does the rest. `path` may also be the folder that holds
// it.
absl::StatusOr<Clip> LoadClip(const Path& path);

// Fails, naming `field`, unless output / render is from 1 to kMaxRatio on both axes.
absl::Status CheckRatio(const std::string& field, Size render, Size output);

// Every file that the clip is made of.
InputFiles FilesOf(const Clip& clip);

}  // namespace d4r::clip
