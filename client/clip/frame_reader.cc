#include "client/clip/frame_reader.h"

#include <Imath/half.h>

#include <array>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "client/clip/exr.h"
#include "client/clip/status.h"

namespace d4r::clip {
namespace {

struct OpenedExr {
  ExrReader reader;
  std::vector<ExrChannels> layers;
};

// The layers are colour, motion and depth.
absl::StatusOr<OpenedExr> OpenFrame(const FrameInfo& frame) {
  D4R_TRY_ASSIGN(ExrReader reader, ExrReader::Open(frame.exr));
  std::vector<ExrChannels> layers;
  for (const Layer layer : {Layer::kColor, Layer::kMotion, Layer::kDepth}) {
    D4R_TRY_ASSIGN(ExrChannels channels, reader.Find(layer));
    if (frame.own_render ? !frame.render.FitsIn(channels.size) : channels.size != frame.render) {
      return Invalid(frame.exr.string(), ": is ", channels.size.ToString(), ", but the ",
                     frame.own_render ? "frame" : "clip", "'s render size is ", frame.render.ToString());
    }
    layers.push_back(std::move(channels));
  }
  return OpenedExr{std::move(reader), std::move(layers)};
}

absl::StatusOr<OpenedExr> OpenReference(const Clip& clip, const FrameInfo& frame) {
  D4R_TRY_ASSIGN(ExrReader reader, ExrReader::Open(frame.reference));
  D4R_TRY_ASSIGN(ExrChannels color, reader.Find(Layer::kColor));
  if (color.size != clip.output) {
    return Invalid(frame.reference.string(), ": is ", color.size.ToString(),
                   ", but a reference must have the output size, ", clip.output.ToString());
  }
  return OpenedExr{std::move(reader), {std::move(color)}};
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

absl::Status CheckExrFrame(const Clip& clip, const FrameInfo& frame, FileSurvey& survey) {
  D4R_TRY_ASSIGN(const OpenedExr exr, OpenFrame(frame));
  const ExrChannels& color = exr.layers[0];
  const ExrChannels& motion = exr.layers[1];
  if (color.precision == Precision::kFloat || motion.precision == Precision::kFloat) {
    survey.precision = Precision::kFloat;
  }
  const bool from_blender = absl::StrContains(absl::AsciiStrToLower(motion.names[0]), "vector.");
  if (from_blender && !clip.has_motion_scale && survey.warnings.empty()) {
    survey.warnings.push_back(absl::StrCat(
        frame.exr.string(), ": ", motion.names[1], " is read as pointing down, but Blender's Vector pass ",
        "points up; if that is what it holds, add \"motion_scale\": [1, -1] to ", clip.path.string()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<FileSurvey> CheckFiles(const Clip& clip) {
  FileSurvey survey;
  for (const FrameInfo& frame : clip.frames) {
    D4R_TRY(frame.raw ? CheckRawFrame(frame, survey) : CheckExrFrame(clip, frame, survey));
    if (!frame.reference.empty()) D4R_TRY(OpenReference(clip, frame).status());
  }
  return survey;
}

absl::StatusOr<FramePixels> ReadFrame(const FrameInfo& frame) {
  if (frame.raw) return ReadRawFrame(frame);
  D4R_TRY_ASSIGN(OpenedExr exr, OpenFrame(frame));
  D4R_TRY_ASSIGN(std::vector<Picture> pictures, exr.reader.Read(exr.layers, frame.render));
  return FramePixels{std::move(pictures[0]), std::move(pictures[1]), std::move(pictures[2])};
}

absl::StatusOr<Picture> ReadReference(const Clip& clip, const FrameInfo& frame) {
  D4R_TRY_ASSIGN(OpenedExr exr, OpenReference(clip, frame));
  D4R_TRY_ASSIGN(std::vector<Picture> pictures, exr.reader.Read(exr.layers, clip.output));
  return std::move(pictures[0]);
}

}  // namespace d4r::clip
