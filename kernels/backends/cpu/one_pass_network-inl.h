// Engine Q's network on a strip. Level 0 is four batches, one for each quad of a token. A higher level is one
// batch or its first items: the first child of each place above, then the second child of each, and so on.
#if defined(D4R_CPU_ONE_PASS_NETWORK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_ONE_PASS_NETWORK_INL_H_
#undef D4R_CPU_ONE_PASS_NETWORK_INL_H_
#else
#define D4R_CPU_ONE_PASS_NETWORK_INL_H_
#endif

#include <algorithm>
#include <cstring>

#include "kernels/backends/cpu/product-inl.h"
#include "kernels/backends/cpu/strip.h"
#include "kernels/backends/cpu/tokens-inl.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

// The places of levels 2 and 3.
inline constexpr int kParents = kBatch / 4;
inline constexpr int kTops = kParents / 4;
static_assert(kCoarseLevels == 3 && kTops == kStripTiles);

// The places of level 1, in that order.
inline Places TokensOfStrip(int strip_x, int strip_y) {
  Places tokens;
  for (int item = 0; item < kBatch; ++item) {
    const int tile = kStripTiles * strip_x + item % kTops;
    const int parent = item / kTops % 4;
    const int child = item / kParents;
    tokens.x[item] = kTileTokens * tile + 2 * (parent % 2) + child % 2;
    tokens.y[item] = kTileTokens * strip_y + 2 * (parent / 2) + child / 2;
  }
  return tokens;
}

// `coarser` has kPlaces places. Like Ascend, it returns what follows its layers.
template <int kPlaces>
const float* Descend(const float* layer, const Row* finer, Row* coarser) {
  constexpr int kItems = std::max(kPlaces, kLanes);
  Row children[kOnePassWidth];
  for (int child = 0; child < 4; ++child) {
    for (int c = 0; c < kOnePassWidth; ++c) {
      for (int item = 0; item < kItems; item += kPlaces)
        std::memcpy(&children[c][item], &finer[c][child * kPlaces], kPlaces * sizeof(float));
    }
    layer = ApplyReluShare<kItems>(child, layer, children, kOnePassWidth, coarser, kOnePassWidth);
  }
  return layer;
}

template <int kPlaces>
const float* Ascend(const float* layer, const Row* coarser, Row* finer) {
  const hn::CappedTag<float, kPlaces> tag;
  Row share[kOnePassWidth];
  for (int child = 0; child < 4; ++child) {
    layer = ApplyLayer<Finish::kStore, std::max(kPlaces, kLanes)>(layer, coarser, kOnePassWidth, share,
                                                                  kOnePassWidth);
    for (int c = 0; c < kOnePassWidth; ++c) {
      for (int item = 0; item < kPlaces; item += hn::MaxLanes(tag)) {
        float* own = &finer[c][child * kPlaces + item];
        hn::Store(hn::Max(hn::Load(tag, own) + hn::Load(tag, &share[c][item]), hn::Zero(tag)), tag, own);
      }
    }
  }
  return layer;
}

// Call Gather for each quad of a token in turn, then Spread, then Predict for each in turn.
class StripNetwork {
 public:
  explicit StripNetwork(DeviceAddress weights)
      : width_(static_cast<int>(*At<const float>(weights))), first_(At<const float>(weights) + 1) {}

  // To be filled before Gather.
  Row* features(int quad) { return level0(quad) + width_; }

  void Gather(int quad) {
    const float* down =
        ApplyLayer<Finish::kRelu>(first_, features(quad), kQuadFeatures, level0(quad), width_);
    coarse_ = ApplyReluShare(quad, down + quad * LayerFloats(width_, kOnePassWidth), level0(quad), width_,
                             level1_, kOnePassWidth);
  }

  void Spread() {
    Row level2[kOnePassWidth];
    Row level3[kOnePassWidth];
    const float* layer = Descend<kParents>(coarse_, level1_, level2);
    layer = Descend<kTops>(layer, level2, level3);
    layer = Ascend<kTops>(layer, level3, level2);
    up_ = Ascend<kParents>(layer, level2, level1_);
  }

  // Returns kColorControls rows, not yet bounded.
  Row* Predict(int quad) {
    const int share = LayerFloats(kOnePassWidth, width_);
    ApplyLayer<Finish::kAddRelu>(up_ + quad * share, level1_, kOnePassWidth, level0(quad), width_);
    // Each layer overwrites rows that are done with, and still in the cache.
    static_assert(kOnePassWidth <= kQuadFeatures && kColorControls <= 2 * kSlimWidth);
    Row* const mixed = level0(quad) - width_;
    Row* const hidden = features(quad);
    const float* layer =
        ApplyLayer<Finish::kRelu>(up_ + 4 * share, level0(quad), width_ + kQuadFeatures, mixed, width_);
    layer = ApplyLayer<Finish::kRelu>(layer, mixed, 2 * width_, hidden, kOnePassWidth);
    ApplyLayer<Finish::kStore>(layer, hidden, kOnePassWidth, mixed, kColorControls);
    return mixed;
  }

 private:
  // A layer's inputs lie together: a quad's features follow its level 0, and `mixed` goes just before it,
  // over the features of the quad before.
  Row* level0(int quad) { return rows_ + width_ + quad * (width_ + kQuadFeatures); }

  Row rows_[kOnePassWidth + 4 * (kOnePassWidth + kQuadFeatures)];
  Row level1_[kOnePassWidth];
  int width_;  // of level 0 and of `mixed`
  const float* first_;
  const float* coarse_ = nullptr;
  const float* up_ = nullptr;
};

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
