// ProductOp. A task widens blocks of both sides to floats, and multiplies them in registers. Every sum runs
// in the order of k, whatever task it falls to.
#if defined(D4R_CPU_GATHERED_PRODUCT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_GATHERED_PRODUCT_INL_H_
#undef D4R_CPU_GATHERED_PRODUCT_INL_H_
#else
#define D4R_CPU_GATHERED_PRODUCT_INL_H_
#endif

#include <algorithm>

#include "kernels/backends/cpu/convert-inl.h"
#include "kernels/backends/cpu/fp8-inl.h"
#include "kernels/backends/cpu/matrix_tasks.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

inline constexpr int kBlockInner = 128;
// The sums in registers: three quarters of them.
inline constexpr int kStripRows = 6;
inline constexpr int kStripVectors = kLanes == 16 ? 4 : 2;
static_assert(kProductTaskRows % kStripRows == 0 && kProductTaskColumns % (kStripVectors * kLanes) == 0);

struct Range {
  int first, count;
};

// Returns how many elements fill whole vectors.
template <typename Stored>
HWY_INLINE int WidenVectors(const Stored* from, int count, float* to) {
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) StoreFloats(Floats(), LoadFloats(Floats(), from + i), to + i);
  return i;
}

HWY_INLINE void WidenRun(Element element, DeviceAddress tensor, size_t index, int count, float* to) {
  int i = 0;
  if (element == Element::kF16) i = WidenVectors(At<const uint16_t>(tensor) + index, count, to);
  if (element == Element::kFp8) i = WidenVectors(At<const uint8_t>(tensor) + index, count, to);
  if (element == Element::kF32) i = WidenVectors(At<const float>(tensor) + index, count, to);
  for (; i < count; ++i) to[i] = LoadElement(element, tensor, index + i);
}

// to[place * pitch + value]. Neither range is longer than kProductTaskRows.
inline HWY_NOINLINE void GatherBlock(const Gather& side, Element element, int group, Range places,
                                     Range values, float* to, int pitch) {
  // The channels of one tap.
  struct Run {
    GatherTerm term;
    int start, count;
  };
  Run runs[kProductTaskRows];
  Run* end = runs;
  const auto channels = static_cast<int>(side.channels());
  for (int start = 0; start < values.count; start += end++->count) {
    const int value = values.first + start;
    *end = {side.OfValue(value), start, std::min(channels - value % channels, values.count - start)};
  }
  const size_t group_start = static_cast<size_t>(group) * side.group_stride;
  for (int i = 0; i < places.count; ++i, to += pitch) {
    const GatherTerm place = side.OfPlace(places.first + i);
    for (const Run* run = runs; run != end; ++run) {
      if (side.Holds(place, run->term)) {
        WidenRun(element, side.address, group_start + (place.offset + run->term.offset), run->count,
                 to + run->start);
      } else {
        std::fill_n(to + run->start, run->count, 0.F);
      }
    }
  }
}

// to[value * pitch + place].
inline HWY_NOINLINE void GatherTurned(const Gather& side, Element element, int group, Range places,
                                      Range values, float* to, int pitch) {
  constexpr int kBand = 32;
  float band[kBand][kProductTaskRows];
  for (int first = 0; first < places.count; first += kBand) {
    const int count = std::min(kBand, places.count - first);
    GatherBlock(side, element, group, {places.first + first, count}, values, band[0], kProductTaskRows);
    for (int value = 0; value < values.count; ++value) {
      for (int i = 0; i < count; ++i) to[value * pitch + first + i] = band[i][value];
    }
  }
}

struct alignas(64) ProductBlocks {
  float left[kProductTaskRows][kBlockInner];
  float right[kBlockInner][kProductTaskColumns];
  float sums[kProductTaskRows][kProductTaskColumns];
};

HWY_INLINE void MultiplyStrip(ProductBlocks& blocks, int row, int column, int inner) {
  Vec sums[kStripRows][kStripVectors];
  D4R_UNROLL
  for (int r = 0; r < kStripRows; ++r) {
    D4R_UNROLL
    for (int v = 0; v < kStripVectors; ++v)
      sums[r][v] = hn::Load(Floats(), &blocks.sums[row + r][column + v * kLanes]);
  }
  for (int k = 0; k < inner; ++k) {
    Vec right[kStripVectors];
    D4R_UNROLL
    for (int v = 0; v < kStripVectors; ++v)
      right[v] = hn::Load(Floats(), &blocks.right[k][column + v * kLanes]);
    D4R_UNROLL
    for (int r = 0; r < kStripRows; ++r) {
      const Vec left = Splat(blocks.left[row + r][k]);
      D4R_UNROLL
      for (int v = 0; v < kStripVectors; ++v) sums[r][v] = hn::MulAdd(left, right[v], sums[r][v]);
    }
  }
  D4R_UNROLL
  for (int r = 0; r < kStripRows; ++r) {
    D4R_UNROLL
    for (int v = 0; v < kStripVectors; ++v)
      hn::Store(sums[r][v], Floats(), &blocks.sums[row + r][column + v * kLanes]);
  }
}

inline HWY_NOINLINE void MultiplyBlocks(ProductBlocks& blocks, int rows, int columns, int inner) {
  for (int row = 0; row < rows; row += kStripRows) {
    for (int column = 0; column < columns; column += kStripVectors * kLanes)
      MultiplyStrip(blocks, row, column, inner);
  }
}

HWY_INLINE void FinishRow(const ProductOp& op, const float* bias, float* sums, size_t index, int columns) {
  for (int i = 0; i < columns; i += kLanes) {
    Vec sum = hn::Load(Floats(), sums + i) + hn::LoadU(Floats(), bias + i);
    if (op.relu != 0) sum = hn::IfThenElseZero(sum > Splat(0), sum);
    if (op.result_element == Element::kF16 && i + kLanes <= columns) {
      StoreFloats(Floats(), sum, At<uint16_t>(op.result.address) + index + i);
      continue;
    }
    hn::Store(sum, Floats(), sums + i);
    for (int j = i; j < std::min(i + kLanes, columns); ++j)
      StoreElement(op.result_element, op.result.address, index + j, sums[j]);
  }
}

inline void GatheredProductTask(const ProductOp& op, int task) {
  const auto take = [&](int size, int step) {
    const int first = task % CeilDiv(size, step) * step;
    task /= CeilDiv(size, step);
    return Range{first, std::min(step, size - first)};
  };
  const Range columns = take(op.columns(), kProductTaskColumns);
  const Range rows = take(op.rows(), kProductTaskRows);
  const int64_t part = take(op.parts, 1).first;
  const int group = task;

  // A strip may reach past the last row or column, where it must find plain numbers.
  ProductBlocks blocks;
  const int padded_rows = CeilDiv(rows.count, kStripRows) * kStripRows;
  for (int row = 0; row < padded_rows; ++row) std::ranges::fill(blocks.sums[row], 0.F);
  for (int row = rows.count; row < padded_rows; ++row) std::ranges::fill(blocks.left[row], 0.F);
  if (columns.count < kProductTaskColumns) {
    for (auto& line : blocks.right) std::ranges::fill(line, 0.F);
  }

  const int64_t end = std::min<int64_t>((part + 1) * op.part_inner(), op.inner());
  for (int64_t k = part * op.part_inner(); k < end; k += kBlockInner) {
    const Range inner = {static_cast<int>(k), static_cast<int>(std::min<int64_t>(kBlockInner, end - k))};
    op.left.transposed != 0
        ? GatherTurned(op.left, op.element, group, inner, rows, blocks.left[0], kBlockInner)
        : GatherBlock(op.left, op.element, group, rows, inner, blocks.left[0], kBlockInner);
    op.right.transposed != 0
        ? GatherBlock(op.right, op.element, group, inner, columns, blocks.right[0], kProductTaskColumns)
        : GatherTurned(op.right, op.element, group, columns, inner, blocks.right[0], kProductTaskColumns);
    MultiplyBlocks(blocks, rows.count, columns.count, inner.count);
  }

  float bias[kProductTaskColumns] = {};
  if (op.bias != 0)
    std::copy_n(At<const float>(op.bias) + group * op.columns() + columns.first, columns.count, bias);
  const size_t start = part * op.part_stride + group * op.result.group_stride + columns.first;
  for (int row = 0; row < rows.count; ++row) {
    FinishRow(op, bias, blocks.sums[row], start + op.result.OfPlace(rows.first + row).offset, columns.count);
  }
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
