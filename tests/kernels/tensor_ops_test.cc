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

INSTANTIATE_TEST_SUITE_P(All, TensorConformance, testing::ValuesIn(AllDeviceNames()), NameOfDevice);

}  // namespace
}  // namespace d4r::test
