// How close pictures are to their references. All take pictures of one shape, after a ToneCurve.
#pragma once

#include <optional>

#include "proto/clip/picture.h"

namespace d4r::clip {

// What equal pictures score, in place of infinity.
inline constexpr double kMaxPsnr = 100;

// In dB, over all values, with a peak of 1.
double Psnr(const Picture& picture, const Picture& reference);

// The mean over the channels and over every whole 11x11 Gaussian window (sigma 1.5). The window shrinks to
// fit a smaller picture.
double Ssim(const Picture& picture, const Picture& reference);

struct Scores {
  double psnr = 0;
  double ssim = 0;
  // The RMS of the change in (picture - reference) since the frame before: change on the screen that the
  // scene does not have. Absent unless that frame was scored too.
  std::optional<double> flicker;
};

// Scores the frames of one method, in order.
class Scorer {
 public:
  Scores Score(int frame, const Picture& picture, const Picture& reference);

 private:
  std::optional<int> last_frame_;
  Picture last_error_;
};

}  // namespace d4r::clip
