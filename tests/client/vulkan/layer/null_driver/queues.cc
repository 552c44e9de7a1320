// Devices, queues, fences and semaphores. Work runs at once, on the thread whose call has made it ready.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <span>
#include <thread>
#include <utility>

#include "tests/client/vulkan/layer/null_driver/state.h"

namespace d4r::null_driver {

struct Fence {
  bool signalled = false;
  bool pending = false;
};

// A binary one counts its signals, and its n-th wait is for the value n.
struct Semaphore {
  bool timeline = false;
  uint64_t value = 0;
  uint64_t promised = 0;  // by what has been submitted
  uint64_t waits = 0;
  int users = 0;
};

struct Point {
  Semaphore* semaphore;
  uint64_t value;
};

struct Batch {
  std::vector<Point> waits;
  std::vector<CommandBuffer*> buffers;
  std::vector<Point> signals;
  std::deque<uint32_t> labels;
  Fence* fence = nullptr;
};

struct Queue : Dispatchable {
  std::deque<Batch> batches;
  std::atomic<int> callers = 0;
};

namespace {

struct Device : Dispatchable {
  std::array<Queue, kQueues> queues;
};

using Lock = std::unique_lock<std::mutex>;

void Fault(const char* text) {
  if (!TheState().lost) TheState().faults.emplace_back(text);
}

VkResult UnlessLost(VkResult result) { return TheState().lost ? VK_ERROR_DEVICE_LOST : result; }

bool Reached(const Point& point) { return point.semaphore->value >= point.value; }

bool RunFirstBatch(Queue& queue) {
  State& state = TheState();
  if (queue.batches.empty() || !std::ranges::all_of(queue.batches.front().waits, Reached)) return false;
  Batch& batch = queue.batches.front();
  for (; !batch.labels.empty(); batch.labels.pop_front()) {
    if (state.held.contains(batch.labels.front())) return false;
    state.ran.push_back(batch.labels.front());
  }
  for (CommandBuffer* buffer : batch.buffers) {
    if (state.noting) state.executed.push_back(buffer->notes);
    --buffer->pending;
  }
  for (const Point& point : batch.waits) --point.semaphore->users;
  for (const Point& point : batch.signals) {
    if (point.value <= point.semaphore->value) Fault("a semaphore's value does not rise");
    point.semaphore->value = point.value;
    --point.semaphore->users;
  }
  if (batch.fence != nullptr) *batch.fence = {.signalled = true};
  queue.batches.pop_front();
  return true;
}

void RunWhatIsReady() {
  State& state = TheState();
  while (!state.lost &&
         std::ranges::any_of(state.queues, [](Queue* queue) { return RunFirstBatch(*queue); })) {
  }
  state.changed.notify_all();
}

template <typename Condition>
VkResult Await(Lock& lock, uint64_t timeout_ns, Condition condition) {
  const std::chrono::nanoseconds timeout(std::min<uint64_t>(timeout_ns, INT64_MAX / 2));
  const bool met = TheState().changed.wait_for(lock, timeout, [&] { return TheState().lost || condition(); });
  return UnlessLost(met ? VK_SUCCESS : VK_TIMEOUT);
}

// One call on a queue. It takes the mutex.
class QueueCall {
 public:
  explicit QueueCall(Queue* queue) : queue_(*queue) {
    const bool alone = ++queue_.callers == 1;
    std::this_thread::yield();
    lock = Lock(TheState().mutex);
    if (!alone) Fault("two threads use a queue at once");
  }
  ~QueueCall() { --queue_.callers; }

  Batch& AddBatch() { return queue_.batches.emplace_back(); }

  void Wait(VkSemaphore handle, uint64_t value = 0) {
    auto& semaphore = As<Semaphore>(handle);
    if (!semaphore.timeline) {
      value = ++semaphore.waits;
      if (value > semaphore.promised) Fault("a binary semaphore's wait comes before its signal");
    }
    ++semaphore.users;
    queue_.batches.back().waits.push_back({&semaphore, value});
  }

  void Signal(VkSemaphore handle, uint64_t value = 0) {
    auto& semaphore = As<Semaphore>(handle);
    if (!semaphore.timeline) {
      if (semaphore.promised > semaphore.waits) Fault("a binary semaphore is signalled twice");
      value = semaphore.promised + 1;
    }
    semaphore.promised = std::max(semaphore.promised, value);
    ++semaphore.users;
    queue_.batches.back().signals.push_back({&semaphore, value});
  }

  void Execute(VkCommandBuffer handle) {
    auto& buffer = As<CommandBuffer>(handle);
    if (buffer.phase != CommandBuffer::Phase::kExecutable) Fault("a command buffer is not executable");
    if (buffer.pending++ > 0 && (buffer.usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) == 0) {
      Fault("a pending command buffer is submitted");
    }
    Batch& batch = queue_.batches.back();
    batch.buffers.push_back(&buffer);
    batch.labels.insert(batch.labels.end(), buffer.labels.begin(), buffer.labels.end());
  }

  // For VkSubmitInfo and VkBindSparseInfo.
  template <typename Info>
  void AddBatchWithSemaphores(const Info& info) {
    const auto* values = FindInChain<VkTimelineSemaphoreSubmitInfo>(
        info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    AddBatch();
    for (uint32_t i = 0; i < info.waitSemaphoreCount; ++i) {
      const bool timeline = As<Semaphore>(info.pWaitSemaphores[i]).timeline;
      if (timeline && values->waitSemaphoreValueCount != info.waitSemaphoreCount)
        Fault("a wait lacks its value");
      Wait(info.pWaitSemaphores[i], timeline ? values->pWaitSemaphoreValues[i] : 0);
    }
    for (uint32_t i = 0; i < info.signalSemaphoreCount; ++i) {
      const bool timeline = As<Semaphore>(info.pSignalSemaphores[i]).timeline;
      if (timeline && values->signalSemaphoreValueCount != info.signalSemaphoreCount) {
        Fault("a signal lacks its value");
      }
      Signal(info.pSignalSemaphores[i], timeline ? values->pSignalSemaphoreValues[i] : 0);
    }
  }

  VkResult Finish(Fence* fence) {
    if (fence != nullptr) {
      if (fence->signalled || fence->pending) Fault("a fence that is in use is submitted");
      fence->pending = true;
      AddBatch().fence = fence;
    }
    RunWhatIsReady();
    return UnlessLost(VK_SUCCESS);
  }

  Lock lock;

 private:
  Queue& queue_;
};

VkResult Submit(Queue* queue, uint32_t count, const VkSubmitInfo* infos, Fence* fence) {
  QueueCall call(queue);
  for (const VkSubmitInfo& info : std::span(infos, count)) {
    call.AddBatchWithSemaphores(info);
    for (VkCommandBuffer buffer : std::span(info.pCommandBuffers, info.commandBufferCount))
      call.Execute(buffer);
  }
  return call.Finish(fence);
}

VkResult Submit2(Queue* queue, uint32_t count, const VkSubmitInfo2* infos, Fence* fence) {
  QueueCall call(queue);
  for (const VkSubmitInfo2& info : std::span(infos, count)) {
    call.AddBatch();
    for (const auto& wait : std::span(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount)) {
      call.Wait(wait.semaphore, wait.value);
    }
    for (const auto& buffer : std::span(info.pCommandBufferInfos, info.commandBufferInfoCount)) {
      call.Execute(buffer.commandBuffer);
    }
    for (const auto& signal : std::span(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount)) {
      call.Signal(signal.semaphore, signal.value);
    }
  }
  return call.Finish(fence);
}

VkResult BindSparse(Queue* queue, uint32_t count, const VkBindSparseInfo* infos, Fence* fence) {
  QueueCall call(queue);
  for (const VkBindSparseInfo& info : std::span(infos, count)) {
    call.AddBatchWithSemaphores(info);
    if (info.bufferBindCount > 0)
      queue->batches.back().labels.push_back(info.pBufferBinds->pBinds->resourceOffset);
  }
  return call.Finish(fence);
}

VkResult Present(Queue* queue, const VkPresentInfoKHR* info) {
  QueueCall call(queue);
  if (TheState().acquirers > 0) Fault("a present comes during an acquire");
  call.AddBatch().labels = {info->pImageIndices[0]};
  for (VkSemaphore semaphore : std::span(info->pWaitSemaphores, info->waitSemaphoreCount))
    call.Wait(semaphore);
  if (info->pResults != nullptr) std::fill_n(info->pResults, info->swapchainCount, TheState().present_result);
  call.Finish(nullptr);
  return UnlessLost(TheState().present_result);
}

VkResult Acquire(Device*, VkSwapchainKHR, uint64_t timeout_ns, Semaphore* semaphore, Fence* fence,
                 uint32_t* index) {
  State& state = TheState();
  Lock lock(state.mutex);
  ++state.acquirers;
  const VkResult result = Await(lock, timeout_ns, [&] {
    return !state.images_after || std::ranges::count(state.ran, *state.images_after) > 0;
  });
  --state.acquirers;
  if (result != VK_SUCCESS) return result == VK_TIMEOUT && timeout_ns == 0 ? VK_NOT_READY : result;
  if (semaphore != nullptr) {
    if (semaphore->promised > semaphore->waits) Fault("a binary semaphore is signalled twice");
    semaphore->value = ++semaphore->promised;
  }
  if (fence != nullptr) fence->signalled = true;
  *index = 0;
  RunWhatIsReady();
  return UnlessLost(VK_SUCCESS);
}

VkResult QueueIdle(Queue* queue) {
  QueueCall call(queue);
  return Await(call.lock, UINT64_MAX, [&] { return queue->batches.empty(); });
}

VkResult DeviceIdle(Device* device) {
  VkResult result = VK_SUCCESS;
  for (Queue& queue : device->queues) result = QueueIdle(&queue);
  return result;
}

VkResult CreateDevice(VkPhysicalDevice, const VkDeviceCreateInfo*, const VkAllocationCallbacks*,
                      Device** device) {
  const Lock lock(TheState().mutex);
  *device = new Device;
  for (Queue& queue : (*device)->queues) TheState().queues.push_back(&queue);
  return VK_SUCCESS;
}

void DestroyDevice(Device* device, const VkAllocationCallbacks*) {
  const Lock lock(TheState().mutex);
  for (Queue& queue : device->queues) {
    if (!queue.batches.empty()) Fault("a busy device is destroyed");
    std::erase(TheState().queues, &queue);
  }
  delete device;
}

void GetQueue(Device* device, uint32_t, uint32_t index, Queue** queue) { *queue = &device->queues.at(index); }

void GetQueue2(Device* device, const VkDeviceQueueInfo2* info, Queue** queue) {
  GetQueue(device, 0, info->queueIndex, queue);
}

VkResult CreateFence(Device*, const VkFenceCreateInfo* info, const VkAllocationCallbacks*, Fence** fence) {
  const Lock lock(TheState().mutex);
  ++TheState().live_objects;
  *fence = new Fence{.signalled = (info->flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0};
  return VK_SUCCESS;
}

void DestroyFence(Device*, Fence* fence, const VkAllocationCallbacks*) {
  if (fence == nullptr) return;
  const Lock lock(TheState().mutex);
  if (fence->pending) Fault("a pending fence is destroyed");
  --TheState().live_objects;
  delete fence;
}

VkResult ResetFences(Device*, uint32_t count, Fence* const* fences) {
  const Lock lock(TheState().mutex);
  for (Fence* fence : std::span(fences, count)) {
    if (fence->pending) Fault("a pending fence is reset");
    fence->signalled = false;
  }
  return VK_SUCCESS;
}

VkResult FenceStatus(Device*, const Fence* fence) {
  const Lock lock(TheState().mutex);
  return UnlessLost(fence->signalled ? VK_SUCCESS : VK_NOT_READY);
}

VkResult WaitForFences(Device*, uint32_t count, Fence* const* fences, VkBool32 all, uint64_t timeout_ns) {
  Lock lock(TheState().mutex);
  return Await(lock, timeout_ns, [&] {
    return std::ranges::count(std::span(fences, count), true, &Fence::signalled) >=
           (all == VK_TRUE ? count : 1);
  });
}

VkResult CreateSemaphore(Device*, const VkSemaphoreCreateInfo* info, const VkAllocationCallbacks*,
                         Semaphore** semaphore) {
  const auto* kind =
      FindInChain<VkSemaphoreTypeCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
  const Lock lock(TheState().mutex);
  ++TheState().live_objects;
  *semaphore = new Semaphore;
  if (kind != nullptr) **semaphore = {kind->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE, kind->initialValue};
  return VK_SUCCESS;
}

void DestroySemaphore(Device*, Semaphore* semaphore, const VkAllocationCallbacks*) {
  if (semaphore == nullptr) return;
  const Lock lock(TheState().mutex);
  if (semaphore->users > 0) Fault("a semaphore that is in use is destroyed");
  --TheState().live_objects;
  delete semaphore;
}

VkResult SignalSemaphore(Device*, const VkSemaphoreSignalInfo* info) {
  const Lock lock(TheState().mutex);
  As<Semaphore>(info->semaphore).value = info->value;
  RunWhatIsReady();
  return VK_SUCCESS;
}

VkResult SemaphoreValue(Device*, const Semaphore* semaphore, uint64_t* value) {
  const Lock lock(TheState().mutex);
  *value = semaphore->value;
  return UnlessLost(VK_SUCCESS);
}

VkResult WaitSemaphores(Device*, const VkSemaphoreWaitInfo* info, uint64_t timeout_ns) {
  Lock lock(TheState().mutex);
  return Await(lock, timeout_ns, [&] {
    uint32_t reached = 0;
    for (uint32_t i = 0; i < info->semaphoreCount; ++i) {
      reached += Reached({&As<Semaphore>(info->pSemaphores[i]), info->pValues[i]}) ? 1 : 0;
    }
    return reached >= ((info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) != 0 ? 1 : info->semaphoreCount);
  });
}

}  // namespace

Functions QueueFunctions() {
  return {{"vkCreateDevice", Erased(CreateDevice)},
          {"vkDestroyDevice", Erased(DestroyDevice)},
          {"vkGetDeviceQueue", Erased(GetQueue)},
          {"vkGetDeviceQueue2", Erased(GetQueue2)},
          {"vkQueueSubmit", Erased(Submit)},
          {"vkQueueSubmit2", Erased(Submit2)},
          {"vkQueueSubmit2KHR", Erased(Submit2)},
          {"vkQueueBindSparse", Erased(BindSparse)},
          {"vkQueuePresentKHR", Erased(Present)},
          {"vkAcquireNextImageKHR", Erased(Acquire)},
          {"vkQueueWaitIdle", Erased(QueueIdle)},
          {"vkDeviceWaitIdle", Erased(DeviceIdle)},
          {"vkCreateFence", Erased(CreateFence)},
          {"vkDestroyFence", Erased(DestroyFence)},
          {"vkResetFences", Erased(ResetFences)},
          {"vkGetFenceStatus", Erased(FenceStatus)},
          {"vkWaitForFences", Erased(WaitForFences)},
          {"vkCreateSemaphore", Erased(CreateSemaphore)},
          {"vkDestroySemaphore", Erased(DestroySemaphore)},
          {"vkSignalSemaphore", Erased(SignalSemaphore)},
          {"vkGetSemaphoreCounterValue", Erased(SemaphoreValue)},
          {"vkWaitSemaphores", Erased(WaitSemaphores)}};
}

std::vector<std::vector<std::string>> TakeExecuted() {
  const Lock lock(TheState().mutex);
  return std::exchange(TheState().executed, {});
}

std::vector<uint32_t> Ran() {
  const Lock lock(TheState().mutex);
  return TheState().ran;
}

void Hold(uint32_t label) {
  const Lock lock(TheState().mutex);
  TheState().held.insert(label);
}

void Release(uint32_t label) {
  const Lock lock(TheState().mutex);
  TheState().held.erase(label);
  RunWhatIsReady();
}

bool IsWaitingAt(uint32_t label) {
  const Lock lock(TheState().mutex);
  return std::ranges::any_of(TheState().queues, [&](const Queue* queue) {
    return !queue->batches.empty() && std::ranges::count(queue->batches.front().labels, label) > 0;
  });
}

void GiveImagesAfter(uint32_t label) {
  const Lock lock(TheState().mutex);
  TheState().images_after = label;
}

void SetPresentResult(VkResult result) {
  const Lock lock(TheState().mutex);
  TheState().present_result = result;
}

void LoseDevice() {
  const Lock lock(TheState().mutex);
  TheState().lost = true;
  TheState().changed.notify_all();
}

}  // namespace d4r::null_driver
