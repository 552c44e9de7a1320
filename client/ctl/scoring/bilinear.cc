#include "client/ctl/scoring/bilinear.h"

#include <algorithm>
#include <utility>

#include "client/ctl/scoring/sampling.h"

namespace d4r::clip {

Picture UpscaleBilinear(const Picture& color, Vec2 jitter, Size output, const ToneCurve& curve) {
  const Picture toned = curve.Apply(color);
  const float step_x = static_cast<float>(color.size.width) / output.width;
  const float step_y = static_cast<float>(color.size.height) / output.height;
  Picture large(output, 3);
  for (int y = 0; y < output.height; ++y) {
    for (int x = 0; x < output.width; ++x) {
      std::ranges::copy(
          SampleBilinear<3>(toned, (x + 0.5f) * step_x + jitter[0], (y + 0.5f) * step_y + jitter[1]),
          large.At(x, y));
    }
  }
  return curve.Invert(std::move(large));
}

}  // namespace d4r::clip
