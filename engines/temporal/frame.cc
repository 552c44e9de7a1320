#include "engines/temporal/frame.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string>

#include "absl/strings/str_cat.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

using enum PixelFormat;

std::string Describe(Extent size) { return absl::StrCat(size.width, "x", size.height); }

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

absl::Status ValidateRender(const char* field, Extent render, Extent output) {
  if (render.width <= 0 || render.height <= 0) return Invalid(field, " ", Describe(render), " is empty");
  if (render.width > output.width || render.height > output.height) {
    return Invalid(field, " ", Describe(render), " is larger than the output, ", Describe(output));
  }
  // Rounds down, as games do: a third of 2560 is 853.
  if (render.width < output.width / kMaxRatio || render.height < output.height / kMaxRatio) {
    return Invalid(field, " ", Describe(render), " is under a third of the output, ", Describe(output),
                   "; the ratio must be from 1 to ", kMaxRatio);
  }
  return absl::OkStatus();
}

absl::Status ValidateImage(const char* field, const Image& image, int width,
                           std::initializer_list<PixelFormat> formats, const char* format_names) {
  if (image.format == kNone) return Invalid(field, " is missing");
  if (std::ranges::find(formats, image.format) == formats.end()) {
    return Invalid(field, " format must be ", format_names);
  }
  const auto row_bytes = static_cast<uint32_t>(width * BytesPerPixel(image.format));
  if (image.pitch < row_bytes) {
    return Invalid(field, " pitch ", image.pitch, " is less than a row of ", row_bytes, " bytes");
  }
  return absl::OkStatus();
}

absl::Status ValidateColor(const char* field, const Image& image, int width) {
  return ValidateImage(field, image, width,
                       {kRgba16F, kRgba32F, kR11G11B10F, kRgb10A2, kRgba8, kBgra8, kRgb9E5},
                       "RGBA16F, RGBA32F, R11G11B10F, RGB10A2, RGBA8, BGRA8 or RGB9E5");
}

absl::Status ValidateMotion(const char* field, const Image& image, int width) {
  return ValidateImage(field, image, width, {kRg16F, kRg32F, kRgba16F, kRgba32F},
                       "RG16F, RG32F, RGBA16F or RGBA32F");
}

absl::Status ValidateFloats(const char* field, const Image& image, int width) {
  return ValidateImage(field, image, width, {kR32F, kR16F, kRg16F, kRg32F, kRgba16F, kRgba32F},
                       "of 16-bit or 32-bit floats");
}

absl::Status ValidateMatrix(const char* field, const std::array<float, 16>& matrix) {
  if (std::ranges::all_of(matrix, [](float element) { return element == 0; })) {
    return Invalid(field, " is missing; specular_hit_distance needs it");
  }
  if (!std::ranges::all_of(matrix, [](float element) { return std::isfinite(element); })) {
    return Invalid(field, " is not finite");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Validate(const ViewDesc& view) {
  const Extent output = view.output;
  if (output.width <= 0 || output.height <= 0) return Invalid("output size ", Describe(output), " is empty");
  if (output.width > kMaxOutputSide || output.height > kMaxOutputSide) {
    return Invalid("output size ", Describe(output), " is above the limit of ", kMaxOutputSide, " a side");
  }
  return ValidateRender("render size", view.max_render, output);
}

absl::Status Validate(const ViewDesc& view, const Frame& frame) {
  const Extent output = OutputSizeOf(view, frame);
  if (output.width > view.output.width || output.height > view.output.height) {
    return Invalid("output size ", Describe(output), " is larger than the view's, ", Describe(view.output));
  }
  D4R_TRY(ValidateRender("render size", frame.render, output));
  if (frame.render.width > view.max_render.width || frame.render.height > view.max_render.height) {
    return Invalid("render size ", Describe(frame.render), " is larger than the view's maximum, ",
                   Describe(view.max_render));
  }
  D4R_TRY(ValidateColor("color", frame.color, frame.render.width));
  D4R_TRY(ValidateColor("output", frame.output, output.width));
  if (frame.depth.format != kNone) {
    D4R_TRY(ValidateImage("depth", frame.depth, frame.render.width, {kR32F, kR16F, kR16Unorm, kR24UnormX8},
                          "R32F, R16F, R16 unorm or R24X8 unorm"));
  }
  if (frame.reactive.format != kNone) {
    D4R_TRY(ValidateImage("reactive", frame.reactive, frame.render.width,
                          {kR8Unorm, kR16Unorm, kRgba8, kR32F, kR16F, kRg16F, kRg32F, kRgba16F, kRgba32F},
                          "R8 unorm, R16 unorm, RGBA8, or of 16-bit or 32-bit floats"));
  }
  if (frame.encoding > Encoding::kPq)
    return Invalid("encoding ", static_cast<uint32_t>(frame.encoding), " is unknown");
  const Extent motion = view.motion_at_output_size ? output : frame.render;
  D4R_TRY(ValidateMotion("motion", frame.motion, motion.width));
  if (frame.exposure_image.format != kNone) {
    D4R_TRY(ValidateFloats("exposure", frame.exposure_image, 0));
  }
  for (int axis = 0; axis < 2; ++axis) {
    if (!(std::abs(frame.jitter[axis]) <= 1)) {
      return Invalid("jitter ", frame.jitter[axis], " is not within one render pixel");
    }
    if (!std::isfinite(frame.motion_scale[axis])) return Invalid("motion_scale is not finite");
  }
  return absl::OkStatus();
}

absl::Status ValidateGuides(const Frame& frame) {
  const Guides& guides = frame.guides;
  const int width = frame.render.width;
  D4R_TRY(ValidateColor("diffuse_albedo", guides.diffuse_albedo, width));
  D4R_TRY(ValidateColor("specular_albedo", guides.specular_albedo, width));
  D4R_TRY(ValidateImage("normals", guides.normals, width, {kRgba16F, kRgba32F}, "RGBA16F or RGBA32F"));
  if (!guides.roughness_in_normals) {
    D4R_TRY(ValidateImage("roughness", guides.roughness, width,
                          {kR32F, kR16F, kRg16F, kRg32F, kRgba16F, kRgba32F, kR16Unorm, kRgba8},
                          "of 16-bit or 32-bit floats, R16 unorm or RGBA8"));
  }
  if (guides.specular_motion.format != kNone) {
    D4R_TRY(ValidateMotion("specular_motion", guides.specular_motion, width));
  }
  if (guides.specular_hit_distance.format == kNone) return absl::OkStatus();
  D4R_TRY(ValidateFloats("specular_hit_distance", guides.specular_hit_distance, width));
  D4R_TRY(ValidateMatrix("world_to_view", guides.world_to_view));
  return ValidateMatrix("view_to_clip", guides.view_to_clip);
}

}  // namespace d4r
