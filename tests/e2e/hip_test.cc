// The real daemon and d4rctl on the HIP back end, with the stand-in runtime of tests/support/fake_hip.
#include <csignal>

#include "client/ctl/scoring/scores.h"
#include "client/ctl/scoring/tone.h"
#include "tests/e2e/user.h"
#include "tests/support/fake_hip/settings.h"

namespace d4r::e2e {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

struct HipTest : UserTest {
  void SetUp() override {
    if (!std::filesystem::exists(D4R_BUILD_DIR "/kernels/gfx1201")) GTEST_SKIP() << "built without gfx1201";
    variables["D4R_HIP_LIBRARY"] = D4R_BUILD_DIR "/lib/fake_hip.so";
    variables["CUDA_VISIBLE_DEVICES"] = "";
    variables["D4R_SELFTEST"] = "off";  // it would take the wave model minutes
  }

  // Two frames of a corner of the sample: the wave model is slow.
  Path WriteSmallClip() const {
    Json description = CopySample(2);
    description["render"] = {16, 12};
    description["output"] = {32, 24};
    for (Json& frame : description["frames"]) {
      frame["render"] = description["render"];
      frame.erase("reference");
    }
    return WriteClip(description);
  }

  Words UpscaleIn(const std::string& memory) const {
    return {"upscale", WriteSmallClip(), "-o", folder / "out", "--memory", memory};
  }

  void ExpectTheCpusPicture(const std::string& memory) const {
    CtlJson(Upscale(WriteSmallClip(), "cpu"));
    const auto daemon = StartDaemon("hip");
    const Json report = CtlJson(UpscaleIn(memory));
    EXPECT_EQ(report.at("backend"), "hip");
    EXPECT_EQ(report.at("memory"), memory);
    const auto read = [&](const char* name) {
      return clip::ToneCurve().Apply(clip::ReadColor(folder / name));
    };
    EXPECT_GT(Psnr(read("out/0001.exr"), read("cpu/0001.exr")), 50);
    daemon->Signal(SIGTERM);
    EXPECT_EQ(daemon->Wait().exit_code, 0);
  }
};

TEST_F(HipTest, UpscalesFramesInGpuMemory) { ExpectTheCpusPicture("gpu"); }
TEST_F(HipTest, UpscalesFramesInHostMemory) { ExpectTheCpusPicture("host"); }

TEST_F(HipTest, UpscalesFramesInHostMemoryThatCannotBePinned) {
  variables[fake_hip::kNoPinning] = "1";
  ExpectTheCpusPicture("host");
}

TEST_F(HipTest, LeavesTheCardIdleUnlessTheUserAsksForMoreQueues) {
  variables[fake_hip::kBusyFile] = folder / "busy";
  for (const std::string queues : {"", "2"}) {
    variables["GPU_MAX_HW_QUEUES"] = queues;
    const auto daemon = StartDaemon("hip");
    CtlJson({"warm", "--output=16x16", "--no-tune"});
    EXPECT_EQ(std::filesystem::exists(folder / "busy"), queues == "2");
    daemon->Signal(SIGTERM);
    daemon->Wait();
  }
}

TEST_F(HipTest, ComesFirstAndSaysWhichGpuItTook) {
  variables[fake_hip::kGpus] = "gfx1036:integrated,gfx1201";
  const auto daemon = StartDaemon("auto");
  const Json status = CtlJson({"status"});
  EXPECT_EQ(status.at("backend"), "hip");
  EXPECT_THAT(status.at("backend_reason").get<std::string>(), HasSubstr("a discrete GPU, at 0000:a1:00.0"));
}

TEST_F(HipTest, FallsBackFromAnUnsupportedChipUnlessAskedForByName) {
  variables[fake_hip::kGpus] = "gfx1030";
  EXPECT_THAT(WhyNot("hip"), HasSubstr("gfx1030 is not supported"));
  const auto daemon = StartDaemon("auto");
  const Json status = CtlJson({"status"});
  EXPECT_EQ(status.at("backend"), "cpu");
  EXPECT_THAT(status.at("backend_reason").get<std::string>(), HasSubstr("hip: Modelled gfx1030"));
}

TEST_F(HipTest, DoesNotStartWithoutMemoryForTheWeights) {
  variables[fake_hip::kMemory] = "100000";
  EXPECT_THAT(WhyNot("hip"), HasSubstr("cannot allocate GPU memory: out of memory"));
}

TEST_F(HipTest, RefusesAViewThatDoesNotFitAndCarriesOn) {
  variables[fake_hip::kMemory] = "100000000";
  const auto daemon = StartDaemon("hip");
  EXPECT_TRUE(FailsWith(Ctl({"bench", "--render=1920x1080", "--output=3840x2160", "--memory=gpu"}),
                        "cannot allocate GPU memory"));
  EXPECT_EQ(CtlJson(UpscaleIn("host")).at("frames"), 2);
}

TEST_F(HipTest, ALostDeviceFreesTheGameAndTheDaemonStartsAfresh) {
  variables[fake_hip::kLoseIfExists] = folder / "fault";
  const auto daemon = StartDaemon("hip");
  CtlJson(UpscaleIn("gpu"));
  folder.Write("fault", "");
  EXPECT_TRUE(FailsWith(Ctl(UpscaleIn("gpu")), "frame 0 was not upscaled"));
  std::filesystem::remove(folder / "fault");
  Await("the daemon to answer", [&] { return Ctl({"status"}).exit_code == 0; });
  EXPECT_EQ(CtlJson({"status"}).at("pid"), daemon->pid());
  EXPECT_EQ(CtlJson(UpscaleIn("gpu")).at("frames"), 2);
  kill(daemon->pid(), SIGTERM);
  const Outcome outcome = daemon->Wait();
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("the device is lost"), HasSubstr("HIP error 719")));
}

}  // namespace
}  // namespace d4r::e2e
