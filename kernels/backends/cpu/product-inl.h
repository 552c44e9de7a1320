// Matrix products over a batch: each row of the result is a weighted sum of the input's rows.
#if defined(D4R_CPU_PRODUCT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_PRODUCT_INL_H_
#undef D4R_CPU_PRODUCT_INL_H_
#else
#define D4R_CPU_PRODUCT_INL_H_
#endif

#include <algorithm>

#include "kernels/backends/cpu/fp8-inl.h"
#include "kernels/backends/cpu/packed_weights.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

// What becomes of a sum.
enum class Finish { kStore, kAdd, kRelu, kAddRelu, kGelu, kFp8, kGeluToFp8 };

HWY_INLINE Vec Gelu(Vec x) {
  const Vec bounded = Bound(x, -2, 2);
  return x * hn::MulAdd(bounded, Polynomial(hn::Abs(bounded), 0.41216F, -0.08108F), Splat(0.5F));
}

template <Finish kFinish>
HWY_INLINE Vec Finished(Vec sum) {
  if constexpr (kFinish == Finish::kRelu || kFinish == Finish::kAddRelu) sum = hn::Max(sum, Splat(0));
  if constexpr (kFinish == Finish::kGelu || kFinish == Finish::kGeluToFp8) sum = Gelu(sum);
  if constexpr (kFinish == Finish::kFp8 || kFinish == Finish::kGeluToFp8) sum = RoundToFp8(sum);
  return sum;
}

// Makes kItems items, from `first` on, of kPanelOutputs rows:
// out[o] = bias[o] + the sum of weights[o * kOutputStep + i * kInputStep] * in[i].
template <Finish kFinish, int kOutputStep, int kInputStep, int kItems>
HWY_INLINE void MultiplyPanel(const float* bias, const float* weights, const Row* in, int inputs, Row* out,
                              int first) {
  // A tile of sums is kPanelOutputs rows by this many vectors: at most half of the registers.
  constexpr int kTileVectors = std::min(kLanes == 16 ? 4 : 2, kItems / kLanes);
  for (int item = first; item < first + kItems; item += kTileVectors * kLanes) {
    Vec sums[kPanelOutputs][kTileVectors];
    D4R_UNROLL
    for (int o = 0; o < kPanelOutputs; ++o) {
      D4R_UNROLL
      for (int v = 0; v < kTileVectors; ++v) {
        sums[o][v] = Splat(bias[o]);
        if constexpr (kFinish == Finish::kAdd || kFinish == Finish::kAddRelu)
          sums[o][v] += Get(out[o], item + v * kLanes);
      }
    }
    for (int i = 0; i < inputs; ++i) {
      Vec input[kTileVectors];
      D4R_UNROLL
      for (int v = 0; v < kTileVectors; ++v) input[v] = Get(in[i], item + v * kLanes);
      D4R_UNROLL
      for (int o = 0; o < kPanelOutputs; ++o) {
        const Vec weight = Splat(weights[o * kOutputStep + i * kInputStep]);
        D4R_UNROLL
        for (int v = 0; v < kTileVectors; ++v) sums[o][v] = hn::MulAdd(weight, input[v], sums[o][v]);
      }
    }
    D4R_UNROLL
    for (int o = 0; o < kPanelOutputs; ++o) {
      D4R_UNROLL
      for (int v = 0; v < kTileVectors; ++v) Put(out[o], item + v * kLanes, Finished<kFinish>(sums[o][v]));
    }
  }
}

// Applies the packed layer at `layer` to the first kItems items, and returns what follows it. `in` and `out`
// must not overlap.
template <Finish kFinish, int kItems = kBatch>
HWY_NOINLINE const float* ApplyLayer(const float* layer, const Row* in, int inputs, Row* out, int outputs) {
  for (int o = 0; o < outputs; o += kPanelOutputs) {
    MultiplyPanel<kFinish, 1, kPanelOutputs, kItems>(layer, layer + kPanelOutputs, in, inputs, out + o, 0);
    layer += LayerFloats(inputs, kPanelOutputs);
  }
  return layer;
}

// Applies one of the shares that a layer's inputs were cut into. The first starts the sum.
template <int kItems = kBatch>
const float* ApplyShare(int share, const float* layer, const Row* in, int inputs, Row* out, int outputs) {
  return share == 0 ? ApplyLayer<Finish::kStore, kItems>(layer, in, inputs, out, outputs)
                    : ApplyLayer<Finish::kAdd, kItems>(layer, in, inputs, out, outputs);
}

// The same for one of four shares, with ReLU after the last.
template <int kItems = kBatch>
const float* ApplyReluShare(int share, const float* layer, const Row* in, int inputs, Row* out, int outputs) {
  return share < 3 ? ApplyShare<kItems>(share, layer, in, inputs, out, outputs)
                   : ApplyLayer<Finish::kAddRelu, kItems>(layer, in, inputs, out, outputs);
}

// The product with a matrix that is itself made of rows; the steps say which way round it is read. Each
// window of kWindowItems items has its own part of the matrix, which starts at its first item.
template <int kOutputStep, int kInputStep, int kWindowItems = kBatch, Finish kFinish = Finish::kStore>
HWY_NOINLINE void MultiplyRows(const Row* matrix, const Row* in, int inputs, Row* out, int outputs) {
  constexpr float kNoBias[kPanelOutputs] = {};
  for (int first = 0; first < kBatch; first += kWindowItems) {
    const float* weights = reinterpret_cast<const float*>(matrix) + first;
    for (int o = 0; o < outputs; o += kPanelOutputs) {
      MultiplyPanel<kFinish, kOutputStep, kInputStep, kWindowItems>(kNoBias, weights + o * kOutputStep, in,
                                                                    inputs, out + o, first);
    }
  }
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
