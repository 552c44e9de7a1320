// How each family of matrix units spreads a 16x16 tile over a wave. Kernels and the host's weight packer both
// read this, and nothing else of tile/ is for the host.
#pragma once

#include "kernels/base/image.h"

namespace d4r::tile {

inline constexpr int kWaveLanes = 32;
inline constexpr int kGroupWaves = 4;
inline constexpr int kGroupThreads = kGroupWaves * kWaveLanes;
inline constexpr int kWaveRows = 16;
inline constexpr int kGroupRows = kGroupWaves * kWaveRows;
inline constexpr int kTileColumns = 16;
inline constexpr int kTileElements = 8;  // of one lane

enum class Family : uint32_t { kNvidia, kRdna };

struct Place {
  int row, column;
};

D4R_INLINE constexpr Place PlaceInTile(Family family, int lane, int element) {
  if (family == Family::kRdna) return {lane % 16, lane / 16 * 8 + element};
  return {lane / 4 + element / 2 % 2 * 8, element / 4 * 8 + lane % 4 * 2 + element % 2};
}

// The channel that a column of a `width`-wide tile holds. The order gives each lane neighbouring channels, so
// tokens move by 16-byte accesses; weights are packed to match.
D4R_INLINE constexpr int ChannelOfColumn(Family family, int column, int width) {
  if (family == Family::kRdna) return column;
  const int first = column / 32 * 32;
  const int per_lane = width - first >= 32 ? 8 : 4;
  return first + column % 8 / 2 * per_lane + column % 32 / 8 * 2 + column % 2;
}

// Where element (k, n) of a Matrix with `columns` columns lies, in halves. It is wgmma's layout without
// swizzle, and gives mma.sync and WMMA contiguous loads.
D4R_INLINE constexpr int MatrixIndex(int k, int n, int columns) { return (k / 8 * columns + n) * 8 + k % 8; }

// The same for a ByteMatrix, in bytes.
D4R_INLINE constexpr int ByteMatrixIndex(int k, int n, int columns) {
  return (k / 16 * columns + n) * 16 + k % 16;
}

// The channel that a row of a ByteMatrix multiplies.
D4R_INLINE constexpr int ChannelOfByteRow(Family family, int k) {
  return family == Family::kRdna ? k : k / 32 * 32 + k % 16 / 4 * 8 + k % 32 / 16 * 4 + k % 4;
}

inline constexpr int kMatrixAlignment = 128;

// A code object exports one as NAME_launch beside each kernel NAME.
struct LaunchInfo {
  uint32_t threads;
  uint32_t shared_bytes;  // to pass at launch
  uint32_t persistent;    // blocks loop over the items, so launch no more than fit the chip at once
  uint32_t weight_bytes;
  Family family;
  uint32_t native_fp8 = 0;  // FP8 matrices are a ByteMatrix; otherwise a Matrix of the same values
};

}  // namespace d4r::tile
