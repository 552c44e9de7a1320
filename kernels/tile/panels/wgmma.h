// Products of Panels on Hopper. Part of products.h.
#pragma once

namespace d4r::tile {

inline constexpr bool kCopiesAreAsynchronous = true;

namespace panel_detail {

inline constexpr int kSquareBytes = kGroupRows * kStepBytes;

// In units of 16 bytes: the address; from bit 16 the step to the next square; from bit 32, to the next 8
// rows. Bit 62 is the swizzle of 128 bytes.
D4R_DEVICE uint64_t Describe(uint32_t start) {
  return (uint64_t{1} << 62 | uint64_t{8 * kStepBytes / 16} << 32) | (start + (kSquareBytes / 16 << 16));
}

}  // namespace panel_detail

template <Element kElement, bool kLeftTransposed, bool kRightTransposed, int kRowTiles, int kColumns,
          int kRows>
D4R_DEVICE void StartPanelProduct(Sums<kColumns> (&sums)[kRowTiles], const Panel<kRows>& left,
                                  const Panel<kColumns>& right, int group) {
  using panel_detail::Describe;
  constexpr int kSquare = panel_detail::kSquareBytes / 16;
  // An instruction takes 32 bytes along the sum: two pieces of a row, or 16 rows.
  constexpr int kLeftStep = kLeftTransposed ? 16 * kStepPieces : 2;
  constexpr int kRightStep = kRightTransposed ? 16 * kStepPieces : 2;
  const uint32_t rows = isa::SharedOffset(&left) / 16 + group * kRowTiles * kSquare;
  const uint32_t columns = isa::SharedOffset(&right) / 16;
  D4R_UNROLL for (auto& row_tile : sums) PinAll(row_tile);
  isa::WgmmaFence();
  D4R_UNROLL for (int k = 0; k < kStepBytes / 32; ++k) {
    D4R_UNROLL for (int m = 0; m < kRowTiles; ++m) {
      isa::WgmmaShared<kColumns, kElement, kLeftTransposed, kRightTransposed>(
          sums[m].tile, Describe(rows + m * kSquare + k * kLeftStep), Describe(columns + k * kRightStep));
    }
  }
  isa::WgmmaCommit();
}

template <int kUnfinished, int kRowTiles, int kColumns>
D4R_DEVICE void AwaitPanelProducts(Sums<kColumns> (&sums)[kRowTiles]) {
  isa::WgmmaWaitFor<kUnfinished>();
  D4R_UNROLL for (auto& row_tile : sums) PinAll(row_tile);
}

D4R_DEVICE void PublishPanels() {
  isa::AsyncProxyFence();
  isa::BlockBarrier();
}

}  // namespace d4r::tile
