// Streams and events of the Vulkan back end.
//
// A stream gathers its commands in a batch. What Vulkan cannot do is left to a thread of the host, in the
// stream's order: words, notifications, and copies between a mapping and its mirror. So nothing on the GPU
// ever waits for the host or for another process.
#pragma once

#include "kernels/backends/vulkan/memory.h"
#include "kernels/backends/vulkan/pipelines.h"

namespace d4r::vulkan {

absl::StatusOr<std::unique_ptr<Stream>> MakeStream(Context& gpu, Memory& memory, Pipelines& pipelines);
absl::StatusOr<std::unique_ptr<Event>> MakeEvent(Context& gpu);

}  // namespace d4r::vulkan
