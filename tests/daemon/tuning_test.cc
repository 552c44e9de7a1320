#include "daemon/cache/tuning.h"

#include "engines/engine.h"
#include "engines/plan/forwarding_stream.h"
#include "engines/tools/profile/grammar.h"
#include "engines/tools/profile/workbench.h"
#include "kernels/backends/cpu/cpu_device.h"
#include "kernels/backends/open_device.h"
#include "kernels/instances/instances.h"
#include "tests/support/clip_fixtures.h"

namespace d4r {
namespace {

ProductOp Layer(int width, DeviceAddress address = 256) {
  Convolution convolution = {.outputs = 64, .inputs = 64};
  convolution.axis[2] = {.input = width, .filter = 3};
  return ConvolutionProducts(convolution, Direction::kForward, {address, address, address}).front();
}

// Never the default of an aligned op.
ProductOp WithScalarTile(ProductOp op) {
  ProductOp unaligned = op;
  unaligned.left.address = 2;
  op.tile = DefaultTile(unaligned);
  return op;
}

struct TuningTest : testing::Test {
  Tuning Open() const { return {Cache(folder / "cache"), device, folder / "kernels"}; }
  bool IsTuned(const ProductOp& op) const { return Open().Choose(op) != DefaultTile(op); }

  clip::ScratchFolder folder;
  DeviceInfo device = {"hip", "a chip", "gfx1201", "0000:03:00.0", true, "1.0"};
};

TEST_F(TuningTest, AWinnerHoldsForItsShapeWhereverTheTensorsLie) {
  EXPECT_FALSE(IsTuned(Layer(50)));
  Open().Keep({{WithScalarTile(Layer(50))}});
  ProductOp fused = Layer(50, 4096);
  fused.bias = 512;
  fused.relu = 1;
  EXPECT_EQ(Open().Choose(fused), WithScalarTile(fused).tile);
  EXPECT_FALSE(IsTuned(Layer(51)));
  fused.tile = DefaultTile(fused);
  Open().Keep({{fused}});
  EXPECT_FALSE(IsTuned(Layer(50)));
  EXPECT_EQ(Open().Choose(Layer(50, 2)).left, Reading::kScalar);
}

TEST_F(TuningTest, AnotherChipDriverOrKernelVoidsTheWinners) {
  std::filesystem::create_directories(folder / "kernels/gfx1201");
  const std::function<void()> changes[] = {[&] { device.name += "+"; },
                                           [&] { device.driver_version += ".1"; },
                                           [&] { folder.Write("kernels/gfx1201/sum.hsaco", "new"); }};
  for (const auto& change : changes) {
    Open().Keep({{WithScalarTile(Layer(50))}});
    EXPECT_TRUE(IsTuned(Layer(50)));
    change();
    EXPECT_FALSE(IsTuned(Layer(50)));
  }
}

TEST_F(TuningTest, AnUnknownKernelIsIgnored) {
  ProductOp op = WithScalarTile(Layer(50));
  op.tile.rows = 7;
  Open().Keep({{op}});
  EXPECT_FALSE(IsTuned(op));
}

TEST_F(TuningTest, TheOldestWinnersGo) {
  std::vector<ProductOp> winners(Tuning::kMaxWinners);
  for (size_t i = 0; i < winners.size(); ++i) winners[i] = WithScalarTile(Layer(10 + i));
  Open().Keep(winners);
  Open().Keep({{WithScalarTile(Layer(9))}});
  EXPECT_TRUE(IsTuned(Layer(9)));
  EXPECT_FALSE(IsTuned(winners[0]));
  EXPECT_TRUE(IsTuned(winners[1]));
  EXPECT_TRUE(IsTuned(winners.back()));
}

// Notes the tiles of a frame's products, and runs nothing.
class TileWatcher final : public ForwardingStream {
 public:
  using ForwardingStream::ForwardingStream;

  absl::Status Run(const Op& op) override {
    if (const auto* product = std::get_if<ProductOp>(&op.kind)) readings.push_back(product->tile.left);
    return absl::OkStatus();
  }

  std::vector<Reading> readings;
};

TEST_F(TuningTest, EngineERunsTheWinnersOfItsOutputSize) {
  using enum PixelFormat;
  const auto cpu = MakeCpuDevice(1);
  const auto stream = cpu->CreateStream().value();
  const auto engine = LoadEngine("E", *cpu, DefaultDataDir() / "weights").value();
  engine->TakeTilesFrom(std::make_shared<Tuning>(Open()));
  const auto readings = [&](Extent size) {
    const auto view = engine->CreateView({.output = size, .max_render = size}).value();
    const auto image = [](PixelFormat format) { return Image{256, 8192, format}; };
    TileWatcher watcher(*stream);
    const Frame frame = {.color = image(kRgba16F),
                         .depth = image(kR32F),
                         .motion = image(kRg16F),
                         .output = image(kRgba16F),
                         .render = size};
    EXPECT_EQ(view->Enqueue(watcher, frame), absl::OkStatus());
    return watcher.readings;
  };

  std::vector<ProductOp> winners;
  for (const std::vector<profile::Job> jobs = profile::TuningJobs("530x258").value();
       const profile::Job& job : jobs) {
    const Op op = profile::Workbench::Create(*cpu, job, /*fill=*/false).value()->OpsFor({}, 1).at(0);
    winners.push_back(WithScalarTile(std::get<ProductOp>(op.kind)));
  }
  Open().Keep(winners);
  ASSERT_FALSE(winners.empty());
  EXPECT_EQ(readings({530, 258}), std::vector(winners.size(), Reading::kScalar));
  EXPECT_THAT(readings({800, 258}), testing::Each(testing::Ne(Reading::kScalar)));
}

}  // namespace
}  // namespace d4r
