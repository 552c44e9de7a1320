#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <sstream>

#include "engines/engine.h"
#include "kernels/backends/open_device.h"
#include "kernels/reference/reference.h"

namespace d4r {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class WeightFileTest : public testing::Test {
 protected:
  WeightFileTest() {
    std::filesystem::create_directories(folder_);
    std::stringstream stream;
    stream << std::ifstream(DefaultDataDir() / "weights/k.safetensors", std::ios::binary).rdbuf();
    shipped_ = stream.str();
  }
  ~WeightFileTest() override { std::filesystem::remove_all(folder_); }

  std::string LoadError(const char* engine = "K") const {
    return std::string(LoadEngine(engine, *reference::MakeDevice(), folder_).status().message());
  }

  std::string ErrorOf(const std::string& bytes) const {
    std::ofstream(folder_ / "k.safetensors", std::ios::binary) << bytes;
    return LoadError();
  }

  std::string Replaced(const std::string& from, const std::string& to) const {
    std::string bytes = shipped_;
    return bytes.replace(bytes.find(from), from.size(), to);
  }

  auto NamesFileAnd(const std::string& cause) const {
    return AllOf(HasSubstr(folder_ / "k.safetensors"), HasSubstr(cause));
  }

  std::filesystem::path folder_ = testing::TempDir() + "d4r-weights-" + std::to_string(getpid());
  std::string shipped_;
};

TEST_F(WeightFileTest, TheShippedFileLoadsByAnyLetterCase) {
  EXPECT_EQ(ErrorOf(shipped_), "");
  EXPECT_EQ(LoadError("k"), "");
  EXPECT_EQ(LoadError("Z\n"), "no engine \"Z\\n\"; there is Q, K, M, E, RR");
}

TEST_F(WeightFileTest, NamesAMissingOrShortFile) {
  EXPECT_THAT(LoadError(), NamesFileAnd("No such file"));
  for (const size_t size : {size_t{0}, size_t{5}, size_t{300}, shipped_.size() / 2, shipped_.size() - 1}) {
    EXPECT_THAT(ErrorOf(shipped_.substr(0, size)), NamesFileAnd("cut short")) << size;
  }
}

TEST_F(WeightFileTest, NamesWhatDisagrees) {
  EXPECT_THAT(ErrorOf("version https://git-lfs.github.com/spec/v1\n"),
              NamesFileAnd("not a safetensors file"));
  EXPECT_THAT(ErrorOf(Replaced(R"("d4r_format":"1")", R"("d4r_format":"7")")), NamesFileAnd("update d4r"));
  EXPECT_THAT(ErrorOf(Replaced(R"("engine":"K")", R"("engine":"M")")), NamesFileAnd("holds engine \"M\""));
  EXPECT_THAT(ErrorOf(Replaced("dec3.up.bias", "dec3.up.bios")), NamesFileAnd("dec3.up.bias is missing"));
  EXPECT_THAT(ErrorOf(Replaced("[16,32]", "[32,16]")),
              NamesFileAnd("back.controls.weight has shape [32, 16]"));
  EXPECT_THAT(ErrorOf(Replaced("F16", "I16")), NamesFileAnd("not F16 or F32"));
  EXPECT_THAT(ErrorOf(shipped_.substr(0, shipped_.size() - 2) + "\xff\xff"), NamesFileAnd("not finite"));
}

TEST_F(WeightFileTest, ADamagedHeaderLoadsOrIsNamed) {
  std::mt19937 random(3);
  int refused = 0;
  for (int trial = 0; trial < 60; ++trial) {
    std::string bytes = shipped_;
    bytes[random() % 4000] = "0123456789-.e,:[]{}\"\xff"[random() % 21];
    const std::string error = ErrorOf(bytes);
    if (error.empty()) continue;
    ++refused;
    EXPECT_THAT(error, NamesFileAnd(": "));
  }
  EXPECT_GT(refused, 40);
}

}  // namespace
}  // namespace d4r
