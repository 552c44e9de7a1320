#include "kernels/backends/cpu/cpu_device.h"

#include "kernels/backends/host/host_device.h"
#include "kernels/reference/reference.h"

namespace d4r {
std::unique_ptr<Device> MakeCpuDevice(int /*threads*/) {
  auto device = reference::MakeDevice();
  const_cast<DeviceInfo&>(device->info()).backend = "cpu";
  return device;
}
}  // namespace d4r
