// d4r-profile, with its winners going to the daemon's tuning cache.
#include "daemon/cache/tuning.h"
#include "engines/tools/profile/command.h"
#include "kernels/backends/open_device.h"

namespace d4r {
namespace {

void Keep(const DeviceInfo& device, std::span<const ProductOp> winners) {
  Tuning(Cache(Cache::DefaultFolder()), device, DefaultDataDir() / "kernels").Keep(winners);
}

}  // namespace
}  // namespace d4r

int main(int argc, char** argv) { return d4r::profile::RunCommand(argc, argv, d4r::Keep); }
