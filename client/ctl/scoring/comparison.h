// One frame by several methods, side by side.
#pragma once

#include <string>
#include <vector>

#include "client/ctl/scoring/canvas.h"
#include "client/ctl/scoring/tone.h"
#include "proto/clip/picture.h"

namespace d4r::clip {

struct Panel {
  std::string title;
  std::string caption;
  Picture color;  // of any size; it stands for the whole frame
};

// A labelled column for each panel: the whole frame, then enlarged crops of the places where the last panel
// has the most detail. All are shown on `curve`, with one more gain if the scene is very dark or bright.
Canvas DrawComparison(const std::vector<Panel>& panels, Size output, ToneCurve curve);

}  // namespace d4r::clip
