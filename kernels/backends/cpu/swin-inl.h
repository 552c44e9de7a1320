// SwinOp for one window, which is one batch. Functions take the packed weights that they need and return what
// follows them.
#if defined(D4R_CPU_SWIN_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_SWIN_INL_H_
#undef D4R_CPU_SWIN_INL_H_
#else
#define D4R_CPU_SWIN_INL_H_
#endif

#include <algorithm>

#include "kernels/backends/cpu/convert-inl.h"
#include "kernels/backends/cpu/kernel_set.h"
#include "kernels/backends/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

// The parts of a thread's scratch; see SwinScratchRows.
struct WindowRows {
  WindowRows(Row* scratch, const SwinShape& shape)
      : tokens(scratch), work(tokens + shape.channels), input(work + 3 * kHeadChannels + kWindowTokens) {}

  Row* tokens;
  Row* work;   // a head's values, queries, keys and scores, or a slice of hidden channels
  Row* input;  // normalised tokens, a copy of them, or children
};

// The window with its first token at (left, top).
inline TokenPlaces FindTokens(const SwinOp& op, int left, int top) {
  TokenPlaces places;
  for (int item = 0; item < kBatch; ++item) {
    const int x = left + item % kWindowSide;
    const int y = top + item / kWindowSide;
    const int column = Clamp(x, 0, op.grid.width - 1);
    const int row = Clamp(y, 0, op.grid.height - 1);
    places.halves[item] =
        At<uint16_t>(op.tokens) + (int64_t{row} * op.grid.width + column) * op.shape.channels;
    places.inside[item] = column == x && row == y;
  }
  return places;
}

// One of the four children of each of those tokens.
inline TokenPlaces FindChildren(const SwinOp& op, int left, int top, int child, int channels) {
  TokenPlaces places;
  for (int item = 0; item < kBatch; ++item) {
    const int x = left + item % kWindowSide;
    const int y = top + item / kWindowSide;
    const int column = Min(2 * Clamp(x, 0, op.grid.width - 1) + child % 2, op.finer_grid.width - 1);
    const int row = Min(2 * Clamp(y, 0, op.grid.height - 1) + child / 2, op.finer_grid.height - 1);
    places.halves[item] = At<uint16_t>(op.finer) + (int64_t{row} * op.finer_grid.width + column) * channels;
    places.inside[item] = column == 2 * x + child % 2 && row == 2 * y + child / 2;
  }
  return places;
}

inline void Normalize(const Row* tokens, int channels, Row* normal) {
  for (int item = 0; item < kBatch; item += kLanes) {
    Vec squares = Splat(0);
    for (int c = 0; c < channels; ++c)
      squares = hn::MulAdd(Get(tokens[c], item), Get(tokens[c], item), squares);
    const Vec scale =
        Splat(1) / hn::Sqrt(Polynomial(squares, kNormEpsilon, 1 / static_cast<float>(channels)));
    for (int c = 0; c < channels; ++c) Put(normal[c], item, Get(tokens[c], item) * scale);
  }
}

// Turns scores, a row for each key, into the softmax of scores plus table.
inline void Softmax(const Row* table, Row* scores) {
  for (int item = 0; item < kBatch; item += kLanes) {
    Vec top = Splat(hwy::LowestValue<float>());
    for (int key = 0; key < kWindowTokens; ++key) {
      const Vec score = Get(scores[key], item) + Get(table[key], item);
      Put(scores[key], item, score);
      top = hn::Max(top, score);
    }
    Vec sum = Splat(0);
    for (int key = 0; key < kWindowTokens; ++key) {
      const Vec share = Exp2(Get(scores[key], item) - top);
      Put(scores[key], item, share);
      sum += share;
    }
    const Vec scale = Splat(1) / sum;
    for (int key = 0; key < kWindowTokens; ++key) Put(scores[key], item, Get(scores[key], item) * scale);
  }
}

// Adds one head's result to the tokens.
inline const float* Attend(const float* weights, const SwinShape& shape, const WindowRows& rows) {
  Row* const values = FoldsValues(shape) ? rows.input : rows.work;
  Row* const queries = rows.work + kHeadChannels;
  Row* const keys = queries + kHeadChannels;
  Row* const scores = keys + kHeadChannels;
  const bool scored = shape.attention == Attention::kQueryKey;
  if (!FoldsValues(shape)) {
    weights = ApplyLayer<Finish::kStore>(weights, rows.input, shape.channels, values,
                                         (scored ? 3 : 1) * kHeadChannels);
  }
  const auto* table = reinterpret_cast<const Row*>(weights);
  weights += kWindowTokens * kBatch;
  if (scored) {
    MultiplyRows<1, kBatch>(keys, queries, kHeadChannels, scores, kWindowTokens);
    Softmax(table, scores);
  }
  Row* const mixed = queries;
  MultiplyRows<kBatch, 1>(values, scored ? scores : table, kWindowTokens, mixed, kHeadChannels);
  return ApplyLayer<Finish::kAdd>(weights, mixed, kHeadChannels, rows.tokens, shape.channels);
}

inline const float* AddMlp(const float* weights, int channels, const WindowRows& rows) {
  std::copy_n(rows.tokens, channels, rows.input);
  for (int hidden = 0; hidden < kMlpRatio * channels; hidden += kMlpSlice) {
    weights = ApplyLayer<Finish::kGelu>(weights, rows.input, channels, rows.work, kMlpSlice);
    weights = ApplyLayer<Finish::kAdd>(weights, rows.work, kMlpSlice, rows.tokens, channels);
  }
  return weights;
}

inline void SwinWindow(const SwinOp& op, int window_x, int window_y, Row* scratch) {
  const SwinShape& shape = op.shape;
  const WindowRows rows(scratch, shape);
  const int left = window_x * kWindowSide - op.shift;
  const int top = window_y * kWindowSide - op.shift;
  const TokenPlaces own = FindTokens(op, left, top);
  const auto* weights = At<const float>(op.weights);

  if (shape.merge_from == 0) {
    LoadTokens(own, shape.channels, rows.tokens);
  } else {
    for (int child = 0; child < 4; ++child) {
      LoadTokens(FindChildren(op, left, top, child, shape.merge_from), shape.merge_from, rows.input);
      weights = ApplyShare(child, weights, rows.input, shape.merge_from, rows.tokens, shape.channels);
    }
  }

  Normalize(rows.tokens, shape.channels, rows.input);
  for (int head = 0; head < shape.heads; ++head) weights = Attend(weights, shape, rows);
  weights = AddMlp(weights, shape.channels, rows);

  if (shape.expand_to == 0) {
    StoreTokens(rows.tokens, shape.channels, own);
  } else {
    for (int child = 0; child < 4; ++child) {
      const TokenPlaces children = FindChildren(op, left, top, child, shape.expand_to);
      LoadTokens(children, shape.expand_to, rows.input);
      weights = ApplyLayer<Finish::kAdd>(weights, rows.tokens, shape.channels, rows.input, shape.expand_to);
      StoreTokens(rows.input, shape.expand_to, children);
    }
  }
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
