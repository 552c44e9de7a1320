// What a game tells an engine, with NGX's conventions: x right, y down, origin top left.
#pragma once

#include <array>

#include "absl/status/status.h"
#include "kernels/base/image.h"

namespace d4r {

inline constexpr int kMaxOutputSide = 8192;
inline constexpr int kMaxRatio = 3;

// Fixed for the life of a view.
struct ViewDesc {
  Extent output;  // the largest
  Extent max_render;
  bool hdr = true;                     // false: colour is 0..1 and perceptually encoded
  bool depth_inverted = false;         // larger is nearer. Either way, depth may be a distance
  bool motion_jittered = false;        // vectors include the change of jitter
  bool motion_at_output_size = false;  // and then in output pixels
  bool alpha = false;                  // upscale alpha too; otherwise it is written as 1

  friend bool operator==(const ViewDesc&, const ViewDesc&) = default;
};

// What a denoising engine knows of the first surface in each pixel. Every image has the frame's `render`
// pixels, jittered as the colour is. Sky may be all zeros.
struct Guides {
  Image diffuse_albedo;   // linear R, G, B from 0 to 1, in any format of colour
  Image specular_albedo;  // likewise: the reflectance at this angle of view
  Image normals;          // unit x, y, z in world or view space; RGBA16F or RGBA32F
  // First channel, 0 to 1. NGX calls it linear: GGX's alpha is its square. Not read if
  // `roughness_in_normals`.
  Image roughness;
  // Optional: how reflections move, in the units and direction of Frame::motion.
  Image specular_motion;
  // Optional, first channel: world units from the surface to what it reflects. Needs both matrices, and is
  // ignored without depth or beside `specular_motion`.
  Image specular_hit_distance;
  // Row-major, for row vectors: view = (x, y, z, 1) * world_to_view, so elements 12 to 14 translate. Without
  // jitter. Read only with `specular_hit_distance`.
  std::array<float, 16> world_to_view = {};
  std::array<float, 16> view_to_clip = {};
  bool roughness_in_normals = false;  // as their fourth channel
};

struct Frame {
  Image color;           // `render` pixels
  Image depth;           // optional, `render` pixels
  Image motion;          // `render` pixels, or the output's if the view says so
  Image exposure_image;  // optional, one pixel; replaces `exposure`
  Image reactive;        // optional, `render` pixels, first channel: the share of the history to drop
  Image output;
  Extent render;
  // Render pixel i shows the scene at i + 0.5 - jitter.
  std::array<float, 2> jitter = {0, 0};
  // previous position = position + vector * motion_scale, in pixels of the motion image.
  std::array<float, 2> motion_scale = {1, 1};
  // The factor that the colour is already multiplied by. An unusable value counts as 1.
  float pre_exposure = 1;
  // colour * exposure * exposure_scale / pre_exposure is what the game tone-maps. An unusable product (0,
  // not finite, or one that shows all black or all white) is replaced by a measured one.
  float exposure = 0;
  float exposure_scale = 1;
  bool reset = false;
  Extent output_size = {};              // 0x0: the view's
  Encoding encoding = Encoding::kNone;  // of colour and output; any other replaces the view's `hdr`
  // Both are brought into 0 to 1.
  float sharpness = 0;
  float reactive_limit = 1;  // larger values of the mask count as this
  Guides guides;             // read only by engines that need them
};

inline Extent OutputSizeOf(const ViewDesc& view, const Frame& frame) {
  return frame.output_size == Extent() ? view.output : frame.output_size;
}

// InvalidArgument, naming the field. None looks at addresses: bounds are the business of whoever owns the
// memory.
absl::Status Validate(const ViewDesc& view);
absl::Status Validate(const ViewDesc& view, const Frame& frame);
// For a frame that has passed Validate. Allocates only for an error.
absl::Status ValidateGuides(const Frame& frame);

}  // namespace d4r
