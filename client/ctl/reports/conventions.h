// Says when a clip does better with its jitter or motion negated or scaled.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/ctl/cli/json_output.h"
#include "client/ctl/reports/score_report.h"
#include "client/ctl/scoring/alignment.h"

namespace d4r::ctl {

struct BetterConventions {
  clip::Correction correction;
  std::optional<double> gain_db;  // if the engine was tried with it
  std::string warning;
};

// Upscales one frame after another.
using Upscaler =
    std::function<absl::StatusOr<clip::Picture>(const clip::FrameInfo&, const clip::FramePixels&)>;

// Looks at how the frames line up, which is cheap. Only if that finds something does it play the end of the
// clip again through `upscale`, which gave `scores`, to see whether they rise. `upscale` may be null.
absl::StatusOr<std::optional<BetterConventions>> CheckConventions(const clip::Clip& clip, clip::Inputs inputs,
                                                                  const clip::FileSurvey& survey,
                                                                  const std::vector<FrameScores>& scores,
                                                                  const Upscaler& upscale);

Json ToJson(const std::optional<BetterConventions>& better);

}  // namespace d4r::ctl
