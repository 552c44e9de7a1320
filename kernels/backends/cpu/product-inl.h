// Matrix products over a batch: each row of the result is a weighted sum of the input's rows.
#if defined(D4R_CPU_PRODUCT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_PRODUCT_INL_H_
#undef D4R_CPU_PRODUCT_INL_H_
#else
#define D4R_CPU_PRODUCT_INL_H_
#endif

#include "kernels/backends/cpu/packed_weights.h"
#include "kernels/backends/cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

// What becomes of a sum.
enum class Finish { kStore, kAdd, kRelu, kGelu };

// A tile of sums is kPanelOutputs rows by this many vectors: half of the registers.
inline constexpr int kTileVectors = kLanes == 16 ? 4 : 2;

HWY_INLINE Vec Gelu(Vec x) {
  const Vec bounded = Bound(x, -2, 2);
  return x * hn::MulAdd(bounded, Polynomial(hn::Abs(bounded), 0.41216F, -0.08108F), Splat(0.5F));
}

// Makes kPanelOutputs rows: out[o] = bias[o] + the sum of weights[o * kOutputStep + i * kInputStep] * in[i].
template <Finish kFinish, int kOutputStep, int kInputStep>
HWY_INLINE void MultiplyPanel(const float* bias, const float* weights, const Row* in, int inputs, Row* out) {
  for (int item = 0; item < kBatch; item += kTileVectors * kLanes) {
    Vec sums[kPanelOutputs][kTileVectors];
    D4R_UNROLL
    for (int o = 0; o < kPanelOutputs; ++o) {
      D4R_UNROLL
      for (int v = 0; v < kTileVectors; ++v) {
        sums[o][v] = Splat(bias[o]);
        if constexpr (kFinish == Finish::kAdd) sums[o][v] += Get(out[o], item + v * kLanes);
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
      for (int v = 0; v < kTileVectors; ++v) {
        if constexpr (kFinish == Finish::kRelu) sums[o][v] = hn::Max(sums[o][v], Splat(0));
        if constexpr (kFinish == Finish::kGelu) sums[o][v] = Gelu(sums[o][v]);
        Put(out[o], item + v * kLanes, sums[o][v]);
      }
    }
  }
}

// Applies the packed layer at `layer`, and returns what follows it. `in` and `out` must not overlap.
template <Finish kFinish>
HWY_NOINLINE const float* ApplyLayer(const float* layer, const Row* in, int inputs, Row* out, int outputs) {
  for (int o = 0; o < outputs; o += kPanelOutputs) {
    MultiplyPanel<kFinish, 1, kPanelOutputs>(layer, layer + kPanelOutputs, in, inputs, out + o);
    layer += LayerFloats(inputs, kPanelOutputs);
  }
  return layer;
}

// Applies one of the shares that a layer's inputs were cut into. The first starts the sum.
inline const float* ApplyShare(int share, const float* layer, const Row* in, int inputs, Row* out,
                               int outputs) {
  return share == 0 ? ApplyLayer<Finish::kStore>(layer, in, inputs, out, outputs)
                    : ApplyLayer<Finish::kAdd>(layer, in, inputs, out, outputs);
}

// The product with a matrix that is itself made of rows; the steps say which way round it is read.
template <int kOutputStep, int kInputStep>
HWY_NOINLINE void MultiplyRows(const Row* matrix, const Row* in, int inputs, Row* out, int outputs) {
  constexpr float kNoBias[kPanelOutputs] = {};
  const auto* weights = reinterpret_cast<const float*>(matrix);
  for (int o = 0; o < outputs; o += kPanelOutputs) {
    MultiplyPanel<Finish::kStore, kOutputStep, kInputStep>(kNoBias, weights + o * kOutputStep, in, inputs,
                                                           out + o);
  }
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
