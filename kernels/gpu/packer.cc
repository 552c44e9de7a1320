#include "kernels/gpu/packer.h"

#include <array>
#include <cstring>
#include <utility>

#include "kernels/base/fp8.h"

namespace d4r::gpu {

void Packer::AddMatrix(int inputs, int outputs, const Weight& weight) {
  std::byte* start = Extend(sizeof(uint16_t) * inputs * outputs);
  for (int k = 0; k < inputs; ++k) {
    for (int n = 0; n < outputs; ++n) {
      const uint16_t half =
          FloatToHalf(weight(ChannelOfColumn(family_, k, inputs), ChannelOfColumn(family_, n, outputs)));
      std::memcpy(start + sizeof half * tile::MatrixIndex(k, n, outputs), &half, sizeof half);
    }
  }
}

void Packer::AddMatrix(const Linear& layer, float scale) {
  AddMatrix(layer.inputs, layer.outputs,
            [&](int input, int output) { return scale * layer.at(output, input); });
}

void Packer::AddFp8Matrix(int inputs, int outputs, const Weight& weight) {
  if (!native_fp8_) {
    return AddMatrix(inputs, outputs,
                     [&](int input, int output) { return RoundToFp8(weight(input, output)); });
  }
  std::byte* start = Extend(static_cast<size_t>(inputs) * outputs);
  for (int k = 0; k < inputs; ++k) {
    for (int n = 0; n < outputs; ++n) {
      start[tile::ByteMatrixIndex(k, n, outputs)] =
          std::byte{FloatToFp8(weight(ChannelOfByteRow(family_, k), ChannelOfColumn(family_, n, outputs)))};
    }
  }
}

void Packer::AddFp8Matrix(const Linear& layer) {
  AddFp8Matrix(layer.inputs, layer.outputs, [&](int input, int output) { return layer.at(output, input); });
}

void Packer::AddTable(const float* table, int rows, int columns, float scale) {
  Extend(0);
  for (int top = 0; top < rows; top += tile::kWaveRows) {
    for (int left = 0; left < columns; left += tile::kTileColumns) {
      for (int i = 0; i < tile::kWaveLanes * tile::kTileElements; ++i) {
        const tile::Place place = PlaceInTile(family_, i / tile::kTileElements, i % tile::kTileElements);
        Add(scale * table[(top + place.row) * columns + left + place.column]);
      }
    }
  }
}

void Packer::AddLayer(const Linear& layer, int width) {
  std::vector<float> bias(layer.bias.begin(), layer.bias.end());
  bias.resize(width);
  if (family_ == tile::Family::kRdna) {
    std::memcpy(Extend(sizeof(float) * width), bias.data(), sizeof(float) * width);
  } else {
    Extend(0);
    for (const float value : bias) Add(value);
  }
  for (int first = 0; first < layer.inputs; first += width) {
    AddMatrix(width, width, [&](int input, int output) {
      return output < layer.outputs ? layer.at(output, first + input) : 0;
    });
  }
}

void Packer::AddBias(const Linear& layer) {
  for (const float value : layer.bias) Add(value);
}

void Packer::Add(float value) {
  const auto half = BitCast<std::array<std::byte, 2>>(FloatToHalf(value));
  bytes_.insert(bytes_.end(), half.begin(), half.end());
}

std::vector<std::byte> Packer::Finish() {
  Extend(0);
  return std::move(bytes_);
}

std::byte* Packer::Extend(size_t bytes) {
  const size_t start =
      (bytes_.size() + tile::kMatrixAlignment - 1) / tile::kMatrixAlignment * tile::kMatrixAlignment;
  bytes_.resize(start + bytes);
  return bytes_.data() + start;
}

}  // namespace d4r::gpu
