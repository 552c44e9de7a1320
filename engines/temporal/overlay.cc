#include "engines/temporal/overlay.h"

#include <array>
#include <cstdio>

#include "engines/temporal/font.h"
#include "engines/temporal/temporal_stages.h"
#include "kernels/base/encodings.h"

namespace d4r {
namespace {

constexpr int kAdvance = Glyph::kWidth + 1;
constexpr int kMaxCharacters = (32 * kLabelWords - 1) / kAdvance;
constexpr int kRowsPerDot = 540;
constexpr float kPaperWhite = 2.03F;  // ITU-R BT.2408's 203 nits
static_assert(kLabelRows == Glyph::kHeight + 2);

// In the top left corner, cut off where the picture ends.
LabelOp MakeLabel(const Overlay& overlay, const Frame& frame, Extent output) {
  std::array<char, kMaxCharacters + 1> buffer = {};
  std::snprintf(buffer.data(), buffer.size(), "d4r %.*s %dx%d > %dx%d %.2f ms",
                static_cast<int>(overlay.label_name.size()), overlay.label_name.data(), frame.render.width,
                frame.render.height, output.width, output.height, overlay.label_ms);
  LabelOp label = {.output = frame.output,
                   .dot_side = Max(1, output.height / kRowsPerDot),
                   .white = frame.encoding == Encoding::kPq ? FromLinear(Encoding::kPq, kPaperWhite) : 1};
  int left = 1;
  for (const char character : std::string_view(buffer.data())) {
    const Glyph* glyph = FindGlyph(character);
    for (int dot = 0; glyph != nullptr && dot < Glyph::kWidth * Glyph::kHeight; ++dot) {
      const int x = dot % Glyph::kWidth;
      const int y = dot / Glyph::kWidth;
      if (glyph->IsLit(x, y)) label.dots[y + 1][(left + x) / 32] |= 1U << (left + x) % 32;
    }
    left += kAdvance;
  }
  label.size = {Min(left * label.dot_side, output.width), Min(kLabelRows * label.dot_side, output.height)};
  return label;
}

}  // namespace

absl::Status Draw(Stream& stream, const Overlay& overlay, const ViewDesc& view, const Frame& frame,
                  const TemporalStages* temporal) {
  const Extent output = OutputSizeOf(view, frame);
  StageRunner runner(stream, {});
  if (overlay.plain != PlainPart::kNone) {
    runner.Run(ScaleOp{frame.color, frame.output,
                       MakeSampling(frame.render, output, frame.jitter[0], frame.jitter[1]),
                       overlay.plain == PlainPart::kAll ? 0 : output.width / 2, view.alpha});
  }
  if (overlay.label_name.empty()) return runner.status();
  LabelOp label = MakeLabel(overlay, frame, output);
  if (temporal != nullptr && view.hdr && frame.encoding == Encoding::kNone) {
    if (!overlay.engine_ran) runner.Run(temporal->MakeExposure(frame, /*reset=*/true));
    label.state = temporal->state();
  }
  runner.Run(label);
  return runner.status();
}

}  // namespace d4r
