// Views and recordings through their lives, on lavapipe.
#include <unistd.h>

#include <csignal>
#include <thread>

#include "tests/client/vulkan/layer/fixture.h"
#include "tests/client/vulkan/layer/shot.h"

namespace d4r::layer_test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr Route kRoutes[] = {Route::kVulkan, Route::kWineD3d12, Route::kProtonD3d12};

class ViewTest : public LayerTest {
 protected:
  void SetUp() override {
    daemon.Start({"--gpu"});
    VkPhysicalDeviceConditionalRenderingFeaturesEXT conditional = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT, nullptr, VK_TRUE};
    StartLavapipe({VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME}, &conditional);
  }

  Shot Play(View& view, int seed) const {
    const Shot shot(*gpu, view, seed);
    gpu->Run([&](VkCommandBuffer commands) { shot.Record(commands); });
    return shot;
  }

  VkCommandBuffer Recording(const Shot& shot, VkCommandPool pool = VK_NULL_HANDLE) const {
    VkCommandBuffer commands = gpu->MakeCommands(pool);
    Begin(commands);
    shot.Record(commands);
    End(commands);
    return commands;
  }

  // Twice, so that a line for each frame would show. The next ordinary frame is neural.
  void ExpectRefusal(const std::string& cause,
                     const std::function<void(VkCommandBuffer, const Shot&)>& record) {
    const std::unique_ptr<View> view = OpenView();
    for (int seed = 0; seed < 2; ++seed) {
      const Shot shot(*gpu, *view, seed);
      gpu->Run([&](VkCommandBuffer commands) { record(commands, shot); });
      EXPECT_TRUE(shot.IsScaledPlainly());
    }
    EXPECT_THAT(LogLines("d4r: frames are scaled plainly: "), ElementsAre(HasSubstr(cause)));
    EXPECT_TRUE(Play(*view, 2).IsNeural(1));
  }
};

TEST_F(ViewTest, EachRouteGivesThisFramesPicture) {
  for (const char* memory : {"", "host"}) {
    setenv("D4R_NGX_MEMORY", memory, 1);
    DestroyDevice();
    StartLavapipe();
    for (const Route route : kRoutes) {
      const std::unique_ptr<View> view = OpenView({.route = route});
      for (int frame = 1; frame <= 3; ++frame) EXPECT_TRUE(Play(*view, frame).IsNeural(frame));
    }
    EXPECT_EQ(LogLines("copied through the host").empty(), *memory == '\0');
  }
  EXPECT_THAT(LogLines("scaled plainly"), IsEmpty());
}

TEST_F(ViewTest, ManyFramesOfTwoViewsAreInOneRecording) {
  const std::unique_ptr<View> views[] = {OpenView(), OpenView({.render = {10, 10}, .output = {30, 30}})};
  std::vector<Shot> shots;
  shots.reserve(24);
  for (int i = 0; i < 24; ++i) shots.emplace_back(*gpu, *views[i % 2], i);
  gpu->Run([&](VkCommandBuffer commands) {
    for (const Shot& shot : shots) shot.Record(commands);
  });
  for (int i = 0; i < 24; ++i) EXPECT_TRUE(shots[i].IsNeural(1 + i / 2));
}

TEST_F(ViewTest, ThreadsRecordAndSubmitTheirOwnViews) {
  std::vector<std::unique_ptr<View>> views;
  for (const Route route : kRoutes) views.push_back(OpenView({.route = route}));
  std::mutex queue;
  std::vector<std::jthread> threads;
  threads.reserve(views.size());
  for (int thread = 0; thread < std::ssize(views); ++thread) {
    threads.emplace_back([&, thread] {
      VkCommandPool pool = gpu->MakePool();
      VkFence fence = gpu->MakeFence();
      Shot shot(*gpu, *views[thread], 0);
      for (int frame = 1; frame <= 20; ++frame) {
        shot.Redraw(100 * thread + frame);
        VkCommandBuffer commands = Recording(shot, pool);
        {
          const std::lock_guard lock(queue);
          gpu->Submit(commands, fence);
        }
        gpu->Await(fence);
        vkFreeCommandBuffers(gpu->device(), pool, 1, &commands);
        EXPECT_TRUE(shot.IsNeural(frame));
      }
    });
  }
}

TEST_F(ViewTest, ARecordingIsUpscaledEachTimeThatItIsSubmitted) {
  const std::unique_ptr<View> view = OpenView();
  Shot often(*gpu, *view, 0);
  const Shot never(*gpu, *view, 9);
  VkCommandBuffer commands = Recording(often);
  Recording(never);
  for (int frame = 1; frame <= 3; ++frame) {
    often.Redraw(frame);
    gpu->Run(commands);
    EXPECT_TRUE(often.IsNeural(frame));
  }
  EXPECT_TRUE(Play(*view, 4).IsNeural(4));
}

TEST_F(ViewTest, ACameraCutInADroppedRecordingPassesToTheNextFrame) {
  const std::unique_ptr<View> view = OpenView();
  EXPECT_TRUE(Play(*view, 0).IsNeural(1));
  view->call.frame.flags = D4R_RING_RESET;
  Recording(Shot(*gpu, *view, 1));
  view->call.frame.flags = 0;
  EXPECT_TRUE(Play(*view, 2).IsNeural(1));
  EXPECT_TRUE(Play(*view, 3).IsNeural(2));
}

// After quick frames, the daemon is given the next ahead of its inputs.
TEST_F(ViewTest, TheDaemonWaitsForASlowFirstPart) {
  // The validation layer 1.3.239 loses track of a timeline that the host signals during a wait.
  DestroyDevice();
  gpu = std::make_unique<Gpu>(GpuOptions{.driver = Driver::kLavapipe});
  const std::unique_ptr<View> view = OpenView();
  VkSemaphore gate = gpu->MakeSemaphore(VK_SEMAPHORE_TYPE_TIMELINE);
  Shot shot(*gpu, *view, 0);
  VkCommandBuffer commands = Recording(shot);
  for (uint64_t round = 1; round <= 5; ++round) {
    for (int quick = 0; quick < 2; ++quick) gpu->Run(commands);
    shot.Redraw(round);
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkTimelineSemaphoreSubmitInfo value = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 1,
                                                 &round};
    const VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, &value, 1, &gate, &stage, 1, &commands};
    Check(vkQueueSubmit(gpu->queue(), 1, &batch, VK_NULL_HANDLE));
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    const VkSemaphoreSignalInfo open = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, gate, round};
    Check(vkSignalSemaphore(gpu->device(), &open));
    Check(vkQueueWaitIdle(gpu->queue()));
    EXPECT_TRUE(shot.IsNeural(3 * round));
  }
}

TEST_F(ViewTest, RecordingsRunInAnotherOrderAndAllAtOnce) {
  const std::unique_ptr<View> view = OpenView();
  const Shot shots[] = {{*gpu, *view, 0}, {*gpu, *view, 1}, {*gpu, *view, 2}};
  const VkCommandBuffer recordings[] = {Recording(shots[0]), Recording(shots[1]), Recording(shots[2])};
  for (const int i : {2, 1, 0}) gpu->Submit(recordings[i]);
  Check(vkQueueWaitIdle(gpu->queue()));
  for (const int i : {2, 1, 0}) EXPECT_TRUE(shots[i].IsNeural(3 - i));
}

TEST_F(ViewTest, ARecordingThatOutlivesItsViewIsScaledPlainly) {
  const std::unique_ptr<View> view = OpenView();
  Shot shot(*gpu, *view, 0);
  VkCommandBuffer commands = Recording(shot);
  gpu->Run(commands);
  EXPECT_EQ(view->Close(), D4R_LAYER_OK);
  shot.Redraw(1);
  gpu->Run(commands);
  EXPECT_TRUE(shot.IsScaledPlainly());
  gpu->Run([&](VkCommandBuffer later) { EXPECT_EQ(view->Record(later), D4R_LAYER_BAD_ARGUMENT); });
}

TEST_F(ViewTest, ResetsDropTheCut) {
  const std::unique_ptr<View> view = OpenView();
  VkCommandPool pool = gpu->MakePool();
  const Shot shot(*gpu, *view, 0);
  const std::function<void(VkCommandBuffer)> resets[] = {
      [](VkCommandBuffer commands) { End(commands); },
      [](VkCommandBuffer commands) { Check(vkResetCommandBuffer(commands, 0)); },
      [&](VkCommandBuffer) { Check(vkResetCommandPool(gpu->device(), pool, 0)); }};
  int history = 0;
  for (const auto& reset : resets) {
    VkCommandBuffer commands = gpu->MakeCommands(pool);
    Begin(commands);
    shot.Record(commands);
    reset(commands);
    Begin(commands);
    End(commands);
    gpu->Run(commands);
    Begin(commands);
    shot.Record(commands);
    End(commands);
    gpu->Run(commands);
    EXPECT_TRUE(shot.IsNeural(++history));
  }
}

TEST_F(ViewTest, TheDeviceIsDestroyedWithAViewOpen) {
  View view(*gpu, {.engine = "Nearest"});
  view.call.verb = D4R_LAYER_OPEN;
  d4r_vulkan_transport transport;
  d4r_vulkan_transport_init(&transport, gpu->device(), reinterpret_cast<void*>(vkGetDeviceProcAddr));
  ASSERT_EQ(d4r_vulkan_transport_call(&transport, nullptr, &view.call), D4R_LAYER_OK);
  EXPECT_TRUE(Play(view, 0).IsNeural(1));
  DestroyDevice();
  EXPECT_TRUE(Eventually([&] { return daemon.Metric("d4r_clients") == 0; }));
}

TEST_F(ViewTest, NothingLeaksOverManyViews) {
  const auto cycle = [&](int round) {
    const size_t objects = gpu->objects();
    std::unique_ptr<View> view = OpenView({.route = kRoutes[round % 3]});
    const Shot shot(*gpu, *view, round);
    gpu->Run(Recording(shot, gpu->MakePool()));
    EXPECT_TRUE(shot.IsNeural(1));
    view.reset();
    gpu->ReleaseSince(objects);
  };
  const auto held = [] {
    return std::array{
        CountDescriptors(getpid()), CountSharedMappings(getpid()),
        static_cast<size_t>(std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}))};
  };
  cycle(0);
  const auto before = held();
  for (int round = 1; round < 30; ++round) cycle(round);
  EXPECT_TRUE(Eventually([&] { return held() == before; }))
      << testing::PrintToString(std::pair(before, held()));
  EXPECT_TRUE(
      Eventually([&] { return daemon.Metric("d4r_views") == 0 && daemon.Metric("d4r_buffers") == 0; }));
}

TEST_F(ViewTest, AnOpenQueryRefusesTheCut) {
  VkQueryPool query = gpu->MakeQueries(VK_QUERY_TYPE_OCCLUSION, 1);
  ExpectRefusal("query", [&](VkCommandBuffer commands, const Shot& shot) {
    vkCmdResetQueryPool(commands, query, 0, 1);
    vkCmdBeginQuery(commands, query, 0, 0);
    shot.Record(commands);
    vkCmdEndQuery(commands, query, 0);
  });
}

TEST_F(ViewTest, ConditionalRenderingRefusesTheCut) {
  const Buffer condition = gpu->MakeBuffer(4, VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT);
  std::ranges::fill(condition.bytes, 1);
  const VkConditionalRenderingBeginInfoEXT info = {VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT,
                                                   nullptr, condition.handle};
  ExpectRefusal("predication", [&](VkCommandBuffer commands, const Shot& shot) {
    D4R_FIND(*gpu, vkCmdBeginConditionalRenderingEXT)(commands, &info);
    shot.Record(commands);
    D4R_FIND(*gpu, vkCmdEndConditionalRenderingEXT)(commands);
  });
}

TEST_F(ViewTest, ASecondaryBufferRefusesTheCut) {
  ExpectRefusal("secondary", [&](VkCommandBuffer commands, const Shot& shot) {
    VkCommandBuffer secondary = gpu->MakeCommands(VK_NULL_HANDLE, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    Begin(secondary);
    shot.Record(secondary);
    End(secondary);
    vkCmdExecuteCommands(commands, 1, &secondary);
  });
}

TEST_F(ViewTest, AHaltedDaemonCostsItsPicturesOnly) {
  setenv("D4R_FRAME_TIMEOUT_MS", "200", 1);
  const std::unique_ptr<View> view = OpenView();
  daemon.Halt();
  for (int seed = 0; seed < 3; ++seed) EXPECT_TRUE(Play(*view, seed).IsScaledPlainly());
  EXPECT_THAT(LogLines("scaled plainly"), SizeIs(1));
  daemon.Signal(SIGCONT);
  EXPECT_TRUE(Eventually([&] { return Play(*view, 3).IsNeural(1); }));
}

TEST_F(ViewTest, WithoutADaemonOnlyAGameThatHasNothingBetterIsServed) {
  daemon.Kill();
  EXPECT_EQ(View(*gpu, {.needs_daemon = true}).Open(), D4R_LAYER_NO_DAEMON);
  const std::unique_ptr<View> view = OpenView();
  EXPECT_TRUE(Play(*view, 0).IsScaledPlainly());
  daemon.Start({"--gpu"});
  EXPECT_TRUE(Eventually([&] { return Play(*view, 1).IsNeural(1); }));
}

TEST_F(ViewTest, BadImagesAreNamedAndNothingIsWritten) {
  constexpr VkFormat kFloats = VK_FORMAT_R32G32B32A32_SFLOAT;
  constexpr VkImageUsageFlags kSampled = VK_IMAGE_USAGE_SAMPLED_BIT;
  constexpr VkImageUsageFlags kStorage = VK_IMAGE_USAGE_STORAGE_BIT;
  const struct {
    int role;
    VkFormat format;
    VkExtent2D size;
    VkImageUsageFlags usage;
    d4r_layer_status status;
  } cases[] = {{D4R_RING_COLOR, kFloats, {16, 8}, kStorage, D4R_LAYER_BAD_USAGE},
               {D4R_RING_OUTPUT, kFloats, {32, 16}, kSampled, D4R_LAYER_BAD_USAGE},
               {D4R_RING_COLOR, VK_FORMAT_R8G8B8A8_UINT, {16, 8}, kSampled, D4R_LAYER_BAD_FORMAT},
               {D4R_RING_MOTION, VK_FORMAT_R32_SFLOAT, {16, 8}, kSampled, D4R_LAYER_BAD_FORMAT},
               {D4R_RING_DEPTH, VK_FORMAT_R32_SFLOAT, {15, 8}, kSampled, D4R_LAYER_BAD_ARGUMENT},
               {D4R_RING_OUTPUT, kFloats, {32, 15}, kStorage, D4R_LAYER_BAD_ARGUMENT}};
  for (const Route route : kRoutes) {
    const std::unique_ptr<View> view = OpenView({.route = route});
    const Shot shot(*gpu, *view, 0);
    for (const auto& bad : cases) {
      SCOPED_TRACE("case " + std::to_string(&bad - cases));
      const Image good = view->image(bad.role);
      const Image image = gpu->MakeImage(bad.format, bad.size, bad.usage, VK_IMAGE_LAYOUT_GENERAL);
      gpu->Run([&](VkCommandBuffer commands) {
        shot.RecordUpload(commands);
        view->Use(bad.role, image);
        EXPECT_EQ(view->Record(commands), bad.status);
        view->Use(bad.role, good);
        shot.RecordDownload(commands);
      });
      EXPECT_EQ(view->call.outcome.role, bad.role);
      EXPECT_STRNE(view->call.outcome.message, "");
      EXPECT_TRUE(shot.IsBlack());
    }
    EXPECT_TRUE(Play(*view, 1).IsNeural(1));
  }
}

TEST_F(ViewTest, BadCallsAreAnswered) {
  const std::unique_ptr<View> view = OpenView();
  const d4r_layer_call good = view->call;
  const std::pair<std::function<void(d4r_layer_call&)>, int> cases[] = {
      {[](d4r_layer_call& call) { call.view += 1000; }, -1},
      {[](d4r_layer_call& call) { call.frame.render_width = 0; }, -1},
      {[](d4r_layer_call& call) { call.frame.images[D4R_RING_COLOR].buffer = 0; }, D4R_RING_COLOR},
      {[](d4r_layer_call& call) { call.frame.images[D4R_RING_MOTION].buffer = 8; }, D4R_RING_MOTION},
      {[](d4r_layer_call& call) { call.frame.images[D4R_RING_COLOR].x = UINT32_MAX; }, D4R_RING_COLOR},
      {[](d4r_layer_call& call) { call.images[D4R_RING_COLOR].mip = 1; }, D4R_RING_COLOR},
      {[](d4r_layer_call& call) { call.images[D4R_RING_OUTPUT].layer = 1; }, D4R_RING_OUTPUT}};
  for (const auto& [spoil, role] : cases) {
    spoil(view->call);
    gpu->Run([&](VkCommandBuffer commands) { EXPECT_EQ(view->Record(commands), D4R_LAYER_BAD_ARGUMENT); });
    EXPECT_EQ(view->call.outcome.role, role) << view->call.outcome.message;
    view->call = good;
  }
  View huge(*gpu, {});
  huge.call.desc.output_width = 100000;
  EXPECT_EQ(huge.Open(), D4R_LAYER_BAD_ARGUMENT);
}

TEST_F(ViewTest, CopiesThatOnlyLookLikeAMarkerAreMade) {
  const Buffer from = gpu->MakeBuffer(D4R_MARKER_MAX_BYTES, 0);
  const Buffer to = gpu->MakeBuffer(size_t{D4R_MARKER_COPIES} * D4R_MARKER_MAX_BYTES, 0);
  std::ranges::fill(from.bytes, 1);
  const d4r_layer_call no_magic = {.verb = D4R_LAYER_OPEN};
  for (const uint64_t address :
       {uint64_t{0}, uint64_t{0x1008}, UINT64_MAX, reinterpret_cast<uint64_t>(&no_magic)}) {
    std::ranges::fill(to.bytes, 0);
    size_t bytes = 0;
    gpu->Run([&](VkCommandBuffer commands) {
      for (uint32_t i = 0; i < D4R_MARKER_COPIES; ++i) {
        const VkBufferCopy region = {0, bytes, d4r_marker_bytes(i, address)};
        vkCmdCopyBuffer(commands, from.handle, to.handle, 1, &region);
        bytes += region.size;
      }
      Barrier(commands);
    });
    EXPECT_EQ(std::ranges::count(to.bytes, 1), bytes);
  }
  EXPECT_EQ(no_magic.outcome.status, D4R_LAYER_ABSENT);
}

// After each, the game's own copies of images are made, and a whole marker works.
TEST_F(ViewTest, AMarkerThatIsCutShortIsForgotten) {
  const std::unique_ptr<View> view = OpenView({.route = Route::kProtonD3d12});
  const Buffer games = gpu->MakeBuffer(8, 0);
  for (uint32_t copies = 1; copies <= D4R_MARKER_COPIES; ++copies) {
    SCOPED_TRACE(std::to_string(copies) + " copies");
    const Shot shot(*gpu, *view, copies);
    gpu->Run([&](VkCommandBuffer commands) { view->Spell(commands, D4R_LAYER_RECORD, copies); });
    gpu->Run([&](VkCommandBuffer commands) {
      view->Spell(commands, D4R_LAYER_RECORD, copies);
      const VkBufferCopy region = {0, 4, 4};
      vkCmdCopyBuffer(commands, games.handle, games.handle, 1, &region);
      Barrier(commands);
      shot.Record(commands);
    });
    EXPECT_TRUE(shot.IsNeural(copies));
  }
}

}  // namespace
}  // namespace d4r::layer_test
