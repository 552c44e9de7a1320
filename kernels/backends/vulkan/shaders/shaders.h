// What the Vulkan device knows of its shaders: their code, how an op becomes a dispatch, and how weights lie.
//
// A DeviceAddress is a buffer device address. No shader has descriptors. Each has the entry point "main" and
// one push constant of 8 bytes: the address of a copy of the op's own struct.
//
// All shaders need Vulkan 1.2, the limits below, and:
//   features    shaderInt64, shaderInt16, shaderFloat16, storageBuffer8BitAccess, storageBuffer16BitAccess,
//               bufferDeviceAddress
//   properties  shaderRoundingModeRTEFloat16; basic and ballot subgroup operations in compute shaders
// The form with matrices also needs cooperativeMatrix, vulkanMemoryModel, vulkanMemoryModelDeviceScope,
// subgroupSizeControl and computeFullSubgroups.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace d4r {
struct Op;
struct Network;
}  // namespace d4r

namespace d4r::vulkan {

inline constexpr uint32_t kSharedBytes = 32 << 10;
inline constexpr uint32_t kGroupThreads = 256;  // all along x
inline constexpr uint32_t kLargestSubgroup = 64;
inline constexpr size_t kLargestArguments = 512;
inline constexpr size_t kArgumentAlignment = 16;

// How Q's layers are multiplied. The default is in packed halves.
struct ShaderForm {
  // 16 or 8, if the device multiplies square cooperative matrices of that side, with subgroup scope and
  // halves for all four operands.
  uint32_t matrix_side = 0;
  // With matrices: a size that the device can be required to use, from an eighth of a matrix's elements to
  // kLargestSubgroup. Take 32 where there is a choice.
  uint32_t subgroup_size = 0;
  // With a side of 16 and subgroups of 32: lanes hold matrices as the PTX manual says for mma.sync.
  bool fragments = false;
  // For a driver that runs on the CPU, without matrices: the same arithmetic, in code that it compiles
  // sooner.
  bool software = false;
  // Whether a subgroup loads what all its threads want only once. Without that, as on NVIDIA's GPUs, a thread
  // uses each weight for several places.
  bool scalar_loads = true;
};

// Whether this build's glslang could compile the form with matrices.
bool HasMatrixShaders();

struct PipelineSource {
  std::string name;
  std::span<const uint32_t> code;   // SPIR-V
  std::vector<uint32_t> constants;  // specialization constants, with ids from 0
  uint32_t subgroup_size = 0;       // if not 0, require this size, and full subgroups
};

// Every pipeline that a Dispatch can name. A software driver takes seconds for each of Q's.
std::vector<PipelineSource> ListPipelines(ShaderForm form);

struct Dispatch {
  size_t pipeline;                       // its place in ListPipelines, in any form
  uint32_t groups_x, groups_y;           // either may be 0
  std::span<const std::byte> arguments;  // part of the op
};

// Unimplemented for an op that engine Q does not use. Allocates only for an error.
absl::StatusOr<Dispatch> DispatchOf(const Op& op);

// For an address that is a multiple of 256. Unimplemented for any network but Q's.
absl::StatusOr<std::vector<std::byte>> PackForShaders(const Network& network, ShaderForm form);

}  // namespace d4r::vulkan
