// The devices that the conformance and engine tests run on, as GoogleTest parameters.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "kernels/device/device.h"

namespace d4r::test {

// The back ends that users run: "cpu" and "cuda".
std::vector<std::string> BackendNames();
// Those, and the GPU kernels on the wave model for each tile header.
std::vector<std::string> AllDeviceNames();

// Opens the named device, or skips the test if it needs a GPU and the machine has none.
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
