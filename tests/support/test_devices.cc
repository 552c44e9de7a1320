#include "tests/support/test_devices.h"

#include <dlfcn.h>

#include <cstdlib>
#include <map>
#include <stdexcept>

#include "kernels/backends/cpu/cpu_device.h"
#include "proto/base/status.h"
#include "tests/support/fake_hip/settings.h"
#include "tests/support/wave_model/model_device.h"

namespace d4r::test {
namespace {

// Builds under a sanitizer have none.
constexpr bool kHasModels = D4R_HAS_WAVE_MODELS != 0;

absl::StatusOr<std::unique_ptr<Device>> Open(const std::string& name) {
  if (name.starts_with("cpu_")) return MakeCpuDevice(0, name.substr(name.find('_') + 1));
  if (name.starts_with("model_")) return model::MakeDevice(DefaultDataDir() / "lib" / (name + ".so"));
  DeviceOptions options = {.backend = name, .kernel_dir = DefaultDataDir() / "kernels"};
  if (name.starts_with("vulkan")) {
    // Every case has a process of its own, and lavapipe compiles slowly.
    setenv("MESA_SHADER_CACHE_DIR", (DefaultDataDir() / "mesa-cache").c_str(), /*overwrite=*/0);
    options = {.backend = "vulkan", .target = name == "vulkan" ? "halves" : "matrices"};
  }
  D4R_TRY_ASSIGN(OpenedDevice opened, name == "fake_hip" ? OpenOnFakeHip("gfx1201") : OpenDevice(options));
  return std::move(opened.device);
}

// Whether the machine or the build is to blame if the device does not open.
bool MayBeAbsent(const std::string& name, const absl::Status& status) {
  const bool no_code = absl::IsNotFound(status);
  if (name == "cuda") return no_code || !std::filesystem::exists("/dev/nvidiactl");
  // Many machines have an AMD GPU that is too old, or no ROCm.
  if (name == "hip")
    return no_code || absl::IsUnavailable(status) || absl::IsUnimplemented(status) ||
           absl::IsPermissionDenied(status);
  if (name == "vulkan") return absl::IsUnavailable(status);
  if (name == "vulkan_matrices")
    return no_code || absl::IsUnavailable(status) || absl::IsUnimplemented(status);
  return name == "fake_hip" && no_code;
}

}  // namespace

absl::StatusOr<OpenedDevice> OpenOnFakeHip(const std::string& gpus, DeviceOptions options) {
  setenv(fake_hip::kGpus, gpus.c_str(), 1);
  setenv("D4R_HIP_LIBRARY", (DefaultDataDir() / "lib/fake_hip.so").c_str(), 1);
  if (options.kernel_dir.empty()) options.kernel_dir = DefaultDataDir() / "kernels";
  auto opened = OpenDevice(options);
  unsetenv("D4R_HIP_LIBRARY");
  return opened;
}

std::vector<std::string> BackendNames() { return {"cpu", "cuda", "hip"}; }

std::vector<std::string> AllDeviceNames() {
  // Only a program that was linked with the sanitizer can load these.
  if (kHasModels && dlsym(RTLD_DEFAULT, "__asan_init") != nullptr)
    return {"model_rdna3_asan", "model_rdna4_asan"};
  std::vector<std::string> names = BackendNames();
  const std::vector<std::string> targets = CpuTargets();  // "cpu" is the first
  for (size_t i = 1; i < targets.size(); ++i) names.push_back("cpu_" + targets[i]);
  if (kHasModels) names.insert(names.end(), {"model_mma_sync", "model_wgmma"});
  return names;
}

std::vector<std::string> VulkanNames() { return {"vulkan", "vulkan_matrices"}; }

void DeviceTest::SetUp() {
  static auto& devices = *new std::map<std::string, absl::StatusOr<std::unique_ptr<Device>>>;
  if (!devices.contains(GetParam())) devices.emplace(GetParam(), Open(GetParam()));
  const auto& device = devices.at(GetParam());
  if (!device.ok() && MayBeAbsent(GetParam(), device.status())) GTEST_SKIP() << device.status().message();
  ASSERT_TRUE(device.ok()) << device.status();
  device_ = device->get();
}

void Check(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

}  // namespace d4r::test
