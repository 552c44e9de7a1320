#include "kernels/backends/hip/hip_module.h"

#include <cstring>

#include "kernels/module/code_object.h"
#include "proto/base/status.h"

namespace d4r::hip {
namespace {

// What the hardware reads when it starts a kernel; LLVM's AMDGPUUsage has the layout.
struct KernelDescriptor {
  int vgprs() const { return static_cast<int>((resources & 0x3f) + 1) * 8; }

  uint32_t lds_bytes;
  std::byte before[44];
  uint32_t resources;  // COMPUTE_PGM_RSRC1
  std::byte after[12];
};
static_assert(sizeof(KernelDescriptor) == 64);

absl::StatusOr<int> CountBlocksPerWgp(const Chip& chip, const gpu::Kernel& kernel) {
  D4R_TRY_ASSIGN(const std::string_view bytes, FindSymbol(kernel.code, kernel.name + ".kd"));
  KernelDescriptor descriptor = {};
  if (bytes.size() != sizeof descriptor) return absl::DataLossError("its kernel descriptor is malformed");
  std::memcpy(&descriptor, bytes.data(), sizeof descriptor);
  return chip.BlocksPerWgp(descriptor.vgprs(),
                           static_cast<int>(descriptor.lds_bytes + kernel.info.shared_bytes),
                           static_cast<int>(kernel.info.threads));
}

}  // namespace

absl::Status LoadKernel(const Context& context, const Chip& chip, gpu::Kernel& kernel) {
  D4R_TRY_ASSIGN(const std::string_view info, FindSymbol(kernel.code, kernel.name + "_launch"));
  if (info.size() != sizeof kernel.info) return absl::FailedPreconditionError("it is from another build");
  std::memcpy(&kernel.info, info.data(), info.size());

  Handle module = nullptr;
  D4R_TRY(context.Check(context->ModuleLoadData(&module, kernel.code.data()), "load it"));
  kernel.unload.Add([=] { context->ModuleUnload(module); });
  Handle function = nullptr;
  D4R_TRY(
      context.Check(context->ModuleGetFunction(&function, module, kernel.name.c_str()), "find its kernel"));
  kernel.function = function;

  // The runtime's own answer is for one compute unit or for two, by its version.
  D4R_TRY_ASSIGN(const int each, CountBlocksPerWgp(chip, kernel));
  int wgps = 0;
  D4R_TRY(context.Check(context->DeviceGetAttribute(&wgps, kMultiprocessorCountAttribute, context.device),
                        "count the multiprocessors"));
  kernel.resident_blocks = each * wgps;
  return absl::OkStatus();
}

}  // namespace d4r::hip
