// The HIP back end, for Radeons. docs/install.md says what it expects of the runtime.
//
// Where HIP differs from CUDA, and what the back end does about it:
//
//   - It keeps each hardware queue that it has made, and with two, some firmware holds an idle card at 100%.
//     So GPU_MAX_HW_QUEUES is set to 1, unless the user has set it.
//   - Stream waits spin on the GPU and hold up every stream of that queue. So no frame is parked.
//   - Occupancy is for one compute unit or for two, by the version. So a kernel's blocks are counted from the
//     registers and LDS in its code object.
//   - Free memory leaves out the game's, and may exceed the total. So we count our own allocations.
//   - Eviction stops all our work, with no error, while a game needs the VRAM. So a frame counts as hung only
//     after 30 s, with a module too.
//   - Pinning may refuse a shared mapping. One page is tried at the start. If that fails, each client buffer
//     gets a pinned mirror, and a thread of the host copies rows and words in the stream's order.
//   - Importing takes a dma-buf and trusts the stated size. So the descriptor is asked for its size first.
//   - It trusts the ELF headers of code objects. So they are checked against the file's length.
//   - A GPU fault may abort the process. That cannot be prevented: clients see a daemon that was killed.
//
// External semaphores and graphs are not used.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "kernels/backends/gpu/choice.h"

namespace d4r::hip {

// `target` names a folder of `kernel_dir`; empty: the chip's own. With no GPU to list, the error has the
// first obstacle: /dev/kfd is missing, it is not permitted, or HIP is missing or too old.
absl::StatusOr<std::vector<gpu::Candidate>> ListGpus(const std::filesystem::path& kernel_dir,
                                                     const std::string& target);

}  // namespace d4r::hip
