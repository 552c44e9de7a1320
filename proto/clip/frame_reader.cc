#include "proto/clip/frame_reader.h"

#include <Imath/half.h>

#include <array>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "proto/clip/errors.h"
#include "proto/clip/exr.h"

namespace d4r::clip {
namespace {

struct OpenedExr {
  ExrReader reader;
  std::vector<ExrChannels> layers;
  std::vector<Picture FramePixels::*> places;  // of a frame's layers
  std::vector<std::string> doubts;
};

struct Wanted {
  Layer layer;
  Picture FramePixels::* place;
  bool optional = false;
};

// Colour and motion come first.
std::vector<Wanted> LayersOf(Inputs inputs) {
  std::vector<Wanted> layers = {{Layer::kColor, &FramePixels::color},
                                {Layer::kMotion, &FramePixels::motion},
                                {Layer::kDepth, &FramePixels::depth, true},
                                {Layer::kReactive, &FramePixels::reactive, true}};
  if (inputs == Inputs::kClean) return layers;
  layers[0].layer = Layer::kNoisy;
  layers.insert(layers.end(), {{Layer::kDiffuseAlbedo, &FramePixels::diffuse_albedo},
                               {Layer::kSpecularAlbedo, &FramePixels::specular_albedo},
                               {Layer::kNormals, &FramePixels::normals},
                               {Layer::kRoughness, &FramePixels::roughness},
                               {Layer::kSpecularMotion, &FramePixels::specular_motion, true},
                               {Layer::kSpecularHitDistance, &FramePixels::specular_hit_distance, true}});
  return layers;
}

// Names all that is missing at once, since a clip that was not made for denoising lacks much.
absl::Status CheckForDenoising(const ExrReader& reader, const FrameInfo& frame) {
  std::vector<const char*> missing;
  for (const Wanted& wanted : LayersOf(Inputs::kNoisyWithGuides)) {
    if (!wanted.optional && !reader.Has(wanted.layer)) missing.push_back(ChannelsOf(wanted.layer));
  }
  if (!missing.empty()) {
    return Invalid(frame.exr, ": lacks what a denoising engine needs: ", absl::StrJoin(missing, "; "));
  }
  if (reader.Has(Layer::kSpecularHitDistance) &&
      (frame.world_to_view == Matrix{} || frame.view_to_clip == Matrix{})) {
    return Invalid(frame.exr,
                   ": has specular_hit_distance, so its frame needs world_to_view and view_to_clip");
  }
  return absl::OkStatus();
}

absl::Status RefuseRawGuides(const FrameInfo& frame, Inputs inputs) {
  if (!frame.raw || inputs == Inputs::kClean) return absl::OkStatus();
  return Invalid(
      "frames.json has no place for the guides that a denoising engine needs: albedo, specular, normal and "
      "roughness");
}

// Adds the layer, if its picture is of that size or, with `or_larger`, holds it.
absl::StatusOr<bool> AddIfItFits(Layer layer, Size size, bool or_larger, OpenedExr& exr) {
  D4R_TRY_ASSIGN(ExrChannels found, exr.reader.Find(layer));
  const auto fits = [&](const Rectangle& area) {
    return or_larger ? size.FitsIn(area.size) : size == area.size;
  };
  const Rectangle& stored = found.stored;
  Rectangle& window = found.window;
  if (!fits(window) && fits(stored)) {
    exr.doubts.push_back(absl::StrCat("displays ", window.size.ToString(),
                                      " pixels, which is not the clip's size; ",
                                      "all that it stores is read instead"));
    window = stored;
  }
  if (window.x < stored.x || window.y < stored.y || window.x + size.width > stored.x + stored.size.width ||
      window.y + size.height > stored.y + stored.size.height) {
    exr.doubts.emplace_back("stores only a part of its display window; the rest is read as zeros");
  }
  const bool fitted = fits(window);
  exr.layers.push_back(std::move(found));
  return fitted;
}

absl::StatusOr<OpenedExr> OpenExr(const Path& file) {
  D4R_TRY_ASSIGN(ExrReader reader, ExrReader::Open(file));
  std::vector<std::string> doubts = reader.Doubts();
  return OpenedExr{.reader = std::move(reader), .doubts = std::move(doubts)};
}

absl::StatusOr<OpenedExr> OpenFrame(const FrameInfo& frame, Inputs inputs) {
  D4R_TRY_ASSIGN(OpenedExr exr, OpenExr(frame.exr));
  if (inputs == Inputs::kNoisyWithGuides) D4R_TRY(CheckForDenoising(exr.reader, frame));
  for (const auto& [layer, place, optional] : LayersOf(inputs)) {
    if (optional && !exr.reader.Has(layer)) continue;
    D4R_TRY_ASSIGN(const bool fits, AddIfItFits(layer, frame.render, frame.own_render, exr));
    if (!fits) {
      return Invalid(frame.exr, ": is ", exr.layers.back().window.size.ToString(), ", but the ",
                     frame.own_render ? "frame" : "clip", "'s render size is ", frame.render.ToString());
    }
    exr.places.push_back(place);
  }
  return exr;
}

absl::StatusOr<OpenedExr> OpenResult(const Path& file, const FrameInfo& frame) {
  D4R_TRY_ASSIGN(OpenedExr exr, OpenExr(file));
  D4R_TRY_ASSIGN(const bool fits, AddIfItFits(Layer::kColor, frame.output, /*or_larger=*/false, exr));
  if (fits) return exr;
  return Invalid(file.string(), ": is ", exr.layers[0].window.size.ToString(), ", but ",
                 file == frame.reference ? "a reference" : "a result", " must have the output size, ",
                 frame.output.ToString());
}

// Primaries cannot be changed in values that are encoded.
absl::StatusOr<std::vector<Picture>> ReadLayers(OpenedExr& exr, const FrameInfo& frame, Size size) {
  D4R_TRY_ASSIGN(std::vector<Picture> pictures, exr.reader.Read(exr.layers, size));
  for (size_t i = 0; i < pictures.size() && frame.linear; ++i)
    pictures[i] = Convert(std::move(pictures[i]), exr.layers[i].primaries, kRec709);
  return pictures;
}

bool HasVectorPass(const OpenedExr& exr) {
  const std::string name = absl::AsciiStrToLower(exr.layers[1].names[0]);
  return absl::EndsWith(name.substr(0, name.size() - 2), "vector");
}

// Blender's y points up.
bool TurnsMotion(const OpenedExr& exr, const FrameInfo& frame) {
  return !frame.has_motion_scale && HasVectorPass(exr) && exr.reader.IsBlenders();
}

struct RawImage {
  Path path;
  Size size;
  int stored_channels;
  int used_channels;
  Precision precision;

  size_t value_bytes() const { return precision == Precision::kHalf ? 2 : 4; }
  size_t bytes() const { return size.pixels() * stored_channels * value_bytes(); }
};

// Colour, motion and depth.
std::array<RawImage, 3> RawImagesOf(const FrameInfo& frame) {
  const RawFiles& raw = *frame.raw;
  return {RawImage{raw.color, frame.render, 4, 3, raw.precision},
          RawImage{raw.motion, frame.render, 2, 2, raw.precision},
          RawImage{raw.depth, frame.render, 1, 1, Precision::kFloat}};
}

absl::Status CheckRawSize(const RawImage& image, uint64_t bytes) {
  if (bytes == image.bytes()) return absl::OkStatus();
  return Invalid(image.path.string(), ": has ", bytes, " bytes, but ", image.size.ToString(), " pixels of ",
                 image.stored_channels, " x ", image.value_bytes() * 8, " bits take ", image.bytes());
}

absl::StatusOr<Picture> ReadRaw(const RawImage& image) {
  D4R_TRY_ASSIGN(const std::string bytes, ReadFile(image.path, image.bytes()));
  D4R_TRY(CheckRawSize(image, bytes.size()));
  Picture picture(image.size, image.used_channels);
  for (size_t pixel = 0; pixel < image.size.pixels(); ++pixel) {
    for (int c = 0; c < image.used_channels; ++c) {
      const char* stored = &bytes[(pixel * image.stored_channels + c) * image.value_bytes()];
      float& value = picture.values[pixel * image.used_channels + c];
      if (image.precision == Precision::kFloat) {
        std::memcpy(&value, stored, sizeof(value));
      } else {
        uint16_t bits = 0;
        std::memcpy(&bits, stored, sizeof(bits));
        value = imath_half_to_float(bits);
      }
    }
  }
  return picture;
}

absl::StatusOr<FramePixels> ReadRawFrame(const FrameInfo& frame) {
  const auto [color, motion, depth] = RawImagesOf(frame);
  FramePixels pixels;
  D4R_TRY_ASSIGN(pixels.color, ReadRaw(color));
  D4R_TRY_ASSIGN(pixels.motion, ReadRaw(motion));
  D4R_TRY_ASSIGN(pixels.depth, ReadRaw(depth));
  std::vector<float>& vectors = pixels.motion.values;
  for (size_t i = 0; i < vectors.size(); ++i) vectors[i] += frame.raw->motion_offset[i % 2];
  return pixels;
}

absl::Status CheckRawFrame(const FrameInfo& frame, FileSurvey& survey) {
  for (const RawImage& image : RawImagesOf(frame)) {
    D4R_TRY_ASSIGN(const uint64_t bytes, ReadableFileSize(image.path));
    D4R_TRY(CheckRawSize(image, bytes));
  }
  if (frame.raw->precision == Precision::kFloat) survey.precision = Precision::kFloat;
  return absl::OkStatus();
}

// Returns the primaries of its colour.
absl::StatusOr<Primaries> CheckExrFrame(const Clip& clip, const FrameInfo& frame, Inputs inputs,
                                        FileSurvey& survey) {
  D4R_TRY_ASSIGN(const OpenedExr exr, OpenFrame(frame, inputs));
  survey.has_reflection_guides |=
      inputs == Inputs::kNoisyWithGuides &&
      (exr.reader.Has(Layer::kSpecularMotion) || exr.reader.Has(Layer::kSpecularHitDistance));
  survey.has_reactive |= exr.reader.Has(Layer::kReactive);
  for (const std::string& doubt : exr.doubts) survey.WarnOnce(frame.exr, doubt);
  if (!exr.reader.Has(Layer::kDepth)) {
    survey.lacks_depth = true;
    survey.WarnOnce(frame.exr, "has no depth.Z, so it is upscaled without depth");
  }
  const ExrChannels& color = exr.layers[0];
  const ExrChannels& motion = exr.layers[1];
  if (color.precision == Precision::kFloat || motion.precision == Precision::kFloat) {
    survey.precision = Precision::kFloat;
  }
  survey.turns_motion |= TurnsMotion(exr, frame);
  if (HasVectorPass(exr) && !exr.reader.IsBlenders() && !frame.has_motion_scale) {
    survey.WarnOnce(
        frame.exr,
        absl::StrCat(motion.names[1], " is read as pointing down, since the file does not say ",
                     "that Blender wrote it; if it is Blender's pass, add \"motion_scale\": [1, -1] to ",
                     clip.path.string()));
  }
  if (HasVectorPass(exr) && exr.reader.IsBlenders() && exr.reader.Has(Layer::kDepth) && clip.depth_inverted)
    survey.WarnOnce(frame.exr,
                    "Blender's Depth pass is a distance, but the clip has \"depth_inverted\": true");
  return color.primaries;
}

absl::StatusOr<Primaries> CheckFrame(const Clip& clip, const FrameInfo& frame, Inputs inputs,
                                     FileSurvey& survey) {
  D4R_TRY(RefuseRawGuides(frame, inputs));
  if (!frame.raw) return CheckExrFrame(clip, frame, inputs, survey);
  D4R_TRY(CheckRawFrame(frame, survey));
  return kRec709;
}

absl::Status CheckResultAgainst(const Primaries& frames_own, const Path& file, const FrameInfo& frame,
                                FileSurvey& survey) {
  D4R_TRY_ASSIGN(const OpenedExr exr, OpenResult(file, frame));
  for (const std::string& doubt : exr.doubts) survey.WarnOnce(file, doubt);
  // A tool that ignores primaries drops them too.
  if (!AreSame(exr.layers[0].primaries, frames_own)) {
    survey.WarnOnce(file,
                    absl::StrCat("has other primaries than its frame; ",
                                 frame.linear ? "each is read in its own, or in Rec. 709 if it states none"
                                              : "their encoded values are compared as they are"));
  }
  return absl::OkStatus();
}

}  // namespace

void FileSurvey::WarnOnce(const Path& file, const std::string& cause) {
  constexpr size_t kMaxWarnings = 100;
  if (causes.size() < kMaxWarnings && causes.insert(cause).second)
    warnings.push_back(file.string() + ": " + cause);
}

absl::StatusOr<FileSurvey> CheckFiles(const Clip& clip, Inputs inputs) {
  FileSurvey survey;
  for (const FrameInfo& frame : clip.frames) {
    D4R_TRY_ASSIGN(const Primaries primaries, CheckFrame(clip, frame, inputs, survey));
    if (!frame.reference.empty()) D4R_TRY(CheckResultAgainst(primaries, frame.reference, frame, survey));
  }
  return survey;
}

absl::StatusOr<FramePixels> ReadFrame(const FrameInfo& frame, Inputs inputs) {
  D4R_TRY(RefuseRawGuides(frame, inputs));
  if (frame.raw) return ReadRawFrame(frame);
  D4R_TRY_ASSIGN(OpenedExr exr, OpenFrame(frame, inputs));
  D4R_TRY_ASSIGN(std::vector<Picture> pictures, ReadLayers(exr, frame, frame.render));
  FramePixels pixels = {.primaries = exr.layers[0].primaries};
  for (size_t i = 0; i < pictures.size(); ++i) pixels.*exr.places[i] = std::move(pictures[i]);
  if (!TurnsMotion(exr, frame)) return pixels;
  for (Picture* vectors : {&pixels.motion, &pixels.specular_motion}) {
    for (size_t i = 1; i < vectors->values.size(); i += 2) vectors->values[i] = -vectors->values[i];
  }
  return pixels;
}

absl::StatusOr<Picture> ReadResult(const Path& file, const FrameInfo& frame) {
  D4R_TRY_ASSIGN(OpenedExr exr, OpenResult(file, frame));
  D4R_TRY_ASSIGN(std::vector<Picture> pictures, ReadLayers(exr, frame, frame.output));
  return std::move(pictures[0]);
}

absl::Status CheckResult(const Path& file, const FrameInfo& frame, FileSurvey& survey) {
  if (frame.raw) return CheckResultAgainst(kRec709, file, frame, survey);
  D4R_TRY_ASSIGN(const ExrReader reader, ExrReader::Open(frame.exr));
  D4R_TRY_ASSIGN(const ExrChannels color,
                 reader.Find(reader.Has(Layer::kColor) ? Layer::kColor : Layer::kNoisy));
  return CheckResultAgainst(color.primaries, file, frame, survey);
}

}  // namespace d4r::clip
