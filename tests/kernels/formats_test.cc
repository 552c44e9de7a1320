// The conformance suite shares these conversions between both sides, so they are checked against known bits.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <random>

#include "kernels/ops/pixel_formats.h"

namespace d4r {
namespace {

using enum PixelFormat;

TEST(Halves, MatchTheCompilers) {
  for (uint32_t bits = 0; bits < 0x10000; ++bits) {
    const auto exact = static_cast<float>(BitCast<_Float16>(static_cast<uint16_t>(bits)));
    if (std::isnan(exact)) {
      ASSERT_TRUE(std::isnan(HalfToFloat(FloatToHalf(HalfToFloat(static_cast<uint16_t>(bits))))));
      continue;
    }
    ASSERT_EQ(BitCast<uint32_t>(HalfToFloat(static_cast<uint16_t>(bits))), BitCast<uint32_t>(exact));
    if (std::isinf(exact)) continue;
    // The value, the tie above it, and the tie's neighbours.
    for (const uint32_t step : {0, 0xfff, 0x1000, 0x1001, 0x40000}) {
      const auto value = BitCast<float>(BitCast<uint32_t>(exact) + step);
      ASSERT_EQ(FloatToHalf(value), BitCast<uint16_t>(static_cast<_Float16>(value))) << value;
    }
  }
}

TEST(PixelFormats, HaveTheirDocumentedBits) {
  struct Case {
    PixelFormat format;
    uint32_t word;
    std::array<float, 4> pixel;
  };
  const Case cases[] = {
      {kRgba8, 0xff0033ccU, {0.8F, 0.2F, 0, 1}},
      {kBgra8, 0x00ff33ccU, {1, 0.2F, 0.8F, 0}},
      {kRgb10A2, 1U << 30 | 341U << 20 | 1023U, {1, 0, 1 / 3.F, 1 / 3.F}},
      {kR11G11B10F, (16U << 5 | 16) << 22 | 14U << 6 << 11 | 15U << 6, {1, 0.5F, 3, 1}},
      {kRgb9E5, 17U << 27 | 384U << 18 | 64U << 9 | 128U, {1, 0.5F, 3, 1}},
  };
  for (const Case& each : cases) {
    std::array<uint32_t, 4> word = {each.word};
    const Image image = {AddressOf(&word), 4, each.format};
    const auto loaded = BitCast<std::array<float, 4>>(LoadPixel(image, 0, 0));
    for (int c = 0; c < 4; ++c) EXPECT_NEAR(loaded[c], each.pixel[c], 1e-6) << static_cast<int>(each.format);
    word = {};
    StorePixel(image, 0, 0, BitCast<Float4>(each.pixel));
    EXPECT_EQ(word, (std::array<uint32_t, 4>{each.word})) << static_cast<int>(each.format);
  }
}

TEST(PixelFormats, FloatFormatsRoundToNearestAndSaturate) {
  std::mt19937 random(1);
  for (const auto& [format, precision] :
       {std::pair{kRgba16F, 0x1p-11F}, {kR11G11B10F, 0x1.1p-6F}, {kRgb9E5, 0x1.1p-9F}}) {
    std::array<uint32_t, 4> bits = {};
    const Image image = {AddressOf(&bits), 8, format};
    for (int trial = 0; trial < 20000; ++trial) {
      const float value = std::exp2(std::uniform_real_distribution(-13.F, 15.9F)(random));
      StorePixel(image, 0, 0, {value, value, value, 1});
      ASSERT_NEAR(LoadPixel(image, 0, 0).z, value, value * precision) << static_cast<int>(format);
    }
    StorePixel(image, 0, 0, {1e9F, INFINITY, 0, 1});
    EXPECT_NEAR(LoadPixel(image, 0, 0).x, 65000, 600);
    EXPECT_NEAR(LoadPixel(image, 0, 0).y, 65000, 600);
  }
}

}  // namespace
}  // namespace d4r
