// A Vulkan driver that draws nothing. It offers every command, notes what reaches it, keeps the order of its
// queues, and lists the rules that were broken. A test links the library that the loader opens, and steers it
// from here. Any thread may call.
#pragma once

#include <vulkan/vulkan_core.h>

#include <string>
#include <vector>

namespace d4r::null_driver {

// Forgets all that a test has set or seen, and turns the notes on. They are off at first, for benchmarks.
void Reset();

// The driver hands out this function, which may be null, under that name, to devices that are made later.
void Provide(const std::string& name, PFN_vkVoidFunction function);
// For such a function. Other commands are noted by their name alone.
void Note(VkCommandBuffer commands, const std::string& text);

// The notes of each command buffer that has run since the last call, in that order.
std::vector<std::vector<std::string>> TakeExecuted();

// Work is told apart by labels: the first vertex of vkCmdDraw, the image's index in vkQueuePresentKHR, and
// the resource offset of the first buffer range in vkQueueBindSparse.
std::vector<uint32_t> Ran();
// A queue stops before the work with this label.
void Hold(uint32_t label);
void Release(uint32_t label);
bool IsWaitingAt(uint32_t label);

// Until that work has run, a swapchain has no image to acquire.
void GiveImagesAfter(uint32_t label);
void SetPresentResult(VkResult result);
void LoseDevice();

std::vector<std::string> Faults();
// Of devices, command buffers included.
int LiveObjects();
int LiveInstances();

}  // namespace d4r::null_driver
