#include "client/ctl/scoring/comparison.h"

#include <png.h>

#include <algorithm>
#include <vector>

#include "client/ctl/scoring/png.h"
#include "tests/support/clip_fixtures.h"

namespace d4r::clip {
namespace {

constexpr ToneCurve kAsItIs = {.hdr = false};

TEST(ComparisonTest, GivesEachPanelTheSameRoomAtAnySize) {
  for (const Size output : {Size{1, 1}, Size{13, 9}, Size{512, 288}, Size{3, 2000}, Size{2000, 3}}) {
    SCOPED_TRACE(output.ToString());
    const Size render = {(output.width + 1) / 2, (output.height + 1) / 2};
    const Canvas canvas = DrawComparison(
        {{"A", "", Picture(render, 3, 0.2f)}, {"B", "", Picture(output, 3, 0.4f)}}, output, kAsItIs);
    const auto first = std::ranges::count(canvas.pixels(), Rgb{51, 51, 51});
    EXPECT_GT(first, 500);
    EXPECT_EQ(std::ranges::count(canvas.pixels(), Rgb{102, 102, 102}), first);
  }
}

TEST(ComparisonTest, EnlargesThePlaceWithDetail) {
  Picture color({512, 288}, 3);
  std::fill_n(color.At(400, 200), 3, 0.8f);
  const Canvas canvas = DrawComparison({{"", "", color}}, color.size, kAsItIs);
  EXPECT_EQ(std::ranges::count(canvas.pixels(), Rgb{204, 204, 204}), 1 + 4 * 4);
}

TEST(ComparisonTest, ShowsAVeryDarkSceneAsItShowsAVeryBrightOne) {
  const auto draw = [](float scale) {
    Picture color = Pattern({32, 18}, 3);
    for (float& value : color.values) value *= scale;
    return DrawComparison({{"", "", color}}, color.size, {}).pixels();
  };
  EXPECT_TRUE(draw(1024) == draw(1.0f / 1024));
}

TEST(CanvasTest, TextSurvivesAsPng) {
  constexpr Rgb kInk = {250, 100, 0};
  Canvas canvas({40, Canvas::kLineHeight}, {0, 0, 90});
  canvas.Write(-3, 2, "K\xC3\xA9\n and more than fits", kInk);
  EXPECT_GT(std::ranges::count(canvas.pixels(), kInk), 50);

  const ScratchFolder folder;
  Must(WritePng(folder / "a.png", canvas));
  png_image image = {.version = PNG_IMAGE_VERSION};
  ASSERT_TRUE(png_image_begin_read_from_file(&image, (folder / "a.png").c_str()));
  image.format = PNG_FORMAT_RGB;
  std::vector<Rgb> pixels(image.width * image.height);
  ASSERT_TRUE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr));
  EXPECT_EQ(image.width, 40u);
  EXPECT_EQ(pixels, canvas.pixels());
}

}  // namespace
}  // namespace d4r::clip
