// How a block's threads bring one side of a ProductOp into a Panel, step by step.
#pragma once

#include "kernels/tile/panels/products.h"

namespace d4r::gpu {

template <int kBytes>
using Bits = std::conditional_t<kBytes == 1, uint8_t, std::conditional_t<kBytes == 2, uint16_t, uint32_t>>;

// Only a tensor of floats may pass 4 GB.
template <int kBytes>
D4R_DEVICE Bits<kBytes>* ElementAt(DeviceAddress tensor, uint32_t index) {
  return kBytes < 4 ? isa::InPlane<Bits<kBytes>>(tensor, index) : At<Bits<kBytes>>(tensor) + index;
}

D4R_DEVICE DeviceAddress AddressOfZeros() {
  static constexpr tile::Piece kZeros = {};
  return reinterpret_cast<DeviceAddress>(&kZeros);
}

D4R_INLINE constexpr bool IsTransposed(Reading reading) {
  return reading == Reading::kPlainTransposed || reading == Reading::kGatheredTransposed;
}

// The block's share of a side. Rows past the matrix repeat its last, and their results are not stored.
struct SideRange {
  int group;
  int first_row;
  int inner_end;  // the sum reads zeros from here on
};

// Moves whole pieces. A thread's pieces are a grid of places by values: the terms of those that stay are
// worked out once, and those along the sum once in each step.
template <Element kElement, Reading kReading, int kRows, int kThreads>
class Side {
 public:
  using Panel = tile::Panel<kRows>;

  D4R_DEVICE Side(const Gather& matrix, const SideRange& range)
      : matrix_(matrix),
        start_(matrix.address + uint64_t{kBytes} * range.group * matrix.group_stride),
        inner_end_(range.inner_end) {
    D4R_UNROLL for (int i = 0; i < kOuters; ++i) {
      outer_[i] = kTransposed ? OfValue(Min(range.first_row + Value(i), matrix.values - kRun))
                              : OfPlace(Min(range.first_row + Place(i), matrix.places - 1));
      isa::Settle(outer_[i].offset);
    }
  }

#if defined(D4R_TILE_WGMMA)
  // Starts copies, which leave a transposed side transposed.
  template <bool kReread>
  D4R_DEVICE void Copy(int first, Panel& panel) const {
    ForEachPiece(first, [&](int place, int value, uint32_t offset, bool present) {
      tile::Piece& to = panel.at(Place(place) + value * tile::kGroupRows, isa::ThreadIndex() % kAcross);
      isa::CopyPiece<kReread && !kPlain>(&to, start_ + uint64_t{kBytes} * offset, present);
    });
  }
#endif

  // Through registers: the loads are under way until Put.
  D4R_DEVICE void Fetch(int first) {
    ForEachPiece(first, [&](int place, int value, uint32_t offset, bool present) {
      // Choosing the address takes fewer instructions and registers than choosing the words.
      held_[place][value] = *At<const Run>(present ? start_ + uint64_t{kBytes} * offset : AddressOfZeros());
    });
  }

  D4R_DEVICE void Put(Panel& panel) const {
    D4R_UNROLL for (int place = 0; place < kPlaces; ++place) {
      D4R_UNROLL for (int value = 0; value < kValues; ++value) {
        const tile::Piece piece = Staged(held_[place][value]);
        if constexpr (kTransposed) {
          D4R_UNROLL for (int e = 0; e < kRun; ++e) {
            panel.template element<Bits<kStagedBytes>>(Value(value) + e, Place(place)) =
                static_cast<Bits<kStagedBytes>>(piece.word[e * kStagedBytes / 4] >> e * kStagedBytes % 4 * 8);
          }
        } else {
          panel.at(Place(place), Value(value) / kRun) = piece;
        }
      }
    }
  }

 private:
  static constexpr bool kTransposed = IsTransposed(kReading);
  static constexpr bool kPlain = kReading == Reading::kPlain || kReading == Reading::kPlainTransposed;
  static constexpr int kBytes = BytesOf(kElement);
  static constexpr int kStagedBytes = BytesOf(tile::StagedAs(kElement));
  static constexpr int kRun = sizeof(tile::Piece) / kStagedBytes;  // elements in a piece
  static constexpr int kStep = tile::kStepPieces * kRun;
  // Neighbouring threads that share a place.
  static constexpr int kAcross =
      kTransposed && kRows / kRun < tile::kStepPieces ? kRows / kRun : tile::kStepPieces;
  static constexpr int kPlaces = (kTransposed ? kStep : kRows) * kAcross / kThreads;
  static constexpr int kValues = (kTransposed ? kRows : kStep) / kRun / kAcross;
  static constexpr int kOuters = kTransposed ? kValues : kPlaces;
  static_assert(kPlaces * kValues * kThreads == kRows * tile::kStepPieces);

  struct alignas(kRun* kBytes) Run {
    uint32_t word[kRun * kBytes / 4];
  };

  D4R_DEVICE static int Place(int index) {
    return isa::ThreadIndex() / kAcross + index * (kThreads / kAcross);
  }
  D4R_DEVICE static int Value(int index) { return (isa::ThreadIndex() % kAcross + index * kAcross) * kRun; }

  D4R_DEVICE GatherTerm OfPlace(uint32_t place) const {
    return kPlain ? GatherTerm{place * matrix_.image_stride, {}} : matrix_.OfPlace(place);
  }
  D4R_DEVICE GatherTerm OfValue(uint32_t value) const {
    return kPlain ? GatherTerm{value, {}} : matrix_.OfValue(value);
  }

  // Calls `visit(place, value, offset, present)` for the step that begins at `first`.
  template <typename Visit>
  D4R_DEVICE void ForEachPiece(int first, Visit visit) const {
    D4R_UNROLL for (int i = 0; i < (kTransposed ? kPlaces : kValues); ++i) {
      const int index = first + (kTransposed ? Place(i) : Value(i));
      const GatherTerm inner = kTransposed ? OfPlace(index) : OfValue(index);
      D4R_UNROLL for (int o = 0; o < kOuters; ++o) {
        bool present = index < inner_end_;
        if constexpr (!kPlain) present &= matrix_.Holds(outer_[o], inner);
        visit(kTransposed ? i : o, kTransposed ? o : i, outer_[o].offset + inner.offset, present);
      }
    }
  }

  D4R_DEVICE static tile::Piece Staged(const Run& run) {
    tile::Piece piece;
    D4R_UNROLL for (int i = 0; i < 4; ++i) {
      const uint32_t word = run.word[i * kBytes / kStagedBytes];
      piece.word[i] =
          kBytes == kStagedBytes ? word : BitCast<uint32_t>(tile::fp8_detail::DecodePair(word >> i % 2 * 16));
    }
    return piece;
  }

  const Gather& matrix_;
  DeviceAddress start_;
  int inner_end_;
  GatherTerm outer_[kOuters];
  Run held_[kPlaces][kValues];
};

// Moves single elements, so it takes any matrix, transposed or not.
template <Element kElement, int kRows, int kThreads>
class Side<kElement, Reading::kScalar, kRows, kThreads> {
 public:
  D4R_DEVICE Side(const Gather& matrix, const SideRange& range)
      : matrix_(matrix),
        start_(matrix.address + uint64_t{BytesOf(kElement)} * range.group * matrix.group_stride),
        inner_end_(range.inner_end) {
    const bool transposed = matrix.transposed != 0;
    D4R_UNROLL for (int i = 0; i < kOuters; ++i) {
      const int row = Min(range.first_row + Row(i), (transposed ? matrix.values : matrix.places) - 1);
      outer_[i] = transposed ? matrix.OfValue(row) : matrix.OfPlace(row);
      isa::Settle(outer_[i].offset);
    }
    // Only one of each pair is used from here on, and RDNA has too few scalar registers for both.
    D4R_UNROLL for (int i = 0; i < kSpatialAxes; ++i) {
      Gather::Axis& axis = matrix_.axis[i];
      axis.place_step = axis.tap_step = transposed ? axis.place_step : axis.tap_step;
      const Divisor place = matrix.place_radix[i];
      const Divisor value = matrix.value_radix[i];
      matrix_.place_radix[i] = matrix_.value_radix[i] = {transposed ? place.value : value.value,
                                                         transposed ? place.multiplier : value.multiplier,
                                                         transposed ? place.shift : value.shift};
    }
  }

  D4R_DEVICE void Fetch(int first) { first_ = first; }

  D4R_DEVICE void Put(tile::Panel<kRows>& panel) const {
    D4R_NO_UNROLL for (int k = isa::ThreadIndex() % kAcross; k < tile::kStepBytes / kStagedBytes;
                       k += kAcross) {
      const int index = first_ + k;
      const GatherTerm inner = matrix_.transposed != 0 ? matrix_.OfPlace(index) : matrix_.OfValue(index);
      D4R_UNROLL for (int i = 0; i < kOuters; ++i) {
        const bool present = index < inner_end_ && matrix_.Holds(outer_[i], inner);
        uint32_t bits = *ElementAt<BytesOf(kElement)>(start_, present ? outer_[i].offset + inner.offset : 0);
        if (BytesOf(kElement) != kStagedBytes) bits = BitCast<uint32_t>(tile::fp8_detail::DecodePair(bits));
        panel.template element<Bits<kStagedBytes>>(Row(i), k) =
            static_cast<Bits<kStagedBytes>>(present ? bits : 0);
      }
    }
  }

 private:
  static constexpr int kStagedBytes = BytesOf(tile::StagedAs(kElement));
  static constexpr int kAcross = 16;
  static constexpr int kOuters = kRows * kAcross / kThreads;

  D4R_DEVICE static int Row(int index) { return isa::ThreadIndex() / kAcross + index * (kThreads / kAcross); }

  Gather matrix_;
  DeviceAddress start_;
  int inner_end_;
  int first_ = 0;
  GatherTerm outer_[kOuters];
};

}  // namespace d4r::gpu
