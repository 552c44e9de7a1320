#include "kernels/module/code_object.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "kernels/backends/open_device.h"

namespace d4r {
namespace {

TEST(CodeObject, BuiltOnesLoadAndCutOnesDoNot) {
  const std::filesystem::path cut = testing::TempDir() + "d4r-cut-" + std::to_string(getpid());
  int found = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(DefaultDataDir() / "kernels")) {
    if (entry.path().extension() != ".cubin" && entry.path().extension() != ".hsaco") continue;
    ++found;
    const auto bytes = ReadCodeObject(entry.path());
    ASSERT_TRUE(bytes.ok()) << entry.path() << ": " << bytes.status();
    for (const size_t size : {size_t{10}, bytes->size() / 2, bytes->size() - 1}) {
      std::ofstream(cut, std::ios::binary) << bytes->substr(0, size);
      EXPECT_FALSE(ReadCodeObject(cut).ok()) << entry.path() << " cut to " << size;
    }
  }
  std::filesystem::remove(cut);
  if (found == 0) GTEST_SKIP() << "built without GPU targets";
}

}  // namespace
}  // namespace d4r
