// A GPU that the user names, by an option or with D4R_GPU, gives way to no other device.
#pragma once

#include <cstdlib>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "kernels/backends/open_device.h"
#include "proto/base/status.h"

namespace d4r {

// An empty `address` names none. `reason` is why `device` was opened.
inline absl::Status CheckNamedGpu(const std::string& address, const DeviceInfo& device,
                                  const std::string& reason) {
  if (absl::EndsWithIgnoreCase(device.pci_address, address)) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat("the GPU at ", absl::CHexEscape(address),
                                             ", which --gpu or D4R_GPU names, cannot be used: ", reason));
}

// For tools. The options win over the variable.
inline absl::StatusOr<OpenedDevice> OpenNamedGpu(DeviceOptions options) {
  const char* variable = std::getenv("D4R_GPU");
  if (options.pci_address.empty() && options.backend != "cpu" && variable != nullptr)
    options.pci_address = variable;
  D4R_TRY_ASSIGN(OpenedDevice opened, OpenDevice(options));
  D4R_TRY(CheckNamedGpu(options.pci_address, opened.device->info(), opened.reason));
  return opened;
}

}  // namespace d4r
