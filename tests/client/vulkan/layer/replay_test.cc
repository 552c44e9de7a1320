// Random bound state around upscales gives the results that it gives without them, on lavapipe.
#include <set>

#include "tests/client/vulkan/layer/random_scene.h"
#include "tests/client/vulkan/layer/shot.h"

namespace d4r::layer_test {
namespace {

constexpr uint32_t kSeeds = 200;
constexpr int kSteps = 24;

class ReplayTest : public LayerTest {
 protected:
  void SetUp() override {
    daemon.Start({"--gpu"});
    StartLavapipe({VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME});
    probe = std::make_unique<Probe>(*gpu);
    pictures = gpu->MakeBuffer((kSteps + 1) * RandomScene::kPictureBytes, 0);
  }

  // What the scene's draws and dispatches leave. `upscale` is called before each step in `places`.
  std::vector<uint8_t> Play(uint32_t seed, const std::multiset<int>& places,
                            const std::function<void(VkCommandBuffer)>& upscale) const {
    std::ranges::fill(pictures.bytes, 0);
    std::ranges::fill(probe->results.bytes, 0);
    gpu->Run([&](VkCommandBuffer commands) {
      RandomScene scene(*gpu, *probe, pictures, commands, seed);
      for (int step = 0; step <= kSteps; ++step) {
        for (size_t i = 0; i < places.count(step); ++i) upscale(commands);
        if (step < kSteps) scene.Step();
      }
      scene.Draw();
      scene.Dispatch();
    });
    std::vector<uint8_t> results(pictures.bytes.begin(), pictures.bytes.end());
    results.insert(results.end(), probe->results.bytes.begin(), probe->results.bytes.end());
    return results;
  }

  std::string Describe(size_t byte) const {
    return byte < pictures.bytes.size() ? "draw " + std::to_string(byte / RandomScene::kPictureBytes)
                                        : "dispatch " + std::to_string((byte - pictures.bytes.size()) / 4);
  }

  std::unique_ptr<Probe> probe;
  Buffer pictures;
};

TEST_F(ReplayTest, UpscalesLeaveRandomStateAsItWas) {
  std::vector<std::unique_ptr<View>> views;
  for (const Route route : {Route::kVulkan, Route::kWineD3d12, Route::kProtonD3d12}) {
    views.push_back(OpenView({.route = route}));
  }
  std::vector<int> histories(views.size());
  // Under an open query the layer cannot cut, and restores the state in place.
  const std::unique_ptr<View> uncut = OpenView();
  VkQueryPool query = gpu->MakeQueries(VK_QUERY_TYPE_OCCLUSION, 1);

  std::set<std::vector<uint8_t>> distinct;
  for (uint32_t seed = 1; seed <= kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const size_t objects = gpu->objects();
    std::mt19937 random(~seed);
    std::multiset<int> places;
    while (places.size() < seed % 4) places.insert(random() % (kSteps + 1));

    std::vector<std::pair<Shot, int>> shots;  // with the history; 0: scaled plainly
    const auto upscale = [&](VkCommandBuffer commands) {
      const size_t way = random() % (views.size() + 1);
      if (way < views.size()) {
        shots.emplace_back(Shot(*gpu, *views[way], random() % 500), ++histories[way]).first.Record(commands);
        return;
      }
      vkCmdResetQueryPool(commands, query, 0, 1);
      vkCmdBeginQuery(commands, query, 0, 0);
      shots.emplace_back(Shot(*gpu, *uncut, random() % 500), 0).first.Record(commands);
      vkCmdEndQuery(commands, query, 0);
    };
    const std::vector<uint8_t> expected = Play(seed, {}, upscale);
    const std::vector<uint8_t> found = Play(seed, places, upscale);
    EXPECT_TRUE(found == expected) << Describe(std::ranges::mismatch(found, expected).in1 - found.begin())
                                   << " differs, with upscales before the steps "
                                   << testing::PrintToString(places);
    for (const auto& [shot, history] : shots)
      EXPECT_TRUE(history > 0 ? shot.IsNeural(history) : shot.IsScaledPlainly());
    EXPECT_TRUE(distinct.insert(expected).second);
    gpu->ReleaseSince(objects);
  }
}

}  // namespace
}  // namespace d4r::layer_test
