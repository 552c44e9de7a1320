// ProductOp. Compiled once for each instance; kernels/instances/instances.cmake sets the macros.
#include "kernels/gpu/product_result.h"

namespace d4r::gpu {
namespace {

constexpr Element kElement = Element::D4R_ELEMENT;
constexpr Element kStaged = tile::StagedAs(kElement);
constexpr Reading kLeft = Reading::D4R_LEFT;
constexpr Reading kRight = Reading::D4R_RIGHT;
constexpr int kRows = D4R_ROWS;
constexpr int kColumns = D4R_COLUMNS;
constexpr int kThreads = D4R_GROUPS * tile::kGroupThreads;
constexpr int kRowTiles = kRows / (D4R_GROUPS * tile::kGroupRows);
constexpr int kStep = tile::kStepBytes / BytesOf(kStaged);

// Otherwise steps pass through registers, which also transposes and widens them.
constexpr bool kCopies =
    tile::kCopiesAreAsynchronous && kLeft != Reading::kScalar &&
    (BytesOf(kElement) == 2 || (kElement == Element::kFp8 && !IsTransposed(kLeft) && !IsTransposed(kRight)));
constexpr int kStages = kCopies ? D4R_STAGES : 1;

struct Stage {
  tile::Panel<kRows> left;
  tile::Panel<kColumns> right;
};

union Shared {
  Stage stages[kStages];
  ResultRows results[kThreads / tile::kWaveLanes];
};

// As many as shared memory holds on Hopper, while a thread keeps 64 registers beside its sums.
constexpr int kBlocksByMemory = (228 << 10) / (sizeof(Shared) + 1024);
constexpr int kBlocksByRegisters = 65536 / (kRows * kColumns + (kCopies ? 64 : 128) * kThreads);
[[maybe_unused]] constexpr int kBlocks = kBlocksByMemory < kBlocksByRegisters ? kBlocksByMemory
                                         : kBlocksByRegisters > 0             ? kBlocksByRegisters
                                                                              : 1;

using Sums = tile::Sums<kColumns>[kRowTiles];

// Blocks go along the rows of a band of columns, so that those which run together share both sides in L2.
// The branches spare most problems most divisions, which stand before a block's first load.
D4R_DEVICE ResultRange RangeOfBlock(const ProductOp& op) {
  constexpr uint32_t kBand = 2048 / kColumns;
  const uint32_t down = CeilDiv(op.rows(), kRows);
  uint32_t across = CeilDiv(op.columns(), kColumns);
  uint32_t index = isa::BlockIndex();
  ResultRange range = {};
  if (index >= down * across) {
    const uint32_t slice = index / (down * across);
    index -= slice * down * across;
    range.group = op.groups == 1 ? 0 : static_cast<int>(slice / static_cast<uint32_t>(op.parts));
    range.part = static_cast<int>(slice) - range.group * op.parts;
  }
  uint32_t first = 0;
  if (across > kBand) {
    first = index / (down * kBand) * kBand;
    index -= first * down;
    across = across - first < kBand ? across - first : kBand;
  }
  range.first_row = static_cast<int>(index / across * kRows);
  range.first_column = static_cast<int>((first + index % across) * kColumns);
  return range;
}

#if defined(D4R_TILE_WGMMA)
// A ring of stages. From three on, a step's product runs on while the next one starts.
template <typename Left, typename Right>
  requires(kCopies)
D4R_DEVICE void Sum(Sums& sums, Left& left, Right& right, int first, int end, Shared& shared) {
  constexpr int kRunning = D4R_STAGES > 2 ? 1 : 0;
  constexpr int kAhead = D4R_STAGES - kRunning;
  // A narrow tile is bound by its loads, which a filter's taps repeat.
  constexpr bool kReread = kColumns <= 32;
  const auto copy = [&](int from, Stage& stage) {
    if (from < end) {
      left.template Copy<kReread>(from, stage.left);
      right.template Copy<false>(from, stage.right);
    }
    isa::CommitCopies();
  };
  D4R_UNROLL for (int i = 0; i < kAhead; ++i) copy(first + i * kStep, shared.stages[i]);
  isa::AwaitCopies<kAhead - 1>();
  tile::PublishPanels();

  const int group = tile::GroupInBlock();
  int read = 0;
  int free = kAhead % kStages;
  D4R_NO_UNROLL for (; first < end; first += kStep) {
    const Stage& stage = shared.stages[read];
    tile::StartPanelProduct<kStaged, IsTransposed(kLeft), IsTransposed(kRight)>(sums, stage.left, stage.right,
                                                                                group);
    tile::AwaitPanelProducts<kRunning>(sums);
    isa::AwaitCopies<kAhead - 2>();
    tile::PublishPanels();
    copy(first + kAhead * kStep, shared.stages[free]);
    read = read + 1 == kStages ? 0 : read + 1;
    free = free + 1 == kStages ? 0 : free + 1;
  }
  tile::AwaitPanelProducts<0>(sums);
  isa::BlockBarrier();
}
#endif

// One stage. The next step is on its way into registers during the product.
template <typename Left, typename Right>
D4R_DEVICE void Sum(Sums& sums, Left& left, Right& right, int first, int end, Shared& shared) {
  if (first >= end) return;
  Stage& stage = shared.stages[0];
  const int group = tile::GroupInBlock();
  left.Fetch(first);
  right.Fetch(first);
  D4R_NO_UNROLL for (; first < end; first += kStep) {
    left.Put(stage.left);
    right.Put(stage.right);
    tile::PublishPanels();
    left.Fetch(first + kStep);
    right.Fetch(first + kStep);
    if constexpr (kElement == Element::kF32) {
      tile::AddFloatProduct(sums, stage.left, stage.right, group);
    } else {
      tile::StartPanelProduct<kStaged, false, false>(sums, stage.left, stage.right, group);
      tile::AwaitPanelProducts<0>(sums);
    }
    isa::BlockBarrier();
  }
}

D4R_DEVICE void Finish(const ProductOp& op, const ResultRange& block, Sums& sums, Shared& shared) {
  ResultRows& rows = shared.results[isa::ThreadIndex() / tile::kWaveLanes];
  D4R_UNROLL for (int m = 0; m < kRowTiles; ++m) {
    ResultRange wave = block;
    wave.first_row += tile::FirstRowOfWave<kRowTiles>(tile::GroupInBlock(), m);
    AddBiasAndRelu(op, wave, sums[m]);
    if (op.result_element == Element::kF32) {
      StoreResult<Element::kF32, kLeft != Reading::kScalar>(op, wave, sums[m], rows);
    } else if constexpr (kElement != Element::kF32) {
      StoreResult<kElement, kLeft != Reading::kScalar>(op, wave, sums[m], rows);
    }
  }
}

}  // namespace

D4R_EXPORT(tile::LaunchInfo, D4R_LAUNCH) = {kThreads, isa::kLaunchSharedBytes<Shared>, 0, 0, tile::kFamily};

D4R_KERNEL(D4R_NAME, kThreads, kBlocks)(const ProductOp op) {
  Shared& shared = isa::PanelMemory<Shared>();
  const ResultRange block = RangeOfBlock(op);
  const int length = op.parts == 1 ? op.inner() : op.part_inner();
  const int first = block.part * length;
  const int end = Min(first + length, op.inner());
  Side<kElement, kLeft, kRows, kThreads> left(op.left, {block.group, block.first_row, end});
  Side<kElement, kRight, kColumns, kThreads> right(op.right, {block.group, block.first_column, end});
  Sums sums = {};
  isa::AwaitPreviousKernel();
  Sum(sums, left, right, first, end, shared);
  Finish(isa::ReadAgain(op), block, sums, shared);
}

}  // namespace d4r::gpu
