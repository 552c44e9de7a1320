#include "client/ctl/reports/score_report.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "client/ctl/cli/console.h"
#include "nlohmann/json.hpp"

namespace d4r::ctl {
namespace {

// Of each score, over the frames that have it.
std::vector<MethodScores> MeanOf(const std::vector<FrameScores>& frames) {
  std::vector<MethodScores> means = frames[0].methods;
  const auto count = static_cast<double>(frames.size());
  for (size_t method = 0; method < means.size(); ++method) {
    clip::Scores& mean = means[method].scores = {};
    int flickers = 0;
    double flicker = 0;
    for (const FrameScores& frame : frames) {
      const clip::Scores& scores = frame.methods[method].scores;
      mean.psnr += scores.psnr / count;
      mean.ssim += scores.ssim / count;
      flicker += scores.flicker.value_or(0);
      if (scores.flicker) ++flickers;
    }
    if (flickers > 0) mean.flicker = flicker / flickers;
  }
  return means;
}

Json With(const std::vector<MethodScores>& methods, Json json) {
  for (const auto& [key, title, scores] : methods) {
    json[key] = {{"psnr", Rounded(scores.psnr, 3)},
                 {"ssim", Rounded(scores.ssim, 5)},
                 {"flicker", scores.flicker ? Json(Rounded(*scores.flicker, 6)) : Json()}};
  }
  return json;
}

}  // namespace

void AddScores(const std::vector<FrameScores>& frames, Json& json) {
  json["scores"] = Json::array();
  for (const FrameScores& frame : frames)
    json["scores"].push_back(With(frame.methods, {{"frame", frame.frame}}));
  json["mean"] = frames.empty() ? Json() : With(MeanOf(frames), Json::object());
}

std::string FormatScores(const std::vector<FrameScores>& frames) {
  if (frames.empty()) return "No frame has a reference, so none was scored.\n";
  std::vector<std::vector<std::string>> rows = {{"Frame", "Method", "PSNR", "SSIM", "Flicker"}};
  const auto add = [&](std::string label, const std::vector<MethodScores>& methods) {
    for (const auto& [key, title, scores] : methods) {
      rows.push_back({std::exchange(label, ""), title, absl::StrFormat("%.2f dB", scores.psnr),
                      absl::StrFormat("%.4f", scores.ssim),
                      scores.flicker ? absl::StrFormat("%.4f", *scores.flicker) : "-"});
    }
  };
  for (const FrameScores& frame : frames) add(absl::StrCat(frame.frame), frame.methods);
  if (frames.size() > 1) add("Mean", MeanOf(frames));
  return FormatTable(rows);
}

}  // namespace d4r::ctl
