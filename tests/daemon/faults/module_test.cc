// Modules on a GPU that waits, gives NaN or hangs.
#include <fstream>

#include "kernels/module/code_object.h"
#include "tests/daemon/faults/fixture.h"
#include "tests/support/daemon_stub.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using Stub = v1::Control::Stub;

struct ModuleFaultTest : FaultsTest {
  v1::CheckModuleRequest MakeRequest() const {
    v1::CheckModuleRequest request;
    request.set_folder(WriteModule());
    request.set_load(true);
    return request;
  }
};

// The fake GPU aborts otherwise.
TEST_F(ModuleFaultTest, AModuleIsLoadedOnlyOnceNoStreamWaitsForAGame) {
  Start({"--gpu", "--real_engines", "--ready_timeout_ms=1000"});
  const TestClient client(daemon);
  Scene scene(client, "K");
  const uint32_t number = scene.Submit(D4R_FRAME_ORDER_BY_WORDS);
  ASSERT_TRUE(AwaitParked());
  v1::CheckModuleReply reply;
  EXPECT_TRUE(DaemonStub(daemon.socket_dir()).Call(&Stub::CheckModule, MakeRequest(), reply).ok());
  EXPECT_TRUE(reply.has_loaded());
  EXPECT_EQ(scene.Wait(number), D4R_ERROR_NOT_READY);
}

TEST_F(ModuleFaultTest, AGamesGpuIsNeverToldThatAModulesNonFiniteFrameIsWritten) {
  Start({"--gpu", "--real_engines"});
  const v1::CheckModuleRequest request = MakeRequest();
  const fs::path file = fs::directory_iterator(request.folder())->path();
  std::string code = ReadCodeObject(file).value();
  constexpr char kFault[] = "NaN in service";
  code.replace(FindSymbol(code, "d4r_test_fault")->data() - code.data(), sizeof kFault, kFault,
               sizeof kFault);
  std::ofstream(file, std::ios::binary) << code;
  v1::CheckModuleReply reply;
  ASSERT_TRUE(DaemonStub(daemon.socket_dir()).Call(&Stub::CheckModule, request, reply).ok());

  const TestClient client(daemon);
  Scene scene(client, "M");
  const uint32_t number = scene.Submit(D4R_FRAME_ORDER_BY_WORDS);
  scene.SetReady(number);
  bool shown = false;  // it spins, as a GPU does
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20 * kPatience);
  while (scene.done() != number && std::chrono::steady_clock::now() < deadline)
    shown |= scene.written() == number;
  EXPECT_FALSE(shown || scene.written() == number);
  EXPECT_EQ(scene.Wait(number), D4R_ERROR_INTERNAL);
  EXPECT_THAT(client.error(), HasSubstr("gave NaN"));
}

// The test plays the service manager, which starts a daemon that has failed again.
TEST_F(ModuleFaultTest, AModuleThatHangsAGpuIsRemovedAfterASecond) {
  daemon.Start({"--gpu", "--real_engines"});
  const v1::CheckModuleRequest request = MakeRequest();
  const fs::path file = *fs::directory_iterator(request.folder());
  const std::string code = ReadCodeObject(file).value();
  std::fstream(file).seekp(FindSymbol(code, "d4r_test_fault").value().data() - code.data()) << "hangs";
  v1::CheckModuleReply loaded;
  ASSERT_TRUE(DaemonStub(daemon.socket_dir()).Call(&Stub::CheckModule, request, loaded).ok());
  const TestClient client(daemon);
  EXPECT_NE(Scene(client, "M").Run(), D4R_OK);
  v1::ListModulesReply list;
  ASSERT_TRUE(
      Eventually([&] { return DaemonStub(daemon.socket_dir()).Call(&Stub::ListModules, {}, list).ok(); }));
  ASSERT_EQ(list.removed_size(), 1);
  EXPECT_THAT(list.removed(0).removal(), HasSubstr("has run for a second"));
}

}  // namespace
}  // namespace d4r
