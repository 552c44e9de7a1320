#include "kernels/backends/cuda/cuda_module.h"

#include "proto/base/status.h"

namespace d4r::cuda {
namespace {

constexpr int kMultiprocessorCount = 16;
constexpr int kBinaryVersion = 6;
constexpr int kMaxDynamicSharedBytes = 8;
constexpr int kFirstOverlappingVersion = 90;

}  // namespace

absl::Status LoadKernel(const Context& context, gpu::Kernel& kernel) {
  Handle module = nullptr;
  D4R_TRY(context.Check(context->ModuleLoadData(&module, kernel.code.data()), "load it"));
  kernel.unload.Add([=] { context->ModuleUnload(module); });
  Handle function = nullptr;
  D4R_TRY(
      context.Check(context->ModuleGetFunction(&function, module, kernel.name.c_str()), "find its kernel"));
  kernel.function = function;

  DeviceAddress info = 0;
  size_t info_bytes = 0;
  D4R_TRY(
      context.Check(context->ModuleGetGlobal(&info, &info_bytes, module, (kernel.name + "_launch").c_str()),
                    "find its launch information"));
  if (info_bytes != sizeof kernel.info) return absl::FailedPreconditionError("it is from another build");
  D4R_TRY(context.Check(context->MemcpyDtoH(&kernel.info, info, info_bytes), "read its launch information"));

  const auto shared_bytes = static_cast<int>(kernel.info.shared_bytes);
  D4R_TRY(context.Check(context->FuncSetAttribute(function, kMaxDynamicSharedBytes, shared_bytes),
                        "give it its shared memory"));
  int each = 0;
  int multiprocessors = 0;
  int version = 0;
  D4R_TRY(context.Check(context->OccupancyMaxActiveBlocksPerMultiprocessor(
                            &each, function, static_cast<int>(kernel.info.threads), shared_bytes),
                        "find its occupancy"));
  D4R_TRY(context.Check(context->DeviceGetAttribute(&multiprocessors, kMultiprocessorCount, context.device),
                        "count the multiprocessors"));
  D4R_TRY(context.Check(context->FuncGetAttribute(&version, kBinaryVersion, function), "read its version"));
  kernel.resident_blocks = each * multiprocessors;
  kernel.can_overlap = version >= kFirstOverlappingVersion;
  return absl::OkStatus();
}

}  // namespace d4r::cuda
