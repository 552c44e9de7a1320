#include "tests/kernels/conformance.h"

namespace d4r::test {
namespace {

using enum Attention;

class SwinConformance : public ConformanceTest {
 protected:
  void Compare(const SwinShape& shape, Extent grid, int shift) {
    SCOPED_TRACE(testing::Message() << grid.width << "x" << grid.height << ", shift " << shift);
    const Network network = RandomNetwork({SwinWeights(shape)});
    // One side odd and one even, so that some tokens lack children.
    const Extent finer = {2 * grid.width - 1, 2 * grid.height};
    const auto draw = [&](int /*index*/) { return Uniform(-1.7F, 1.7F); };
    SetHalves("finer", finer.width * finer.height * std::max({shape.merge_from, shape.expand_to, 1}), draw);
    SetHalves("tokens", grid.width * grid.height * shape.channels, draw);
    if (shape.merge_from != 0) Poison("tokens", 2 * grid.width * grid.height * shape.channels);
    RunOnBoth(
        [&](Addresses& at) {
          return Op{SwinOp{at["weights"], at["tokens"], at["finer"], grid, finer, shift, shape}};
        },
        &network);
    ExpectHalvesNear(shape.expand_to != 0 ? "finer" : "tokens", {0.015F, 0.004F});
  }

  void Compare(const SwinShape& shape) {
    const bool modelled = device_->info().backend == "model";
    if (modelled && shape.channels > 64) return Compare(shape, {11, 5}, 3);
    Compare(shape, {1, 1}, 0);
    Compare(shape, {19, 13}, 4);
    if (!modelled) Compare(shape, {8, 9}, 7);
    // More windows than a large GPU has groups.
    if (device_->info().is_gpu && shape.channels <= 64)
      Compare(shape, {shape.channels == 32 ? 259 : 203, 200}, 0);
  }
};

TEST_P(SwinConformance, Level0) { Compare({32, 2, kPosition, 0, 0}); }
TEST_P(SwinConformance, Enc1) { Compare({64, 2, kPosition, 32, 0}); }
TEST_P(SwinConformance, Enc2) { Compare({64, 2, kQueryKey, 64, 0}); }
TEST_P(SwinConformance, Enc3) { Compare({96, 4, kQueryKey, 64, 0}); }
TEST_P(SwinConformance, Enc4) { Compare({128, 4, kQueryKey, 96, 0}); }
TEST_P(SwinConformance, Dec5) { Compare({160, 8, kQueryKey, 128, 128}); }
TEST_P(SwinConformance, Dec4) { Compare({128, 4, kQueryKey, 0, 96}); }
TEST_P(SwinConformance, Dec3) { Compare({96, 4, kQueryKey, 0, 64}); }
TEST_P(SwinConformance, Dec2) { Compare({64, 2, kQueryKey, 0, 64}); }
TEST_P(SwinConformance, Dec1) { Compare({64, 2, kQueryKey, 0, 32}); }

INSTANTIATE_TEST_SUITE_P(All, SwinConformance, testing::ValuesIn(AllDeviceNames()), NameOfDevice);

}  // namespace
}  // namespace d4r::test
