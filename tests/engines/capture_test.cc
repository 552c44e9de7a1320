// Recording launches, and replaying them. tests/e2e/test_capture.py has the files and the verbs.
#include <gmock/gmock.h>
#include <unistd.h>

#include "absl/strings/str_join.h"
#include "engines/tools/capture/difference.h"
#include "engines/tools/capture/foreign_replay.h"
#include "engines/tools/capture/recorder.h"
#include "kernels/reference/reference.h"
#include "tests/support/test_devices.h"

namespace d4r::capture {
namespace {

using test::Check;
using testing::HasSubstr;

constexpr Scene kSmall = {.render = {13, 9}, .output = {22, 18}, .alpha = true};

class Capture : public test::DeviceTest {};

// If an operand were missing or too short, the replay would read guard bytes or poison, or write on them.
TEST_P(Capture, EveryLaunchReplaysExactly) {
  for (const EngineInfo& engine : ListEngines()) {
    const auto launches = Check(CaptureScene(*device_, engine.name, DefaultDataDir() / "weights", kSmall));
    EXPECT_GE(launches.size(), engine.name == "Q" ? 4U : 21U);
    for (const Launch& launch : launches) {
      SCOPED_TRACE(launch.engine + " " + launch.stage);
      EXPECT_EQ(CheckFields(launch.op), absl::OkStatus());
      const Outcome outcome = Check(RunOnce(*device_, launch));
      EXPECT_EQ(outcome.stray_write, "");
      for (const Difference& difference : Compare(launch, outcome, RecordedOutcome(launch))) {
        EXPECT_EQ(difference.different, 0U) << Describe(difference, *difference.first);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, Capture, testing::ValuesIn(test::BackendNames()), test::NameOfDevice);

// Windows would race with their neighbours, which only frames too large for a test have in the deepest block.
TEST(Launches, NoBorderedBlockWritesThePlaneThatItReads) {
  int blocks = 0;
  for (const Launch& launch : Check(CaptureScene(*reference::MakeDevice(), "RR", DefaultDataDir() / "weights",
                                                 {.render = {4, 4}, .output = {8, 8}, .frames = 1}))) {
    if (const auto* op = std::get_if<Fp8BlockOp>(&launch.op.kind)) {
      EXPECT_NE(op->input, op->output) << launch.stage;
      ++blocks;
    }
  }
  EXPECT_EQ(blocks, 11);
}

// tests/compatibility/ has no launch of this op.
TEST(Launches, AnAlphaLaunchOfVersion1IsMigrated) {
  const auto device = reference::MakeDevice();
  const std::filesystem::path folder = testing::TempDir() + "d4r-alpha-" + std::to_string(getpid());
  const Launch saved =
      Check(CaptureScene(*device, "E", DefaultDataDir() / "weights", kSmall, Matching("alpha"))).at(1);
  Check(SaveLaunch(folder, saved, device->info(), {}));
  Dump dump = Check(ReadDump(folder));
  ASSERT_EQ(dump.pointers.back().offset, offsetof(AlphaOp, samples));
  dump.arguments.resize(offsetof(AlphaOp, samples));
  dump.pointers.pop_back();
  dump.allocations.pop_back();
  Check(WriteDump(folder, dump));
  EXPECT_FALSE(LoadLaunch(folder).ok());

  Check(WritePrivateFile(folder / "d4r.txt", "d4r-launch 1\nengine E\nstage alpha\nframe 1\n"));
  const Launch launch = Check(LoadLaunch(folder));
  std::filesystem::remove_all(folder);
  const Outcome outcome = Check(RunOnce(*device, launch));
  EXPECT_EQ(outcome.stray_write, "");
  EXPECT_EQ(Compare(launch, outcome, RecordedOutcome(launch)).at(0).not_finite, 0U);
}

TEST(Launches, ImpossibleFieldsOfEsOpsAreNamed) {
  const Sampling sampling = MakeSampling({4, 4}, {8, 8}, 0, 0);
  const std::pair<Op, const char*> cases[] = {
      {{StemOp{.grid = {INT32_MAX, 1}}}, "`grid`"},
      {{MaxPoolOp{.finer_grid = {0, 4}, .channels = 32}}, "`finer_grid`"},
      {{MaxPoolOp{.finer_grid = {4, 4}, .channels = 40}}, "`channels`"},
      {{UpOp{.grid = {4, 4}, .shape = {512, 2, 32}}}, "`shape`"},
      {{UpOp{.grid = {4, 4}, .shape = {64, 3, 32}}}, "`shape`"},
      {{BackOp{.sampling = sampling, .kind = TokenKind::kNarrow}}, "`kind`"}};
  for (const auto& [op, field] : cases) EXPECT_THAT(CheckFields(op).message(), HasSubstr(field));
}

TEST(Launches, ImpossibleFieldsOfQsOpAreNamed) {
  const Launch launch = Check(CaptureScene(*reference::MakeDevice(), "Q", DefaultDataDir() / "weights",
                                           kSmall, Matching("one_pass")))
                            .at(1);
  const std::pair<void (*)(OnePassOp&), const char*> cases[] = {
      {[](OnePassOp& op) { op.sampling.tokens.width = INT32_MAX; }, "`sampling`"},
      {[](OnePassOp& op) { op.motion_size = {}; }, "`motion`"},
      {[](OnePassOp& op) { op.output.format = PixelFormat::kR8Unorm; }, "`output`"},
      {[](OnePassOp& op) { op.encoding = Encoding{3}; }, "`encoding`"},
      {[](OnePassOp& op) { op.marks = op.previous_marks = 1; }, "`previous_marks`"}};
  for (const auto& [spoil, field] : cases) {
    Op op = launch.op;
    spoil(std::get<OnePassOp>(op.kind));
    EXPECT_THAT(CheckFields(op).message(), HasSubstr(field));
  }
}

// The reference, with a fault after or instead of each op.
class Faulty final : public HostExecutor {
 public:
  using Fault = void (*)(const Fp8BlockOp&);

  Faulty(Fault fault, bool runs) : fault_(fault), runs_(runs) {}

  absl::StatusOr<std::vector<std::byte>> PackWeights(const Network& network) override {
    return plain_->PackWeights(network);
  }
  absl::Status Check(const Op& /*op*/) override { return absl::OkStatus(); }
  void Run(const Op& op) override {
    if (runs_) plain_->Run(op);
    fault_(std::get<Fp8BlockOp>(op.kind));
  }

 private:
  std::unique_ptr<HostExecutor> plain_ = reference::MakeExecutor();
  Fault fault_;
  bool runs_;
};

// M's enc2 reads 6x5 tokens of 64 channels, and writes 3x3 of 96 elsewhere.
struct Faults : testing::Test {
  Outcome Run(Faulty::Fault fault, bool runs = true) const {
    return Check(RunOnce(*MakeHostDevice({}, std::make_unique<Faulty>(fault, runs)), launch));
  }

  const Launch launch = Check(CaptureScene(*reference::MakeDevice(), "M", DefaultDataDir() / "weights",
                                           kSmall, Matching("enc2")))
                            .at(1);
};

TEST_F(Faults, AWrongCodeIsNamed) {
  const Outcome outcome =
      Run([](const Fp8BlockOp& op) { At<uint8_t>(op.output)[(2 * 3 + 1) * 96 + 7] ^= 1; });
  const Difference difference = Compare(launch, outcome, RecordedOutcome(launch)).at(0);
  EXPECT_EQ(difference.different, 1U);
  EXPECT_EQ(difference.max_steps, 1U);
  EXPECT_THAT(Describe(difference, difference.first.value()), HasSubstr("`output` at (1, 2), channel 7"));
  EXPECT_EQ(outcome.stray_write, "");
}

TEST_F(Faults, AnOutputThatIsNotWrittenStaysPoison) {
  const Outcome outcome = Run([](const Fp8BlockOp& /*op*/) {}, /*runs=*/false);
  EXPECT_EQ(Compare(launch, outcome, RecordedOutcome(launch)).at(0).not_finite, 3U * 3 * 96);
}

TEST_F(Faults, StrayWritesAreNamed) {
  EXPECT_EQ(Run([](const Fp8BlockOp& op) { At<uint8_t>(op.output)[3 * 3 * 96] = 0; }).stray_write,
            "wrote 1 byte past the end of `output`");
  EXPECT_EQ(Run([](const Fp8BlockOp& op) { At<uint16_t>(op.output)[-1] = 0; }).stray_write,
            "wrote 2 bytes before the start of `output`");
  EXPECT_THAT(Run([](const Fp8BlockOp& op) { At<uint8_t>(op.input)[5] ^= 1; }).stray_write,
              HasSubstr("byte 5 of `input`"));
}

struct Symbols final : ForeignCode {
  bool HasKernel(const std::string& name) const override { return values.contains(name); }
  uint32_t Global(const std::string& name) const override { return HasKernel(name) ? values.at(name) : 0; }
  absl::StatusOr<float> Run(std::span<const ForeignLaunch> /*launches*/,
                            std::span<uint8_t> /*arguments*/) override {
    return absl::UnimplementedError("");
  }

  std::map<std::string, uint32_t> values;
};

TEST(Foreign, FollowsTheRulesForNativeKernels) {
  Symbols code;
  Dump dump = {"k", {{5, 6, 7}, {32, 2, 1}, 99}, Bytes(8)};
  const auto plan = [&](bool again) {
    std::string text;
    for (const auto& [kernel, grid, block, shared] : PlanForeign(code, dump, again)) {
      absl::StrAppend(&text, kernel, " ", absl::StrJoin(grid, ","), " ", absl::StrJoin(block, ","), " ",
                      shared, "; ");
    }
    return text;
  };
  EXPECT_EQ(plan(false), "k 5,6,7 32,2,1 99; ");
  code.values = {{"k_prep", 0},     {"d4r_prep_blocks", 3},   {"d4r_prep_key_at", 1}, {"d4r_block_z", 4},
                 {"d4r_grid_x", 9}, {"k_post1", 0},           {"k_post2", 0},         {"d4r_post2_grid_y", 2},
                 {"k_post4", 0},    {"d4r_post2_block_x", 64}};
  const std::string rest = "k 9,1,1 32,2,4 99; k_post1 5,6,7 32,1,1 0; k_post2 5,2,1 64,1,1 0; ";
  EXPECT_EQ(plan(true), "k_prep 3,1,1 128,1,1 0; " + rest);  // a key of 0 is none
  dump.arguments[0] = 1;
  EXPECT_EQ(plan(false), "k_prep 3,1,1 128,1,1 0; " + rest);
  EXPECT_EQ(plan(true), rest);
}

}  // namespace
}  // namespace d4r::capture
