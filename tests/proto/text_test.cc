#include "proto/text.h"

#include <string>

#include "tests/support/clip_fixtures.h"

namespace d4r {
namespace {

using clip::Must;

// Of Latin-1, whose bytes are its code points.
std::string Widen(const std::string& text, size_t width, bool big_endian, bool marked) {
  std::string wide;
  const auto add = [&](char32_t point) {
    for (size_t i = 0; i < width; ++i)
      wide += static_cast<char>(point >> 8 * (big_endian ? width - 1 - i : i));
  };
  if (marked) add(0xFEFF);
  for (const char letter : text) add(static_cast<uint8_t>(letter));
  return wide;
}

TEST(DecodeTextTest, ReadsEveryListedEncodingWhateverTheProse) {
  for (const std::string before :
       {"", ";", "; This is the one that I use for the game, and it is the best.\n"}) {
    const std::string utf8 = before + "[Game Pok\xC3\xA9mon.exe]\n";
    const std::string latin1 = before + "[Game Pok\xE9mon.exe]\n";
    for (const std::string& bytes : {utf8, "\xEF\xBB\xBF" + utf8, latin1})
      EXPECT_EQ(Must(DecodeText(bytes)), utf8);
    for (const size_t width : {2, 4}) {
      for (const bool big_endian : {false, true}) {
        for (const bool marked : {false, true})
          EXPECT_EQ(Must(DecodeText(Widen(latin1, width, big_endian, marked))), utf8);
      }
    }
  }
  EXPECT_EQ(Must(DecodeText("Assassin\x92s")), "Assassin\xE2\x80\x99s");
}

}  // namespace
}  // namespace d4r
