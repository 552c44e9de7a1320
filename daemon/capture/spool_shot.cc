#include "daemon/capture/spool_shot.h"

#include <cmath>
#include <cstring>

#include "daemon/view/roles.h"
#include "engines/tools/capture/files.h"
#include "kernels/ops/temporal_rules.h"

namespace d4r {
namespace {

// By role.
constexpr std::array<uint8_t, D4R_RING_ROLES> kChannels = {3, 1, 2, 0, 0, 3, 3, 3, 1, 2, 1, 1};

bool IsPositive(float value) { return std::isnormal(value) && value > 0; }

d4r_spool_frame Describe(const ViewDesc& view, const Frame& frame) {
  const Extent motion = SizeOfRole(D4R_RING_MOTION, view, frame);
  const Extent output = OutputSizeOf(view, frame);
  const bool from_image = frame.exposure_image.format != PixelFormat::kNone;
  const float exposure =
      (from_image ? LoadPixel(frame.exposure_image, 0, 0).x : frame.exposure) * frame.exposure_scale;
  const auto ratio = [](int ours, int theirs) {
    return static_cast<float>(ours) / static_cast<float>(theirs);
  };
  d4r_spool_frame header = {
      .magic = D4R_SPOOL_MAGIC,
      .max_output = {view.output.width, view.output.height},
      .output = {output.width, output.height},
      .max_render = {view.max_render.width, view.max_render.height},
      .render = {frame.render.width, frame.render.height},
      .jitter = {frame.jitter[0], frame.jitter[1]},
      .motion_scale = {frame.motion_scale[0] * ratio(frame.render.width, motion.width),
                       frame.motion_scale[1] * ratio(frame.render.height, motion.height)},
      .pre_exposure = IsPositive(frame.pre_exposure) ? frame.pre_exposure : 1,
      .exposure = IsPositive(exposure) ? exposure : 0,
      .encoding = static_cast<uint32_t>(frame.encoding),
      .sharpness = Clamp(frame.sharpness, 0.F, 1.F)};
  if (!view.hdr) header.flags |= D4R_SPOOL_LDR;
  if (view.depth_inverted) header.flags |= D4R_SPOOL_DEPTH_INVERTED;
  if (view.motion_jittered) header.flags |= D4R_SPOOL_MOTION_JITTERED;
  if (frame.reset) header.flags |= D4R_SPOOL_RESET;
  std::ranges::copy(frame.guides.world_to_view, header.world_to_view);
  std::ranges::copy(frame.guides.view_to_clip, header.view_to_clip);
  return header;
}

}  // namespace

SpoolShot::SpoolShot(const ViewDesc& view, const Frame& frame, bool with_guides)
    : view_(view), frame_(frame) {
  if (!with_guides) frame_.guides = {};
  if (frame_.guides.roughness_in_normals) frame_.guides.roughness = {};
}

absl::Status SpoolShot::Enqueue(Stream& stream, capture::Room& room) {
  for (int role = 0; role < D4R_RING_ROLES; ++role) {
    Image* image = &ImageOfRole(role, frame_);
    if (role == D4R_RING_OUTPUT || image->format == PixelFormat::kNone) continue;
    const Extent size = SizeOfRole(role, view_, frame_);
    const uint32_t row_bytes = size.width * BytesPerPixel(image->format);
    D4R_TRY_ASSIGN(const uint8_t* copy,
                   room.Copy(stream, image->address, image->pitch, row_bytes, size.height));
    *image = {AddressOf(copy), row_bytes, image->format};
  }
  return absl::OkStatus();
}

absl::Status SpoolShot::Write(const std::filesystem::path& file) const {
  Frame frame = frame_;
  if (frame.guides.roughness_in_normals) frame.guides.roughness = frame.guides.normals;
  d4r_spool_frame header = Describe(view_, frame);
  const Extent render = frame.render;
  std::string bytes(sizeof header, 0);
  for (int role = 0; role < D4R_RING_ROLES; ++role) {
    const Image* image = &ImageOfRole(role, frame);
    if (kChannels[role] == 0 || image->format == PixelFormat::kNone) continue;
    header.channels[role] = kChannels[role];
    const Extent size = SizeOfRole(role, view_, frame_);
    const bool fourth = role == D4R_RING_ROUGHNESS && frame.guides.roughness_in_normals;
    for (int y = 0; y < render.height; ++y) {
      for (int x = 0; x < render.width; ++x) {
        // Of vectors at the output's size, those that the engine reads.
        Float4 pixel = LoadPixel(*image, MotionIndex(x, render.width, size.width),
                                 MotionIndex(y, render.height, size.height));
        if (role == D4R_RING_REACTIVE) pixel.x = Clamp(pixel.x, 0.F, Clamp(frame.reactive_limit, 0.F, 1.F));
        bytes.append(reinterpret_cast<const char*>(fourth ? &pixel.w : &pixel.x),
                     kChannels[role] * sizeof(float));
      }
    }
  }
  std::memcpy(bytes.data(), &header, sizeof header);
  return WritePrivateFile(file, bytes);
}

}  // namespace d4r
