#include "kernels/backends/cuda/driver.h"

#include <dlfcn.h>

#include "absl/strings/str_cat.h"
#include "proto/base/status.h"
#include "proto/gpu/cause.h"

namespace d4r::cuda {
namespace {

template <typename Function>
void Resolve(void* library, const char* symbol, Function& function, absl::Status& status) {
  function = reinterpret_cast<Function>(dlsym(library, symbol));
  if (function != nullptr) return;
  status.Update(absl::UnavailableError(absl::StrCat("the NVIDIA driver is too old: it lacks ", symbol)));
}

absl::StatusOr<Driver> Load() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return gpu::WithCause("nvidia_driver_missing", absl::UnavailableError(dlerror()));
  Driver driver;
  absl::Status status;
#define D4R_RESOLVE(name, suffix, ...) Resolve(library, "cu" #name suffix, driver.name, status);
  D4R_CUDA_CALLS(D4R_RESOLVE)
#undef D4R_RESOLVE
  D4R_TRY(gpu::WithCause("nvidia_driver_old", status));
  D4R_TRY(gpu::WithCause("nvidia_driver_failed", driver.Check(driver.Init(0), "start the NVIDIA driver")));
  return driver;
}

}  // namespace

absl::StatusOr<const Driver*> Driver::Get() {
  static const auto* const driver = new absl::StatusOr<Driver>(Load());
  if (!driver->ok()) return driver->status();
  return &**driver;
}

absl::Status Driver::Check(Result result, const char* doing) const {
  if (result == 0) return absl::OkStatus();
  const char* text = nullptr;
  GetErrorString(result, &text);
  return {
      result == kOutOfMemory ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInternal,
      absl::StrCat("cannot ", doing, ": ", text != nullptr ? text : "unknown", " (CUDA error ", result, ")")};
}

}  // namespace d4r::cuda
