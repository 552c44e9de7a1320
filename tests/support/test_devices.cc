#include "tests/support/test_devices.h"

#include <map>
#include <stdexcept>

#include "kernels/backends/cpu/cpu_device.h"
#include "kernels/backends/open_device.h"
#include "kernels/device/status.h"
#include "tests/support/wave_model/model_device.h"

namespace d4r::test {
namespace {

absl::StatusOr<std::unique_ptr<Device>> Open(const std::string& name) {
  if (name.starts_with("cpu_")) return MakeCpuDevice(0, name.substr(name.find('_') + 1));
  if (name.starts_with("model_")) return model::OpenDevice(DefaultDataDir() / "lib" / (name + ".so"));
  D4R_ASSIGN_OR_RETURN(OpenedDevice opened,
                       OpenDevice({.backend = name, .kernel_dir = DefaultDataDir() / "kernels"}));
  return std::move(opened.device);
}

}  // namespace

std::vector<std::string> BackendNames() { return {"cpu", "cuda"}; }

std::vector<std::string> AllDeviceNames() {
  std::vector<std::string> names = BackendNames();
  const std::vector<std::string> targets = CpuTargets();  // "cpu" is the first
  for (size_t i = 1; i < targets.size(); ++i) names.push_back("cpu_" + targets[i]);
  names.insert(names.end(), {"model_rdna3", "model_rdna4", "model_mma_sync", "model_wgmma"});
  return names;
}

void DeviceTest::SetUp() {
  static auto& devices = *new std::map<std::string, absl::StatusOr<std::unique_ptr<Device>>>;
  if (!devices.contains(GetParam())) devices.emplace(GetParam(), Open(GetParam()));
  const auto& device = devices.at(GetParam());
  const bool has_gpu_and_code =
      std::filesystem::exists("/dev/nvidiactl") && !absl::IsNotFound(device.status());
  if (GetParam() == "cuda" && !device.ok() && !has_gpu_and_code) GTEST_SKIP() << device.status().message();
  ASSERT_TRUE(device.ok()) << device.status();
  device_ = device->get();
}

void Check(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

}  // namespace d4r::test
