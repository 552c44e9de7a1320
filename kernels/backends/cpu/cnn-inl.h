// E's stages that are not products.
#if defined(D4R_CPU_CNN_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_CNN_INL_H_
#undef D4R_CPU_CNN_INL_H_
#else
#define D4R_CPU_CNN_INL_H_
#endif

#include "kernels/backends/cpu/product-inl.h"
#include "kernels/backends/cpu/tokens-inl.h"
#include "kernels/ops/cnn_ops.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

inline void ZeroOutside(const Places& places, Extent grid, Row* rows, int channels) {
  for (int item = 0; item < kBatch; ++item) {
    const int x = places.x[item];
    const int y = places.y[item];
    if (x >= 0 && y >= 0 && x < grid.width && y < grid.height) continue;
    for (int c = 0; c < channels; ++c) rows[c][item] = 0;
  }
}

// Stores a layer's result, and lets it into the pooling. Nothing is negative after ReLU, so `largest` starts
// from zeros, and a zero stands for a missing place.
inline void StoreAndPool(const HalfGrid& grid, const Places& places, Row* values, Row* largest) {
  grid.Store(values, places);
  ZeroOutside(places, grid.size, values, grid.channels);
  for (int c = 0; c < grid.channels; ++c) {
    for (int item = 0; item < kBatch; item += kLanes)
      Put(largest[c], item, hn::Max(Get(largest[c], item), Get(values[c], item)));
  }
}

// A batch is kBatch places of level 2.
inline void StemBatch(const StemOp& op, int batch) {
  constexpr int kLine = 3 * kStemInputs;
  const HalfGrid tokens = {op.tokens, op.grid, kStemInputs};
  const HalfGrid skip0 = {op.skip0, op.grid, kStemChannels0};
  const HalfGrid skip1 = {op.skip1, Halved(op.grid), kStemChannels1};
  const TokenBatch level2(Halved(skip1.size), batch);
  Row pooled1[kStemChannels1] = {};
  for (int child1 = 0; child1 < 4; ++child1) {
    const Places level1 = level2.Children(child1);
    Row footprint[4][4 * kStemInputs];
    for (int tap = 0; tap < 16; ++tap) {
      Places places;
      for (int item = 0; item < kBatch; ++item) {
        places.x[item] = 2 * level1.x[item] + tap % 4 - 1;
        places.y[item] = 2 * level1.y[item] + tap / 4 - 1;
      }
      Row* rows = &footprint[tap / 4][tap % 4 * kStemInputs];
      tokens.Load(places, rows);
      ZeroOutside(places, op.grid, rows, kStemInputs);
    }
    Row pooled0[kStemChannels0] = {};
    Row values[kStemChannels1];
    const float* layer = nullptr;
    for (int child0 = 0; child0 < 4; ++child0) {
      layer = At<const float>(op.weights);
      for (int line = 0; line < 3; ++line) {
        layer = ApplyShare(line, layer, &footprint[child0 / 2 + line][child0 % 2 * kStemInputs], kLine,
                           values, kStemChannels0);
      }
      for (int c = 0; c < kStemChannels0; ++c) {
        for (int item = 0; item < kBatch; item += kLanes)
          Put(values[c], item, Finished<Finish::kRelu>(Get(values[c], item)));
      }
      StoreAndPool(skip0, level1.Children(child0), values, pooled0);
    }
    ApplyLayer<Finish::kRelu>(layer, pooled0, kStemChannels0, values, kStemChannels1);
    StoreAndPool(skip1, level1, values, pooled1);
  }
  HalfGrid{op.pooled, Halved(skip1.size), kStemChannels1}.Store(pooled1, level2);
}

inline void MaxPoolRow(const MaxPoolOp& op, int y) {
  const HalfGrid finer = {op.finer, op.finer_grid, op.channels};
  const HalfGrid pooled = {op.pooled, Halved(op.finer_grid), op.channels};
  const int below = Min(2 * y + 1, finer.size.height - 1);
  for (int x = 0; x < pooled.size.width; ++x) {
    const int right = Min(2 * x + 1, finer.size.width - 1);
    for (int c = 0; c < op.channels; c += kLanes) {
      const Vec upper = hn::Max(LoadFloats(Floats(), finer.Find(2 * x, 2 * y) + c),
                                LoadFloats(Floats(), finer.Find(right, 2 * y) + c));
      const Vec lower = hn::Max(LoadFloats(Floats(), finer.Find(2 * x, below) + c),
                                LoadFloats(Floats(), finer.Find(right, below) + c));
      StoreFloats(Floats(), hn::Max(upper, lower), pooled.Find(x, y) + c);
    }
  }
}

// Adds up place by place, so that only the sum is transposed.
inline void LoadSkipAndCoarser(const UpOp& op, const Places& places, Row* rows) {
  const HalfGrid skip = {op.skip, op.grid, op.shape.channels};
  const HalfGrid coarser = {op.coarser, Halved(op.grid), op.shape.channels};
  constexpr float kShares[] = {1 / 16.F, 3 / 16.F, 3 / 16.F, 9 / 16.F};
  for (int item = 0; item < kBatch; item += kLanes) {
    const uint16_t* own[kLanes];
    const uint16_t* corners[kLanes][4];
    for (int i = 0; i < kLanes; ++i) {
      const int x = places.x[item + i];
      const int y = places.y[item + i];
      own[i] = skip.Find(x, y);
      for (int corner = 0; corner < 4; ++corner) {
        corners[i][corner] =
            coarser.Find(corner % 2 == 0 ? FartherCoarsePlace(x, coarser.size.width) : x / 2,
                         corner / 2 == 0 ? FartherCoarsePlace(y, coarser.size.height) : y / 2);
      }
    }
    for (int c = 0; c < skip.channels; c += kLanes) {
      Vec sums[kLanes];
      D4R_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        sums[i] = LoadFloats(Floats(), own[i] + c);
        for (int corner = 0; corner < 4; ++corner)
          sums[i] = hn::MulAdd(LoadFloats(Floats(), corners[i][corner] + c), Splat(kShares[corner]), sums[i]);
      }
      Transpose<kLanes>(sums);
      D4R_UNROLL
      for (int i = 0; i < kLanes; ++i) Put(rows[c + i], item, sums[i]);
    }
  }
}

inline void UpBatch(const UpOp& op, int batch) {
  const TokenBatch places(op.grid, batch);
  Row planes[2][kMaxUpChannels];
  LoadSkipAndCoarser(op, places, planes[0]);
  const auto* layer = At<const float>(op.weights);
  for (int i = 0; i < op.shape.layers; ++i) {
    const int outputs = i + 1 < op.shape.layers ? op.shape.channels : op.shape.outputs;
    layer = ApplyLayer<Finish::kRelu>(layer, planes[i], op.shape.channels, planes[1 - i], outputs);
  }
  HalfGrid{op.output, op.grid, op.shape.outputs}.Store(planes[op.shape.layers % 2], places);
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
