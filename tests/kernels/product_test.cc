#include "kernels/instances/instances.h"
#include "tests/kernels/conformance.h"

namespace d4r::test {
namespace {

using enum Reading;

bool IsPlain(Reading reading) { return reading == kPlain || reading == kPlainTransposed; }

// Small integers, so that sums are exact in any order and results must be equal bit for bit.
class ProductConformance : public ConformanceTest {
 protected:
  void CompareInstances(Element element, bool scalar) {
    const DeviceInfo& info = device_->info();
    const bool modelled = info.backend == "model";
    const std::string target = !modelled ? info.target : info.target == "model_wgmma" ? "sm_90a" : "gfx1201";
    int compared = 0;
    for (const Instance& instance : Instances()) {
      if (instance.element != element || (instance.tile.left == kScalar) != scalar) continue;
      if (!IsBuiltFor(instance, target) || (!info.is_gpu && !instance.in_tests_set)) continue;
      SCOPED_TRACE(testing::Message()
                   << instance.line << ", direction " << static_cast<int>(instance.direction));
      instance.direction == Direction::kGemm ? CompareGemm(instance) : CompareConvolution(instance);
      ++compared;
    }
    EXPECT_GT(compared, 0);
  }

 private:
  void SetIntegers(const std::string& name, Element element, int count) {
    std::vector<uint8_t> bytes(static_cast<size_t>(count) * BytesOf(element));
    for (int i = 0; i < count; ++i) StoreElement(element, AddressOf(bytes.data()), i, Floor(Uniform(-2, 3)));
    Set(name, bytes);
  }

  // `make` gives ops on "left", "right" and "result". They run whole, with a bias and ReLU, or in two parts.
  void Compare(const Instance& instance, int result_count, bool split,
               const std::function<std::vector<ProductOp>(Addresses&)>& make) {
    Addresses nowhere;
    const std::vector<ProductOp> shapes = make(nowhere);
    SetIntegers("bias", Element::kF32, shapes[0].groups * shapes[0].columns());
    for (size_t i = 0; i < shapes.size(); ++i) {
      Poison("result", static_cast<size_t>(result_count) * (split ? 2 * 4 : BytesOf(instance.element)));
      RunOnBoth([&](Addresses& at) {
        std::vector<ProductOp> ops = make(at);
        if (split) SplitProducts(ops, 2, 0, result_count, at["result"]);
        ProductOp& op = ops[i];
        op.tile = instance.tile;
        op.bias = split ? 0 : at["bias"];
        op.relu = split ? 0 : 1;
        return Op{op};
      });
      ExpectSameBytes("result");
    }
  }

  // Sizes leave part of a tile and of a step, and the sum goes round the ring of stages.
  void CompareGemm(const Instance& instance) {
    const ProductTile& tile = instance.tile;
    const bool scalar = tile.left == kScalar;
    const int more = scalar ? 3 : 16;
    const int rows = tile.rows + more;
    const int columns = (device_->info().is_gpu ? 2048 + tile.columns : 0) + more;
    const int inner = (scalar ? 128 : 64 * (tile.stages + 1)) + more;
    const bool left_transposed = tile.left == kPlainTransposed;
    const bool right_transposed = tile.right == kPlainTransposed;
    const int left_stride = (left_transposed ? rows : inner) + more;
    const int right_stride = (right_transposed ? columns : inner) + more;
    SetIntegers("left", instance.element, (left_transposed ? inner : rows) * left_stride);
    SetIntegers("right", instance.element, (right_transposed ? inner : columns) * right_stride);
    for (const bool split : {false, true}) {
      Compare(instance, rows * (columns + more), split, [&](Addresses& at) {
        return std::vector{GemmProduct({rows,
                                        columns,
                                        inner,
                                        {at["left"], left_stride, left_transposed},
                                        {at["right"], right_stride, right_transposed},
                                        {at["result"], columns + more},
                                        instance.element})};
      });
    }
  }

  void CompareConvolution(const Instance& instance) {
    const ProductTile& tile = instance.tile;
    const bool scalar = tile.left == kScalar;
    const bool gpu = device_->info().is_gpu;
    Convolution shape = {.groups = scalar || gpu ? 2 : 1,
                         .batch = gpu ? 3 : 2,
                         .outputs = scalar ? 5 : 48,
                         .inputs = scalar ? 3 : 32,
                         .axis = {{{2, 2, 1, 1, 1, 0}, {7, 3, 1, 2, 2, 1}, {11, 2, 2, 1, 0, 1}}},
                         .element = instance.element};
    if (gpu && !scalar) {
      shape.outputs = 144;
      shape.inputs = 80;
    }
    if (IsPlain(tile.left) && IsPlain(tile.right)) shape.axis = {{{2}, {7}, {11}}};
    int inputs = shape.groups * shape.batch * shape.inputs;
    int outputs = shape.groups * shape.batch * shape.outputs;
    int weights = shape.groups * shape.outputs * shape.inputs;
    for (const ConvolutionAxis& axis : shape.axis) {
      inputs *= axis.input;
      outputs *= axis.output();
      weights *= axis.filter;
    }
    const bool forward = instance.direction == Direction::kForward;
    const bool of_weights = instance.direction == Direction::kBackwardWeight;
    SetIntegers("left", instance.element, forward ? inputs : outputs);
    SetIntegers("right", instance.element, of_weights ? inputs : weights);
    Compare(instance,
            forward      ? outputs
            : of_weights ? weights
                         : inputs,
            of_weights, [&](Addresses& at) {
              const ConvolutionTensors tensors =
                  forward      ? ConvolutionTensors{at["left"], at["right"], at["result"]}
                  : of_weights ? ConvolutionTensors{at["right"], at["result"], at["left"]}
                               : ConvolutionTensors{at["result"], at["right"], at["left"]};
              return ConvolutionProducts(shape, instance.direction, tensors);
            });
  }
};

TEST_P(ProductConformance, F16) { CompareInstances(Element::kF16, false); }
TEST_P(ProductConformance, Bf16) { CompareInstances(Element::kBf16, false); }
TEST_P(ProductConformance, F32) { CompareInstances(Element::kF32, false); }
TEST_P(ProductConformance, Fp8) { CompareInstances(Element::kFp8, false); }
TEST_P(ProductConformance, F16Unaligned) { CompareInstances(Element::kF16, true); }
TEST_P(ProductConformance, Bf16Unaligned) { CompareInstances(Element::kBf16, true); }
TEST_P(ProductConformance, F32Unaligned) { CompareInstances(Element::kF32, true); }
TEST_P(ProductConformance, Fp8Unaligned) { CompareInstances(Element::kFp8, true); }

INSTANTIATE_TEST_SUITE_P(All, ProductConformance, testing::ValuesIn(AllDeviceNames()), NameOfDevice);

}  // namespace
}  // namespace d4r::test
