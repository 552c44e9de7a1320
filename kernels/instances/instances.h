// The instances of the product kernel that this build has. instances.cmake makes them from configs/.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "kernels/ops/convolution.h"

namespace d4r {

struct Instance {
  Direction direction;
  Element element;
  ProductTile tile;
  std::string_view line;  // as its config spells it
  bool hopper_only;       // too large for the other targets
  bool in_tests_set;      // in every build
};

// In the order of the configs. Two directions may share a kernel.
std::span<const Instance> Instances();

// `target` is DeviceInfo's. Off the GPU, every instance counts as built.
bool IsBuiltFor(const Instance& instance, std::string_view target);

// Whether that kernel computes the op, whatever `op.tile` is.
bool Supports(const ProductTile& tile, const ProductOp& op);

// A fair tile for the op, of those that every build has for every target.
ProductTile DefaultTile(const ProductOp& op);

// Of the code object, ended by a zero.
std::array<char, 48> ProductKernelName(Element element, const ProductTile& tile);

}  // namespace d4r
