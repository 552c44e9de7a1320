// Products of Panels by WMMA or mma.sync. A sum may be taken in any order, so lanes take whole pieces, the
// same on both sides. Part of products.h.
#pragma once

namespace d4r::tile {

inline constexpr bool kCopiesAreAsynchronous = false;

#if defined(D4R_TILE_MMA_SYNC)

template <Element kElement, int kRowTiles, int kColumns, int kRows>
D4R_DEVICE void AddPanelProduct(Sums<kColumns> (&sums)[kRowTiles], const Panel<kRows>& left,
                                const Panel<kColumns>& right, int group) {
  D4R_UNROLL for (int piece = 0; piece < 2; ++piece) {
    const auto load = [&](const auto& panel, int tile, int half) {
      return BitCast<Chunk>(Piece(panel.InTile(tile, piece, 8 * half + Lane() / 4, Lane() % 4 * 2)));
    };
    Chunk upper[kRowTiles];
    Chunk lower[kRowTiles];
    D4R_UNROLL for (int m = 0; m < kRowTiles; ++m) {
      upper[m] = load(left, FirstRowOfWave<kRowTiles>(group, m) / kWaveRows, 0);
      lower[m] = load(left, FirstRowOfWave<kRowTiles>(group, m) / kWaveRows, 1);
    }
    D4R_UNROLL for (int n = 0; n < kColumns / 8; ++n) {
      const Chunk columns = load(right, n / 2, n % 2);
      D4R_UNROLL for (int i = 0; i < 2 * kRowTiles; ++i) {
        const int m = i % kRowTiles;
        const int k = i / kRowTiles * 2;
        const Half2 rows[4] = {upper[m].pair[k], lower[m].pair[k], upper[m].pair[k + 1],
                               lower[m].pair[k + 1]};
        float* four = &sums[m].tile[n / 2][n % 2 * 4];
        if constexpr (kElement == Element::kBf16) {
          isa::MmaSyncBf16(four, rows, columns.pair[k], columns.pair[k + 1]);
        } else {
          isa::MmaSync(four, rows, columns.pair[k], columns.pair[k + 1]);
        }
      }
    }
  }
}

#else

// Of two pieces, RDNA4's half-waves hold one each, and RDNA3's both.
template <int kRows>
D4R_DEVICE Operand LoadOperand(const Panel<kRows>& panel, int tile, int pair, int row) {
  constexpr int kHeld = sizeof(Operand) / sizeof(Piece);
  Piece pieces[kHeld];
  D4R_UNROLL for (int i = 0; i < kHeld; ++i) {
    pieces[i] = panel.InTile(tile, 2 * pair + i, row, kHeld == 1 ? Lane() / 16 : 0);
  }
  return BitCast<Operand>(pieces);
}

template <Element kElement>
D4R_DEVICE void AddOperands(float (&sums)[8], const Operand& rows, const Operand& columns) {
  if constexpr (kElement == Element::kBf16) isa::WmmaBf16(sums, columns.pair, rows.pair);
  if constexpr (kElement == Element::kF16) isa::Wmma(sums, columns.pair, rows.pair);
#if defined(D4R_TILE_NATIVE_FP8)
  if constexpr (kElement == Element::kFp8) {
    struct Codes {
      uint32_t half[2][2];
    };
    D4R_UNROLL for (int i = 0; i < 2; ++i) {
      isa::WmmaFp8(sums, BitCast<Codes>(columns).half[i], BitCast<Codes>(rows).half[i]);
    }
  }
#endif
}

template <Element kElement, int kRowTiles, int kColumns, int kRows>
D4R_DEVICE void AddPanelProduct(Sums<kColumns> (&sums)[kRowTiles], const Panel<kRows>& left,
                                const Panel<kColumns>& right, int group) {
  struct Rows {
    Operand tile[kRowTiles];
  };
#if defined(D4R_TILE_RDNA3)
  const int column = ColumnOfLane();
#else
  const int column = Lane() % 16;
#endif
  ForEachOperandPair<kStepPieces / 2, kColumns / kTileColumns>(
      [&](int pair) {
        Rows rows;
        D4R_UNROLL for (int m = 0; m < kRowTiles; ++m) {
          rows.tile[m] =
              LoadOperand(left, FirstRowOfWave<kRowTiles>(group, m) / kWaveRows, pair, Lane() % 16);
        }
        return rows;
      },
      [&](int pair, int t) { return LoadOperand(right, t, pair, column); },
      [&](int t, const Rows& rows, const Operand& columns) {
        D4R_UNROLL for (int m = 0; m < kRowTiles; ++m) {
          AddOperands<kElement>(sums[m].tile[t], rows.tile[m], columns);
        }
      });
}

#endif

template <Element kElement, bool kLeftTransposed, bool kRightTransposed, typename... Arguments>
D4R_DEVICE void StartPanelProduct(Arguments&&... arguments) {
  static_assert(!kLeftTransposed && !kRightTransposed);
  AddPanelProduct<kElement>(arguments...);
}

template <int kUnfinished, typename Results>
D4R_DEVICE void AwaitPanelProducts(Results& /*sums*/) {}

D4R_DEVICE void PublishPanels() { isa::BlockBarrier(); }

}  // namespace d4r::tile
