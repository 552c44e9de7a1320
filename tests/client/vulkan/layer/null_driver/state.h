// What the null driver's files share.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "tests/client/vulkan/layer/null_driver/null_driver.h"

namespace d4r::null_driver {

// The loader wants this first in each dispatchable object.
struct Dispatchable {
  uintptr_t loader_data = 0x01cdc0de;
};

struct CommandBuffer : Dispatchable {
  enum class Phase { kInitial, kRecording, kExecutable };

  bool resettable = false;
  Phase phase = Phase::kInitial;
  VkCommandBufferUsageFlags usage = 0;
  int pending = 0;
  std::vector<std::string> notes;
  std::vector<uint32_t> labels;
};

struct Queue;

using Functions = std::map<std::string, PFN_vkVoidFunction>;

// `mutex` guards all of it but `noting`, which changes only while there is no device.
struct State {
  std::mutex mutex;
  std::condition_variable changed;
  bool noting = false;
  Functions provided;
  std::vector<Queue*> queues;
  std::vector<std::vector<std::string>> executed;
  std::vector<uint32_t> ran;
  std::set<uint32_t> held;
  std::optional<uint32_t> images_after;
  int acquirers = 0;
  VkResult present_result = VK_SUCCESS;
  bool lost = false;
  std::vector<std::string> faults;
  int live_objects = 0;
};

State& TheState();

inline constexpr uint32_t kQueues = 4;

template <typename Function>
PFN_vkVoidFunction Erased(Function* function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

template <typename Object, typename Handle>
Object& As(Handle handle) {
  return *reinterpret_cast<Object*>(handle);
}

template <typename Struct>
const Struct* FindInChain(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<const Struct*>(link);
}

Functions CommandFunctions();
Functions ObjectFunctions();
Functions QueueFunctions();

// For names that those lack.
PFN_vkVoidFunction AnyCommand(const std::string& name);
PFN_vkVoidFunction AnyObjectFunction(const std::string& name);

}  // namespace d4r::null_driver
