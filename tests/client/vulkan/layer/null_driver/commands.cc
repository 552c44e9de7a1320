// Command pools, command buffers and what is recorded.
#include <algorithm>
#include <array>
#include <utility>

#include "tests/client/vulkan/layer/null_driver/state.h"

namespace d4r::null_driver {
namespace {

using Phase = CommandBuffer::Phase;

struct Pool {
  VkCommandPoolCreateFlags flags;
  std::set<CommandBuffer*> buffers;
};

// These two are called under the mutex.
void Clear(CommandBuffer& buffer) {
  State& state = TheState();
  if (buffer.pending > 0 && !state.lost)
    state.faults.emplace_back("a pending command buffer is reset or freed");
  buffer.phase = Phase::kInitial;
  buffer.notes.clear();
  buffer.labels.clear();
}

void Free(CommandBuffer* buffer) {
  Clear(*buffer);
  --TheState().live_objects;
  delete buffer;
}

VkResult CreatePool(VkDevice, const VkCommandPoolCreateInfo* info, const VkAllocationCallbacks*,
                    Pool** pool) {
  const std::lock_guard lock(TheState().mutex);
  ++TheState().live_objects;
  *pool = new Pool{info->flags};
  return VK_SUCCESS;
}

void DestroyPool(VkDevice, Pool* pool, const VkAllocationCallbacks*) {
  if (pool == nullptr) return;
  const std::lock_guard lock(TheState().mutex);
  std::ranges::for_each(pool->buffers, Free);
  --TheState().live_objects;
  delete pool;
}

VkResult ResetPool(VkDevice, Pool* pool, VkCommandPoolResetFlags) {
  const std::lock_guard lock(TheState().mutex);
  for (CommandBuffer* buffer : pool->buffers) Clear(*buffer);
  return VK_SUCCESS;
}

VkResult AllocateBuffers(VkDevice, const VkCommandBufferAllocateInfo* info, CommandBuffer** buffers) {
  const std::lock_guard lock(TheState().mutex);
  Pool& pool = As<Pool>(info->commandPool);
  for (uint32_t i = 0; i < info->commandBufferCount; ++i) {
    buffers[i] =
        new CommandBuffer{.resettable = (pool.flags & VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT) != 0};
    pool.buffers.insert(buffers[i]);
    ++TheState().live_objects;
  }
  return VK_SUCCESS;
}

void FreeBuffers(VkDevice, Pool* pool, uint32_t count, CommandBuffer* const* buffers) {
  const std::lock_guard lock(TheState().mutex);
  for (uint32_t i = 0; i < count; ++i) {
    if (pool->buffers.erase(buffers[i]) == 1) {
      Free(buffers[i]);
    } else if (buffers[i] != nullptr) {
      TheState().faults.emplace_back("a command buffer is freed that its pool does not have");
    }
  }
}

VkResult ResetBuffer(CommandBuffer* buffer, VkCommandBufferResetFlags) {
  const std::lock_guard lock(TheState().mutex);
  if (!buffer->resettable)
    TheState().faults.emplace_back("a command buffer is reset against its pool's flags");
  Clear(*buffer);
  return VK_SUCCESS;
}

VkResult BeginBuffer(CommandBuffer* buffer, const VkCommandBufferBeginInfo* info) {
  if (buffer->phase != Phase::kInitial) ResetBuffer(buffer, 0);
  buffer->phase = Phase::kRecording;
  buffer->usage = info->flags;
  return VK_SUCCESS;
}

VkResult EndBuffer(CommandBuffer* buffer) {
  const std::lock_guard lock(TheState().mutex);
  if (buffer->phase != Phase::kRecording) TheState().faults.emplace_back("a command buffer is ended twice");
  buffer->phase = Phase::kExecutable;
  return VK_SUCCESS;
}

void Draw(VkCommandBuffer commands, uint32_t, uint32_t, uint32_t first_vertex, uint32_t) {
  if (!TheState().noting) return;
  Note(commands, "vkCmdDraw " + std::to_string(first_vertex));
  As<CommandBuffer>(commands).labels.push_back(first_vertex);
}

// A function cannot tell under which name it was asked for, so each name gets its own.
constexpr size_t kMostCommands = 512;
std::array<std::string, kMostCommands> command_names;

template <size_t kIndex>
VkResult NoteName(VkCommandBuffer commands) {
  if (TheState().noting) Note(commands, command_names[kIndex]);
  return VK_SUCCESS;
}

template <size_t... kIndices>
constexpr auto ListCommands(std::index_sequence<kIndices...>) {
  return std::array<VkResult (*)(VkCommandBuffer), kMostCommands>{NoteName<kIndices>...};
}

}  // namespace

void Note(VkCommandBuffer commands, const std::string& text) {
  auto& buffer = As<CommandBuffer>(commands);
  if (buffer.phase == Phase::kRecording) {
    buffer.notes.push_back(text);
  } else {
    const std::lock_guard lock(TheState().mutex);
    TheState().faults.push_back(text + " reaches a command buffer that is not recording");
  }
}

Functions CommandFunctions() {
  return {{"vkCreateCommandPool", Erased(CreatePool)},
          {"vkDestroyCommandPool", Erased(DestroyPool)},
          {"vkResetCommandPool", Erased(ResetPool)},
          {"vkAllocateCommandBuffers", Erased(AllocateBuffers)},
          {"vkFreeCommandBuffers", Erased(FreeBuffers)},
          {"vkResetCommandBuffer", Erased(ResetBuffer)},
          {"vkBeginCommandBuffer", Erased(BeginBuffer)},
          {"vkEndCommandBuffer", Erased(EndBuffer)},
          {"vkCmdDraw", Erased(Draw)}};
}

PFN_vkVoidFunction AnyCommand(const std::string& name) {
  static constexpr auto kCommands = ListCommands(std::make_index_sequence<kMostCommands>());
  size_t index = 0;
  while (!command_names.at(index).empty() && command_names[index] != name) ++index;
  if (command_names[index].empty()) command_names[index] = name;
  return Erased(kCommands[index]);
}

}  // namespace d4r::null_driver
