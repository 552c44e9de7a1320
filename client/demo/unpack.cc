// Turns a clip into a reel (reel.h), so that the game needs no library for EXR or JSON.
#include <Imath/half.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <string_view>
#include <vector>

#include "client/demo/fidelityfx/api.h"
#include "client/demo/reel.h"
#include "proto/clip/errors.h"
#include "proto/clip/frame_reader.h"

namespace d4r::demo {
namespace {

constexpr char kUsage[] =
    "Usage: unpack CLIP REEL\n"
    "Writes a clip, given by its folder or its clip.json, to the file REEL for the demonstration game.\n";

reel_image Image(std::string_view format, clip::Size size, uint32_t state = FFX_STATE_COMPUTE_READ) {
  reel_image image = {.size = {static_cast<uint32_t>(size.width), static_cast<uint32_t>(size.height)},
                      .state = state,
                      .stored = state == FFX_STATE_COMPUTE_READ};
  format.copy(image.format, sizeof image.format - 1);
  return image;
}

reel_header Describe(const clip::Clip& clip, bool halves, bool has_reactive) {
  reel_header header = {.frames = static_cast<uint32_t>(clip.frames.size())};
  std::memcpy(header.magic, REEL_MAGIC, sizeof header.magic);
  const char* color = halves ? "rgba16f" : "rgba32f";
  header.images[REEL_COLOR] = Image(color, clip.max_render);
  header.images[REEL_DEPTH] = Image("d32", clip.max_render);
  header.images[REEL_MOTION] = Image(halves ? "rg16f" : "rg32f", clip.max_render);
  if (has_reactive) header.images[REEL_REACTIVE] = Image("r32f", clip.max_render);
  header.images[REEL_OUTPUT] = Image(color, clip.output, FFX_STATE_UNORDERED_ACCESS);
  std::ranges::copy(header.images[REEL_COLOR].size, header.max_render);
  std::ranges::copy(header.images[REEL_OUTPUT].size, header.max_upscale);
  // FidelityFX cannot have the exposure measured in some frames only.
  if (std::ranges::all_of(clip.frames, [](const clip::FrameInfo& frame) { return frame.exposure > 0; })) {
    header.images[REEL_EXPOSURE] = Image("r32f", {1, 1});
  } else {
    header.flags |= FFX_UPSCALER_AUTO_EXPOSURE;
  }
  if (clip.hdr) header.flags |= FFX_UPSCALER_HDR;
  if (clip.depth_inverted) header.flags |= FFX_UPSCALER_DEPTH_INVERTED;
  if (clip.motion_jittered) header.flags |= FFX_UPSCALER_MOTION_JITTERED;
  return header;
}

template <typename T>
void Write(std::string& to, const T* values, size_t count = 1) {
  to.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

// Pads with ones: alpha, and what lies outside a smaller frame.
void WriteTexture(std::string& to, const clip::Picture& picture, clip::Size size, int channels, bool halves) {
  clip::Picture texture(size, channels, 1);
  for (int y = 0; y < picture.size.height; ++y) {
    for (int x = 0; x < picture.size.width; ++x)
      std::copy_n(picture.At(x, y), picture.channels, texture.At(x, y));
  }
  if (!halves) return Write(to, texture.values.data(), texture.values.size());
  std::vector<uint16_t> bits(texture.values.size());
  std::ranges::transform(texture.values, bits.begin(), imath_float_to_half);
  Write(to, bits.data(), bits.size());
}

absl::Status Unpack(const clip::Path& from, const clip::Path& to) {
  D4R_TRY_ASSIGN(const clip::Clip clip, clip::LoadClip(from));
  D4R_TRY_ASSIGN(const clip::FileSurvey survey, CheckFiles(clip));
  D4R_TRY(FilesOf(clip).CheckNotAmong(to));
  if (survey.lacks_depth) return clip::Invalid(from.string(), ": lacks depth, which FSR needs");
  const bool halves = survey.precision == clip::Precision::kHalf;
  const reel_header header = Describe(clip, halves, survey.has_reactive);
  D4R_TRY_ASSIGN(FileDraft file, FileDraft::Open(to));
  std::string reel;  // what is yet to be appended
  Write(reel, &header);
  for (const clip::FrameInfo& info : clip.frames) {
    D4R_TRY_ASSIGN(const clip::FramePixels pixels, ReadFrame(info));
    const reel_frame frame = {
        .render = {static_cast<uint32_t>(info.render.width), static_cast<uint32_t>(info.render.height)},
        .upscale = {static_cast<uint32_t>(info.output.width), static_cast<uint32_t>(info.output.height)},
        .jitter = {info.jitter[0], info.jitter[1]},
        .motion_scale = {info.motion_scale[0], info.motion_scale[1]},
        .pre_exposure = info.pre_exposure,
        .reset = info.reset,
        .sharpness = info.sharpness,
        .encoding = static_cast<uint32_t>(info.encoding)};
    Write(reel, &frame);
    WriteTexture(reel, pixels.color, clip.max_render, 4, halves);
    WriteTexture(reel, pixels.depth, clip.max_render, 1, false);
    WriteTexture(reel, pixels.motion, clip.max_render, 2, halves);
    if (header.images[REEL_EXPOSURE].stored != 0) Write(reel, &info.exposure);
    if (survey.has_reactive) {
      const bool has_mask = !pixels.reactive.values.empty();
      WriteTexture(reel, has_mask ? pixels.reactive : clip::Picture(info.render, 1, 0), clip.max_render, 1,
                   false);
    }
    D4R_TRY(file.Append(reel));
    reel.clear();
  }
  return file.Commit();
}

}  // namespace
}  // namespace d4r::demo

int main(int argc, char** argv) {
  if (argc != 3) {
    const bool asked = argc == 2 && std::string_view(argv[1]) == "--help";
    std::fputs(d4r::demo::kUsage, asked ? stdout : stderr);
    return asked ? 0 : 2;
  }
  const absl::Status status = d4r::demo::Unpack(argv[1], argv[2]);
  if (!status.ok()) std::fprintf(stderr, "unpack: %s\n", std::string(status.message()).c_str());
  return status.ok() ? 0 : 1;
}
