#include "proto/clip/clip.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <set>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "proto/clip/errors.h"
#include "proto/clip/json_fields.h"
#include "proto/clip/text.h"

namespace d4r::clip {
namespace {

bool IsPositive(float value) { return std::isfinite(value) && value > 0; }

class ClipParser {
 public:
  explicit ClipParser(const Path& path) : folder_(path.parent_path()) { clip_.path = path; }

  absl::StatusOr<Clip> Parse(const JsonValue& document) && {
    D4R_TRY_ASSIGN(JsonFields top, JsonFields::Of(document, ""));
    float format = kClipFormat;
    D4R_TRY(top.Read("d4r_format", format));
    if (format != kClipFormat) return Invalid("d4r_format is ", format, ", but this d4r reads ", kClipFormat);
    D4R_TRY(top.Require("frames"));
    const size_t count = top.Count("frames");
    if (count == 0) return Invalid("frames is empty");
    if (count > kMaxClipFrames) return Invalid("has ", count, " frames; the limit is ", kMaxClipFrames);
    clip_.frames.reserve(count);
    D4R_TRY(top.ReadEach("frames", [&](JsonFields& fields) { return AddFrame(top, fields); }));
    return std::move(clip_);
  }

 private:
  absl::Status AddFrame(JsonFields& top, JsonFields& fields) {
    if (clip_.frames.empty()) {
      upstream_ = fields.Has("color") && !fields.Has("file");
      D4R_TRY(ParseTop(top));
    }
    D4R_TRY_ASSIGN(FrameInfo frame, ParseFrame(fields));
    clip_.max_render = {std::max(clip_.max_render.width, frame.render.width),
                        std::max(clip_.max_render.height, frame.render.height)};
    clip_.frames.push_back(std::move(frame));
    return absl::OkStatus();
  }

  absl::Status ParseTop(JsonFields& top) {
    D4R_TRY(top.Require("output"));
    D4R_TRY(top.Read("output", clip_.output));
    clip_.max_render = {clip_.output.width / kMaxRatio,
                        clip_.output.height / kMaxRatio};  // the least of a view
    if (top.Has("render")) {
      D4R_TRY(top.Read("render", render_.emplace()));
      D4R_TRY(CheckRatio("render", *render_, clip_.output));
      clip_.max_render = *render_;
    }
    clip_.depth_inverted = upstream_;
    D4R_TRY(top.Read("hdr", clip_.hdr));
    D4R_TRY(top.Read("depth_inverted", clip_.depth_inverted));
    D4R_TRY(top.Read("motion_jittered", clip_.motion_jittered));
    D4R_TRY(top.Read("motion_scale", usual_.motion_scale));
    usual_.output = clip_.output;
    usual_.has_motion_scale = top.Has("motion_scale");
    if (!upstream_) D4R_TRY(ParseLook(top, usual_));
    WarnOfUnread(top);
    return absl::OkStatus();
  }

  absl::StatusOr<FrameInfo> ParseFrame(JsonFields& fields) {
    FrameInfo frame = usual_;
    D4R_TRY(ParseRender(fields, frame));
    if (!upstream_) D4R_TRY(ParseOutput(fields, frame));
    D4R_TRY(CheckRatio(fields.NameOf("render"), frame.render, frame.output));
    D4R_TRY(fields.Read("jitter", frame.jitter));
    if (std::abs(frame.jitter[0]) > 1 || std::abs(frame.jitter[1]) > 1) {
      return Invalid(fields.NameOf("jitter"), " [", frame.jitter[0], ", ", frame.jitter[1],
                     "] is not within one render pixel");
    }
    D4R_TRY(fields.Read("reset", frame.reset));
    D4R_TRY(ParsePath(fields, "reference", frame.reference));
    D4R_TRY(upstream_ ? ParseRawFrame(fields, frame) : ParseExrFrame(fields, frame));
    frame.linear = clip_.hdr && frame.encoding == Encoding::kOfClip;
    WarnOfUnread(fields);
    return frame;
  }

  absl::Status ParseRender(JsonFields& fields, FrameInfo& frame) const {
    frame.own_render = fields.Has("render");
    if (!frame.own_render) {
      if (!render_) return Invalid(upstream_ ? fields.NameOf("render") : "render", " is missing");
      frame.render = *render_;
      return absl::OkStatus();
    }
    D4R_TRY(fields.Read("render", frame.render));
    if (render_ && !frame.render.FitsIn(*render_)) {
      return Invalid(fields.NameOf("render"), " ", frame.render.ToString(),
                     " is larger than the clip's render size, ", render_->ToString());
    }
    return absl::OkStatus();
  }

  absl::Status ParseOutput(JsonFields& fields, FrameInfo& frame) const {
    D4R_TRY(fields.Read("output", frame.output));
    if (frame.output.FitsIn(clip_.output)) return absl::OkStatus();
    return Invalid(fields.NameOf("output"), " ", frame.output.ToString(), " is larger than the clip's, ",
                   clip_.output.ToString());
  }

  // The keys that both the clip and a frame may have.
  static absl::Status ParseLook(JsonFields& fields, FrameInfo& frame) {
    D4R_TRY(fields.Read("sharpness", frame.sharpness));
    if (!(frame.sharpness >= 0 && frame.sharpness <= 1)) {
      return Invalid(fields.NameOf("sharpness"), " must be from 0 to 1, not ", frame.sharpness);
    }
    std::string name = kEncodingNames[static_cast<size_t>(frame.encoding)];
    D4R_TRY(fields.Read("encoding", name));
    const auto* found = std::ranges::find(kEncodingNames, absl::AsciiStrToLower(name));
    if (found == kEncodingNames.end()) return Invalid(fields.NameOf("encoding"), " must be none, srgb or pq");
    frame.encoding = static_cast<Encoding>(found - kEncodingNames.begin());
    return absl::OkStatus();
  }

  absl::Status ParseExrFrame(JsonFields& fields, FrameInfo& frame) {
    D4R_TRY(ParseRequiredPath(fields, "file", frame.exr));
    if (!fields.Has("jitter")) WarnOnce(fields, "jitter", "is missing; [0, 0] is assumed");
    D4R_TRY(ParseLook(fields, frame));
    D4R_TRY(fields.Read("world_to_view", frame.world_to_view));
    D4R_TRY(fields.Read("view_to_clip", frame.view_to_clip));
    D4R_TRY(fields.Read("exposure", frame.exposure));
    D4R_TRY(fields.Read("pre_exposure", frame.pre_exposure));
    if (!IsPositive(frame.pre_exposure)) {
      WarnOnce(fields, "pre_exposure", "is not a positive number; 1 is assumed");
      frame.pre_exposure = 1;
    }
    return absl::OkStatus();
  }

  absl::Status ParseRawFrame(JsonFields& fields, FrameInfo& frame) {
    RawFiles& raw = frame.raw.emplace();
    D4R_TRY(ParseRequiredPath(fields, "color", raw.color));
    D4R_TRY(ParseRequiredPath(fields, "motion", raw.motion));
    D4R_TRY(ParseRequiredPath(fields, "depth", raw.depth));
    float bits = 16;
    D4R_TRY(fields.Read("bits", bits));
    if (bits != 16 && bits != 32) return Invalid(fields.NameOf("bits"), " must be 16 or 32, not ", bits);
    raw.precision = bits == 16 ? Precision::kHalf : Precision::kFloat;
    if (clip_.frames.empty() && fields.Has("reset") && !frame.reset) {
      return Invalid(fields.NameOf("reset"), " is false, but the first frame has no history to keep");
    }

    D4R_TRY(fields.Read("motion_offset", raw.motion_offset));
    Vec2 to_output = {0, 0};
    D4R_TRY(fields.Read("motion_scale", to_output));
    if (to_output != Vec2{0, 0}) {
      frame.motion_scale = {to_output[0] * frame.render.width / clip_.output.width,
                            to_output[1] * frame.render.height / clip_.output.height};
    }

    D4R_TRY(ParsePositive(fields, "color_exposure", frame.exposure));
    constexpr char kNoEffect[] = "tunes upstream's own network and has no effect here";
    for (const char* key : {"history_exposure_ratio", "network_exposure_scale"}) {
      float factor = 1;
      D4R_TRY(ParsePositive(fields, key, factor));
      if (factor != 1) WarnOnce(fields, key, kNoEffect);
    }
    constexpr float kDefaultSharpness = 1.37f;
    float sharpness = kDefaultSharpness;
    D4R_TRY(fields.Read("sharpness", sharpness));
    if (sharpness != kDefaultSharpness) WarnOnce(fields, "sharpness", kNoEffect);
    return absl::OkStatus();
  }

  static absl::Status ParsePositive(JsonFields& fields, const char* key, float& value) {
    D4R_TRY(fields.Read(key, value));
    if (!fields.Has(key) || IsPositive(value)) return absl::OkStatus();
    return Invalid(fields.NameOf(key), " must be a positive number, not ", value);
  }

  absl::Status ParsePath(JsonFields& fields, const char* key, std::string& path) {
    std::string name;
    D4R_TRY(fields.Read(key, name));
    if (absl::StrContains(name, '\0')) return Invalid(fields.NameOf(key), " holds a NUL character");
    if (name.size() >= PATH_MAX) return Invalid(fields.NameOf(key), " is longer than any path");
    if (!absl::StripAsciiWhitespace(name).empty()) path = finder_.Find(folder_, name).native();
    return absl::OkStatus();
  }

  absl::Status ParseRequiredPath(JsonFields& fields, const char* key, std::string& path) {
    D4R_TRY(fields.Require(key));
    D4R_TRY(ParsePath(fields, key, path));
    return path.empty() ? Invalid(fields.NameOf(key), " is empty") : absl::OkStatus();
  }

  void WarnOfUnread(const JsonFields& fields) {
    constexpr size_t kMaxWarnings = 100;
    constexpr size_t kMaxShownKey = 100;
    for (const std::string& key : fields.Unread()) {
      if (warned_.size() < kMaxWarnings)
        WarnOnce(fields, key.substr(0, kMaxShownKey), "is not a known key and is ignored");
    }
  }

  // Once for each key, since what one frame has, all usually have.
  void WarnOnce(const JsonFields& fields, const std::string& key, absl::string_view what) {
    if (!warned_.insert(key).second) return;
    clip_.warnings.push_back(absl::StrCat(clip_.path.string(), ": ", fields.NameOf(key), " ", what));
  }

  Clip clip_;
  Path folder_;
  FileFinder finder_;
  bool upstream_ = false;
  std::optional<Size> render_;
  FrameInfo usual_;  // what the top level says of every frame
  std::set<std::string> warned_;
};

// Each form of the text is freed once the next is made.
absl::StatusOr<Clip> ParseClip(const Path& path, std::string bytes) {
  if (absl::StartsWith(bytes, "\x76\x2f\x31\x01")) {
    return Invalid("is an EXR image; give the clip.json that lists the frames");
  }
  D4R_TRY_ASSIGN(std::string text, DecodeText(std::exchange(bytes, {})));
  if (text.size() > kMaxDescriptionBytes)
    return Invalid("has ", text.size(), " bytes as UTF-8; the limit is ", kMaxDescriptionBytes);
  D4R_TRY_ASSIGN(const std::string json, ToStrictJson(std::move(text)));
  return ClipParser(path).Parse(JsonValue(json));
}

Path FindDescription(const Path& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return path;
  const Path ours = FindFile(path, "clip.json");
  const Path upstream = FindFile(path, "frames.json");
  return !std::filesystem::exists(ours, error) && std::filesystem::exists(upstream, error) ? upstream : ours;
}

}  // namespace

absl::StatusOr<Clip> LoadClip(const Path& path) {
  const Path file = FindDescription(path);
  D4R_TRY_ASSIGN(std::string bytes, ReadFile(file, kMaxDescriptionBytes));
  absl::StatusOr<Clip> clip = ParseClip(file, std::move(bytes));
  D4R_TRY(At(file.string(), clip.status()));
  return clip;
}

absl::Status CheckRatio(const std::string& field, Size render, Size output) {
  if (!render.FitsIn(output)) {
    return Invalid(field, " ", render.ToString(), " is larger than the output, ", output.ToString());
  }
  if (!Size{output.width / kMaxRatio, output.height / kMaxRatio}.FitsIn(render)) {
    return Invalid(field, " ", render.ToString(), " is under a third of the output, ", output.ToString(),
                   "; the ratio must be from 1 to ", kMaxRatio);
  }
  return absl::OkStatus();
}

InputFiles FilesOf(const Clip& clip) {
  InputFiles files;
  files.Add(clip.path);
  for (const FrameInfo& frame : clip.frames) {
    if (frame.raw) {
      for (const auto& file : {frame.raw->color, frame.raw->motion, frame.raw->depth}) files.Add(file);
    } else {
      files.Add(frame.exr);
    }
    if (!frame.reference.empty()) files.Add(frame.reference);
  }
  return files;
}

}  // namespace d4r::clip
