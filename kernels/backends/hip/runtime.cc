#include "kernels/backends/hip/runtime.h"

#include <dlfcn.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "proto/base/status.h"
#include "proto/gpu/cause.h"
#include "proto/gpu/hip_library.h"

namespace d4r::hip {
namespace {

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// With a second one, some firmware keeps the card fully busy for as long as the process lives. The runtime
// reads the variable once.
void AskForOneHardwareQueue() {
  if (Variable("GPU_MAX_HW_QUEUES").empty()) setenv("GPU_MAX_HW_QUEUES", "1", /*overwrite=*/1);
}

template <typename Function>
absl::Status Resolve(void* library, const char* symbol, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, symbol));
  if (function != nullptr) return absl::OkStatus();
  return gpu::WithCause("rocm_version",
                        absl::UnavailableError(absl::StrCat("the HIP runtime lacks ", symbol)));
}

absl::Status ReadVersion(void* library, Runtime& runtime) {
  D4R_TRY(Resolve(library, "hipGetErrorString", runtime.describe));
  D4R_TRY(Resolve(library, "hipRuntimeGetVersion", runtime.RuntimeGetVersion));
  int number = 0;
  D4R_TRY(runtime.Check(runtime.RuntimeGetVersion(&number), "read the HIP runtime's version"));
  const int major = number / 10'000'000;
  const int minor = number / 100'000 % 100;
  runtime.version = absl::StrCat(major, ".", minor, ".", number % 100'000);
  return CheckVersion(major, minor, runtime.version);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Runtime>> Runtime::Load() {
  AskForOneHardwareQueue();
  D4R_TRY_ASSIGN(void* library, OpenLibrary(Variable("ROCM_PATH")));
  auto runtime = std::make_shared<Runtime>();
  absl::Status status = ReadVersion(library, *runtime);
#define D4R_RESOLVE(name, ...) status.Update(Resolve(library, "hip" #name, runtime->name));
  D4R_HIP_CALLS(D4R_RESOLVE)
#undef D4R_RESOLVE
  D4R_TRY(status);
  return runtime;
}

absl::Status Runtime::Check(Result result, const char* doing) const {
  if (result == 0) return absl::OkStatus();
  const char* text = describe(result);
  return {
      result == kOutOfMemory ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInternal,
      absl::StrCat("cannot ", doing, ": ", text != nullptr ? text : "unknown", " (HIP error ", result, ")")};
}

}  // namespace d4r::hip
