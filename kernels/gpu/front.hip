// FrontOp: warp, features and embedding in one pass over the history.
#include "kernels/gpu/warp.h"
#include "kernels/tile/weight_feed.h"

namespace d4r::gpu {
namespace {

// pack_weights.cc writes the same order.
struct Weights {
  tile::Matrix<kQuadFeatures, kFrontHidden> quad;
  tile::Matrix<kFrontHidden, kTokenChannels> embed[4];
  tile::Bias<kFrontHidden> quad_bias;
  tile::Bias<kTokenChannels> embed_bias;
};

using Feed = tile::WeightFeed<tile::OnePart<Weights>, 1>;

struct Shared {
  Feed::Storage weights;
  QuadExchange exchange[tile::kGroupWaves];
};

D4R_DEVICE void PrepareQuad(const FrontOp& op, const TokenRow& row, int half, float history_scale,
                            QuadExchange& exchange) {
  const int x = row.quad_x();
  const int y = row.quad_y(half);
  const Neighborhood near(op.samples, op.sampling, x, y);
  const Motion motion = DilatedMotion(op, near);
  const QuadHistory warped = WarpQuad(op, x, y, motion, history_scale, near.high[3]);
  if (row.has_quad()) warped.Store(op.warped, op.sampling.tokens, x, y);

  float features[kQuadFeatures];
  DescribeQuad(op.sampling, near, warped, features);
  const float across = motion.x - Floor(motion.x);
  const float down = motion.y - Floor(motion.y);
  features[kQuadFeatures - 1] = op.reset != 0 ? 0 : 2 * (across * (1 - across) + down * (1 - down));
  exchange.Put(features);
}

}  // namespace

D4R_EXPORT(tile::LaunchInfo, front_launch) = Feed::Launch<Shared>();

D4R_KERNEL(front, Feed::kThreads, 4)(const FrontOp op) {
  auto& shared = isa::SharedMemory<Shared>();
  const auto& weights = Feed(shared.weights, op.weights).Take<Weights>(0);
  QuadExchange& exchange = shared.exchange[tile::WaveInGroup()];
  isa::AwaitPreviousKernel();
  const float history_scale = At<const FrameState>(op.state)->history_scale;

  Feed::ForEachItem(0, Area(TokenPatches(op.sampling.tokens)), [&](int patch) {
    const TokenRow row(op.sampling.tokens, patch);
    auto embedded = Load(weights.embed_bias);
    D4R_NO_UNROLL for (int half = 0; half < 2; ++half) {
      PrepareQuad(op, row, half, history_scale, exchange);
      tile::Sums<kFrontHidden> left;
      tile::Sums<kFrontHidden> right;
      Multiply(left, exchange.LoadSide(0), weights.quad);
      Multiply(right, exchange.LoadSide(1), weights.quad);
      Await(left, right);
      const auto left_hidden = BiasRelu(left, weights.quad_bias);
      const auto right_hidden = BiasRelu(right, weights.quad_bias);
      tile::Sums<kTokenChannels> tokens;
      Multiply(tokens, left_hidden, weights.embed[2 * half]);
      MultiplyAdd(tokens, right_hidden, weights.embed[2 * half + 1]);
      Await(tokens);
      embedded = embedded + Narrow(tokens);  // halves: the warp needs the registers
    }
    D4R_UNROLL for (int lane_row = 0; lane_row < tile::kLaneRows; ++lane_row) {
      const int token = tile::RowInWave(lane_row);
      if (row.Has(token))
        StoreRow(embedded, lane_row, [&](int chunk) { return row.Token(op.tokens, token) + chunk; });
    }
  });
}

}  // namespace d4r::gpu
