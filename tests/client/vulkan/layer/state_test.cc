// What the null driver has bound after an upscale is what it had bound before.
#include "tests/client/vulkan/layer/modern_state.h"
#include "tests/client/vulkan/layer/null_driver/null_driver.h"
#include "tests/client/vulkan/layer/state_model.h"

namespace d4r::layer_test {
namespace {

using Style = ModernState::Style;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

class StateTest : public LayerTest {
 protected:
  void SetUp() override {
    daemon.Start();
    NoteStateCommands(probe);
    StartNullDriver();
    probe = std::make_unique<Probe>(*gpu);
    view = OpenView();
  }

  // The notes of the part that ends the recording.
  std::vector<std::string> Play(const std::function<void(VkCommandBuffer)>& record) {
    null_driver::TakeExecuted();
    gpu->Run([&](VkCommandBuffer commands) {
      record(commands);
      vkCmdDraw(commands, 3, 1, 0, 0);
    });
    const std::vector<std::vector<std::string>> executed = null_driver::TakeExecuted();
    was_cut = executed.size() > 1;
    return executed.back();
  }

  void Upscale(VkCommandBuffer commands) const { EXPECT_EQ(view->Record(commands), D4R_LAYER_OK); }

  std::unique_ptr<Probe> probe;
  std::unique_ptr<View> view;
  bool was_cut = false;
};

class StyleTest : public StateTest, public testing::WithParamInterface<Style> {};

// Wine and the translators make several. One that is left half destroyed stays in the loader's lists.
TEST_F(StateTest, InstancesAreDestroyedInTheDriverToo) {
  const int before = null_driver::LiveInstances();
  for (int i = 0; i < 3; ++i) const Gpu other({.driver = Driver::kNull});
  EXPECT_EQ(null_driver::LiveInstances(), before);
  Play([&](VkCommandBuffer commands) { Upscale(commands); });
  EXPECT_TRUE(was_cut);
}

TEST_P(StyleTest, UpscalesLeaveRandomStateAsItWas) {
  VkQueryPool query = gpu->MakeQueries(VK_QUERY_TYPE_OCCLUSION, 1);
  for (uint32_t seed = 1; seed <= 120 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const bool in_place = seed % 3 == 0;
    const auto play = [&](bool upscale) {
      return StateAfter(Play([&](VkCommandBuffer commands) {
        ModernState state(*gpu, *probe, commands, seed, GetParam());
        if (in_place) vkCmdBeginQuery(commands, query, 0, 0);
        for (const uint32_t count : {seed, seed % 7}) {
          for (uint32_t i = 0; i < count; ++i) state.RecordOne();
          if (upscale) Upscale(commands);
        }
        if (in_place) vkCmdEndQuery(commands, query, 0);
      }));
    };
    const BoundState expected = play(false);
    BoundState found = play(true);
    EXPECT_FALSE(expected.empty());
    EXPECT_EQ(was_cut, !in_place);
    for (const auto& [slot, value] : expected) EXPECT_EQ(found[slot], value) << slot;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, StyleTest,
                         testing::Values(Style::kSets, Style::kDescriptorBuffers, Style::kHeaps,
                                         Style::kMixed));

TEST_F(StateTest, ReplayDoesNotGrowWithTheRecording) {
  const auto replayed = [&](int count) {
    return Play([&](VkCommandBuffer commands) {
             ModernState state(*gpu, *probe, commands, 1, Style::kDescriptorBuffers);
             for (int i = 0; i < count; ++i) state.RecordOne();
             Upscale(commands);
           })
        .size();
  };
  EXPECT_LT(replayed(16000), 2 * replayed(2000));
}

TEST_F(StateTest, ANewRecordingStartsWithNoState) {
  Play([](VkCommandBuffer commands) { vkCmdSetLineWidth(commands, 2); });
  EXPECT_THAT(Play([&](VkCommandBuffer commands) { Upscale(commands); }), Not(Contains("vkCmdSetLineWidth")));
}

TEST_F(StateTest, ActionsAreNotReplayed) {
  const std::vector<std::string> notes = Play([&](VkCommandBuffer commands) {
    vkCmdSetLineWidth(commands, 2);
    vkCmdSetEvent(commands, VK_NULL_HANDLE, VK_PIPELINE_STAGE_TRANSFER_BIT);
    D4R_FIND(*gpu, vkCmdSetCheckpointNV)(commands, nullptr);
    Upscale(commands);
  });
  EXPECT_THAT(notes, Contains("vkCmdSetLineWidth"));
  EXPECT_THAT(notes, Not(Contains("vkCmdSetEvent")));
  EXPECT_THAT(notes, Not(Contains("vkCmdSetCheckpointNV")));
  EXPECT_THAT(notes, Not(Contains("vkCmdSetBlendConstants")));
}

TEST_F(StateTest, AnUnknownStructPreventsTheCutOfThatRecording) {
  const VkBaseInStructure unknown = {static_cast<VkStructureType>(1999999000)};
  const VkDepthBiasInfoEXT bias = {VK_STRUCTURE_TYPE_DEPTH_BIAS_INFO_EXT, &unknown};
  Play([&](VkCommandBuffer commands) {
    D4R_FIND(*gpu, vkCmdSetDepthBias2EXT)(commands, &bias);
    Upscale(commands);
  });
  EXPECT_FALSE(was_cut);

  EXPECT_THAT(LogLines("scaled plainly"), SizeIs(1));

  Play([&](VkCommandBuffer commands) { Upscale(commands); });
  EXPECT_TRUE(was_cut);
}

TEST_F(StateTest, WhatIsBoundBesideAnUnknownStructIsRestored) {
  const VkBaseInStructure unknown = {static_cast<VkStructureType>(1999999000)};
  const uint32_t word = 7;
  const VkPushConstantsInfo constants = {VK_STRUCTURE_TYPE_PUSH_CONSTANTS_INFO,
                                         &unknown,
                                         probe->layouts[0].handle,
                                         Probe::kStages,
                                         0,
                                         sizeof word,
                                         &word};
  const VkDepthBiasInfoEXT bias = {VK_STRUCTURE_TYPE_DEPTH_BIAS_INFO_EXT, &unknown, 4, 5, 6};
  BoundState state = StateAfter(Play([&](VkCommandBuffer commands) {
    vkCmdSetDepthBias(commands, 1, 2, 3);
    D4R_FIND(*gpu, vkCmdSetDepthBias2EXT)(commands, &bias);
    D4R_FIND(*gpu, vkCmdPushConstants2KHR)(commands, &constants);
    Upscale(commands);
  }));
  EXPECT_EQ(state["laid/constants/1/0/"], "=7/");
  EXPECT_THAT(state["bias/"], HasSubstr("4/5/6/"));
}

// Secondary buffers that inherit the heaps leave them bound.
TEST_F(StateTest, AHeapOutlastsSecondaryBuffers) {
  const VkBindHeapInfoEXT heap = {VK_STRUCTURE_TYPE_BIND_HEAP_INFO_EXT, nullptr, {4096, 256}};
  VkCommandBuffer secondary = gpu->MakeCommands(VK_NULL_HANDLE, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  BoundState state = StateAfter(Play([&](VkCommandBuffer commands) {
    D4R_FIND(*gpu, vkCmdBindResourceHeapEXT)(commands, &heap);
    vkCmdExecuteCommands(commands, 1, &secondary);
    Upscale(commands);
  }));
  EXPECT_THAT(state["heap/r/"], HasSubstr("4096/256/"));
}

TEST_F(StateTest, AnUnknownCommandPreventsEveryCut) {
  const auto unknown =
      reinterpret_cast<void (*)(VkCommandBuffer)>(vkGetDeviceProcAddr(gpu->device(), "vkCmdOfTomorrowEXT"));
  ASSERT_NE(unknown, nullptr);
  EXPECT_THAT(Play([&](VkCommandBuffer commands) {
                Upscale(commands);
                unknown(commands);
              }),
              Contains("vkCmdOfTomorrowEXT"));
  EXPECT_FALSE(was_cut);
  EXPECT_THAT(LogLines("vkCmdOfTomorrowEXT"), SizeIs(1));
  EXPECT_THAT(LogLines("scaled plainly"), SizeIs(1));

  View later(*gpu, {.needs_daemon = true});
  EXPECT_EQ(later.Open(), D4R_LAYER_UNFIT_DEVICE);
}

TEST_F(StateTest, AnUnknownQueueFunctionPreventsEveryCut) {
  ASSERT_NE(vkGetDeviceProcAddr(gpu->device(), "vkQueueOfTomorrowEXT"), nullptr);
  Play([&](VkCommandBuffer commands) { Upscale(commands); });
  EXPECT_FALSE(was_cut);
}

TEST_F(StateTest, AskingForACommandThatTheDriverLacksChangesNothing) {
  null_driver::Provide("vkCmdOfTomorrowEXT", nullptr);
  EXPECT_EQ(vkGetDeviceProcAddr(gpu->device(), "vkCmdOfTomorrowEXT"), nullptr);
  EXPECT_EQ(vkGetDeviceProcAddr(gpu->device(), "vkCmdPushConstants2"), nullptr);
  Play([&](VkCommandBuffer commands) { Upscale(commands); });
  EXPECT_TRUE(was_cut);
}

}  // namespace
}  // namespace d4r::layer_test
