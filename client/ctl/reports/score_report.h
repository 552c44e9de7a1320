// The scores of a clip, and how they are printed.
#pragma once

#include <string>
#include <vector>

#include "client/ctl/cli/json_output.h"
#include "client/ctl/scoring/scores.h"

namespace d4r::ctl {

struct MethodScores {
  std::string key;    // in JSON
  std::string title;  // for people
  clip::Scores scores;
};

struct FrameScores {
  int frame = 0;
  std::vector<MethodScores> methods;  // the same in every frame; ours, if any, is the last
};

// Sets "scores" and "mean".
void AddScores(const std::vector<FrameScores>& frames, Json& json);

std::string FormatScores(const std::vector<FrameScores>& frames);

}  // namespace d4r::ctl
