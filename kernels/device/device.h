// The seam between engines and back ends: memory, streams and launches. Ops are data (kernels/ops/op.h), so
// a new op leaves this file alone.
//
// Threading: a Device may be used from any thread, a Stream or Event from one at a time. Everything that a
// Device made must be destroyed before it, and only once no enqueued work uses it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/base/image.h"

namespace d4r {

struct Op;
struct Network;

// Memory that ops can address. Destroying it frees, unmaps or unregisters it, which may block on a GPU until
// every stream is idle, streams that wait for a word included.
class Buffer {
 public:
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer() = default;

  DeviceAddress address() const { return address_; }
  size_t size() const { return size_; }
  // Null unless the CPU can reach the memory too.
  void* host() const { return host_; }

 protected:
  Buffer(DeviceAddress address, size_t size, void* host) : address_(address), size_(size), host_(host) {}

 private:
  DeviceAddress address_;
  size_t size_;
  void* host_;
};

// A point in a stream, with the device's time.
class Event {
 public:
  virtual ~Event() = default;
  // Both events must have been reached.
  virtual absl::StatusOr<float> MillisecondsSince(const Event& start) const = 0;
};

// Code from a module (kernels/module/abi.h), to run in place of one of the device's own kernels. Destroying
// it may block as a Buffer's end does.
class LoadedKernel {
 public:
  virtual ~LoadedKernel() = default;
};

// Work runs in the order in which it was enqueued. Only Synchronize waits for it, and nothing here allocates.
// A back end may gather work, and start it only at the next word, Notify, Idle or Synchronize.
class Stream {
 public:
  // Waits for the enqueued work: release word waits first.
  virtual ~Stream() = default;

  virtual absl::Status Run(const Op& op) = 0;
  // `kernel` is of this stream's device, and was written for such an op.
  virtual absl::Status RunWith(const LoadedKernel& /*kernel*/, const Op& /*op*/) {
    return absl::UnimplementedError("this back end runs no modules");
  }
  virtual absl::Status Zero(DeviceAddress to, size_t bytes) = 0;
  // Copies `rows` rows of `row_bytes`, between any two buffers of this device. If both are host memory, the
  // call may block until the stream has come that far.
  virtual absl::Status CopyRows(DeviceAddress to, size_t to_pitch, DeviceAddress from, size_t from_pitch,
                                size_t row_bytes, size_t rows) = 0;
  virtual absl::Status Record(Event& event) = 0;

  // Words are 32 bits, in memory from MapHost or AllocateHost. The wait holds the stream until
  // int32(*word - value) >= 0. It has no deadline: whoever enqueues it must be ready to store the value.
  virtual absl::Status WaitWord(DeviceAddress word, uint32_t value) = 0;
  // Earlier work is visible to other processes before the word changes.
  virtual absl::Status WriteWord(DeviceAddress word, uint32_t value) = 0;

  // Calls `function(argument)` on a thread of the back end once earlier work has ended. It must be quick and
  // must not call the device. After a device fault it may never be called: ask Idle() at a deadline.
  virtual absl::Status Notify(void (*function)(void*), void* argument) = 0;
  // Whether all enqueued work has ended; an error if the device has failed.
  virtual absl::StatusOr<bool> Idle() = 0;
  virtual absl::Status Synchronize() = 0;
};

struct DeviceInfo {
  std::string backend;      // "cpu", "cuda", "hip", "vulkan"
  std::string name;         // the chip
  std::string target;       // the code that runs on it: "AVX3", "sm_90a", "gfx1201", "halves"
  std::string pci_address;  // "0000:03:00.0"; empty for the CPU, and if the driver does not tell
  bool is_gpu = false;
  std::string driver_version;  // of the vendor's runtime, to show and to compare; empty for the CPU
  // A Vulkan driver that runs its shaders on the CPU.
  bool software_driver = false;
  // Streams share a hardware queue, so one that waits for a word holds up the others.
  bool waits_hold_all_streams = false;
  // While another process needs the memory, the driver stops our work, with no error and for any time.
  bool may_be_evicted = false;
  // MapHost takes as much memory again, through which the host copies.
  bool mirrors_host_memory = false;
  // It has only the kernels that go with OnePassOp, and takes none from a module.
  bool one_pass_only = false;
  // Too slow for the full network at a game's pace: it is integrated, and has no matrix units.
  bool prefers_slim_network = false;
  // Vulkan's deviceUUID and driverUUID, 32 bytes. If there are any, it imports only memory that has the same.
  std::string vulkan_uuids;
};

// The API that exported a descriptor of GPU memory. NVIDIA's driver imports the two differently.
enum class SharedMemoryKind : uint8_t { kComputeApi, kVulkanOpaque };

class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;

  // Contents are undefined. Addresses are multiples of 256.
  virtual absl::StatusOr<std::unique_ptr<Buffer>> Allocate(size_t bytes) = 0;
  // Zeroed host memory that the device can reach.
  virtual absl::StatusOr<std::unique_ptr<Buffer>> AllocateHost(size_t bytes) = 0;
  // Lets the device reach the caller's mapping, which must outlive the result. On a GPU it is for copies
  // and words, not for ops.
  virtual absl::StatusOr<std::unique_ptr<Buffer>> MapHost(void* memory, size_t bytes) = 0;
  // Maps another process's GPU memory. `descriptor` stays the caller's. Fails if the memory is smaller than
  // `bytes`; Unimplemented on the CPU, and for a kind that the back end cannot map.
  virtual absl::StatusOr<std::unique_ptr<Buffer>> Import(int descriptor, size_t bytes,
                                                         SharedMemoryKind kind) = 0;
  // Lays out the weights of one op as this device's kernels read them.
  virtual absl::StatusOr<std::unique_ptr<Buffer>> PackWeights(const Network& network) = 0;
  // The kernel that the file is named after. It must read weights as the device's own of that name does. On
  // the CPU, loading already runs the file's code. Errors call the file "it".
  virtual absl::StatusOr<std::unique_ptr<LoadedKernel>> LoadKernel(const std::filesystem::path& /*file*/) {
    return absl::UnimplementedError("this back end runs no modules");
  }

  virtual absl::StatusOr<std::unique_ptr<Stream>> CreateStream() = 0;
  virtual absl::StatusOr<std::unique_ptr<Event>> CreateEvent() = 0;

  // This device's own allocations; on CUDA, the driver's count for every process. Fails if the GPU is lost.
  virtual absl::StatusOr<size_t> MemoryInUse() = 0;
};

}  // namespace d4r
