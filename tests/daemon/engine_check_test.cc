// The self-test passes a sound device and fails a wrong one. It sees the loss of any one feature or control.
#include "daemon/selftest/engine_check.h"

#include <algorithm>
#include <set>

#include "engines/plan/forwarding_stream.h"
#include "engines/tools/capture/launch.h"
#include "kernels/backends/open_device.h"
#include "kernels/ops/network.h"
#include "kernels/ops/op.h"
#include "kernels/ops/pyramid_rules.h"
#include "proto/base/status.h"
#include "tests/support/clip_fixtures.h"

namespace d4r {
namespace {

using clip::Must;
using testing::HasSubstr;
using enum Verdict::Result;
using BufferOr = absl::StatusOr<std::unique_ptr<Buffer>>;

using selftest::LaunchFigures;

// What a device gets wrong.
struct Faults {
  std::function<void(Network&)> weights;
  // Each is called on an idle stream.
  std::function<void(const Op&)> before, after;
  size_t largest_buffer = SIZE_MAX;
};

class FaultyStream final : public ForwardingStream {
 public:
  FaultyStream(std::unique_ptr<Stream> stream, const Faults& faults)
      : ForwardingStream(*stream), stream_(std::move(stream)), faults_(faults) {}

  absl::Status Run(const Op& op) override {
    D4R_TRY(Synchronize());
    if (faults_.before) faults_.before(op);
    D4R_TRY(inner().Run(op));
    D4R_TRY(Synchronize());
    if (faults_.after) faults_.after(op);
    return absl::OkStatus();
  }

 private:
  const std::unique_ptr<Stream> stream_;
  const Faults& faults_;
};

// The CPU, posing as a GPU.
class FaultyDevice final : public Device {
 public:
  BufferOr PackWeights(const Network& network) override {
    Network changed = network;
    if (faults.weights) faults.weights(changed);
    return cpu_->PackWeights(changed);
  }
  BufferOr Allocate(size_t bytes) override {
    return bytes > faults.largest_buffer ? absl::ResourceExhaustedError("no memory") : cpu_->Allocate(bytes);
  }
  absl::StatusOr<std::unique_ptr<Stream>> CreateStream() override {
    return std::make_unique<FaultyStream>(Must(cpu_->CreateStream()), faults);
  }

  const DeviceInfo& info() const override { return info_; }
  BufferOr AllocateHost(size_t bytes) override { return cpu_->AllocateHost(bytes); }
  BufferOr MapHost(void* memory, size_t bytes) override { return cpu_->MapHost(memory, bytes); }
  BufferOr Import(int fd, size_t bytes, SharedMemoryKind kind) override {
    return cpu_->Import(fd, bytes, kind);
  }
  absl::StatusOr<std::unique_ptr<Event>> CreateEvent() override { return cpu_->CreateEvent(); }
  absl::StatusOr<size_t> MemoryInUse() override { return cpu_->MemoryInUse(); }

  void PreferSlim() { info_.prefers_slim_network = true; }

  Faults faults;

 private:
  const std::unique_ptr<Device> cpu_ = Must(OpenDevice({.backend = "cpu", .cpu_threads = 1})).device;
  DeviceInfo info_ = {.is_gpu = true};
};

// As if the kernel had lost that input of the layer.
void DropInput(Linear& layer, int input) {
  for (int output = 0; output < layer.outputs; ++output) layer.weight[output * layer.inputs + input] = 0;
}

void DropOutput(Linear& layer, int output) {
  std::fill_n(&layer.weight[static_cast<size_t>(output) * layer.inputs], layer.inputs, 0);
  layer.bias[output] = 0;
}

template <typename Weights>
Faults Dropping(void (*drop)(Linear&, int), Linear Weights::* layer, int index) {
  return {.weights = [=](Network& network) {
    if (auto* weights = std::get_if<Weights>(&network.kind)) drop(weights->*layer, index);
  }};
}

template <typename Kind>
Faults IgnoringControl(int control) {
  return {.before = [=](const Op& op) {
    const auto* kind = std::get_if<Kind>(&op.kind);
    for (int i = 0; kind != nullptr && i < kind->level.size.width * kind->level.size.height; ++i)
      At<uint16_t>(kind->controls)[i * kFilterControls + control] = 0;
  }};
}

// As if a level of Q's network had lost one of the four places below it.
Faults IgnoringChild(int index) {
  return {.weights = [=](Network& network) {
    for (int channel = 0; channel < kOnePassWidth; ++channel)
      DropInput(std::get<OnePassWeights>(network.kind).down[index / 4], index % 4 * kOnePassWidth + channel);
  }};
}

struct Loss {
  std::string engine, stage, what;
  int first, end;
  std::function<Faults(int)> faults;
};

std::vector<Loss> EveryLoss() {
  std::vector<Loss> losses = {
      {"RR", "embed", "feature", 0, kPixelFeatures,
       std::bind_front(Dropping<EmbedWeights>, DropInput, &EmbedWeights::hidden)},
      {"RR", "dec2", "control", 0, kFilterControls,
       std::bind_front(Dropping<Fp8BlockWeights>, DropOutput, &Fp8BlockWeights::controls)},
      {"RR", "filter0", "control", 0, kTrustSample, IgnoringControl<FilterOp>},
      {"RR", "accumulate", "control", kTrustSample, kFilterControls, IgnoringControl<AccumulateOp>}};
  for (const char* engine : {"K", "M", "E"})
    losses.push_back({engine, "front", "feature", 0, kQuadFeatures,
                      std::bind_front(Dropping<FrontWeights>, DropInput, &FrontWeights::quad)});
  for (const char* engine : {"K", "M", "RR"}) {  // E has K's kernel
    losses.push_back({engine, "back", "feature", 0, kQuadFeatures,
                      std::bind_front(Dropping<BackWeights>, DropInput, &BackWeights::quad)});
    losses.push_back({engine, "back", "control", 0, kQuadControls,
                      std::bind_front(Dropping<BackWeights>, DropOutput, &BackWeights::controls)});
  }
  for (const auto& [what, layer] :
       {std::pair("feature", &OnePassWeights::first), {"feature_again", &OnePassWeights::again}})
    losses.push_back({"Q", "one_pass", what, 0, kQuadFeatures,
                      std::bind_front(Dropping<OnePassWeights>, DropInput, layer)});
  losses.push_back({"Q", "one_pass", "control", 0, kColorControls,
                    std::bind_front(Dropping<OnePassWeights>, DropOutput, &OnePassWeights::controls)});
  losses.push_back({"Q", "one_pass", "child", 0, 4 * kCoarseLevels, IgnoringChild});
  return losses;
}

double ShareOfLimit(const LaunchFigures& launch) {
  return std::max(launch.error.channel / launch.limit.channel, launch.error.place / launch.limit.place);
}

struct DeviceWithFaults {
  std::unique_ptr<Engine> Load(const std::string& engine) {
    return Must(LoadEngine(engine, device, DefaultDataDir() / "weights"));
  }

  LaunchFigures CheckStage(Engine& engine, const selftest::Probe& probe, const std::string& stage) {
    std::vector<LaunchFigures> figures;
    EXPECT_EQ(CheckLaunches(device, engine, probe, figures, stage), absl::OkStatus());
    return figures.at(0);
  }

  Verdict Check(const std::string& engine, int lines = selftest::kFewestLines) {
    return CheckEngine(*Must(FindEngine(engine)), device, DefaultDataDir() / "weights", lines);
  }

  FaultyDevice device;
};

struct LossTest : testing::TestWithParam<Loss>, DeviceWithFaults {};

INSTANTIATE_TEST_SUITE_P(Every, LossTest, testing::ValuesIn(EveryLoss()), [](const auto& test) {
  return test.param.engine + "_" + test.param.stage + "_" + test.param.what;
});

TEST_P(LossTest, EachOneAloneFailsWithAMargin) {
  const Loss& loss = GetParam();
  const auto engine = Load(loss.engine);
  EXPECT_EQ(CheckStage(*engine, selftest::kSmallProbe, loss.stage).fault, "");
  double least = INFINITY;
  for (int index = loss.first; index < loss.end; ++index) {
    device.faults = loss.faults(index);
    const LaunchFigures launch = CheckStage(*engine, selftest::kSmallProbe, loss.stage);
    EXPECT_NE(launch.fault, "") << loss.what << " " << index;
    EXPECT_GT(ShareOfLimit(launch), 2) << loss.what << " " << index;
    least = std::min(least, ShareOfLimit(launch));
  }
  std::cout << "The least visible loss is " << least << " times the limit\n";
}

struct EngineCheckTest : testing::Test, DeviceWithFaults {};

// What clang's true16 mode did to release 0.1 on RDNA3, where K passed.
TEST_F(EngineCheckTest, ALostScaleFailsTheEngineAndIsNamed) {
  device.faults = Dropping(DropInput, &FrontWeights::quad, 26);
  const Verdict verdict = Check("K");
  EXPECT_EQ(verdict.result, kFailed);
  EXPECT_THAT(verdict.reason,
              HasSubstr("its launch front (front) is wrong at 77x45: channel 26 of `tokens`"));
}

TEST_F(EngineCheckTest, EachKernelOfQMeetsTheSequenceAndAScaleThatIsNotZero) {
  std::set<std::string> kernels;
  device.faults.before = [&](const Op& op) { kernels.insert(capture::KernelOf(op)); };
  Must(selftest::PlaySequence(device, *Load("Q"), *Must(FindEngine("Q"))));
  EXPECT_THAT(kernels, testing::ElementsAre("exposure", "one_pass", "one_pass_general"));

  device.faults = Dropping(DropInput, &OnePassWeights::first, 26);
  kernels.clear();
  for (const LaunchFigures& launch : Check("Q").launches) {
    if (!launch.fault.empty()) kernels.insert(launch.kernel);
  }
  EXPECT_THAT(kernels, testing::ElementsAre("one_pass", "one_pass_general"));
}

// The engine's own are packed first.
TEST_F(EngineCheckTest, AFaultThatOnlyTheTrainedWeightsMeetFails) {
  device.faults.weights = [loaded = false](Network& network) mutable {
    auto* back = std::get_if<BackWeights>(&network.kind);
    if (back != nullptr && !std::exchange(loaded, true)) std::ranges::fill(back->controls.bias, 3);
  };
  const Verdict verdict = Check("E");
  EXPECT_EQ(verdict.result, kFailed);
  EXPECT_THAT(verdict.reason, HasSubstr("its pictures are wrong"));
}

TEST_F(EngineCheckTest, ADeviceThatPrefersSlimWeightsIsCheckedOnBothKinds) {
  device.PreferSlim();
  const auto engine = Load("Q");
  for (const bool slim : {false, true}) {
    device.faults.weights = [=](Network& network) {
      auto& weights = std::get<OnePassWeights>(network.kind);
      if (weights.IsSlim() == slim) DropInput(weights.first, 0);
    };
    std::vector<LaunchFigures> figures;
    ASSERT_EQ(CheckLaunches(device, *engine, selftest::kOptionsProbe, figures), absl::OkStatus());
    EXPECT_THAT(selftest::Judge(figures).message(), HasSubstr(slim ? "with options" : "after a reset"));
  }
}

TEST_F(EngineCheckTest, TheLargeFrameShrinksToFitTheMemory) {
  device.faults.largest_buffer = 8 << 20;
  const Verdict verdict = Check("E", selftest::kLargeLines);
  EXPECT_EQ(verdict.result, kPassed) << verdict.reason;
  EXPECT_EQ(verdict.launches.back().frame, "480x270");
  EXPECT_EQ(ToJson(VerdictFromJson(ToJson(verdict)).value_or(Verdict())), ToJson(verdict));
}

TEST_F(EngineCheckTest, WantOfMemoryIsNoVerdict) {
  device.faults.largest_buffer = 0;
  EXPECT_EQ(Check("K").result, kUnknown);
}

// Faults that no small frame meets.
struct LargeFrameTest : EngineCheckTest {
  std::string FaultAfter(const std::function<void(uint16_t* tokens, Extent grid)>& spoil) {
    device.faults.after = [&](const Op& op) {
      const auto* front = std::get_if<FrontOp>(&op.kind);
      if (front != nullptr) spoil(At<uint16_t>(front->tokens), front->sampling.tokens);
    };
    return CheckStage(*Load("K"), selftest::LargeProbe(540), "front").fault;
  }
};

TEST_F(LargeFrameTest, OneWrongTokenInTheLastCornerFails) {
  const std::string fault = FaultAfter([](uint16_t* tokens, Extent grid) {
    std::fill_n(tokens + (grid.width * grid.height - 1) * kTokenChannels, kTokenChannels, 0);
  });
  EXPECT_THAT(fault, HasSubstr("of `tokens` is off by"));
}

TEST_F(LargeFrameTest, OneUnwrittenValueAnywhereFails) {
  const std::string fault = FaultAfter([](uint16_t* tokens, Extent /*grid*/) { tokens[1234] = 0xffff; });
  EXPECT_THAT(fault, HasSubstr("unwritten"));
}

TEST_F(LargeFrameTest, QIsComparedInItsLastCornerAndScannedEverywhere) {
  const auto fault_with = [&](uint16_t bits, int quads_from_end) {
    device.faults.after = [=](const Op& op) {
      const auto* pass = std::get_if<OnePassOp>(&op.kind);
      if (pass == nullptr || pass->reset != 0) return;
      const Extent quads = QuadGrid(pass->sampling);
      std::fill_n(At<uint16_t>(pass->history.memory) + 4 * (quads.width * quads.height - quads_from_end), 4,
                  bits);
    };
    return CheckStage(*Load("Q"), selftest::LargeProbe(270), "one_pass").fault;
  };
  EXPECT_THAT(fault_with(0, 1), HasSubstr("of `history.memory` is off by"));
  EXPECT_THAT(fault_with(0xffff, 12345), HasSubstr("unwritten"));
}

struct AgreementTest : testing::Test {
  const selftest::Pictures grey = {
      selftest::kFrames,
      std::vector<Float4>(size_t{selftest::kOutput.width} * selftest::kOutput.height, {0.2F, 0.2F, 0.2F, 1})};
  selftest::Pictures changed = grey;
};

TEST_F(AgreementTest, OneWrongTileInACornerFails) {
  const EngineInfo engine = {"M", "", "fp8"};
  for (int i = 0; i < 16; ++i)
    changed[3][(62 + i / 4) * selftest::kOutput.width + 106 + i % 4] = {0, 0, 0, 1};
  const selftest::Agreement agreement = Must(selftest::Compare(changed, grey));
  EXPECT_FALSE(selftest::Judge({100, agreement.block_db}, engine).ok());
  EXPECT_TRUE(selftest::Judge(Must(selftest::Compare(grey, grey)), engine).ok());
}

TEST_F(AgreementTest, OneUnwrittenPixelFails) {
  changed[4].back().y = NAN;
  EXPECT_THAT(clip::ErrorOf(selftest::Compare(changed, grey)), HasSubstr("pixel (109, 65) of frame 4"));
}

}  // namespace
}  // namespace d4r
