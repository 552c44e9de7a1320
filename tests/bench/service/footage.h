// A few frames that repeat, as the bytes that a game would put in its buffer.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "d4r.h"
#include "proto/clip/picture.h"

namespace d4r::ctl {

struct FootageDesc {
  clip::Size output;
  std::vector<clip::Size> renders;  // one for each frame, up to kBenchSceneFrames
  d4r_format format = D4R_FORMAT_RGBA16F;
  bool guides = false;
  float brightness = 1;
};

// A buffer holds a frame's inputs from its start, and then the output.
class Footage {
 public:
  explicit Footage(const FootageDesc& desc);

  int frames() const { return static_cast<int>(inputs_.size()); }
  std::span<const uint8_t> inputs(int frame) const { return inputs_[frame]; }
  size_t output_offset() const { return layout_.output.offset; }
  size_t output_bytes() const { return size_t{layout_.output.pitch} * desc_.output.height; }
  const FootageDesc& desc() const { return desc_; }

  d4r_view_desc DescribeView(const char* engine) const;
  d4r_frame DescribeFrame(int frame, d4r_buffer buffer) const;

  // Whether `output` is about as bright as the frame's colour. It needs no second opinion, and tells a
  // picture from none.
  bool Resembles(int frame, std::span<const uint8_t> output) const;

 private:
  FootageDesc desc_;
  clip::Size max_render_;
  d4r_frame layout_ = {.size = sizeof(d4r_frame)};
  std::vector<std::vector<uint8_t>> inputs_;
};

}  // namespace d4r::ctl
