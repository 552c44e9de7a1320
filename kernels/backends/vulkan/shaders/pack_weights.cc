#include "kernels/backends/vulkan/shaders/shaders.h"
#include "kernels/base/scalar.h"
#include "kernels/ops/network.h"

namespace d4r::vulkan {
namespace {

#include "kernels/backends/vulkan/shaders/layout.h"

constexpr int kWidth = kRowChunks * kChunkHalves;
static_assert(kWidth == kOnePassWidth && kWidth == kQuadFeatures && kCoarseLevels == 3);

// Where a weight lies in its layer, and a bias among the layer's, in halves. The files of one_pass/ give the
// reasons.
struct Order {
  std::function<int(int output, int input)> weight;
  std::function<int(int output)> bias = std::identity();
};

// Of a layer whose inputs or outputs are several places' channels.
int SquareOf(int output, int input) { return output / kWidth + input / kWidth; }

// Where a weight's matrix starts. A square is its matrices in reading order.
int MatrixAt(int output, int input, int side) {
  const int matrix = output % kWidth / side * (kWidth / side) + input % kWidth / side;
  return SquareOf(output, input) * kWidth * kWidth + matrix * side * side;
}

Order ForMatrices(int side) {
  return {[side](int output, int input) {
    return MatrixAt(output, input, side) + output % side * side + input % side;
  }};
}

// Each lane's halves are a chunk.
Order ForFragments() {
  return {[](int output, int input) {
            const int lane = output % 8 * 4 + input % 8 / 2;
            return MatrixAt(output, input, 16) + lane * kChunkHalves + output % 16 / 8 * 4 +
                   input % 16 / 8 * 2 + input % 2;
          },
          [](int output) {
            const int lane = output % 8 / 2;
            return output / kWidth * kWidth + lane * kChunkHalves + output % kWidth / 8 * 2 + output % 2;
          }};
}

int ForTiles(int output, int input) {
  const int chunk = SquareOf(output, input) * kSquareChunks + input % kWidth / kChunkHalves * kWidth +
                    output % kWidth / 2 * 2 + input % kChunkHalves / 4;
  return chunk * kChunkHalves + input % 4 * 2 + output % 2;
}

int ForPairs(int output, int input) {
  const int chunk =
      SquareOf(output, input) * kSquareChunks + input % kWidth / 4 * (kWidth / 2) + output % kWidth / 2;
  return chunk * kChunkHalves + input % 4 * 2 + output % 2;
}

void Put(const Linear& layer, const Order& order, int first_chunk, std::vector<uint16_t>& halves) {
  uint16_t* const matrix = halves.data() + first_chunk * kChunkHalves;
  uint16_t* const bias = matrix + layer.inputs * Max(layer.outputs, kWidth);
  for (int output = 0; output < layer.outputs; ++output) {
    for (int input = 0; input < layer.inputs; ++input)
      matrix[order.weight(output, input)] = FloatToHalf(layer.at(output, input));
    if (!layer.bias.empty()) bias[order.bias(output)] = FloatToHalf(layer.bias[output]);
  }
}

}  // namespace

absl::StatusOr<std::vector<std::byte>> PackForShaders(const Network& network, ShaderForm form) {
  const auto* weights = std::get_if<OnePassWeights>(&network.kind);
  if (weights == nullptr) return absl::UnimplementedError("the Vulkan back end runs only engine Q");

  const bool matrices = form.matrix_side != 0;
  const Order fine = form.fragments ? ForFragments()
                     : matrices     ? ForMatrices(static_cast<int>(form.matrix_side))
                                    : Order{ForTiles};
  const Order of_level[kCoarseLevels] = {fine, matrices ? fine : Order{ForPairs},
                                         form.fragments ? fine : Order{ForPairs}};
  std::vector<uint16_t> halves(size_t{kWeightChunks} * kChunkHalves);
  halves[0] = (weights->IsSlim() ? kSlimWidth : kWidth) / kChunkHalves;
  Put(weights->first, fine, kFirstAt, halves);
  Put(weights->again, fine, kAgainAt, halves);
  Put(weights->mix, fine, kMixAt, halves);
  Put(weights->hidden, fine, kHiddenAt, halves);
  Put(weights->controls, fine, kControlsAt, halves);
  for (int level = 0; level < kCoarseLevels; ++level) {
    Put(weights->down[level], of_level[level], kDownAt + level * kDownChunks, halves);
    Put(weights->up[level], of_level[level], kUpAt + level * kUpChunks, halves);
  }
  const auto bytes = std::as_bytes(std::span(halves));
  return std::vector(bytes.begin(), bytes.end());
}

}  // namespace d4r::vulkan
