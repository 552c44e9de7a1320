// For kernels that give each row of a group one place of a kTokenPatch.
#pragma once

#include "kernels/gpu/work_items.h"
#include "kernels/tile/tile.h"

namespace d4r::gpu {

// The places of a lane's rows. Those outside the grid repeat the nearest one inside.
struct PatchRows {
  D4R_DEVICE PatchRows(Extent grid, int patch) {
    const int across = TokenPatches(grid).width;
    const int down = static_cast<uint32_t>(patch) / static_cast<uint32_t>(across);
    const int own_y = down * kTokenPatch.height + tile::WaveInGroup();
    y = Min(own_y, grid.height - 1);
    D4R_UNROLL for (int row = 0; row < tile::kLaneRows; ++row) {
      const int own_x = (patch - down * across) * kTokenPatch.width + tile::RowInWave(row);
      x[row] = Min(own_x, grid.width - 1);
      inside[row] = own_x == x[row] && own_y == y;
    }
  }

  int x[tile::kLaneRows], y;
  bool inside[tile::kLaneRows];
};

template <int kChannels>
struct HalfPlane {
  D4R_DEVICE tile::Chunk* Find(int x, int y) const {
    struct Place {
      tile::Chunk chunk[kChannels / 8];
    };
    return isa::InPlane<Place>(address, static_cast<uint32_t>(y * width + x))->chunk;
  }

  // kWidth channels, from `first` on.
  template <int kWidth = kChannels>
  D4R_DEVICE tile::Halves<kWidth> Load(const int (&x)[tile::kLaneRows], int y, int first = 0) const {
    return tile::LoadRows<kWidth>([&](int row, int chunk) { return Find(x[row], y) + chunk + first / 8; });
  }

  // Leaves out the places outside.
  D4R_DEVICE void Store(const PatchRows& places, const tile::Halves<kChannels>& values) const {
    D4R_UNROLL for (int row = 0; row < tile::kLaneRows; ++row) {
      tile::Chunk* place = Find(places.x[row], places.y);
      if (places.inside[row]) StoreRow(values, row, [&](int chunk) { return place + chunk; });
    }
  }

  DeviceAddress address;
  int width;
};

// Sets the columns of `whole` from `first` on.
template <int kColumns, int kWidth>
D4R_DEVICE void SetColumns(tile::Halves<kColumns>& whole, int first, const tile::Halves<kWidth>& part) {
  D4R_UNROLL for (int t = 0; t < part.kTiles; ++t) {
    D4R_UNROLL for (int i = 0; i < tile::kTileElements / 2; ++i) {
      whole.tile[first / tile::kTileColumns + t][i] = part.tile[t][i];
    }
  }
}

}  // namespace d4r::gpu
