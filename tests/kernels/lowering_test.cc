// Convolutions and GEMMs as ProductOps, against their definitions. Small integers make every sum exact.
#include <cmath>
#include <random>

#include "kernels/backends/cpu/cpu_device.h"
#include "kernels/ops/op.h"
#include "kernels/reference/direct.h"
#include "kernels/reference/reference.h"
#include "tests/support/test_devices.h"

namespace d4r::test {
namespace {

std::vector<std::string> HostNames() {
  std::vector<std::string> names = CpuTargets();
  names.emplace_back("reference");
  return names;
}

class Lowering : public testing::TestWithParam<std::string> {
 protected:
  using Addresses = std::array<DeviceAddress, 3>;

  int Between(int low, int high) { return std::uniform_int_distribution(low, high)(random_); }
  Element AnyElement() { return static_cast<Element>(Between(0, 3)); }

  Convolution AnyConvolution() {
    Convolution convolution = {.groups = Between(1, 3),
                               .batch = Between(1, 3),
                               .outputs = Between(1, 20),
                               .inputs = Between(1, 20),
                               .groups_first = Between(0, 1) == 1,
                               .element = AnyElement()};
    const int dimensions = Between(1, kSpatialAxes);
    const bool pointwise = Between(0, 5) == 0;
    for (int i = kSpatialAxes - dimensions; i < kSpatialAxes; ++i) {
      ConvolutionAxis& axis = convolution.axis[i];
      if (!pointwise)
        axis = {1, Between(1, 6 - dimensions), Between(1, 4), Between(1, 3), Between(0, 3), Between(0, 3)};
      const int least = std::max(1, (axis.filter - 1) * axis.dilation + 1 - axis.left_pad - axis.right_pad);
      axis.input = least + Between(0, std::array{150, 10, 2}[dimensions - 1]);
    }
    return convolution;
  }

  std::vector<float> Integers(int64_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(Between(-2, 2));
    return values;
  }

  void Compare(const Convolution& convolution, Direction direction, reference::Tensors tensors,
               const std::function<std::vector<ProductOp>(const Addresses&)>& lower) {
    const int written = reference::ResultOf(direction);
    const reference::Tensor& result = tensors[written];
    const Element result_element = Between(0, 1) == 0 ? Element::kF32 : convolution.element;
    std::array<std::vector<float>, 3> values;
    std::array<std::vector<uint8_t>, 3> memory;
    Addresses addresses = {};
    for (int i = 0; i < 3; ++i) {
      memory[i].assign(tensors[i].span() * BytesOf(i == written ? result_element : convolution.element),
                       0xff);
      addresses[i] = AddressOf(memory[i].data());
      if (i == written) continue;
      tensors[i].values = values[i] = Integers(tensors[i].span());
      for (size_t j = 0; j < values[i].size(); ++j)
        StoreElement(convolution.element, addresses[i], j, values[i][j]);
    }

    std::vector<ProductOp> products = lower(addresses);
    const int parts = result.span() == result.elements() && Between(0, 2) == 0 ? Between(2, 4) : 1;
    const bool fuses = parts == 1 && written == 2;
    const bool relu = fuses && Between(0, 1) == 1;
    const std::vector<float> bias =
        Integers(fuses ? Between(0, 1) * products[0].groups * products[0].columns() : 0);
    for (ProductOp& product : products) {
      product.result_element = result_element;
      product.bias = bias.empty() ? 0 : AddressOf(bias.data());
      product.relu = relu ? 1 : 0;
    }
    const std::vector<float> workspace(parts * result.span(), NAN);
    SumOp sum = {};
    if (parts > 1)
      sum = SplitProducts(products, parts, addresses[written], result.span(), AddressOf(workspace.data()));
    for (const ProductOp& product : products) Check(stream_->Run({product}));
    if (parts > 1) Check(stream_->Run({sum}));
    Check(stream_->Synchronize());

    for (int64_t i = 0; i < result.span(); ++i) {
      const float got = LoadElement(result_element, addresses[written], i);
      reference::Coordinates at;
      if (!result.Locate(i, at)) {
        ASSERT_TRUE(std::isnan(got)) << "padding at " << i;
        continue;
      }
      auto wanted = static_cast<float>(reference::DirectSum(convolution, direction, tensors, at).value);
      if (!bias.empty())
        wanted += bias[direction == Direction::kGemm ? at[1] : at[0] * convolution.outputs + at[2]];
      StoreElement(result_element, addresses[written], i, relu ? std::max(wanted, 0.F) : wanted);
      ASSERT_EQ(got, LoadElement(result_element, addresses[written], i))
          << "element " << i << ", " << parts << " parts";
    }
  }

  void CompareConvolutions(Direction direction) {
    for (int round = 0; round < 120 && !HasFailure(); ++round) {
      SCOPED_TRACE(round);
      const Convolution convolution = AnyConvolution();
      Compare(convolution, direction, reference::LayOut(convolution), [&](const Addresses& at) {
        return ConvolutionProducts(convolution, direction, {at[0], at[1], at[2]});
      });
    }
  }

 private:
  std::mt19937 random_{11};
  std::unique_ptr<Device> device_ =
      GetParam() == "reference" ? reference::MakeDevice() : MakeCpuDevice(2, GetParam());
  std::unique_ptr<Stream> stream_ = Check(device_->CreateStream());
};

TEST_P(Lowering, Forward) { CompareConvolutions(Direction::kForward); }
TEST_P(Lowering, BackwardData) { CompareConvolutions(Direction::kBackwardData); }
TEST_P(Lowering, BackwardWeight) { CompareConvolutions(Direction::kBackwardWeight); }

TEST_P(Lowering, Gemms) {
  for (int round = 0; round < 40 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    Gemm gemm = {Between(1, 300), Between(1, 150), Between(1, 300)};
    gemm.element = AnyElement();
    const auto matrix = [&](int outer, int inner, bool transposed) {
      return GemmMatrix{0, (transposed ? outer : inner) + Between(0, 1) * Between(1, 9), transposed};
    };
    gemm.left = matrix(gemm.rows, gemm.inner, round % 2 == 1);
    gemm.right = matrix(gemm.columns, gemm.inner, round % 4 > 1);
    gemm.result = matrix(gemm.rows, gemm.columns, false);
    Compare({.element = gemm.element}, Direction::kGemm, reference::LayOut(gemm), [&](const Addresses& at) {
      gemm.left.address = at[0];
      gemm.right.address = at[1];
      gemm.result.address = at[2];
      return std::vector{GemmProduct(gemm)};
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Host, Lowering, testing::ValuesIn(HostNames()), NameOfDevice);

TEST(CpuProducts, DoNotDependOnTheNumberOfThreads) {
  constexpr int kRows = 500, kColumns = 140, kInner = 300;
  std::mt19937 random(5);
  std::vector<float> values(kRows * kInner);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  const auto multiply = [&](int threads) {
    std::vector<float> result(kRows * kColumns, NAN);
    const GemmMatrix side = {AddressOf(values.data()), kInner};
    const auto device = MakeCpuDevice(threads);
    Check(Check(device->CreateStream())
              ->Run({GemmProduct({kRows,
                                  kColumns,
                                  kInner,
                                  side,
                                  side,
                                  {AddressOf(result.data()), kColumns},
                                  Element::kF32})}));
    return result;
  };
  EXPECT_TRUE(multiply(1) == multiply(5));
}

TEST(DirectSums, AreThoseWorkedOutByHand) {
  // Stride 2, dilation 2 and one zero on the left: the outputs read (pad, 2) and (2, 4).
  Convolution convolution;
  convolution.axis[2] = {.input = 4, .filter = 2, .stride = 2, .dilation = 2, .left_pad = 1};
  reference::Tensors tensors = reference::LayOut(convolution);
  const std::vector<float> values[] = {{1, 2, 3, 4}, {10, 100}, {5, 7}};
  for (int i = 0; i < 3; ++i) tensors[i].values = values[i];
  const auto sums = [&](Direction direction) {
    std::vector<double> all(tensors[reference::ResultOf(direction)].span());
    for (int x = 0; x < std::ssize(all); ++x) {
      all[x] = reference::DirectSum(convolution, direction, tensors, {0, 0, 0, 0, 0, x}).value;
    }
    return all;
  };
  EXPECT_EQ(sums(Direction::kForward), (std::vector<double>{200, 420}));
  EXPECT_EQ(sums(Direction::kBackwardData), (std::vector<double>{0, 570, 0, 700}));
  EXPECT_EQ(sums(Direction::kBackwardWeight), (std::vector<double>{14, 38}));
}

}  // namespace
}  // namespace d4r::test
