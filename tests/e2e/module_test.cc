// A kernel author's walk from `module new` to `rollback`, with the real make and compilers.
#include "absl/strings/str_replace.h"
#include "engines/tools/capture/recorder.h"
#include "kernels/backends/cpu/cpu_device.h"
#include "tests/e2e/user.h"
#include "tests/support/fake_hip/settings.h"

namespace d4r::e2e {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

struct AuthorTest : UserTest {
  void Make() const {
    const Outcome made = Process({"/usr/bin/make", "-C", mine}, variables).Wait();
    ASSERT_EQ(made.exit_code, 0) << made.err;
    EXPECT_EQ(made.err, "");
  }

  Outcome Play() const {
    return Ctl({"bench", "--engine=M", "--render=8x8", "--output=16x16", "--frames=2"});
  }

  const Path mine = folder / "my block";
};

TEST_F(AuthorTest, WalksFromANewModuleToItsRollback) {
  ASSERT_EQ(CtlJson({"module", "new", mine, "--backend=cpu"}).at("backend"), "cpu");
  EXPECT_TRUE(FailsWith(Ctl({"module", "new", mine}), "not an empty folder"));
  EXPECT_TRUE(FailsWith(Ctl({"module", "load", mine}), "no daemon is running"));
  EXPECT_TRUE(FailsWith(Ctl({"module", "check", mine, "--backend=cpu"}), "run make there"));
  Make();

  const auto daemon = StartDaemon();
  const Json report = CtlJson({"module", "check", mine, "--benchmark"});
  EXPECT_TRUE(report.at("exact"));
  for (const Json& step : report.at("steps")) EXPECT_EQ(step.at("result"), "passed");
  const Json& all = report.at("benchmark").at(2);
  EXPECT_TRUE(all.at("ratio_low") > 0 && all.at("ratio_low") <= all.at("ratio_high")) << all;
  EXPECT_EQ(CtlJson({"module", "list"}).at("in_service").size(), 0);

  EXPECT_THAT(Ctl({"module", "load", mine}).out, AllOf(HasSubstr("checked before"), HasSubstr("In service")));
  EXPECT_EQ(Play().exit_code, 0);
  EXPECT_GE(CtlJson({"module", "list"}).at("in_service").at(0).at("frames"), 2);
  EXPECT_EQ(CtlJson({"status"}).at("modules").at(0).at("folder"), mine.string());

  folder.Write(mine / "block.h", absl::StrReplaceAll(clip::Contents(mine / "block.h"),
                                                     {{"Splat(1) / total", "Splat(2) / total"}}));
  Make();
  const Outcome refused = Ctl({"module", "load", mine, "--json"});
  EXPECT_TRUE(FailsWith(refused, "layer enc1"));
  EXPECT_EQ(Json::parse(refused.out).at("steps").at(2).at("result"), "failed");

  EXPECT_THAT(Ctl({"module", "rollback"}).out, HasSubstr(report.at("id").get<std::string>()));
  EXPECT_TRUE(FailsWith(Ctl({"module", "rollback"}), "no module is in service"));
}

// The stand-in runtime loads the real code objects, and runs the wave model's kernels of the same names.
TEST_F(AuthorTest, AModuleOutlastsAnEvictionButNotAGpuFault) {
  if (!std::filesystem::exists(D4R_BUILD_DIR "/kernels/gfx1201")) GTEST_SKIP() << "built without gfx1201";
  variables.insert({{"D4R_HIP_LIBRARY", D4R_BUILD_DIR "/lib/fake_hip.so"},
                    {"D4R_SELFTEST", "off"},
                    {fake_hip::kEvictIfExists, folder / "eviction"},
                    {fake_hip::kLoseIfExists, folder / "fault"}});
  const auto daemon = StartDaemon("hip");
  ASSERT_EQ(CtlJson({"module", "new", mine}).at("target"), "gfx1201");
  Make();
  // The gate's own captures would take the wave model hours.
  const auto cpu = MakeCpuDevice(1);
  const capture::Launch launch = Must(capture::CaptureScene(
      *cpu, "M", D4R_BUILD_DIR "/weights", {.render = {16, 12}, .output = {32, 24}, .frames = 1},
      capture::Matching("enc1")))[0];
  Must(capture::SaveLaunch(folder / "captures" / capture::DumpName(0, launch.kernel), launch, cpu->info(),
                           {}));
  const Json report = CtlJson({"module", "load", mine, "--captures", folder / "captures"});

  // The frame is first late, which is no hang, and then meets the fault.
  folder.Write("eviction", "");
  folder.Write("fault", "");
  EXPECT_EQ(Play().exit_code, 1);
  EXPECT_FALSE(std::filesystem::exists(folder / "eviction"));
  std::filesystem::remove(folder / "fault");
  Await("the daemon to come back",
        [&] { return Ctl({"module", "list"}).out.find("went down") != std::string::npos; });
  const Json list = CtlJson({"module", "list"});
  EXPECT_EQ(list.at("in_service").size(), 0);
  EXPECT_EQ(list.at("removed").at(0).at("id"), report.at("id"));
  EXPECT_THAT(list.at("removed").at(0).at("removal").get<std::string>(),
              AllOf(HasSubstr("the device is lost"), HasSubstr("HIP error 719")));
  EXPECT_EQ(CtlJson({"status"}).at("pid"), daemon->pid());
}

}  // namespace
}  // namespace d4r::e2e
