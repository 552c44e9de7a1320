// What the daemon does when an allocation or a system call fails.
#include <grpc/grpc.h>
#include <pthread.h>

#include <future>

#include "engines/engine.h"
#include "kernels/backends/cpu/cpu_device.h"
#include "kernels/backends/open_device.h"
#include "tests/daemon/faults/fixture.h"
#include "tests/support/daemon_stub.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using Stub = v1::Control::Stub;

struct AllocationTest : FaultsTest {
  // With the real engines, and a game whose frames must go on.
  void StartWithBystander(std::vector<std::string> flags, const char* engine = "K") {
    flags.emplace_back("--real_engines");
    Start(flags);
    bystander.emplace(other, engine);
    bystander->AddGuides();
    bystanders_engine = engine;
    ASSERT_EQ(d4r_client_connect(client.get()), D4R_OK);
    ExpectBystanderServed();
  }

  void ExpectBystanderServed() {
    EXPECT_EQ(bystander->Run(), D4R_OK) << other.error();
    EXPECT_EQ(bystander->result.engine, bystanders_engine);
  }

  // Refuses the first allocation of `attempt`, then the second, and so on until it has all that it needs.
  // Returns their number.
  int FailEachAllocation(const std::function<absl::Status()>& attempt) {
    const auto holdings = [this] {
      return std::pair(faults->alive.load(), CountSharedMappings(daemon.pid()));
    };
    const auto before = holdings();
    for (int n = 1; !HasFailure(); ++n) {
      SCOPED_TRACE("allocation " + std::to_string(n));
      faults->countdown = n;
      const absl::Status status = attempt();
      if (faults->countdown.exchange(0) > 0) {
        EXPECT_TRUE(status.ok()) << status;
        return n - 1;
      }
      EXPECT_TRUE(absl::IsResourceExhausted(status)) << status;
      EXPECT_THAT(std::string(status.message()), HasSubstr(kRefusedAllocation));
      EXPECT_TRUE(Eventually([&] { return holdings() == before; }));
      if (bystander) ExpectBystanderServed();
    }
    return 0;
  }

  absl::Status FromLibrary(d4r_status status) const {
    if (status == D4R_OK) return absl::OkStatus();
    return status == D4R_ERROR_LIMIT ? absl::ResourceExhaustedError(client.error())
                                     : absl::UnknownError(client.error());
  }

  template <typename Request, typename Reply>
  absl::Status Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
                    const Request& request) const {
    Reply reply;
    const grpc::Status status = DaemonStub(daemon.socket_dir()).Call(method, request, reply);
    return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
  }

  const TestClient client{daemon};
  const TestClient other{daemon};
  std::optional<Scene> bystander;
  std::string bystanders_engine;
};

struct EngineAllocationTest : AllocationTest, ::testing::WithParamInterface<std::string> {};

std::vector<std::string> EngineNames() {
  std::vector<std::string> names;
  for (const EngineInfo& engine : ListEngines()) names.emplace_back(engine.name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(All, EngineAllocationTest, ::testing::ValuesIn(EngineNames()),
                         [](const auto& each) { return each.param; });

TEST_P(EngineAllocationTest, LoadingTheEngine) {
  const auto device = MakeFaultyDevice(MakeCpuDevice(1), faults);
  const int allocations = FailEachAllocation(
      [&] { return LoadEngine(GetParam(), *device, DefaultDataDir() / "weights").status(); });
  EXPECT_GE(allocations, GetParam() == "Q" ? 1 : 2);  // Q's weights are one op's
}

TEST_P(EngineAllocationTest, MakingAView) {
  StartWithBystander({"--gpu"});
  const d4r_view_desc desc = SceneImages::ViewDesc(GetParam().c_str());
  d4r_view view = 0;
  EXPECT_GT(FailEachAllocation([&] { return FromLibrary(d4r_view_create(client.get(), &desc, &view)); }), 5);
}

TEST_P(EngineAllocationTest, SwitchingTwoViewsSwitchesBothOrNeither) {
  const char* first = GetParam() == "K" ? "M" : "K";
  StartWithBystander({"--gpu"}, first);
  Scene second(client, first);
  second.AddGuides();
  ASSERT_EQ(second.Run(), D4R_OK);
  v1::UseEngineRequest request;
  request.set_engine(GetParam());
  EXPECT_GT(FailEachAllocation([&] { return Call(&Stub::UseEngine, request); }), 2);
  bystanders_engine = GetParam();
  ExpectBystanderServed();
  EXPECT_EQ(second.Run(), D4R_OK);
  EXPECT_EQ(second.result.engine, GetParam());
}

TEST_F(AllocationTest, RegisteringHostMemory) {
  StartWithBystander({"--gpu"});
  d4r_buffer buffer = 0;
  void* memory = nullptr;
  // Its mapping, and its twin on the GPU.
  EXPECT_EQ(FailEachAllocation(
                [&] { return FromLibrary(d4r_buffer_create(client.get(), 4096, &buffer, &memory)); }),
            2);
}

TEST_F(AllocationTest, RegisteringGpuMemory) {
  StartWithBystander({"--gpu"});
  const d4r_import_desc desc = {sizeof desc, D4R_MEMORY_GPU, 4096, MakeMemfd(4096)};
  d4r_buffer buffer = 0;
  EXPECT_EQ(FailEachAllocation([&] { return FromLibrary(d4r_buffer_import(client.get(), &desc, &buffer)); }),
            1);
  close(desc.fd);
}

TEST_F(AllocationTest, WarmingAView) {
  StartWithBystander({"--gpu"});
  v1::WarmRequest request;
  request.mutable_output()->set_width(32);
  request.mutable_output()->set_height(18);
  EXPECT_GT(FailEachAllocation([&] { return Call(&Stub::Warm, request); }), 5);
}

TEST_F(AllocationTest, LoadingAModule) {
  StartWithBystander({}, "M");
  v1::CheckModuleRequest request;
  request.set_folder(WriteModule());
  request.set_load(true);
  // Its kernel, and the word that reports NaN.
  EXPECT_EQ(FailEachAllocation([&] { return Call(&Stub::CheckModule, request); }), 2);
  ExpectBystanderServed();
}

TEST_F(AllocationTest, Capturing) {
  StartWithBystander({});
  for (const bool launches : {false, true}) {
    const fs::path folder = daemon.temp_dir() / (launches ? "launches" : "inputs");
    fs::create_directory(folder);
    v1::CaptureRequest request;
    request.set_folder(folder);
    request.set_frames(2);
    request.set_launches(launches);
    request.set_filter(launches ? "back" : "");
    const int at_rest = faults->alive;
    const int allocations = FailEachAllocation([&] {
      auto call = std::async(std::launch::async, [&] { return Call(&Stub::Capture, request); });
      while (call.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready)
        ExpectBystanderServed();
      absl::Status status = call.get();
      EXPECT_NE(fs::is_empty(folder), status.ok());
      return status;
    });
    EXPECT_EQ(allocations, 4);  // two for each frame
    ASSERT_TRUE(Eventually([&] { return faults->alive == at_rest; }));
  }
}

// A frame after a cut reads no history, so its launches need less room than the next one's.
TEST_F(AllocationTest, ACaptureThatMeasuredACutMeasuresAgain) {
  constexpr uint32_t kSide = 128;
  constexpr uint32_t kPitch = 8 * kSide;
  Start({"--real_engines"});
  const d4r_view_desc desc = {sizeof desc, 0, "K", kSide, kSide, kSide / 2, kSide / 2};
  d4r_view view = 0;
  d4r_buffer buffer = 0;
  void* memory = nullptr;
  ASSERT_EQ(d4r_view_create(client.get(), &desc, &view), D4R_OK);
  ASSERT_EQ(d4r_buffer_create(client.get(), 2 * kPitch * kSide, &buffer, &memory), D4R_OK);
  d4r_frame frame = {.size = sizeof frame,
                     .render_width = kSide / 2,
                     .render_height = kSide / 2,
                     .color = {buffer, 0, kPitch, D4R_FORMAT_RGBA16F},
                     .motion = {buffer, 0, kPitch, D4R_FORMAT_RG16F},
                     .output = {buffer, kPitch * kSide, kPitch, D4R_FORMAT_RGBA16F}};
  const fs::path folder = daemon.temp_dir() / "launches";
  fs::create_directory(folder);
  v1::CaptureRequest request;
  request.set_folder(folder);
  request.set_frames(3);
  request.set_launches(true);
  request.set_filter("front");
  const int at_rest = faults->alive;
  auto call = std::async(std::launch::async, [&] { return Call(&Stub::Capture, request); });
  while (call.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
    frame.flags = faults->alive == at_rest ? D4R_FRAME_RESET : 0;  // until it has measured
    uint32_t number = 0;
    EXPECT_EQ(d4r_frame_submit(client.get(), view, &frame, &number), D4R_OK);
    EXPECT_EQ(d4r_frame_wait(client.get(), view, number, nullptr), D4R_OK);
  }
  EXPECT_EQ(call.get(), absl::OkStatus());
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 3);
}

struct SystemFaultTest : AllocationTest, ::testing::WithParamInterface<bool> {
  SystemFaultTest() {
    // For system calls, gRPC's start is part of each attempt.
    Start({GetParam() ? "--control_linger_ms=100000" : "--control_linger_ms=1"});
    bystander.emplace(other);
    grpc_init();  // once, not for each call
  }
  ~SystemFaultTest() override { grpc_shutdown(); }

  void ExpectBystanderUndisturbed() {
    EXPECT_EQ(bystander->Run(), D4R_OK) << other.error();
    EXPECT_EQ(bystander->images->frames_in_history(), ++frames);
  }

  // Fails the first allocation or system call of `attempt`, then the second, and so on until it meets no
  // failure and succeeds. Returns their number.
  int FailEach(const std::function<bool()>& attempt) {
    std::atomic<int>& countdown = GetParam() ? faults->heap_countdown : faults->call_countdown;
    const int alive = faults->alive;
    const size_t descriptors = CountDescriptors(daemon.pid());
    for (int n = 1; !HasFailure(); ++n) {
      SCOPED_TRACE("failure " + std::to_string(n));
      countdown = n;
      const bool succeeded = attempt();
      const bool failed_one = countdown.exchange(0) <= 0;
      ExpectBystanderUndisturbed();
      EXPECT_TRUE(Eventually([&] {
        return faults->alive == alive && CountSharedMappings(daemon.pid()) == 2 &&
               CountDescriptors(daemon.pid()) <= descriptors;
      }));
      EXPECT_TRUE(succeeded || failed_one);
      if (!failed_one) return n - 1;
    }
    return 0;
  }

  int frames = 0;
};

INSTANTIATE_TEST_SUITE_P(All, SystemFaultTest, ::testing::Bool(),
                         [](const auto& each) { return each.param ? "heap" : "calls"; });

TEST_P(SystemFaultTest, AGamesLife) {
  const auto play = [&] {
    const TestClient game(daemon);
    const d4r_view_desc desc = SceneImages::ViewDesc();
    d4r_buffer buffer = 0;
    d4r_view view = 0;
    void* memory = nullptr;
    uint32_t number = 0;
    if (d4r_buffer_create(game.get(), sizeof(SceneImages), &buffer, &memory) != D4R_OK ||
        d4r_view_create(game.get(), &desc, &view) != D4R_OK) {
      return false;
    }
    auto& images = *static_cast<SceneImages*>(memory);
    images.Draw(0);
    const d4r_frame frame = SceneImages::FrameIn(buffer);
    EXPECT_EQ(d4r_frame_submit(game.get(), view, &frame, &number), D4R_OK);
    if (d4r_frame_wait(game.get(), view, number, nullptr) != D4R_OK) return false;
    EXPECT_TRUE(images.ShowsInputs());
    return true;
  };
  EXPECT_GT(FailEach(play), 50);
}

TEST_P(SystemFaultTest, ACapture) {
  const fs::path folder = daemon.temp_dir() / "capture";
  v1::CaptureRequest request;
  request.set_folder(folder);
  request.set_frames(2);
  const auto capture = [&] {
    fs::remove_all(folder);
    fs::create_directory(folder);
    auto call = std::async(std::launch::async, [&] { return Call(&Stub::Capture, request); });
    while (call.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready)
      ExpectBystanderUndisturbed();
    const bool captured = call.get().ok();
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), captured ? 2 : 0);
    return captured;
  };
  EXPECT_GT(FailEach(capture), 20);
}

TEST(CpuAllocationTest, AStreamThatGetsNoThreadIsRefused) {
  const auto device = MakeCpuDevice(1);
  pthread_attr_t usual;
  pthread_attr_t impossible;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, size_t{1} << 60);
  pthread_setattr_default_np(&impossible);
  const absl::Status status = device->CreateStream().status();
  pthread_setattr_default_np(&usual);
  EXPECT_TRUE(absl::IsResourceExhausted(status)) << status;
  EXPECT_THAT(std::string(status.message()), HasSubstr("cannot start a thread"));
}

}  // namespace
}  // namespace d4r
