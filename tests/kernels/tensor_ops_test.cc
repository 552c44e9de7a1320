#include "kernels/instances/instances.h"
#include "tests/kernels/conformance.h"

namespace d4r::test {
namespace {

using TensorConformance = ConformanceTest;

// Integers, so that the order of the additions does not matter.
TEST_P(TensorConformance, Sums) {
  using enum Element;
  for (const SumOp shape :
       {SumOp{0, 0, 2052, 3, kF16}, SumOp{0, 0, 301, 9, kBf16}, SumOp{0, 0, 72, 300, kF32},
        SumOp{0, 0, 1, 1, kFp8}, SumOp{4, 0, 260, 20, kF16}}) {
    std::vector<float> parts(shape.parts / 4 + shape.count * shape.part_count);
    for (float& term : parts) term = Floor(Uniform(-8, 9));
    Set("parts", parts);
    Poison("result", shape.count * BytesOf(shape.element));
    RunOnBoth([&](Addresses& at) {
      return Op{SumOp{at["parts"] + shape.parts, at["result"], shape.count, shape.part_count, shape.element}};
    });
    SCOPED_TRACE(shape.count);
    ExpectSameBytes("result");
  }
}

TEST_P(TensorConformance, Transposes) {
  for (TransposeOp op :
       {TransposeOp{0, 0, 2, 70, 131, 2}, TransposeOp{0, 0, 3, 1, 65, 1}, TransposeOp{0, 0, 1, 128, 3, 4}}) {
    std::vector<uint8_t> bytes(op.batches * op.rows * op.columns * op.element_bytes);
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(Uniform(0, 255));
    Set("from", bytes);
    Poison("to", bytes.size());
    RunOnBoth([&](Addresses& at) {
      op.from = at["from"];
      op.to = at["to"];
      return Op{op};
    });
    SCOPED_TRACE(op.rows);
    ExpectSameBytes("to");
    EXPECT_EQ(OnDevice<uint8_t>("to", op.rows * op.element_bytes), bytes[op.element_bytes]);
  }
}

TEST_P(TensorConformance, AProductWithoutAFittingTileIsAnErrorExceptOnTheCpu) {
  const auto memory = Check(device_->AllocateHost(1024));
  const GemmMatrix side = {memory->address(), 8};
  ProductOp op = GemmProduct({8, 8, 8, side, side, {memory->address() + 512, 8}});
  const ProductTile aligned = {64, 64, 1, 4, Reading::kGathered, Reading::kPlain};
  ASSERT_TRUE(Supports(aligned, op));
  op.left.address += 2;
  const auto stream = Check(device_->CreateStream());
  for (const ProductTile& tile : {ProductTile(), aligned}) {
    op.tile = tile;
    EXPECT_EQ(stream->Run({op}).code(),
              device_->info().backend == "cpu" ? absl::StatusCode::kOk : absl::StatusCode::kInvalidArgument);
  }
}

INSTANTIATE_TEST_SUITE_P(All, TensorConformance, testing::ValuesIn(AllDeviceNames()), NameOfDevice);

}  // namespace
}  // namespace d4r::test
