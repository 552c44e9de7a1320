// TransposeOp. A block turns one square in shared memory, so that it both reads and writes along rows.
#include "kernels/gpu/tensor_items.h"
#include "kernels/tile/tile.h"

namespace d4r::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kLinesAtOnce = kThreads / kTransposeSide;
constexpr int kLines = kTransposeSide / kLinesAtOnce;

struct Square {
  uint32_t element[kTransposeSide][kTransposeSide + 1];  // the odd width spreads a column over the banks
};

template <typename Word>
D4R_DEVICE void TurnSquare(const TransposeOp& op, Square& square) {
  const Extent squares = TransposeSquares(op);
  const int left = isa::BlockIndex() % squares.width * kTransposeSide;
  const int top = isa::BlockIndex() / squares.width % squares.height * kTransposeSide;
  const int start = isa::BlockIndex() / squares.width / squares.height * op.rows * op.columns;
  const int last_row = op.rows - 1 - top;
  const int last_column = op.columns - 1 - left;
  const int place = isa::ThreadIndex() % kTransposeSide;
  const int first_line = isa::ThreadIndex() / kTransposeSide;

  // Past an edge a thread repeats the last element, so that no load waits for a branch.
  const Word* from = At<const Word>(op.from) + (start + top * op.columns + left + Min(place, last_column));
  Word words[kLines];
  D4R_UNROLL for (int i = 0; i < kLines; ++i) {
    words[i] = from[Min(first_line + i * kLinesAtOnce, last_row) * op.columns];
  }
  D4R_UNROLL for (int i = 0; i < kLines; ++i) square.element[first_line + i * kLinesAtOnce][place] = words[i];
  isa::BlockBarrier();
  if (place > last_row) return;
  Word* to = At<Word>(op.to) + (start + left * op.rows + top + place);
  D4R_UNROLL for (int i = 0; i < kLines; ++i) {
    const int column = first_line + i * kLinesAtOnce;
    if (column <= last_column) to[column * op.rows] = static_cast<Word>(square.element[place][column]);
  }
}

}  // namespace

D4R_EXPORT(tile::LaunchInfo, transpose_launch) = {kThreads, isa::kLaunchSharedBytes<Square>, 0, 0,
                                                  tile::kFamily};

D4R_KERNEL(transpose, kThreads, 4)(const TransposeOp op) {
  auto& square = isa::SharedMemory<Square>();
  isa::AwaitPreviousKernel();
  if (op.element_bytes == 1) {
    TurnSquare<uint8_t>(op, square);
  } else if (op.element_bytes == 2) {
    TurnSquare<uint16_t>(op, square);
  } else {
    TurnSquare<uint32_t>(op, square);
  }
}

}  // namespace d4r::gpu
