#include "client/ctl/reports/result_folder.h"

#include "absl/strings/str_format.h"
#include "client/ctl/scoring/png.h"
#include "client/ctl/scoring/tone.h"
#include "proto/clip/errors.h"
#include "proto/clip/exr.h"

namespace d4r::ctl {
namespace {

constexpr char kSoftware[] = "d4rctl upscale";

// Release 0.1 did not name itself in its results. They are bare colour, beside a compare.png.
bool IsOthersExr(const clip::Path& file, bool beside_comparison) {
  if (!clip::IsExr(file)) return false;
  const absl::StatusOr<clip::ExrReader> exr = clip::ExrReader::Open(file);
  if (!exr.ok()) return true;
  const std::string software = exr->Software();
  return software != kSoftware &&
         !(beside_comparison && software.empty() && exr->ListChannels() == "B, G, R");
}

}  // namespace

clip::Path ResultFolder::FramePath(int frame, const char* extension) const {
  return path_ / absl::StrFormat("%04d.%s", frame, extension);
}

absl::Status ResultFolder::Check(int frames, const InputFiles& inputs,
                                 std::vector<std::string>& warnings) const {
  D4R_TRY(inputs.CheckOutputFolder(path_));
  const auto check = [&](const clip::Path& file, const auto& is_others) -> absl::Status {
    if (!IdOf(file)) return absl::OkStatus();
    D4R_TRY(inputs.CheckOutput(file));
    if (!is_others(file)) return absl::OkStatus();
    return clip::Invalid(file.string(), ": is a picture that upscale did not write; choose another folder");
  };
  const bool has_comparison = IdOf(PicturePath()).has_value();
  for (int frame = 0; frame < frames; ++frame) {
    D4R_TRY(
        check(FramePath(frame, "exr"), [&](const auto& file) { return IsOthersExr(file, has_comparison); }));
    if (with_png_) D4R_TRY(check(FramePath(frame, "png"), clip::IsOthersPng));
  }
  const bool has_results = clip::IsExr(FramePath(0, "exr"));
  D4R_TRY(check(PicturePath(), [&](const auto& file) { return !has_results && clip::IsOthersPng(file); }));

  for (const clip::Path& left : {FramePath(frames, "exr"), FramePath(with_png_ ? frames : 0, "png")}) {
    if (IdOf(left)) warnings.push_back(left.string() + " and any later frames are not from this run");
  }
  return absl::OkStatus();
}

absl::Status ResultFolder::Make() const {
  D4R_TRY(MakeFolder(path_));
  return FileDraft::Open(PicturePath()).status();
}

absl::Status ResultFolder::WriteFrame(int frame, const clip::FrameInfo& info, const clip::Picture& color,
                                      const clip::Primaries& primaries, clip::Precision precision) const {
  const bool converts = info.linear && !clip::AreSame(primaries, clip::kRec709);
  const clip::Picture converted = converts ? Convert(color, clip::kRec709, primaries) : clip::Picture();
  D4R_TRY(clip::WriteExr(FramePath(frame, "exr"),
                         {{converts ? &converted : &color, {"R", "G", "B"}, precision}},
                         {.primaries = primaries, .software = kSoftware}));
  return with_png_ ? WritePng(FramePath(frame, "png"), CurveOf(info).Apply(color)) : absl::OkStatus();
}

}  // namespace d4r::ctl
