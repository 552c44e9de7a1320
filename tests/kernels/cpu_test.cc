// What the CPU back end promises beyond conformance: its thread pool, and results that do not depend on it.
#include <atomic>
#include <barrier>
#include <limits>
#include <set>

#include "kernels/backends/cpu/cpu_device.h"
#include "kernels/backends/cpu/thread_pool.h"
#include "tests/kernels/conformance.h"

namespace d4r::test {
namespace {

using enum Attention;
using enum PixelFormat;

TEST(ThreadPoolTest, RunsEachIndexOnceAndNoThreadTwiceAtOnce) {
  for (const int threads : {1, 4}) {
    cpu::ThreadPool pool(threads);
    ASSERT_EQ(pool.size(), threads);
    std::vector<std::atomic<bool>> busy(threads);
    for (int count = 0; count < 300; ++count) {
      std::vector<int> runs(count);
      pool.ForEach(count, [&](int index, int thread) {
        EXPECT_FALSE(busy.at(thread).exchange(true));
        ++runs.at(index);
        busy[thread] = false;
      });
      ASSERT_EQ(runs, std::vector(count, 1));
    }
  }
}

TEST(ThreadPoolTest, EveryThreadJoinsEveryLoop) {
  cpu::ThreadPool pool(3);
  std::barrier meeting(3);
  for (int loop = 0; loop < 20; ++loop) {
    std::vector<int> threads(3);
    pool.ForEach(3, [&](int index, int thread) {
      threads[index] = thread;
      meeting.arrive_and_wait();
    });
    EXPECT_EQ(std::set(threads.begin(), threads.end()), (std::set{0, 1, 2}));
  }
}

#if defined(__x86_64__)
TEST(ThreadPoolTest, FlushesDenormalsOnlyInTasks) {
  const auto flushes = [] {
    const volatile float smallest = std::numeric_limits<float>::min();
    const volatile float half = smallest / 2;
    return half == 0;
  };
  cpu::ThreadPool pool(2);
  std::barrier meeting(2);
  pool.ForEach(2, [&](int /*index*/, int /*thread*/) {
    EXPECT_TRUE(flushes());
    meeting.arrive_and_wait();
  });
  EXPECT_FALSE(flushes());
}
#endif

TEST(CpuDeviceTest, NamesItselfAndTakesTheTargetAskedFor) {
  const auto device = MakeCpuDevice(0);
  EXPECT_EQ(device->info().backend, "cpu");
  EXPECT_FALSE(device->info().name.empty());
  EXPECT_EQ(device->info().target, CpuTargets().front());
  for (const std::string& target : CpuTargets()) EXPECT_EQ(MakeCpuDevice(1, target)->info().target, target);
}

TEST(CpuDeviceTest, RefusesWidthsThatAreNotMultiplesOf32) {
  const auto device = MakeCpuDevice(1);
  const auto stream = Check(device->CreateStream());
  for (const SwinShape& shape : {SwinShape{48, 2, kPosition, 0, 0},
                                 {64, 2, kQueryKey, 16, 0},
                                 {64, 2, kQueryKey, 0, 40},
                                 {32, 0, kPosition, 0, 0}}) {
    EXPECT_TRUE(absl::IsUnimplemented(device->PackWeights({SwinWeights(shape)}).status()));
    EXPECT_TRUE(absl::IsUnimplemented(stream->Run({SwinOp{.grid = {1, 1}, .shape = shape}})));
  }
}

TEST(CpuDeviceTest, RefusesOnePassWhoseSamplesWouldNotFitAStrip) {
  const auto device = MakeCpuDevice(1);
  const auto stream = Check(device->CreateStream());
  for (const Sampling& sampling :
       {MakeSampling({9, 8}, {8, 8}, 0, 0), MakeSampling({8, 8}, {8, 8}, 0, -1.5F)})
    EXPECT_TRUE(absl::IsUnimplemented(stream->Run({OnePassOp{.sampling = sampling}})));
}

class CpuTargetTest : public ConformanceTest {
 protected:
  using Bytes = std::vector<uint8_t>;

  static constexpr Extent kRender = {83, 47};
  static constexpr Extent kOutput = {141, 79};
  static constexpr SwinShape kBlock = {64, 2, kQueryKey, kTokenChannels, kTokenChannels};

  HostImage RandomImage(PixelFormat format, float low, float high) {
    std::vector<Float4> pixels(kRender.width * kRender.height);
    for (Float4& pixel : pixels)
      pixel = {Uniform(low, high), Uniform(low, high), Uniform(low, high), Uniform(0, 1)};
    return {pixels, kRender, format};
  }

  // Three frames through every op. Each plane starts full of `fill`. Returns the last picture.
  HostImage RunFrames(const HostImage& color, int threads, uint8_t fill) const {
    const auto device = MakeCpuDevice(threads, device_->info().target);
    const auto front = Check(device->PackWeights(front_));
    const auto block = Check(device->PackWeights(block_));
    const auto back = Check(device->PackWeights(back_));
    std::vector<Bytes> planes;
    const auto plane = [&] {
      return AddressOf(planes.emplace_back(16 * kOutput.width * kOutput.height, fill).data());
    };
    const DeviceAddress state = plane();
    const DeviceAddress samples = plane();
    const DeviceAddress vectors = plane();
    const DeviceAddress tokens = plane();
    const DeviceAddress repaired = plane();
    const DeviceAddress alpha[] = {plane(), plane()};
    const HistoryPlanes history = {plane(), plane()};
    const HistoryPlanes warped = {plane(), plane()};
    HostImage output(kOutput, kRgba16F, 0, fill);
    const auto image = [](const HostImage& pixels) { return pixels.At(AddressOf(pixels.bytes.data())); };

    const auto stream = Check(device->CreateStream());
    for (int frame = 0; frame < 3; ++frame) {
      const uint32_t reset = frame == 0 ? 1 : 0;
      const Sampling sampling = MakeSampling(kRender, kOutput, 0.3F * frame - 0.4F, 0.2F);
      const Extent coarser = {CeilDiv(sampling.tokens.width, 2), CeilDiv(sampling.tokens.height, 2)};
      const Op ops[] = {
          {ExposureOp{image(color), {}, state, kRender, 0, 1, 1, 1, reset}},
          {IngestOp{image(color), image(depth_), image(motion_), state, samples, vectors, kRender, kRender, 1,
                    1, 0, 0, 1, 1}},
          {AlphaOp{image(color), vectors, alpha[frame % 2], alpha[1 - frame % 2], sampling, reset, samples}},
          {FrontOp{front->address(), state, samples, vectors, history, warped, tokens, sampling, reset}},
          {SwinOp{block->address(), 0, tokens, coarser, sampling.tokens, 4, kBlock}},
          {BackOp{back->address(), state, samples, warped, tokens, alpha[1 - frame % 2], history,
                  image(output), repaired, sampling, 1}}};
      for (const Op& op : ops) Check(stream->Run(op));
    }
    Check(stream->Synchronize());
    return output;
  }

 private:
  const Network front_ = RandomNetwork({FrontWeights()});
  const Network block_ = RandomNetwork({SwinWeights(kBlock)});
  const Network back_ = RandomNetwork({BackWeights()});
  const HostImage depth_ = RandomImage(kR32F, 0, 1);
  const HostImage motion_ = RandomImage(kRg16F, -5, 5);
};

TEST_P(CpuTargetTest, SameBytesWhateverTheThreadsAndOldContents) {
  const HostImage color = RandomImage(kRgba16F, 0, 3);
  EXPECT_TRUE(RunFrames(color, 1, 0).bytes == RunFrames(color, 3, 0xff).bytes);
}

TEST_P(CpuTargetTest, FlatGreyStaysFlat) {
  const HostImage grey(std::vector(kRender.width * kRender.height, Float4{0.18F, 0.18F, 0.18F, 1}), kRender,
                       kRgba16F);
  const std::vector<Float4> pixels = RunFrames(grey, 2, 0xff).Pixels();
  EXPECT_NEAR(pixels[0].x, 0.18F, 5e-4F);
  EXPECT_TRUE(std::ranges::all_of(pixels, [flat = pixels[0].x](const Float4& pixel) {
    return pixel.x == flat && pixel.y == flat && pixel.z == flat;
  }));
}

TEST_P(CpuTargetTest, RunsBlocksThatNoEngineHas) {
  constexpr Extent kGrid = {9, 3};
  constexpr Extent kFiner = {18, 5};
  for (const SwinShape& shape :
       {SwinShape{32, 1, kQueryKey, 224, 0}, {32, 3, kPosition, 0, 96}, {192, 5, kPosition, 0, 0}}) {
    SCOPED_TRACE(testing::Message() << shape.heads << " heads");
    const Network network = RandomNetwork({SwinWeights(shape)});
    const auto draw = [&](int /*index*/) { return Uniform(-1.7F, 1.7F); };
    SetHalves("finer", kFiner.width * kFiner.height * std::max({shape.merge_from, shape.expand_to, 1}), draw);
    SetHalves("tokens", kGrid.width * kGrid.height * shape.channels, draw);
    RunOnBoth(
        [&](Addresses& at) {
          return Op{SwinOp{at["weights"], at["tokens"], at["finer"], kGrid, kFiner, 2, shape}};
        },
        &network);
    ExpectHalvesNear(shape.expand_to != 0 ? "finer" : "tokens", {1e-4F, 1e-3F});
  }
}

// The widest windows, and jitters that leave samples at an edge to no quad.
TEST_P(CpuTargetTest, StripsOfOnePassMeetWithEveryOption) {
  const Network network = RandomNetwork({OnePassWeights()});
  const int pixels = kRender.width * kRender.height;
  const int quads = pixels / 3;  // enough for whole tokens
  const HostImage color = RandomImage(kRgba16F, 0, 1);
  const HostImage depth(std::vector(pixels, Float4{0.25F}), kRender, kR32F);
  const HostImage motion(std::vector(pixels, Float4{1.25F, -0.5F}), kRender, kRg16F);
  const HostImage mask = RandomImage(kR16F, -30, 1);
  std::vector<Repeats> repeats(RepeatGrid(kRender).width * RepeatGrid(kRender).height);
  for (Repeats& square : repeats) square = Uniform(0, 1) < 0.5F ? Repeats{7, 0, 1} : Repeats{7, 32, 0};
  Set("color", color.bytes);
  Set("depth", depth.bytes);
  Set("motion", motion.bytes);
  Set("mask", mask.bytes);
  Set("repeats", repeats);
  Set("state", std::vector{FrameState{1, 1, 1}});
  Set("repaired", std::vector{0U});
  SetHalves("previous", 16 * quads, [&](int /*index*/) { return Uniform(0.1F, 1); });
  SetHalves("history", 16 * quads, [](int /*index*/) { return -1; });
  SetHalves("memory", 4 * quads, [](int /*index*/) { return -2; });
  Poison("alpha", 2 * pixels);
  Poison("marks", pixels);
  for (const float jitter : {-1.F, 1.F}) {
    SCOPED_TRACE(jitter);
    RunOnBoth(
        [&](Addresses& at) {
          return Op{OnePassOp{.weights = at["weights"],
                              .state = at["state"],
                              .repaired_frames = at["repaired"],
                              .color = color.At(at["color"]),
                              .depth = depth.At(at["depth"]),
                              .motion = motion.At(at["motion"]),
                              .previous = {at["previous"], at["previous"]},
                              .history = {at["history"], at["memory"]},
                              .sampling = MakeSampling(kRender, kRender, jitter, jitter),
                              .motion_size = kRender,
                              .motion_scale_x = 1,
                              .motion_scale_y = 1,
                              .memory_scale = 1,
                              .limit = 0.8F,
                              .previous_alpha = at["previous"],
                              .alpha = at["alpha"],
                              .repeats = at["repeats"],
                              .mask = mask.At(at["mask"]),
                              .marks = at["marks"]}};
        },
        &network);
    ExpectHalvesNear("history", {4e-3F, 4e-3F});
    ExpectHalvesNear("memory", {2e-3F, 0});
    ExpectHalvesNear("alpha", {1e-3F, 0});
    ExpectSameBytes("marks");
  }
}

TEST_P(CpuTargetTest, UpscalesAlphaOfEachKindOfFormat) {
  Set("vectors", RandomImage(kRg32F, -9, 9).bytes);
  Set("samples", RandomImage(kRgba16F, 0, 1).bytes);
  SetHalves("previous", kOutput.width * kOutput.height, [&](int /*index*/) { return Uniform(0, 1); });
  for (const PixelFormat format : {kRgba16F, kRgba32F, kRgba8}) {
    HostImage color = RandomImage(format, 0, 1);
    color.Set(3, 3, {0, 0, 0, std::numeric_limits<float>::quiet_NaN()});
    color.Set(9, 3, {0, 0, 0, 7});
    Set("color", color.bytes);
    Poison("alpha", 2 * kOutput.width * kOutput.height);
    RunOnBoth([&](Addresses& at) {
      return Op{AlphaOp{color.At(at["color"]), at["vectors"], at["previous"], at["alpha"],
                        MakeSampling(kRender, kOutput, -0.5F, 0.5F), 0, at["samples"]}};
    });
    ExpectHalvesNear("alpha", {1e-3F, 0});
  }
}

std::vector<std::string> CpuDeviceNames() {
  std::vector<std::string> names;
  for (const std::string& target : CpuTargets()) names.push_back("cpu_" + target);
  return names;
}

INSTANTIATE_TEST_SUITE_P(All, CpuTargetTest, testing::ValuesIn(CpuDeviceNames()), NameOfDevice);

}  // namespace
}  // namespace d4r::test
