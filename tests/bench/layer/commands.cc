// What the layer adds to a recorded command. Nothing is submitted.
#include <barrier>
#include <cstdio>
#include <thread>

#include "tests/bench/layer/bench.h"
#include "tests/client/vulkan/layer/game/probe.h"

namespace d4r::layer_test {
namespace {

constexpr uint32_t kSteps = 4000;  // in a command buffer
constexpr VkPipelineBindPoint kGraphics = VK_PIPELINE_BIND_POINT_GRAPHICS;

// Each method records its i-th step, and returns the number of commands in that.
class Recorder {
 public:
  explicit Recorder(const GpuOptions& options) : gpu(options), probe(gpu) {}

  int Draw(VkCommandBuffer commands, uint32_t i) const {
    draw_(commands, 3, 1, 0, static_cast<int32_t>(i % 4), 0);
    return 1;
  }

  int Pipeline(VkCommandBuffer commands, uint32_t i) const {
    bind_pipeline_(commands, kGraphics,
                   (i % 2 == 0 ? probe.layouts.front() : probe.layouts.back()).graphics[0]);
    return 1;
  }

  int Sets(VkCommandBuffer commands, uint32_t i) const {
    const uint32_t offset = i % Probe::kCells * Probe::kCellBytes;
    bind_sets_(commands, kGraphics, layout_.handle, i % 2, 1, &probe.sets[1][i % 3], 1, &offset);
    return 1;
  }

  int Constants(VkCommandBuffer commands, uint32_t i) const {
    const uint32_t words[Probe::kConstantWords] = {i};
    push_constants_(commands, layout_.handle, Probe::kStages, 0, sizeof words, words);
    return 1;
  }

  // As a translator sets root constants: no range covers the others.
  int ConstantRanges(VkCommandBuffer commands, uint32_t i) const {
    const uint32_t words[2] = {i};
    push_constants_(commands, layout_.handle, Probe::kStages, 4 * (i % 7), sizeof words, words);
    return 1;
  }

  int PushDescriptors(VkCommandBuffer commands, uint32_t i) const {
    const VkDescriptorBufferInfo buffers[] = {probe.Cell(i % Probe::kCells), probe.Cell(0)};
    const VkWriteDescriptorSet writes[] = {
        {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, VK_NULL_HANDLE, 0, 0, 2,
         VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, nullptr, buffers},
        {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, VK_NULL_HANDLE, 1, 0, 1,
         VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, nullptr, nullptr, &probe.texels[i % 3]}};
    push_descriptors_(commands, kGraphics, layout_.handle, Probe::kPushedSet, 2, writes);
    return 1;
  }

  int Template(VkCommandBuffer commands, uint32_t i) const {
    const Probe::PushedData data = {probe.texels[i % 3],
                                    {{0, probe.Cell(i % Probe::kCells)}, {0, probe.Cell(0)}}};
    push_template_(commands, layout_.templates[kGraphics], layout_.handle, Probe::kPushedSet, &data);
    return 1;
  }

  int Vertices(VkCommandBuffer commands, uint32_t i) const {
    const VkBuffer buffers[] = {probe.values.handle, probe.values.handle};
    const VkDeviceSize offsets[] = {i % Probe::kCells * Probe::kCellBytes, 0};
    const VkDeviceSize strides[] = {4, 8};
    bind_vertices_(commands, 0, 2, buffers, offsets, nullptr, strides);
    return 1;
  }

  int Indices(VkCommandBuffer commands, uint32_t i) const {
    bind_indices_(commands, probe.indices.handle, VkDeviceSize{16} * (i % Probe::kTriangles),
                  VK_INDEX_TYPE_UINT16);
    return 1;
  }

  int Dynamic(VkCommandBuffer commands, uint32_t i) const {
    const VkViewport viewport = {0, 0, static_cast<float>(1 + i % Probe::kSide), Probe::kSide, 0, 1};
    const VkRect2D scissor = {{0, 0}, {Probe::kSide, 1 + i % Probe::kSide}};
    const float tint[] = {viewport.width, 1, 1, 1};
    set_viewport_(commands, 0, 1, &viewport);
    set_scissor_(commands, 0, 1, &scissor);
    set_blend_(commands, tint);
    set_face_(commands, static_cast<VkFrontFace>(i % 2));
    return 4;
  }

  // Each draw has its own constants and set, a mesh lasts for 2 draws, a material for 8, a viewport for 64.
  int Mix(VkCommandBuffer commands, uint32_t i) const {
    int count = 0;
    if (i % 64 == 0) count += Dynamic(commands, i / 64);
    if (i % 8 == 0) count += Pipeline(commands, i / 8) + Sets(commands, i) + PushDescriptors(commands, i / 8);
    if (i % 2 == 0) count += Vertices(commands, i / 2) + Indices(commands, i / 2);
    count += Sets(commands, 2 * i + 1) + Constants(commands, i);
    return count + Draw(commands, i);
  }

  Gpu gpu;
  const Probe probe;

 private:
  const Probe::Layout& layout_ = probe.layouts.front();
  PFN_vkCmdDrawIndexed draw_ = D4R_FIND(gpu, vkCmdDrawIndexed);
  PFN_vkCmdBindPipeline bind_pipeline_ = D4R_FIND(gpu, vkCmdBindPipeline);
  PFN_vkCmdBindDescriptorSets bind_sets_ = D4R_FIND(gpu, vkCmdBindDescriptorSets);
  PFN_vkCmdPushConstants push_constants_ = D4R_FIND(gpu, vkCmdPushConstants);
  PFN_vkCmdPushDescriptorSetKHR push_descriptors_ = D4R_FIND(gpu, vkCmdPushDescriptorSetKHR);
  PFN_vkCmdPushDescriptorSetWithTemplateKHR push_template_ =
      D4R_FIND(gpu, vkCmdPushDescriptorSetWithTemplateKHR);
  PFN_vkCmdBindVertexBuffers2 bind_vertices_ = D4R_FIND(gpu, vkCmdBindVertexBuffers2);
  PFN_vkCmdBindIndexBuffer bind_indices_ = D4R_FIND(gpu, vkCmdBindIndexBuffer);
  PFN_vkCmdSetViewport set_viewport_ = D4R_FIND(gpu, vkCmdSetViewport);
  PFN_vkCmdSetScissor set_scissor_ = D4R_FIND(gpu, vkCmdSetScissor);
  PFN_vkCmdSetBlendConstants set_blend_ = D4R_FIND(gpu, vkCmdSetBlendConstants);
  PFN_vkCmdSetFrontFace set_face_ = D4R_FIND(gpu, vkCmdSetFrontFace);
};

struct Kind {
  const char* name;
  int (Recorder::*step)(VkCommandBuffer, uint32_t) const;
};

constexpr Kind kKinds[] = {{"mix", &Recorder::Mix},
                           {"draw", &Recorder::Draw},
                           {"pipeline", &Recorder::Pipeline},
                           {"descriptor sets", &Recorder::Sets},
                           {"push constants", &Recorder::Constants},
                           {"push constants in ranges", &Recorder::ConstantRanges},
                           {"push descriptors", &Recorder::PushDescriptors},
                           {"push template", &Recorder::Template},
                           {"vertex buffers", &Recorder::Vertices},
                           {"index buffer", &Recorder::Indices},
                           {"dynamic state", &Recorder::Dynamic}};

double NsPerCommand(const Recorder& recorder, const Kind& kind, VkCommandBuffer commands) {
  Begin(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
  recorder.probe.BeginPass(commands);
  recorder.Mix(commands, 0);
  int count = 0;
  const Clock::time_point start = Clock::now();
  for (uint32_t i = 0; i < kSteps; ++i) count += (recorder.*kind.step)(commands, i);
  const double ms = MsSince(start);
  vkCmdEndRenderPass(commands);
  End(commands);
  return 1e6 * ms / count;
}

// The two take turns, so that both meet the same state of the machine.
void Compare(Recorder& bare, Recorder& layered, const Kind& kind, int threads, int repeats) {
  std::vector<double> without(static_cast<size_t>(threads) * repeats);
  std::vector<double> with(without.size());
  std::barrier together(threads);
  std::vector<std::jthread> recording;
  recording.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) {
    recording.emplace_back([&, thread] {
      VkCommandBuffer bare_commands = bare.gpu.MakeCommands(bare.gpu.MakePool());
      VkCommandBuffer layered_commands = layered.gpu.MakeCommands(layered.gpu.MakePool());
      for (int i = thread * repeats; i < (thread + 1) * repeats; ++i) {
        together.arrive_and_wait();
        without[i] = NsPerCommand(bare, kind, bare_commands);
        together.arrive_and_wait();
        with[i] = NsPerCommand(layered, kind, layered_commands);
      }
    });
  }
  recording.clear();
  std::printf(
      R"({"device": "%s", "kind": "%s", "threads": %d, "ns_without": %s, "ns_with": %s, "added_ns": %.1f})"
      "\n",
      bare.gpu.properties().deviceName, kind.name, threads, Spread(without).c_str(), Spread(with).c_str(),
      Percentile(with, 50) - Percentile(without, 50));
}

}  // namespace

void BenchCommands(const BenchOptions& options) {
  const std::vector<const char*> extensions = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME};
  Recorder bare({.driver = options.driver, .layer = false, .extensions = extensions});
  Recorder layered({.driver = options.driver, .extensions = extensions});
  View view(layered.gpu, {});
  MustOpen(view);
  for (const Kind& kind : kKinds) Compare(bare, layered, kind, 1, options.repeats);
  if (options.threads == 1) return;
  for (const Kind& kind : kKinds) Compare(bare, layered, kind, options.threads, options.repeats);
}

}  // namespace d4r::layer_test
