// The gate and hot swap, on the real daemon and engine M, under a game's frames.
#include <gmock/gmock.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "daemon/cache/digest.h"
#include "daemon/modules/gate/module_report.h"
#include "daemon/modules/gate/paired_timing.h"
#include "daemon/modules/stack/module_stack.h"
#include "engines/tools/capture/recorder.h"
#include "kernels/backends/cpu/cpu_device.h"
#include "kernels/backends/gpu/kernel_set.h"
#include "kernels/module/abi.h"
#include "kernels/module/code_object.h"
#include "tests/support/clip_fixtures.h"
#include "tests/support/daemon_client.h"
#include "tests/support/daemon_stub.h"
#include "tests/support/patience.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;
using clip::Must;
using ::testing::AllOf;
using ::testing::HasSubstr;
using Stub = v1::Control::Stub;

constexpr char kFinest[] = "fp8_c64_h2_k16_m0_e0_p0";    // enc1 and dec1, which work in place
constexpr char kMerging[] = "fp8_c96_h4_k16_m64_e0_p0";  // enc2

struct Recipe {
  std::string fault = "none";
  std::string kernel = kFinest;
  std::string probe_fault;  // empty: no probe
  bool hardware_packing = false;
  module::Abi abi = {module::kAbiVersion, sizeof(Fp8BlockOp)};
  size_t cut_bytes = 0;
  std::pair<std::string, std::string> edit;  // of the description: from, to
};

std::string Code(const std::string& fault, const module::Abi& abi) {
  std::string code = clip::Contents(TEST_MODULE_PATH);
  std::memcpy(const_cast<char*>(&Must(FindSymbol(code, "d4r_abi"))[0]), &abi, sizeof abi);
  std::memcpy(const_cast<char*>(&Must(FindSymbol(code, "d4r_test_fault"))[0]), fault.c_str(),
              fault.size() + 1);
  return code;
}

// Sends frames of engine M from a thread of its own.
class Player {
 public:
  explicit Player(const DaemonProcess& daemon)
      : client_(daemon), scene_(client_, "M"), thread_([this](const std::stop_token& stop) {
          while (!stop.stop_requested()) {
            pictures_.push_back(Play(scene_));
            ++frames_;
            std::this_thread::sleep_for(std::chrono::milliseconds(5));
          }
        }) {}

  // Until one has both begun and ended.
  void AwaitFrame() const {
    ASSERT_TRUE(Eventually([&, wanted = frames_ + 2] { return frames_ >= wanted; }));
  }

  // Stops, and plays the same frames on a new view. No module may be in service.
  void ExpectEveryFrameTheBaselines() {
    AwaitFrame();
    thread_ = {};
    Scene again(client_, "M");
    for (size_t i = 0; i < pictures_.size(); ++i) {
      ASSERT_NE(pictures_[i], "") << "frame " << i << " was lost";
      ASSERT_EQ(pictures_[i], Play(again)) << "frame " << i;
    }
  }

  // The picture's hash; empty unless it is neural.
  static std::string Play(Scene& scene) {
    if (scene.Run() != D4R_OK) return "";
    return Sha256({reinterpret_cast<const char*>(scene.images->output), sizeof scene.images->output});
  }

 private:
  TestClient client_;
  Scene scene_;
  std::vector<std::string> pictures_;
  std::atomic<int> frames_ = 0;
  std::jthread thread_;
};

struct ModuleTest : ::testing::Test {
  ModuleTest() { Start(); }

  void Start(const std::string& setting = "D4R_MODULES=on") {
    daemon.StartCommand({"XDG_CACHE_HOME=" + (folder / "cache").string(), setting, D4RD_PATH, "--backend=cpu",
                         "--threads=1"});
  }

  // With upstream's BOM and path.
  fs::path Write(const Recipe& recipe) {
    const fs::path name = absl::StrCat("module ", ++written);
    std::string code = Code(recipe.fault, recipe.abi);
    code.resize(code.size() - recipe.cut_bytes);
    folder.Write(name / (recipe.kernel + ".so"), code);
    if (!recipe.probe_fault.empty()) {
      folder.Write(name / "packing-probe/fp8_pack_probe.so",
                   Code(recipe.probe_fault, {module::kAbiVersion, sizeof(Fp8ProbeOp)}));
    }
    const std::string description = absl::StrCat(
        "\xef\xbb\xbf{\"architecture\": \"", CpuTargets()[0], R"(", "family": "M", "numerics": "e4m3", )",
        "\"hardwarePacking\": ", recipe.hardware_packing ? "true" : "false",
        R"(, "modules": [{"Algorithm": "SHA256", "Hash": ")", Sha256(code), R"(", "Path": "C:\\build\\)",
        recipe.kernel, ".so\"}]}\r\n");
    folder.Write(name / "build-info.json",
                 absl::StrReplaceAll(description, {{recipe.edit.first, recipe.edit.second}}));
    return folder / name;
  }

  ModuleReport Load(const fs::path& path, v1::CheckModuleRequest request = {}) const {
    request.set_folder(path);
    request.set_load(true);
    if (request.timeout_seconds() == 0) request.set_timeout_seconds(60 * kPatience);
    v1::CheckModuleReply reply;
    const grpc::Status status = DaemonStub(daemon.socket_dir()).Call(&Stub::CheckModule, request, reply);
    if (!status.ok()) return {.reason = status.error_message()};
    EXPECT_EQ(reply.has_loaded(), reply.passed());
    EXPECT_EQ(clip::Contents(reply.report_path()), reply.report() + "\n");
    return ModuleReportFromJson(reply.report()).value();
  }

  ModuleReport LoadInexact(const fs::path& path) const {
    v1::CheckModuleRequest request;
    request.set_allow_inexact(true);
    return Load(path, request);
  }

  bool RollBack(bool all = false) const {
    v1::RollBackModuleRequest request;
    request.set_all(all);
    v1::RollBackModuleReply reply;
    return DaemonStub(daemon.socket_dir()).Call(&Stub::RollBackModule, request, reply).ok();
  }

  v1::ListModulesReply List() const {
    v1::ListModulesReply reply;
    EXPECT_TRUE(DaemonStub(daemon.socket_dir()).Call(&Stub::ListModules, {}, reply).ok());
    return reply;
  }

  clip::ScratchFolder folder;
  DaemonProcess daemon;
  int written = 0;
};

struct BadModule {
  const char* name;
  Recipe recipe;
  const char* step;
  std::vector<std::string> reason;
};

const BadModule kBadModules[] = {
    {"AWrongCode", {"one wrong code"}, "replay", {"layer enc1", "at (3, 2), channel 5", "1 of "}},
    {"FlushedDenormals", {"flushes"}, "replay", {"layer enc1", "flush denormals"}},
    // The block would crash, so these three also show that nothing is replayed.
    {"FlushedDenormalsInTheProbe", {"crashes", kFinest, "flushes", true}, "packing", {"flushes denormals"}},
    {"FnuzInTheProbe", {"crashes", kFinest, "fnuz", true}, "packing", {"as 0x40, not 0x38", "FNUZ"}},
    {"AMissingProbe", {"crashes", kFinest, "", true}, "packing", {"fp8_pack_probe.so is missing"}},
    {"FnuzCodes", {"fnuz"}, "replay", {"layer enc1", "FNUZ"}},
    {"FnuzDeclared", {.edit = {"e4m3", "E4M3FNUZ"}}, "description", {"declares FNUZ"}},
    {"AWriteOutOfBounds", {"writes past the end"}, "replay", {"layer enc1", "1 byte past the end"}},
    {"AWriteToItsInput", {"writes its input", kMerging}, "replay", {"layer enc2", "byte 0 of `input`"}},
    {"AnUnwrittenOutput", {"skips a square", kMerging}, "replay", {"layer enc2", "never written"}},
    {"AFaultFarFromTheCorner", {"stops after five squares"}, "replay", {"layer enc1", "of the large scene"}},
    {"AFaultOnlyInTheEngine", {"tires"}, "replay", {"over a whole sequence", "pixel ("}},
    {"ACutFile", {.cut_bytes = 1000}, "description", {".so: cut short"}},
    {"ACrash", {"crashes"}, "replay", {"crashed (Segmentation fault)", "layer enc1"}},
    {"AHang", {"hangs"}, "replay", {"hung", "layer enc1"}},
    {"AKernelThatIsNeverLaunched", {"none", "fp8_c32_h2_k96_m0_e0_p0"}, "replay", {"no capture", "fp8_c32"}}};

struct BadModuleTest : ModuleTest, ::testing::WithParamInterface<BadModule> {};

TEST_P(BadModuleTest, IsRefusedWithTheReasonAndTheStreamIsUntouched) {
  Player player(daemon);
  const ModuleReport report = Load(Write(GetParam().recipe));
  ASSERT_FALSE(report.steps.empty()) << report.reason;
  EXPECT_FALSE(report.passed);
  EXPECT_EQ(report.steps.back().name, GetParam().step);
  for (const std::string& part : GetParam().reason) EXPECT_THAT(report.reason, HasSubstr(part));
  EXPECT_THAT(report.reason, HasSubstr("The baseline is unchanged"));
  EXPECT_EQ(daemon.Metric("d4r_module_checks_total{result=\"failed\"}"), 1);
  EXPECT_EQ(daemon.Metric("d4r_modules"), 0);
  player.ExpectEveryFrameTheBaselines();
}

INSTANTIATE_TEST_SUITE_P(All, BadModuleTest, ::testing::ValuesIn(kBadModules),
                         [](const auto& test) { return test.param.name; });

TEST_F(ModuleTest, RefusesADescriptionThatDoesNotFit) {
  const std::pair<Recipe, const char*> cases[] = {
      {{.edit = {CpuTargets()[0], "gfx1201"}}, "built for \"gfx1201\""},
      {{.edit = {"\"M\"", "\"Z\""}}, "no engine \"Z\""},
      {{.edit = {"\"Hash\": \"", "\"Hash\": \"0"}}, "its SHA-256 is"},
      {{.edit = {"SHA256", "MD5"}}, "must be SHA256"},
      {{.edit = {".so", ".hsaco"}}, "not a kernel's name with .so"},
      {{.edit = {"c64", "c65"}}, "No such file"},
      {{.edit = {"false", "\"no\""}}, "true or false"},
      {{.edit = {"\"modules\"", "\"others\""}}, "must list 1 to 64"},
      {{.edit = {"]}", ""}}, "parse error"},
      {{.kernel = "sharpen"}, "no engine has a kernel"},
      {{.abi = {module::kAbiVersion + 1, sizeof(Fp8BlockOp)}}, "update d4rd"},
      {{.kernel = "back", .abi = {1, sizeof(BackOp)}}, "changed in version 2; rebuild it"},
      {{.abi = {module::kAbiVersion, 8}}, "an op of 8 bytes"}};
  for (const auto& [recipe, cause] : cases) {
    EXPECT_THAT(Load(Write(recipe)).reason, AllOf(HasSubstr("step 1"), HasSubstr(cause)));
  }
  EXPECT_THAT(Load(folder / "absent").reason, HasSubstr("no such folder"));
  EXPECT_THAT(Load("relative").reason, HasSubstr("absolute"));
}

TEST_F(ModuleTest, NoticesASourceThatChangedAfterTheBuild) {
  const std::string sources =
      absl::StrCat(R"("sources": {"gone.h": "0", "block.h": ")", Sha256("old"), "\"}, ");
  const fs::path recorded = Write({.edit = {"\"modules\"", sources + "\"modules\""}});
  folder.Write(recorded / "block.h", "old");
  EXPECT_TRUE(Load(recorded).passed);
  folder.Write(recorded / "block.h", "new");
  EXPECT_THAT(Load(recorded).reason, AllOf(HasSubstr("\"block.h\" has changed"), HasSubstr("run make")));

  const fs::path unrecorded = Write({});
  folder.Write(unrecorded / "block.h", "new");
  fs::last_write_time(unrecorded / "build-info.json",
                      fs::file_time_type::clock::now() - std::chrono::hours(1));
  EXPECT_THAT(Load(unrecorded).steps.at(0).detail, HasSubstr("\"block.h\" is newer than the build"));
}

TEST_F(ModuleTest, TheSocketThatGamesGetTakesNoModuleAndMakesNoCapture) {
  v1::CheckModuleRequest request;
  request.set_folder(Write({}));
  v1::CheckModuleReply checked;
  v1::CaptureReply captured;
  DaemonStub game(daemon.socket_dir(), D4R_CONTROL_SOCKET);
  for (const grpc::Status& status :
       {game.Call(&Stub::CheckModule, request, checked), game.Call(&Stub::Capture, {}, captured)}) {
    EXPECT_EQ(status.error_code(), grpc::PERMISSION_DENIED);
    EXPECT_THAT(status.error_message(), HasSubstr(D4R_TRUSTED_SOCKET));
  }
  EXPECT_FALSE(fs::exists(folder / "cache/d4r/modules"));
}

TEST_F(ModuleTest, TakesAnOlderModuleOfAnOpThatHasNotChanged) {
  const ModuleReport report = Load(Write({.abi = {1, sizeof(Fp8BlockOp)}}));
  EXPECT_TRUE(report.passed) << report.reason;
}

TEST_F(ModuleTest, TwoHundredLoadsAndRollbacksLoseNoFrameAndChangeNoBit) {
  const fs::path exact = Write({.probe_fault = "none", .hardware_packing = true});
  Player player(daemon);
  for (int i = 0; i < 200; ++i) {
    const ModuleReport report = Load(exact);
    ASSERT_TRUE(report.passed && report.exact) << report.reason;
    EXPECT_EQ(report.recalled, i > 0);
    player.AwaitFrame();
    ASSERT_TRUE(RollBack());
  }
  player.ExpectEveryFrameTheBaselines();
  EXPECT_GE(daemon.Metric("d4r_module_frames_total"), 200);
  EXPECT_EQ(daemon.Metric("d4r_module_loads_total"), 200);
  EXPECT_EQ(daemon.Metric("d4r_module_rollbacks_total{cause=\"asked\"}"), 200);
  EXPECT_TRUE(Eventually([&] {
    std::ifstream maps(absl::StrCat("/proc/", daemon.pid(), "/maps"));
    return std::string(std::istreambuf_iterator<char>(maps), {}).find(kFinest) == std::string::npos;
  }));
  EXPECT_FALSE(RollBack());
}

TEST_F(ModuleTest, AnInexactModuleIsJudgedByBoundsAndOnlyWhenAllowed) {
  const fs::path close = Write({"one wrong code"});
  const ModuleReport report = LoadInexact(close);
  ASSERT_TRUE(report.passed) << report.reason;
  EXPECT_FALSE(report.exact);
  EXPECT_GT(report.sequence.value().frame_db, 34);
  EXPECT_EQ(report.layers[0].different, report.layers[0].launches);
  EXPECT_FALSE(Load(close).passed);
  EXPECT_THAT(LoadInexact(Write({"far off"})).reason,
              AllOf(HasSubstr("layer enc1"), HasSubstr("the bounds are")));
  EXPECT_THAT(LoadInexact(Write({"writes past the end"})).reason, HasSubstr("past the end"));
  EXPECT_THAT(LoadInexact(Write({"skips a square", kMerging})).reason, HasSubstr("nan"));
  EXPECT_EQ(List().in_service_size(), 1);
}

TEST_F(ModuleTest, TheNewestModuleThatHasAKernelRunsItFromTheDaemonsOwnCopy) {
  const TestClient client(daemon);
  const auto first_picture = [&](const char* engine = "M") {
    Scene scene(client, engine);
    return Player::Play(scene);
  };
  const std::string baseline = first_picture();
  const fs::path inexact = Write({"flushes"});
  ASSERT_TRUE(LoadInexact(inexact).passed);
  std::ofstream(inexact / (std::string(kFinest) + ".so")) << "a build that has just begun";
  const std::string changed = first_picture();
  EXPECT_NE(changed, baseline);
  ASSERT_TRUE(Load(Write({.kernel = kMerging})).passed);
  EXPECT_EQ(first_picture(), changed);
  const fs::path exact = Write({});
  ASSERT_TRUE(Load(exact).passed && Load(exact).passed);
  EXPECT_EQ(first_picture(), baseline);
  first_picture("K");
  ASSERT_EQ(List().in_service_size(), 3);
  EXPECT_EQ(List().in_service(0).frames(), 1);
  ASSERT_TRUE(RollBack());
  EXPECT_EQ(first_picture(), changed);
  ASSERT_TRUE(RollBack(/*all=*/true));
  EXPECT_EQ(first_picture(), baseline);
}

TEST_F(ModuleTest, ReplaysTheCapturesThatItIsGiven) {
  const auto device = MakeCpuDevice(1);
  const capture::Scene scene = {.render = {16, 9}, .output = {32, 18}, .frames = 1};
  const fs::path data = fs::path(D4RD_PATH).parent_path().parent_path();
  const auto launches =
      Must(capture::CaptureScene(*device, "M", data / "weights", scene, capture::Matching("dec1")));
  Must(capture::SaveLaunch(folder / "captures" / capture::DumpName(0, kFinest), launches.at(0),
                           device->info(), {}));
  v1::CheckModuleRequest request;
  request.set_captures(folder / "captures");
  const fs::path latent = Write({"NaN in service"});
  EXPECT_TRUE(Load(latent).passed);
  EXPECT_THAT(Load(latent, request).reason, AllOf(HasSubstr("layer dec1"), HasSubstr("replay-000000")));
  EXPECT_THAT(Load(Write({.kernel = kMerging}), request).reason, HasSubstr("no capture"));
  EXPECT_TRUE(Load(Write({}), request).passed);
}

TEST_F(ModuleTest, NonFiniteOutputRollsTheModuleBackAndLeavesNoTrace) {
  const TestClient client(daemon);
  Scene scene(client, "M");
  ASSERT_TRUE(Load(Write({.kernel = kMerging})).passed && Load(Write({"NaN in service"})).passed);
  EXPECT_EQ(scene.Run(), D4R_ERROR_INTERNAL);
  EXPECT_EQ(scene.result.picture, D4R_PICTURE_SCALED);
  EXPECT_THAT(client.error(), HasSubstr("rolled back"));
  Scene fresh(client, "M");
  ASSERT_EQ(fresh.Run(), D4R_OK);
  ASSERT_EQ(fresh.Run(D4R_FRAME_RESET), D4R_OK);
  ASSERT_EQ(scene.Run(), D4R_OK);
  EXPECT_TRUE(std::ranges::equal(scene.images->output[9], fresh.images->output[9]));
  ASSERT_EQ(List().in_service_size(), 1);
  EXPECT_THAT(List().removed(0).removal(), AllOf(HasSubstr(kFinest), HasSubstr("NaN")));
  EXPECT_EQ(daemon.Metric("d4r_module_rollbacks_total{cause=\"not_finite\"}"), 1);
}

TEST_F(ModuleTest, TheDaemonComesBackFromACrashWithoutTheModule) {
  const TestClient client(daemon);
  Scene scene(client, "M");
  const fs::path crashing = Write({"crashes in service"});
  for (int time = 0; time < 2; ++time) {
    const ModuleReport report = Load(crashing);
    ASSERT_TRUE(report.passed) << report.reason;
    EXPECT_EQ(scene.Run(), D4R_ERROR_NO_DAEMON);
    EXPECT_EQ(scene.result.picture, D4R_PICTURE_SCALED);
    ASSERT_TRUE(scene.RunUntilNeural());
    EXPECT_EQ(List().in_service_size(), 0);
    ASSERT_EQ(List().removed_size(), 1);
    EXPECT_EQ(List().removed(0).id(), report.id);
    EXPECT_THAT(List().removed(0).removal(), HasSubstr("segmentation fault"));
    EXPECT_EQ(daemon.Metric("d4r_module_rollbacks_total{cause=\"fault\"}"), 1);
  }
}

TEST_F(ModuleTest, OnlyADaemonThatWasKilledLeavesARecord) {
  ASSERT_TRUE(Load(Write({})).passed);
  daemon.Kill();
  Start();
  EXPECT_EQ(List().removed_size(), 1);
  EXPECT_TRUE(Load(Write({})).recalled);
  daemon.Signal(SIGTERM);
  ASSERT_EQ(daemon.Wait(), 0);
  Start("D4R_MODULES=off");
  EXPECT_EQ(List().removed_size() + List().in_service_size(), 0);
  EXPECT_THAT(Load(Write({})).reason, HasSubstr("D4R_MODULES=off"));
}

TEST_F(ModuleTest, ACheckEndsAtItsTimeLimitOrWithTheDaemon) {
  const fs::path hanging = Write({"hangs"});
  v1::CheckModuleRequest request;
  request.set_timeout_seconds(1);
  EXPECT_THAT(Load(hanging, request).reason, HasSubstr("time limit of 1 s"));
  fs::remove_all(folder / "cache");
  const std::jthread author([&] { EXPECT_TRUE(Load(hanging).steps.empty()); });
  EXPECT_TRUE(Eventually([&] { return fs::exists(folder / "cache/d4r/modules"); }));
  daemon.Signal(SIGTERM);
  EXPECT_EQ(daemon.Wait(), 0);
}

TEST_F(ModuleTest, ACheckEndsWithItsCaller) {
  v1::CheckModuleRequest request;
  request.set_folder(Write({"hangs"}));
  request.set_load(true);
  request.set_timeout_seconds(3600);
  {
    const int socket = d4r_socket_connect(daemon.socket_dir().c_str(), D4R_TRUSTED_SOCKET);
    Stub stub(grpc::CreateInsecureChannelFromFd("d4rd", socket));
    grpc::ClientContext context;
    v1::CheckModuleReply reply;
    const std::jthread author([&] { EXPECT_FALSE(stub.CheckModule(&context, request, &reply).ok()); });
    EXPECT_TRUE(Eventually([&] { return fs::exists(folder / "cache/d4r/modules"); }));
    context.TryCancel();
  }
  EXPECT_TRUE(Eventually([&] { return daemon.log().find("the caller has left") != std::string::npos; }));
}

TEST(ModuleStack, AtItsLimitDropsOnlyAModuleThatRunsNoKernel) {
  const clip::ScratchFolder folder;
  const auto device = MakeCpuDevice(1);
  Metrics metrics(*device, "", {});
  ModuleStack stack(folder / "record", metrics);
  const auto load = [&](const std::string& id, const std::string& kernel) {
    const ModuleInfo info = {.id = id, .engine = "M", .kernels = {kernel}};
    if (!stack.BeginLoad(info).ok()) return false;
    EXPECT_THAT(clip::Contents(stack.record()), HasSubstr("\t" + id + "\t"));
    stack.EndLoad(Must(Module::Load(*device, info, std::span<const fs::path>())));
    return true;
  };
  for (size_t i = 0; i < ModuleStack::kMaxModules; ++i)
    ASSERT_TRUE(load(absl::StrCat(i), absl::StrCat("kernel", i)));
  EXPECT_FALSE(load("other", "another kernel"));
  ASSERT_TRUE(load("newer", "kernel3"));
  EXPECT_EQ(stack.in_service().size(), ModuleStack::kMaxModules);
  EXPECT_EQ(stack.removed().at(0).info.id, "3");
}

TEST(GpuModule, ItsKernelNeverStartsBeforeThePreviousHasEnded) {
  const auto loaded = Must(gpu::KernelSet().LoadReplacement(TEST_MODULE_PATH, [](gpu::Kernel& kernel) {
    kernel.resident_blocks = 1;
    kernel.can_overlap = true;
    return absl::OkStatus();
  }));
  EXPECT_FALSE(static_cast<const gpu::Kernel&>(*loaded).can_overlap);
}

TEST(PairedTiming, GivesTheMedianRatioAndItsIntervalDespiteOutliers) {
  TimedPairs pairs;
  for (int i = 0; i < kTimedPairs; ++i) pairs[i * 5 % kTimedPairs] = {2, i < 60 ? 2.0 * (i + 1) : 1e6};
  const ModuleReport::Timing timing = Summarize("all", pairs);
  EXPECT_EQ(timing.baseline_ms, 2);
  EXPECT_EQ(timing.module_ms, 65);
  EXPECT_EQ(timing.ratio, 32.5);
  EXPECT_EQ(timing.ratio_low, 24);
  EXPECT_EQ(timing.ratio_high, 41);
}

}  // namespace
}  // namespace d4r
