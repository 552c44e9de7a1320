#include "daemon/tools/profile/command.h"

#include "daemon/cache/tuning.h"
#include "engines/tools/profile/command.h"
#include "kernels/backends/open_device.h"

namespace d4r::profile {
namespace {

void Keep(const DeviceInfo& device, std::span<const ProductOp> winners) {
  Tuning(Cache(Cache::DefaultFolder()), device, DefaultDataDir() / "kernels").Keep(winners);
}

}  // namespace

int RunAndKeepWinners(int argc, char** argv) { return RunCommand(argc, argv, Keep); }

}  // namespace d4r::profile
