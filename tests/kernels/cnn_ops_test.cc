// E's stages that are not products.
#include "tests/kernels/conformance.h"

namespace d4r::test {
namespace {

constexpr Tolerance kHalfLayers = {0.012F, 0.004F};

class CnnConformance : public ConformanceTest {
 protected:
  // Every remainder of a side by 4. On the wave model, `modelled` has more patches than there are groups.
  std::vector<Extent> Grids(Extent modelled, Extent on_gpu) const {
    return {{1, 1}, {6, 3}, {19, 8}, device_->info().is_gpu ? on_gpu : modelled};
  }

  void SetPlane(const std::string& name, Extent grid, int channels) {
    SetHalves(name, grid.width * grid.height * channels, [&](int /*index*/) { return Uniform(-1.7F, 1.7F); });
  }
  void PoisonPlane(const std::string& name, Extent grid, int channels) {
    Poison(name, sizeof(uint16_t) * grid.width * grid.height * channels);
  }

  void CompareUp(const UpShape& shape, Extent modelled, Extent on_gpu, bool in_place = false) {
    const Network network = RandomNetwork({UpWeights(shape)});
    const std::string output = in_place ? "skip" : "output";
    for (const Extent grid : Grids(modelled, on_gpu)) {
      SCOPED_TRACE(testing::Message() << grid.width << "x" << grid.height);
      PoisonPlane(output, grid, shape.outputs);
      SetPlane("skip", grid, shape.channels);
      SetPlane("coarser", Halved(grid), shape.channels);
      RunOnBoth(
          [&](Addresses& at) {
            return Op{UpOp{at["weights"], at["coarser"], at["skip"], at[output], grid, shape}};
          },
          &network);
      ExpectHalvesNear(output, kHalfLayers);
    }
  }
};

TEST_P(CnnConformance, Stem) {
  const Network network = RandomNetwork({StemWeights()});
  for (const Extent grid : Grids({69, 18}, {133, 3001})) {
    SCOPED_TRACE(testing::Message() << grid.width << "x" << grid.height);
    SetPlane("tokens", grid, kStemInputs);
    PoisonPlane("skip0", grid, kStemChannels0);
    PoisonPlane("skip1", Halved(grid), kStemChannels1);
    PoisonPlane("pooled", Halved(Halved(grid)), kStemChannels1);
    RunOnBoth(
        [&](Addresses& at) {
          return Op{StemOp{at["weights"], at["tokens"], at["skip0"], at["skip1"], at["pooled"], grid}};
        },
        &network);
    for (const char* name : {"skip0", "skip1", "pooled"}) ExpectHalvesNear(name, kHalfLayers);
  }
}

TEST_P(CnnConformance, MaxPoolIsExactAndKeepsNegativeValues) {
  for (const int channels : {32, 96, 256}) {
    for (const Extent grid : Grids({21, 10}, {61, 34})) {
      SCOPED_TRACE(testing::Message() << grid.width << "x" << grid.height << "x" << channels);
      SetPlane("finer", grid, channels);
      PoisonPlane("pooled", Halved(grid), channels);
      RunOnBoth([&](Addresses& at) { return Op{MaxPoolOp{at["finer"], at["pooled"], grid, channels}}; });
      ExpectHalvesNear("pooled", {1e-9F, 0});
    }
  }
}

TEST_P(CnnConformance, Up0InPlace) { CompareUp({32, 1, 32}, {49, 14}, {333, 250}, true); }
TEST_P(CnnConformance, Up1) { CompareUp({64, 2, 32}, {49, 14}, {33, 750}); }
TEST_P(CnnConformance, Up2) { CompareUp({128, 2, 64}, {1, 53}, {5, 2200}); }
TEST_P(CnnConformance, Up3) { CompareUp({128, 2, 128}, {17, 6}, {3, 1700}); }
TEST_P(CnnConformance, Up4) { CompareUp({256, 2, 128}, {3, 2}, {37, 18}); }

INSTANTIATE_TEST_SUITE_P(All, CnnConformance, testing::ValuesIn(AllDeviceNames()), NameOfDevice);

}  // namespace
}  // namespace d4r::test
