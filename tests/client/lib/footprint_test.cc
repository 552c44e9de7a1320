// What libd4r brings into a game: its symbols, its libraries, no thread, and no allocation in a frame.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "tests/support/daemon_client.h"

// Sanitizers bring their own allocator and libraries.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
namespace {
thread_local size_t allocations = 0;
}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {
void* __libc_malloc(size_t bytes);
void* __libc_calloc(size_t count, size_t bytes);

void* malloc(size_t bytes) noexcept {
  ++allocations;
  return __libc_malloc(bytes);
}

void* calloc(size_t count, size_t bytes) noexcept {
  ++allocations;
  return __libc_calloc(count, bytes);
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

namespace d4r {
namespace {

// The words of a program's output that follow each `marker`.
std::vector<std::string> WordsAfter(const std::string& marker, const std::vector<std::string>& command) {
  const ProgramRun run = DaemonProcess().RunBeside(command);
  EXPECT_EQ(run.exit_code, 0) << run.output;
  std::istringstream text(run.output);
  std::vector<std::string> words;
  for (std::string word; text >> word;) {
    if (word == marker && text >> word) words.push_back(word);
  }
  return words;
}

size_t CountThreads() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

TEST(FootprintTest, ExportsJustWhatTheHeadersDeclare) {
  std::vector<std::string> declared;
  for (const char* path : {CLIENT_DIR "/include/d4r.h", CLIENT_DIR "/lib/request.h"}) {
    std::ifstream header(path);
    for (std::string line; std::getline(header, line);) {
      if (!line.starts_with("D4R_API ")) continue;
      line.erase(line.find('('));
      declared.push_back(line.substr(line.rfind(' ') + 1));
    }
  }
  ASSERT_FALSE(declared.empty());
  std::istringstream exported(DaemonProcess().RunBeside({"nm", "-Dj", "--defined-only", LIBD4R_PATH}).output);
  EXPECT_THAT(std::vector(std::istream_iterator<std::string>(exported), {}),
              testing::UnorderedElementsAreArray(declared));
}

TEST(FootprintTest, NeedsOnlyTheGlibcOfSteamsRuntime) {
  EXPECT_THAT(WordsAfter("NEEDED", {"objdump", "-p", LIBD4R_PATH}), testing::ElementsAre("libc.so.6"));
  const auto versions = WordsAfter("Name:", {"readelf", "-V", LIBD4R_PATH});
  ASSERT_FALSE(versions.empty());
  for (const std::string& version : versions) {
    ASSERT_THAT(version, testing::StartsWith("GLIBC_2."));
    EXPECT_LE(std::stoi(version.substr(8)), 31) << version;
  }
}

TEST(FootprintTest, StartsNoThreadAndFramesAllocateNothing) {
  DaemonProcess daemon;
  daemon.Start();
  const size_t threads = CountThreads();
  const TestClient client(daemon);
  Scene scene(client);
  const auto count_allocations = [&](d4r_picture expected) {
    const size_t before = allocations;
    for (int i = 0; i < 20; ++i) scene.Run();
    d4r_client_watchdog(client.get());
    EXPECT_EQ(scene.result.picture, expected);
    return allocations - before;
  };
  EXPECT_EQ(count_allocations(D4R_PICTURE_NEURAL), 0);
  daemon.Kill();
  EXPECT_EQ(count_allocations(D4R_PICTURE_SCALED), 0);
  EXPECT_LE(CountThreads(), threads);
}

TEST(FootprintTest, TheExampleDrawsItsPictureWithNoDaemon) {
  const DaemonProcess absent;
  const std::filesystem::path picture = absent.temp_dir() / "disc.ppm";
  const ProgramRun run = absent.RunBeside({EXAMPLE_PATH, picture});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_THAT(run.output, testing::HasSubstr("0 of 16 frames were neural"));
  std::ifstream file(picture);
  const std::string header = "P6\n320 180\n255\n";
  file.seekg(static_cast<std::streamoff>(header.size()) + 3 * (90 * 320 + 165));
  EXPECT_EQ(file.get(), 240);  // the disc's red
}

TEST(FootprintTest, TheExampleReplacesNoFile) {
  const DaemonProcess absent;
  const std::filesystem::path picture = absent.temp_dir() / "disc.ppm";
  std::ofstream(picture) << "mine";
  const ProgramRun refused = absent.RunBeside({EXAMPLE_PATH, picture});
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.output, testing::HasSubstr("disc.ppm: File exists"));
  EXPECT_EQ(std::filesystem::file_size(picture), 4);
}

}  // namespace
}  // namespace d4r
#endif
