// The devices that the conformance and engine tests run on, as GoogleTest parameters.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "kernels/backends/open_device.h"

namespace d4r::test {

// The back ends that users run: "cpu", "cuda" and "hip".
std::vector<std::string> BackendNames();
// Those, and the GPU kernels on the wave model for NVIDIA's tile headers. Under AddressSanitizer, only
// the models for RDNA's.
std::vector<std::string> AllDeviceNames();
// The Vulkan back end's two forms, which run only what engine Q needs. Without a GPU they take lavapipe.
std::vector<std::string> VulkanNames();

// With the stand-in for the HIP runtime; tests/support/fake_hip/settings.h describes `gpus`.
absl::StatusOr<OpenedDevice> OpenOnFakeHip(const std::string& gpus,
                                           DeviceOptions options = {.backend = "hip"});

// Opens the named device, or skips the test if it needs a GPU and the machine has none. "fake_hip" is a
// gfx1201 of the stand-in.
class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  Device* device_ = nullptr;  // shared by the tests of one process
};

inline std::string NameOfDevice(const testing::TestParamInfo<std::string>& info) { return info.param; }

// Fails the test by throwing.
void Check(const absl::Status& status);

template <typename T>
T Check(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

}  // namespace d4r::test
