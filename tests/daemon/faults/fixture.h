// A daemon whose device and system fail when the test says so.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/daemon_client.h"
#include "tests/support/fake_gpu.h"
#include "tests/support/faulty_device.h"

namespace d4r {

struct FaultsTest : ::testing::Test {
  void Start(std::vector<std::string> flags) {
    flags.push_back("--faults=" + (daemon.temp_dir() / "faults").string());
    daemon.Start(flags);
  }

  bool AwaitParked() const {
    return Eventually([this] { return daemon.log().find(kFakeGpuWaitLine) != std::string::npos; });
  }

  // Returns its folder.
  std::filesystem::path WriteModule() const {
    std::filesystem::path folder = daemon.temp_dir() / "module";
    std::filesystem::create_directory(folder);
    std::filesystem::copy_file(TEST_MODULE_PATH, folder / "fp8_c64_h2_k16_m0_e0_p0.so");
    return folder;
  }

  DaemonProcess daemon;
  const std::shared_ptr<Faults> faults = Faults::Map(daemon.temp_dir() / "faults");
};

}  // namespace d4r
