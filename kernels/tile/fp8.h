// FP8 in the tile layer. Memory always holds bytes. Where the matrix unit has no FP8, Fp8Rows and Fp8Matrix
// hold the same values as halves, whose products are the same.
#pragma once

#include <type_traits>

#include "kernels/base/fp8.h"
#include "kernels/tile/tile.h"

namespace d4r::tile {

template <int kColumns>
using Fp8Rows = std::conditional_t<kNativeFp8, Bytes<kColumns>, Halves<kColumns>>;
template <int kRows, int kColumns>
using Fp8Matrix = std::conditional_t<kNativeFp8, ByteMatrix<kRows, kColumns>, Matrix<kRows, kColumns>>;

// Eight channels of a token in memory.
struct alignas(8) ByteChunk {
  uint32_t word[2];
};

namespace fp8_detail {

// Which of a tile's four pairs is the first or the second in one of its two words.
D4R_DEVICE constexpr int PairOf(int word, int place) {
  return kFamily == Family::kRdna ? 2 * word + place : word + 2 * place;
}

// Calls `visit(chunk, word, word)` for the lane's share of one of its rows.
template <typename Rows, typename Visit>
D4R_DEVICE void VisitChunks(Rows& rows, int row, Visit visit) {
  if constexpr (kFamily == Family::kRdna) {
    D4R_UNROLL for (int t = 0; t < Rows::kTiles; ++t)
        visit(2 * t + Lane() / 16, rows.tile[t][0], rows.tile[t][1]);
  } else {
    D4R_UNROLL for (int t = 0; t < Rows::kTiles; t += 2)
        visit(2 * t + Lane() % 4, rows.tile[t][row], rows.tile[t + 1][row]);
  }
}

D4R_DEVICE uint32_t Bits(Half2 pair) { return BitCast<uint32_t>(pair); }

// As RoundToFp8, but NaN saturates. The sum's last bit is worth an eighth of the binade.
D4R_DEVICE Half2 RoundPair(Half2 pair) {
  const Half2 magnitude = isa::Min(isa::Abs(pair), isa::Pack(kLargestFp8, kLargestFp8));
  const Half2 binade = isa::Max(BitCast<Half2>(Bits(magnitude) & 0x7c007c00U),
                                isa::Pack(kSmallestNormalFp8, kSmallestNormalFp8));
  const Half2 rounded =
      isa::Fma(binade, isa::Pack(-128, -128), isa::Fma(binade, isa::Pack(128, 128), magnitude));
  return BitCast<Half2>(Bits(rounded) | (Bits(pair) & 0x80008000U));
}

// Two codes in the low half, from values that FP8 holds. 480 has the place of NaN's code.
D4R_DEVICE uint32_t EncodePair(Half2 pair) {
  const Half2 magnitude = isa::Min(isa::Abs(pair), isa::Pack(480, 480)) * isa::Pack(0x1p-8F, 0x1p-8F);
  const uint32_t codes = Bits(magnitude) >> 7 | (Bits(pair) & 0x80008000U) >> 8;
  return (codes | codes >> 8) & 0xffffU;
}

D4R_DEVICE Half2 DecodePair(uint32_t codes) {
  const uint32_t spread = (codes & 0xffU) << 8 | (codes & 0xff00U) << 16;
  const Half2 pair =
      BitCast<Half2>((spread & 0x80008000U) | (spread & 0x7f007f00U) >> 1) * isa::Pack(256, 256);
  // Only 480 overflows here, and infinity times zero is the NaN that its code stands for.
  return isa::Fma(pair * isa::Pack(140, 140), isa::Pack(0, 0), pair);
}

template <int kColumns, typename Word>
D4R_DEVICE Bytes<kColumns> MakeBytes(Word word) {
  Bytes<kColumns> bytes;
  D4R_UNROLL for (int t = 0; t < bytes.kTiles; ++t) {
    D4R_UNROLL for (int w = 0; w < 2; ++w) bytes.tile[t][w] = word(t, PairOf(w, 0), PairOf(w, 1));
  }
  return bytes;
}

template <int kColumns, typename Pair>
D4R_DEVICE Halves<kColumns> MakeHalves(const Bytes<kColumns>& bytes, Pair pair) {
  Halves<kColumns> halves;
  D4R_UNROLL for (int t = 0; t < halves.kTiles; ++t) {
    D4R_UNROLL for (int i = 0; i < 4; ++i) halves.tile[t][PairOf(i / 2, i % 2)] =
        pair(bytes.tile[t][i / 2], i % 2);
  }
  return halves;
}

}  // namespace fp8_detail

#if defined(D4R_TILE_NATIVE_FP8)

// Rounds `map(element, lane_row)`.
template <int kColumns, typename Map>
D4R_DEVICE Bytes<kColumns> ToFp8(const Sums<kColumns>& sums, Map map) {
  return fp8_detail::MakeBytes<kColumns>([&](int t, int first, int second) {
    const auto at = [&](int e) { return map(sums.tile[t][e], LaneRowOf(e)); };
    return isa::PackFp8(at(2 * first), at(2 * first + 1), at(2 * second), at(2 * second + 1));
  });
}

template <int kColumns>
D4R_DEVICE Bytes<kColumns> ToFp8(const Halves<kColumns>& halves) {
  return fp8_detail::MakeBytes<kColumns>([&](int t, int first, int second) {
    return isa::PackFp8(halves.tile[t][first], halves.tile[t][second]);
  });
}

template <int kColumns>
D4R_DEVICE Halves<kColumns> ToHalves(const Bytes<kColumns>& bytes) {
  return fp8_detail::MakeHalves(bytes, [](uint32_t word, int place) {
    return place == 0 ? isa::UnpackFp8<false>(word) : isa::UnpackFp8<true>(word);
  });
}

template <int kColumns>
D4R_DEVICE Bytes<kColumns> ToBytes(const Bytes<kColumns>& rows) {
  return rows;
}

template <int kColumns>
D4R_DEVICE Bytes<kColumns> ToFp8(const Bytes<kColumns>& bytes) {
  return bytes;
}

template <int kInner, int kColumns>
D4R_DEVICE void Multiply(Sums<kColumns>& sums, const Bytes<kInner>& left,
                         const ByteMatrix<kInner, kColumns>& right) {
  StartProduct<false>(sums, left, right);
}

template <int kInner, int kColumns>
D4R_DEVICE void MultiplyAdd(Sums<kColumns>& sums, const Bytes<kInner>& left,
                            const ByteMatrix<kInner, kColumns>& right) {
  StartProduct<true>(sums, left, right);
}

#else

template <int kColumns, typename Map>
D4R_DEVICE Halves<kColumns> ToFp8(const Sums<kColumns>& sums, Map map) {
  return Narrow(sums, [&](float value, int row) { return RoundToFp8(map(value, row)); });
}

template <int kColumns>
D4R_DEVICE Halves<kColumns> ToFp8(const Halves<kColumns>& halves) {
  return Zip(halves, halves, [](Half2 pair, Half2 /*same*/) { return fp8_detail::RoundPair(pair); });
}

template <int kColumns>
D4R_DEVICE Halves<kColumns> ToHalves(const Bytes<kColumns>& bytes) {
  return fp8_detail::MakeHalves(
      bytes, [](uint32_t word, int place) { return fp8_detail::DecodePair(word >> 16 * place); });
}

template <int kColumns>
D4R_DEVICE Bytes<kColumns> ToBytes(const Halves<kColumns>& rows) {
  return fp8_detail::MakeBytes<kColumns>([&](int t, int first, int second) {
    return fp8_detail::EncodePair(rows.tile[t][first]) | fp8_detail::EncodePair(rows.tile[t][second]) << 16;
  });
}

template <int kColumns>
D4R_DEVICE Halves<kColumns> ToFp8(const Bytes<kColumns>& bytes) {
  return ToHalves(bytes);
}

#endif

// `find(lane_row)` points at a token's first ByteChunk.
template <int kColumns, typename Find>
D4R_DEVICE Bytes<kColumns> LoadBytes(Find find) {
  Bytes<kColumns> rows;
  D4R_UNROLL for (int row = 0; row < kLaneRows; ++row) {
    const ByteChunk* token = find(row);
    fp8_detail::VisitChunks(rows, row, [&](int chunk, uint32_t& first, uint32_t& second) {
      const ByteChunk loaded = token[chunk];
      first = loaded.word[0];
      second = loaded.word[1];
    });
  }
  return rows;
}

// Stores one of the lane's rows.
template <int kColumns>
D4R_DEVICE void StoreRow(const Bytes<kColumns>& rows, int row, ByteChunk* token) {
  fp8_detail::VisitChunks(
      rows, row, [&](int chunk, uint32_t first, uint32_t second) { token[chunk] = {{first, second}}; });
}

}  // namespace d4r::tile
