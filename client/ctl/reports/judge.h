// Compares the engine's frames with the peers' and with the references, as a clip plays.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/ctl/reports/score_report.h"
#include "client/ctl/scoring/canvas.h"
#include "client/ctl/scoring/comparison.h"
#include "client/ctl/scoring/frame_folder.h"
#include "client/ctl/scoring/scores.h"
#include "client/ctl/scoring/taau.h"
#include "proto/clip/clip.h"
#include "proto/clip/frame_reader.h"

namespace d4r::ctl {

class Judge {
 public:
  // `clip` and `other`, which may be null, must outlive it. `engine` is empty if none runs.
  Judge(const clip::Clip& clip, const std::string& engine, bool with_taau, const clip::FrameFolder* other);

  // Whether Add would look at the frame.
  bool Needs(int frame) const;
  // Takes at least the frames that it needs, in order. `ours` is empty if no engine runs.
  absl::Status Add(int frame, const clip::FramePixels& input, clip::Picture ours);

  const std::vector<FrameScores>& scores() const { return scores_; }
  // Of the last frame that has a reference, or else the last of all. Call it once all are added.
  clip::Canvas DrawComparison() const;

 private:
  const clip::Clip& clip_;
  const clip::FrameFolder* other_;
  std::string our_title_;
  int shown_frame_;
  std::optional<clip::Taau> taau_;
  std::map<std::string, clip::Scorer> scorers_;
  std::vector<FrameScores> scores_;
  std::vector<clip::Panel> panels_;
};

}  // namespace d4r::ctl
