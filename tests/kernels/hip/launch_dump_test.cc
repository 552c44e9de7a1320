// Replays what d4r-dump-launches writes, at other addresses and from the files alone.
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "engines/engine.h"
#include "tests/support/test_devices.h"
#include "tests/support/wave_model/library.h"

namespace d4r::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::string Contents(const fs::path& file) {
  return (std::ostringstream() << std::ifstream(file).rdbuf()).str();
}

// Returns whether the launch changed anything.
bool Replay(const fs::path& folder, int number, const fs::path& model) {
  std::ifstream manifest(folder / "manifest.txt");
  std::string words[3];
  std::string name;
  int launch[7] = {};
  size_t argument_bytes = 0;
  manifest >> words[0] >> name >> words[1];
  for (int& value : launch) manifest >> value;
  manifest >> words[2] >> argument_bytes;
  EXPECT_THAT(words, testing::ElementsAre("kernel", "launch", "args"));
  EXPECT_EQ(folder.filename(), absl::StrCat("replay-", absl::Dec(number, absl::kZeroPad6), "-", name));
  const model::Kernel kernel = Check(model::FindKernel(model, name));
  EXPECT_THAT(launch, testing::ElementsAre(testing::Gt(0), 1, 1, kernel.info.threads, 1, 1, 0));

  std::string argument = Contents(folder / "args.bin");
  EXPECT_EQ(argument.size(), argument_bytes);
  std::vector<std::string> allocations;
  std::vector<DeviceAddress> bases;
  for (std::string word; manifest >> word;) {
    size_t n = 0;
    size_t bytes = 0;
    if (word == "alloc") {
      manifest >> n >> std::hex >> bases.emplace_back() >> std::dec >> bytes;
      allocations.push_back(Contents(folder / absl::StrCat("alloc-", n, ".bin")));
      EXPECT_EQ(allocations.at(n).size(), bytes);
      allocations[n].reserve(sizeof(std::string));  // so that even a short one stays where it is
    } else {
      EXPECT_EQ(word, "pointer");
      size_t offset = 0;
      manifest >> offset >> n >> bytes;
      auto& pointer = reinterpret_cast<DeviceAddress&>(argument.at(offset));
      EXPECT_EQ(pointer, bases.at(n) + bytes);
      pointer = AddressOf(&allocations[n].at(bytes));
    }
  }

  const std::vector<std::string> before = allocations;
  kernel.Launch(launch[0], argument.data());
  for (size_t n = 0; n < allocations.size(); ++n) {
    const fs::path expected = folder / absl::StrCat("expected/alloc-", n, ".bin");
    EXPECT_TRUE(allocations[n] == (fs::exists(expected) ? Contents(expected) : before[n]))
        << folder << ", allocation " << n;
  }
  return allocations != before;
}

class LaunchDump : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!fs::exists(DefaultDataDir() / "kernels" / GetParam()))
      GTEST_SKIP() << "built without " << GetParam();
    fs::create_directory(scratch_);
  }
  void TearDown() override { fs::remove_all(scratch_); }

  // Returns the error message.
  std::string Dump(const std::string& options, const fs::path& folder) const {
    const std::string command = absl::StrCat("'", (DefaultDataDir() / "test-bin/d4r-dump-launches").string(),
                                             "' --target ", GetParam(), " ", options, " '", folder.string(),
                                             "' 2>'", (scratch_ / "error").string(), "'");
    const bool succeeded = std::system(command.c_str()) == 0;  // NOLINT(bugprone-command-processor)
    std::string error = Contents(scratch_ / "error");
    EXPECT_EQ(succeeded, error.empty());
    return error;
  }

  const fs::path scratch_ = testing::TempDir() + "d4r-dump-" + std::to_string(getpid());
};

TEST_P(LaunchDump, EachLaunchOfEachEngineReplays) {
  const fs::path model =
      DefaultDataDir() / (GetParam() == "gfx1100" ? "lib/model_rdna3.so" : "lib/model_rdna4.so");
  for (const EngineInfo& engine : ListEngines()) {
    if (engine.needs_guides) continue;
    const std::string name(engine.name);
    const fs::path folder = scratch_ / name;
    ASSERT_EQ(Dump("--frames 1 --render 7x5 --output 13x9 --engine " + name, folder), "");
    EXPECT_THAT(Contents(folder / "dump.txt"), testing::StartsWith("d4r-launch-dump 1\nengine " + name));
    std::set<fs::path> launches(fs::directory_iterator(folder), {});
    launches.erase(folder / "dump.txt");
    const bool one_pass = name == "Q";
    EXPECT_GE(launches.size(), one_pass ? 2U : 11U);
    int changes = 0;
    for (int number = 0; const fs::path& launch : launches)
      changes += Replay(launch, number++, model) ? 1 : 0;
    EXPECT_GE(changes, one_pass ? 2 : 4);
  }
}

TEST_P(LaunchDump, RefusesBadInputByName) {
  EXPECT_THAT(Dump("--engine Nonesuch", scratch_ / "out"), HasSubstr("Nonesuch"));
  EXPECT_THAT(Dump("--target gfx900", scratch_ / "out"), HasSubstr("gfx900 is not supported"));
  EXPECT_THAT(Dump("--render 8", scratch_ / "out"), HasSubstr("--render must be"));
  EXPECT_THAT(Dump("", scratch_), HasSubstr("is not empty"));
  EXPECT_FALSE(fs::exists(scratch_ / "out"));
}

INSTANTIATE_TEST_SUITE_P(All, LaunchDump, testing::Values("gfx1100", "gfx1201"), NameOfDevice);

}  // namespace
}  // namespace d4r::test
