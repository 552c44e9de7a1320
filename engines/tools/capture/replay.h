// Runs a captured launch again, at other addresses, so that a wrong kernel shows: outputs start as poison,
// and guard bytes surround every allocation.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engines/tools/capture/launch.h"
#include "engines/tools/capture/sandbox.h"

namespace d4r::capture {

struct Outcome {
  std::vector<Bytes> memory;  // for each of the launch's allocations; empty if no output lies in it
  // Empty, or the first write that was not to an output: "wrote 3 bytes past the end of `output`".
  std::string stray_write;
};

// The launch's memory and weights on one device. The launch and the device must outlive it. Any stream of
// that device may run it, with the device's own kernels or a module's.
class Replay {
 public:
  // A `replacement` runs in place of the stream's kernel, and must outlive it too.
  static absl::StatusOr<std::unique_ptr<Replay>> Create(Device& device, const Launch& launch,
                                                        const LoadedKernel* replacement = nullptr);
  virtual ~Replay() = default;

  // Both start from the captured inputs each time, and wait for the device with no deadline.
  virtual absl::StatusOr<Outcome> Run(Stream& stream) = 0;
  // Device milliseconds for one run: the mean of `runs` in a row.
  virtual absl::StatusOr<float> Time(Stream& stream, int runs = 1) = 0;
};

// Replay::Create and Run, on a new stream.
absl::StatusOr<Outcome> RunOnce(Device& device, const Launch& launch);

// What the capturing device made of the launch.
Outcome RecordedOutcome(const Launch& launch);

}  // namespace d4r::capture
