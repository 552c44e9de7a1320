// The self-test, on the CPU and on the stand-in HIP runtime.
#include "tests/e2e/user.h"
#include "tests/support/fake_hip/settings.h"
#include "tests/support/patience.h"

namespace d4r::e2e {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

struct SelfTestTest : UserTest {
  // A busy machine is no hang.
  SelfTestTest() { variables["D4R_SELFTEST_SECONDS"] = std::to_string(300 * kPatience); }

  Words SelfTest(const std::string& backend) const {
    return {"selftest", "--backend", backend, "--render=8x8", "--frames=1", "-o", folder / "report.json"};
  }
  Json Report() const { return Json::parse(clip::Contents(folder / "report.json")); }

  static void ExpectAMargin(const Json& engine) {
    for (const Json& launch : engine.at("launches")) {
      for (const char* key : {"channel", "place"})
        EXPECT_LT(2 * launch.at("error").at(key).get<double>(), launch.at("limit").at(key)) << launch;
    }
  }
};

TEST_F(SelfTestTest, TheCpuAgreesWithTheReferenceAndIsTimed) {
  variables["D4R_SELFTEST_LINES"] = "540";  // the fewest that have a tile with no edge of the frame
  Words self_test = SelfTest("cpu");
  self_test.emplace_back("--launches");
  const Outcome outcome = Ctl(self_test);
  ASSERT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("passed"), HasSubstr("% of 0.5%"), HasSubstr("report.json")));
  const Json report = Report();
  EXPECT_EQ(report.at("passed"), true);
  EXPECT_EQ(report.at("engines").size(), 5u);
  for (const Json& engine : report.at("engines")) {
    EXPECT_GE(engine.at("agreement").at("frame_db"), engine.at("tolerance").at("frame_db"));
    EXPECT_EQ(engine.at("launches").back().at("frame"), "960x540");
    ExpectAMargin(engine);
    EXPECT_GT(engine.at("timing").at("device_ms").at("p50"), 0);
  }
}

struct HipSelfTestTest : SelfTestTest {
  void SetUp() override {
    if (!fs::exists(D4R_BUILD_DIR "/kernels/gfx1201")) GTEST_SKIP() << "built without gfx1201";
    variables["D4R_HIP_LIBRARY"] = D4R_BUILD_DIR "/lib/fake_hip.so";
    variables["CUDA_VISIBLE_DEVICES"] = "";
    variables["D4R_SELFTEST_LINES"] = "36";  // the wave model is slow
    variables[fake_hip::kLoseIfExists] = folder / "fault";
  }

  // The wave model is slow, so the other engines are kept from being checked.
  void KeepOnlyQ() {
    fs::create_directories(folder / "data/weights");
    fs::create_symlink(D4R_BUILD_DIR "/kernels", folder / "data/kernels");
    fs::create_symlink(D4R_BUILD_DIR "/weights/q.safetensors", folder / "data/weights/q.safetensors");
    variables["D4R_DATA_DIR"] = folder / "data";
  }
};

TEST_F(HipSelfTestTest, APassIsRememberedAndOnlyWhatPassedIsServed) {
  KeepOnlyQ();
  EXPECT_TRUE(FailsWith(Ctl(SelfTest("hip")), "k.safetensors"));
  const Json engine = Report().at("engines").at(0);
  EXPECT_EQ(engine.at("result"), "passed") << engine;
  EXPECT_EQ(engine.at("timing").at("backend"), "hip") << engine;
  ExpectAMargin(engine);

  folder.Write("fault", "");  // a second check would fail
  const auto daemon = StartDaemon("auto");
  const Json status = CtlJson({"status"});
  EXPECT_EQ(status.at("backend"), "hip");
  EXPECT_EQ(status.at("self_test"), "1 of 5 engines agree with the CPU");
  EXPECT_EQ(status.at("withheld").at(0).at("name"), "K");
  EXPECT_THAT(Ctl({"metrics"}).out, HasSubstr("d4r_withheld_engines 4"));
  EXPECT_TRUE(FailsWith(Ctl({"engine", "use", "M"}), "engine M is withheld"));
}

TEST_F(HipSelfTestTest, AGpuThatFailsIsNotServedAndEveryoneIsToldWhy) {
  folder.Write("fault", "");
  Words self_test = SelfTest("auto");
  self_test.emplace_back("--json");
  const Outcome outcome = Ctl(self_test);
  EXPECT_TRUE(FailsWith(outcome, "engine Q: "));
  EXPECT_EQ(Json::parse(outcome.out).at("passed"), false);
  EXPECT_EQ(Report().at("engines").at(0).at("result"), "failed");

  fs::remove(folder / "fault");
  EXPECT_THAT(WhyNot("hip"), AllOf(HasSubstr("failed the self-test"), Not(HasSubstr("checking engine"))));
  const auto daemon = StartDaemon("auto");
  const Json status = CtlJson({"status"});
  EXPECT_EQ(status.at("backend"), "cpu");
  EXPECT_THAT(status.at("backend_reason").get<std::string>(),
              AllOf(HasSubstr("0000:a0:00.0 is not served"), HasSubstr("HIP error 719")));
}

TEST_F(HipSelfTestTest, AUserMayNameTheGpuAndTurnTheTestOff) {
  variables[fake_hip::kGpus] = "gfx1201,gfx1201:integrated";
  variables["D4R_SELFTEST"] = "off";
  variables["D4R_GPU"] = "the second";
  EXPECT_THAT(WhyNot("hip"), HasSubstr("\"the second\" is not a PCI address"));
  variables["D4R_GPU"] = "A1:00.0";
  const auto daemon = StartDaemon("auto");
  const Json status = CtlJson({"status"});
  EXPECT_EQ(status.at("pci_address"), "0000:a1:00.0");
  EXPECT_THAT(status.at("self_test").get<std::string>(), HasSubstr("turned off"));
}

}  // namespace
}  // namespace d4r::e2e
