#include "tests/bench/service/footage.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "client/ctl/game/bench_scene.h"

extern "C" {
#include "client/lib/pixels.h"
}

namespace d4r::ctl {
namespace {

using clip::FramePixels;

constexpr size_t kAlignment = 256;

struct Plane {
  clip::Picture FramePixels::* picture;
  d4r_image d4r_frame::* image;
  d4r_format format;  // none: the colour's
  bool is_guide = false;
};

constexpr Plane kPlanes[] = {
    {&FramePixels::color, &d4r_frame::color, D4R_FORMAT_NONE},
    {&FramePixels::motion, &d4r_frame::motion, D4R_FORMAT_RG32F},
    {&FramePixels::depth, &d4r_frame::depth, D4R_FORMAT_R32F},
    {&FramePixels::diffuse_albedo, &d4r_frame::diffuse_albedo, D4R_FORMAT_RGBA8, true},
    {&FramePixels::specular_albedo, &d4r_frame::specular_albedo, D4R_FORMAT_RGBA8, true},
    {&FramePixels::normals, &d4r_frame::normals, D4R_FORMAT_RGBA32F, true},
    {&FramePixels::roughness, &d4r_frame::roughness, D4R_FORMAT_R32F, true}};

size_t AlignUp(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

void Encode(const clip::Picture& picture, const d4r_image& image, uint8_t* buffer) {
  const int width = picture.size.width;
  std::vector<float> row(4 * static_cast<size_t>(width), 1);
  for (int y = 0; y < picture.size.height; ++y) {
    uint8_t* to = buffer + image.offset + size_t{image.pitch} * y;
    if (!d4r_format_is_color(image.format)) {
      std::memcpy(to, picture.At(0, y), sizeof(float) * picture.channels * width);
      continue;
    }
    for (int x = 0; x < width; ++x) std::copy_n(picture.At(x, y), 3, &row[4 * x]);
    d4r_encode_row(static_cast<d4r_format>(image.format), reinterpret_cast<d4r_rgba*>(row.data()), width, to);
  }
}

// Of green, after x / (1 + x).
double MeanTone(const uint8_t* first, const d4r_image& image, clip::Size size) {
  std::vector<float> row(4 * static_cast<size_t>(size.width));
  double sum = 0;
  for (int y = 0; y < size.height; ++y) {
    d4r_decode_row(static_cast<d4r_format>(image.format), first + size_t{image.pitch} * y, size.width,
                   reinterpret_cast<d4r_rgba*>(row.data()));
    for (size_t i = 1; i < row.size(); i += 4) sum += row[i] / (1 + row[i]);
  }
  return sum / static_cast<double>(size.pixels());
}

}  // namespace

Footage::Footage(const FootageDesc& desc) : desc_(desc) {
  for (const clip::Size render : desc.renders) {
    max_render_ = {std::max(max_render_.width, render.width), std::max(max_render_.height, render.height)};
  }
  size_t end = 0;
  const auto place = [&](clip::Size size, d4r_format format) {
    const size_t pitch = AlignUp(size_t{d4r_format_bytes(format)} * size.width);
    return d4r_image{.offset = std::exchange(end, end + pitch * size.height),
                     .pitch = static_cast<uint32_t>(pitch),
                     .format = format};
  };
  for (const Plane& plane : kPlanes) {
    if (plane.is_guide && !desc.guides) continue;
    layout_.*plane.image = place(max_render_, plane.format == D4R_FORMAT_NONE ? desc.format : plane.format);
  }
  layout_.output = place(desc.output, desc.format);

  for (const clip::Size render : desc.renders) {
    FramePixels pixels = RenderBenchFrame(
        frames(), render, desc.guides ? clip::Inputs::kNoisyWithGuides : clip::Inputs::kClean);
    if (desc.guides) pixels.color = pixels.diffuse_albedo;  // which has no noise
    for (float& value : pixels.color.values) value *= desc.brightness;
    std::vector<uint8_t>& bytes = inputs_.emplace_back(output_offset());
    for (const Plane& plane : kPlanes) Encode(pixels.*plane.picture, layout_.*plane.image, bytes.data());
  }
}

d4r_view_desc Footage::DescribeView(const char* engine) const {
  return {.size = sizeof(d4r_view_desc),
          .flags = D4R_VIEW_DEPTH_INVERTED,
          .engine = engine,
          .output_width = static_cast<uint32_t>(desc_.output.width),
          .output_height = static_cast<uint32_t>(desc_.output.height),
          .max_render_width = static_cast<uint32_t>(max_render_.width),
          .max_render_height = static_cast<uint32_t>(max_render_.height)};
}

d4r_frame Footage::DescribeFrame(int frame, d4r_buffer buffer) const {
  d4r_frame described = layout_;
  described.render_width = desc_.renders[frame].width;
  described.render_height = desc_.renders[frame].height;
  std::ranges::copy(BenchFrameInfo(frame, desc_.renders[frame]).jitter, described.jitter);
  described.output.buffer = buffer;
  for (const Plane& plane : kPlanes) {
    if (desc_.guides || !plane.is_guide) (described.*plane.image).buffer = buffer;
  }
  return described;
}

bool Footage::Resembles(int frame, std::span<const uint8_t> output) const {
  const double ratio = MeanTone(output.data(), layout_.output, desc_.output) /
                       MeanTone(&inputs_[frame][layout_.color.offset], layout_.color, desc_.renders[frame]);
  return ratio > 0.5 && ratio < 2;
}

}  // namespace d4r::ctl
