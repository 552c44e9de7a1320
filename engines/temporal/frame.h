// What a game tells an engine, with NGX's conventions: x right, y down, origin top left.
#pragma once

#include <array>

#include "absl/status/status.h"
#include "kernels/ops/image.h"

namespace d4r {

inline constexpr int kMaxOutputSide = 8192;
inline constexpr int kMaxRatio = 3;

// Fixed for the life of a view.
struct ViewDesc {
  Extent output;
  Extent max_render;
  bool hdr = true;                     // false: colour is 0..1 and perceptually encoded
  bool depth_inverted = false;         // 1 is near
  bool motion_jittered = false;        // vectors include the change of jitter
  bool motion_at_output_size = false;  // and then in output pixels
  bool alpha = false;                  // upscale alpha too; otherwise it is written as 1
};

struct Frame {
  Image color;           // `render` pixels
  Image depth;           // `render` pixels
  Image motion;          // `render` pixels, or the output's if the view says so
  Image exposure_image;  // optional, one pixel; replaces `exposure`
  Image output;
  Extent render;
  // Render pixel i shows the scene at i + 0.5 - jitter.
  std::array<float, 2> jitter = {0, 0};
  // previous position = position + vector * motion_scale, in pixels of the motion image.
  std::array<float, 2> motion_scale = {1, 1};
  // The factor that the colour is already multiplied by. An unusable value counts as 1.
  float pre_exposure = 1;
  // colour * exposure * exposure_scale / pre_exposure is what the game tone-maps. An unusable product (0,
  // not finite, or far from what the picture shows) is replaced by a measured one.
  float exposure = 0;
  float exposure_scale = 1;
  bool reset = false;
};

// InvalidArgument, naming the field. Neither looks at addresses: bounds are the business of whoever owns the
// memory.
absl::Status Validate(const ViewDesc& view);
absl::Status Validate(const ViewDesc& view, const Frame& frame);

}  // namespace d4r
