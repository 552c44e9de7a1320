#include "client/ctl/verbs/spool.h"

#include <Imath/half.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/cli/interrupt.h"
#include "client/ctl/cli/json_output.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/clip/exr.h"
#include "proto/spool.h"

namespace d4r::ctl {
namespace {

using clip::FramePixels;
using clip::Picture;

struct Role {
  int index;
  Picture FramePixels::* picture;
  const char* channels;
};

// In the order of the spool.
constexpr Role kRoles[] = {
    {D4R_RING_COLOR, &FramePixels::color, "R G B"},
    {D4R_RING_DEPTH, &FramePixels::depth, "depth.Z"},
    {D4R_RING_MOTION, &FramePixels::motion, "motion.X motion.Y"},
    {D4R_RING_DIFFUSE_ALBEDO, &FramePixels::diffuse_albedo, "albedo.R albedo.G albedo.B"},
    {D4R_RING_SPECULAR_ALBEDO, &FramePixels::specular_albedo, "specular.R specular.G specular.B"},
    {D4R_RING_NORMALS, &FramePixels::normals, "normal.X normal.Y normal.Z"},
    {D4R_RING_ROUGHNESS, &FramePixels::roughness, "roughness.Y"},
    {D4R_RING_SPECULAR_MOTION, &FramePixels::specular_motion, "specular_motion.X specular_motion.Y"},
    {D4R_RING_SPECULAR_HIT_DISTANCE, &FramePixels::specular_hit_distance, "specular_hit_distance.Z"},
    {D4R_RING_REACTIVE, &FramePixels::reactive, "reactive.Y"}};

constexpr uint64_t kMaxSpoolBytes = uint64_t{8} << 30;

absl::StatusOr<FramePixels> ReadSpool(const clip::Path& file, d4r_spool_frame& header) {
  D4R_TRY_ASSIGN(const std::string bytes, ReadFile(file, kMaxSpoolBytes));
  absl::Status bad = clip::Invalid(file.string(), ": is cut short, or from another version of d4rd");
  if (bytes.size() < sizeof header) return bad;
  std::memcpy(&header, bytes.data(), sizeof header);
  const clip::Size size = {header.render[0], header.render[1]};
  if (header.magic != D4R_SPOOL_MAGIC || header.encoding >= clip::kEncodingNames.size() ||
      !clip::Size{1, 1}.FitsIn(size) || !size.FitsIn({clip::kMaxSide, clip::kMaxSide}))
    return bad;
  FramePixels pixels;
  size_t next = sizeof header;
  for (const Role& role : kRoles) {
    const size_t length = size.pixels() * header.channels[role.index] * sizeof(float);
    if (length > bytes.size() - next) return bad;
    if (length == 0) continue;
    Picture& picture = pixels.*role.picture = Picture(size, header.channels[role.index]);
    std::memcpy(picture.values.data(), &bytes[next], length);
    next += length;
  }
  return pixels;
}

// The least that loses nothing.
clip::Precision PrecisionOf(const Picture& picture) {
  const auto fits = [](float value) {
    return std::isnan(value) || imath_half_to_float(imath_float_to_half(value)) == value;
  };
  return std::ranges::all_of(picture.values, fits) ? clip::Precision::kHalf : clip::Precision::kFloat;
}

absl::Status WriteFrame(const clip::Path& file, const FramePixels& pixels) {
  std::vector<clip::ExrLayer> layers;
  for (const Role& role : kRoles) {
    const Picture& picture = pixels.*role.picture;
    if (!picture.values.empty())
      layers.push_back({&picture, absl::StrSplit(role.channels, ' '), PrecisionOf(picture)});
  }
  // Under both names, so that every engine can play it.
  if (!pixels.normals.values.empty())
    layers.push_back({&pixels.color, {"noisy.R", "noisy.G", "noisy.B"}, PrecisionOf(pixels.color)});
  return clip::WriteExr(file, layers, {.readers = Readers::kOwner});
}

// A clip has one scale for all frames.
void Rescale(FramePixels& pixels, const float (&from)[2], clip::Vec2 to) {
  for (Picture* vectors : {&pixels.motion, &pixels.specular_motion}) {
    for (size_t i = 0; i < vectors->values.size(); ++i) vectors->values[i] *= from[i % 2] / to[i % 2];
  }
}

Json Describe(const d4r_spool_frame& header, const std::string& file) {
  Json frame = {{"file", file}, {"jitter", header.jitter}};
  if (!std::ranges::equal(header.render, header.max_render)) frame["render"] = header.render;
  if (!std::ranges::equal(header.output, header.max_output)) frame["output"] = header.output;
  if (header.encoding != 0) frame["encoding"] = clip::kEncodingNames[header.encoding];
  if (header.sharpness != 0) frame["sharpness"] = header.sharpness;
  if ((header.flags & D4R_SPOOL_RESET) != 0) frame["reset"] = true;
  if (header.pre_exposure != 1) frame["pre_exposure"] = header.pre_exposure;
  if (header.exposure != 0) frame["exposure"] = header.exposure;
  if (header.channels[D4R_RING_SPECULAR_HIT_DISTANCE] != 0) {
    frame["world_to_view"] = header.world_to_view;
    frame["view_to_clip"] = header.view_to_clip;
  }
  return frame;
}

}  // namespace

absl::Status WriteClipFromSpool(const clip::Path& folder, int frames) {
  std::error_code ignored;
  D4R_TRY(MakeFolder(folder / "frames", Readers::kOwner));
  Json description;
  clip::Vec2 scale = {};
  ProgressBar progress("Writing", frames);
  for (int index = 0; index < frames; ++index) {
    D4R_TRY(CheckInterrupt());
    const clip::Path spool = folder / absl::StrCat(index, ".spool");
    d4r_spool_frame header = {};
    D4R_TRY_ASSIGN(FramePixels pixels, ReadSpool(spool, header));
    if (index == 0) {
      std::ranges::transform(header.motion_scale, scale.begin(),
                             [](float own) { return std::abs(own) > 1e-20F ? own : 1; });
      description = {{"d4r_format", clip::kClipFormat},
                     {"render", header.max_render},
                     {"output", header.max_output},
                     {"hdr", (header.flags & D4R_SPOOL_LDR) == 0},
                     {"depth_inverted", (header.flags & D4R_SPOOL_DEPTH_INVERTED) != 0},
                     {"motion_jittered", (header.flags & D4R_SPOOL_MOTION_JITTERED) != 0},
                     {"motion_scale", scale}};
    }
    Rescale(pixels, header.motion_scale, scale);
    const std::string file = absl::StrFormat("frames/%04d.exr", index);
    D4R_TRY(WriteFrame(folder / file, pixels));
    description["frames"].push_back(Describe(header, file));
    std::filesystem::remove(spool, ignored);
    progress.Step();
  }
  return WriteFile(folder / "clip.json", FormatJson(description), Readers::kOwner);
}

absl::Status SpoolClip(const clip::Clip& clip, clip::Inputs inputs, clip::Precision precision,
                       std::FILE* to) {
  for (size_t index = 0; index < clip.frames.size() && std::ferror(to) == 0; ++index) {
    const clip::FrameInfo& info = clip.frames[index];
    D4R_TRY_ASSIGN(const FramePixels pixels, ReadFrame(info, inputs));
    d4r_spool_frame header = {.magic = D4R_SPOOL_MAGIC,
                              .max_output = {clip.output.width, clip.output.height},
                              .output = {info.output.width, info.output.height},
                              .max_render = {clip.max_render.width, clip.max_render.height},
                              .render = {info.render.width, info.render.height},
                              .jitter = {info.jitter[0], info.jitter[1]},
                              .motion_scale = {info.motion_scale[0], info.motion_scale[1]},
                              .pre_exposure = info.pre_exposure,
                              .exposure = info.exposure,
                              .encoding = static_cast<uint32_t>(info.encoding),
                              .sharpness = info.sharpness};
    if (!clip.hdr) header.flags |= D4R_SPOOL_LDR;
    if (clip.depth_inverted) header.flags |= D4R_SPOOL_DEPTH_INVERTED;
    if (clip.motion_jittered) header.flags |= D4R_SPOOL_MOTION_JITTERED;
    if (info.reset) header.flags |= D4R_SPOOL_RESET;
    if (precision == clip::Precision::kHalf) header.flags |= D4R_SPOOL_HALVES;
    if (index + 1 == clip.frames.size()) header.flags |= D4R_SPOOL_LAST;
    std::ranges::copy(info.world_to_view, header.world_to_view);
    std::ranges::copy(info.view_to_clip, header.view_to_clip);
    for (const Role& role : kRoles) header.channels[role.index] = (pixels.*role.picture).channels;
    std::fwrite(&header, sizeof header, 1, to);
    for (const Role& role : kRoles) {
      const std::vector<float>& values = (pixels.*role.picture).values;
      if (!values.empty()) std::fwrite(values.data(), sizeof(float), values.size(), to);
    }
  }
  return absl::OkStatus();
}

}  // namespace d4r::ctl
