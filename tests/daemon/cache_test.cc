#include "daemon/cache/cache.h"

#include <sys/resource.h>

#include <csignal>

#include "tests/support/clip_fixtures.h"

namespace d4r {
namespace {

using testing::HasSubstr;

struct CacheTest : testing::Test {
  clip::ScratchFolder folder;
  Cache cache{folder / "deep/down"};
  Digest key = Digest().Add("chip").Add("driver");
};

TEST_F(CacheTest, GivesAValueOnlyForItsKey) {
  EXPECT_EQ(cache.Get("entry", key), std::nullopt);
  cache.Put("entry", key, "two\nlines");
  EXPECT_EQ(cache.Get("entry", key), "two\nlines");
  EXPECT_EQ(cache.Get("entry", Digest().Add("chipd").Add("river")), std::nullopt);
}

TEST_F(CacheTest, DropsWhatWasUsedLongestAgo) {
  const auto name = [](size_t number) { return "entry" + std::to_string(number); };
  const auto long_ago = std::filesystem::file_time_type::clock::now() - std::chrono::hours(1);
  for (size_t i = 0; i < Cache::kMaxEntries; ++i) {
    cache.Put(name(i), key, "value");
    last_write_time(folder / "deep/down" / name(i), long_ago + std::chrono::seconds(i));
  }
  const std::filesystem::path notes = folder.Write("deep/down/notes", "not an entry");
  last_write_time(notes, long_ago - std::chrono::hours(1));
  EXPECT_EQ(cache.Get(name(0), key), "value");
  cache.Put("new", key, "value");
  EXPECT_EQ(cache.Get(name(1), key), std::nullopt);
  for (const std::string& kept : {name(0), name(2), std::string("new")})
    EXPECT_EQ(cache.Get(kept, key), "value");
  EXPECT_TRUE(exists(notes));
}

// A limit on the size of files stands for a full disk: the write stops half-way.
TEST_F(CacheTest, AWriteThatFailsWarnsAndLeavesNothing) {
  cache.Put("entry", key, "old");
  const auto put_on_full_disk = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit = {1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    cache.Put("entry", key, std::string(2000, 'x'));
    std::_Exit(0);
  };
  EXPECT_EXIT(put_on_full_disk(), testing::ExitedWithCode(0), "warning: cannot write .*entry");
  EXPECT_TRUE(std::filesystem::is_empty(folder / "deep/down"));
}

TEST_F(CacheTest, AnEntryThatIsCutShortOrChangedAnywhereIsAMiss) {
  cache.Put("entry", key, "passed");
  const std::string whole = clip::Contents(folder / "deep/down/entry");
  testing::internal::CaptureStderr();
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 2;
    for (const std::string& damaged : {whole.substr(0, at), changed}) {
      folder.Write("deep/down/entry", damaged);
      EXPECT_EQ(cache.Get("entry", key), std::nullopt) << damaged;
    }
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("entry is cut short or damaged"));
}

TEST_F(CacheTest, AFolderThatCannotBeMadeOnlyCostsAMiss) {
  folder.Write("deep", "a file");
  cache.Put("entry", key, "value");
  EXPECT_EQ(cache.Get("entry", key), std::nullopt);
}

}  // namespace
}  // namespace d4r
