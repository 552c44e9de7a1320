#include "client/ctl/scoring/frame_folder.h"

#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "client/ctl/scoring/png.h"
#include "client/ctl/scoring/tone.h"
#include "proto/clip/errors.h"
#include "proto/clip/frame_reader.h"

namespace d4r::clip {
namespace {

using Numbered = std::map<uint64_t, std::string>;

// By the last number in each name.
absl::StatusOr<Numbered> ListNumbered(const Path& folder, const char* extension) {
  constexpr char kDigits[] = "0123456789";
  Numbered files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const Path& file = entry->path();
    std::string digits = file.stem();
    if (digits.starts_with('.') || !absl::EqualsIgnoreCase(file.extension().native(), extension)) continue;
    digits.erase(digits.find_last_of(kDigits) + 1);
    digits.erase(0, digits.find_last_not_of(kDigits) + 1);
    uint64_t number = 0;
    if (!absl::SimpleAtoi(digits, &number)) continue;
    if (const auto [other, is_new] = files.emplace(number, file.native()); !is_new)
      return Invalid("both ", other->second, " and ", file.native(), " could be picture ", number);
  }
  if (error) return Invalid(folder.native(), ": ", error.message());
  return files;
}

// The number of frame 0: a whole run may start anywhere.
absl::StatusOr<uint64_t> FirstNumber(const Path& folder, const Numbered& files, size_t frames) {
  if (files.empty()) return Invalid(folder.native(), ": has no numbered EXR or PNG file, such as 0000.exr");
  const uint64_t first = files.begin()->first;
  const uint64_t last = files.rbegin()->first;
  if (files.size() == frames && last - first + 1 == frames) return first;
  if (last < frames) return 0;
  return Invalid(folder.native(), ": has ", files.size(), " pictures, numbered ", first, " to ", last,
                 ", for a clip of ", frames,
                 " frames; give one for each frame, or number them as the frames, from 0");
}

}  // namespace

absl::StatusOr<FrameFolder> FrameFolder::Open(const Path& folder, const Clip& clip) {
  FrameFolder found(clip);
  D4R_TRY_ASSIGN(Numbered files, ListNumbered(folder, ".exr"));
  found.is_png_ = files.empty();
  if (found.is_png_) {
    D4R_TRY_ASSIGN(files, ListNumbered(folder, ".png"));
  }
  D4R_TRY_ASSIGN(const uint64_t first, FirstNumber(folder, files, clip.frames.size()));
  FileSurvey survey;
  for (int frame = 0; std::cmp_less(frame, clip.frames.size()); ++frame) {
    const FrameInfo& info = clip.frames[frame];
    if (info.reference.empty()) continue;
    const auto file = files.find(first + frame);
    if (file == files.end())
      return Invalid(folder.native(), ": has no picture numbered ", frame,
                     ", and that frame has a reference");
    found.files_[frame] = file->second;
    D4R_TRY(found.is_png_ ? found.Read(frame).status() : CheckResult(file->second, info, survey));
    if (found.is_png_ && info.linear) {
      survey.WarnOnce(folder,
                      "its PNG frames are taken to be on the scores' tone curve, as --png writes them; "
                      "with another, the scores mean little, so give EXR");
    }
  }
  if (found.files_.empty()) return Invalid(clip.path.native(), ": no frame has a reference to score against");
  found.warnings_ = std::move(survey.warnings);
  return found;
}

absl::StatusOr<Picture> FrameFolder::Read(int frame) const {
  const FrameInfo& info = clip_->frames[frame];
  const std::string& file = files_.at(frame);
  if (!is_png_) return ReadResult(file, info);
  D4R_TRY_ASSIGN(Picture toned, ReadPng(file));
  if (toned.size != info.output)
    return Invalid(file, ": is ", toned.size.ToString(), ", but the output size is ", info.output.ToString());
  return CurveOf(info).Invert(std::move(toned));
}

void FrameFolder::AddTo(InputFiles& inputs) const {
  for (const auto& [frame, file] : files_) inputs.Add(file);
}

}  // namespace d4r::clip
