#include "client/ctl/reports/judge.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "client/ctl/scoring/bilinear.h"
#include "client/ctl/scoring/tone.h"
#include "proto/clip/errors.h"

namespace d4r::ctl {
namespace {

int ShownFrame(const clip::Clip& clip) {
  const int last = static_cast<int>(clip.frames.size()) - 1;
  for (int frame = last; frame >= 0; --frame) {
    if (!clip.frames[frame].reference.empty()) return frame;
  }
  return last;
}

struct Method {
  std::string key;
  clip::Panel panel;
};

}  // namespace

Judge::Judge(const clip::Clip& clip, const std::string& engine, bool with_taau,
             const clip::FrameFolder* other)
    : clip_(clip), other_(other), our_title_("d4r " + engine), shown_frame_(ShownFrame(clip)) {
  if (with_taau) taau_.emplace(clip);
}

bool Judge::Needs(int frame) const {
  return frame == shown_frame_ || !clip_.frames[frame].reference.empty() || (taau_ && frame < shown_frame_);
}

absl::Status Judge::Add(int frame, const clip::FramePixels& input, clip::Picture ours) {
  const clip::FrameInfo& info = clip_.frames[frame];
  clip::Picture taau = taau_ && frame <= shown_frame_ ? taau_->Upscale(info, input) : clip::Picture();
  if (info.reference.empty() && frame != shown_frame_) return absl::OkStatus();

  const clip::ToneCurve curve = CurveOf(info);
  const std::string size = info.output.ToString();
  std::vector<Method> methods;
  methods.push_back(
      {"bilinear", {"Bilinear", size, UpscaleBilinear(input.color, info.jitter, info.output, curve)}});
  if (taau_) methods.push_back({"taau", {"TAAU", size, std::move(taau)}});
  if (other_ != nullptr) {
    D4R_TRY_ASSIGN(clip::Picture theirs, other_->Read(frame));
    methods.push_back({"other", {"Other", size, std::move(theirs)}});
  }
  if (!ours.values.empty()) methods.push_back({"ours", {our_title_, size, std::move(ours)}});

  clip::Picture reference;
  if (!info.reference.empty()) {
    D4R_TRY_ASSIGN(reference, ReadReference(info));
    const clip::Picture toned = curve.Apply(reference);
    FrameScores& scored = scores_.emplace_back(FrameScores{.frame = frame});
    for (auto& [key, panel] : methods) {
      const clip::Scores scores = scorers_[key].Score(frame, curve.Apply(panel.color), toned);
      scored.methods.push_back({key, panel.title, scores});
      panel.caption = absl::StrFormat("%.2f dB   SSIM %.3f", scores.psnr, scores.ssim);
      if (scores.flicker) absl::StrAppendFormat(&panel.caption, "   flicker %.4f", *scores.flicker);
    }
  }

  if (frame == shown_frame_) {
    panels_.push_back({"Input", absl::StrCat(info.render.ToString(), ", frame ", frame), input.color});
    for (Method& method : methods) panels_.push_back(std::move(method.panel));
    if (!info.reference.empty()) panels_.push_back({"Reference", size, std::move(reference)});
  }
  return absl::OkStatus();
}

clip::Canvas Judge::DrawComparison() const {
  const clip::FrameInfo& shown = clip_.frames[shown_frame_];
  return clip::DrawComparison(panels_, shown.output, CurveOf(shown));
}

}  // namespace d4r::ctl
