#include "tests/client/vulkan/layer/fixture.h"

#include <dlfcn.h>

#include <fstream>

#include "tests/client/vulkan/layer/null_driver/null_driver.h"

namespace d4r::layer_test {

LayerTest::LayerTest() : real_stderr_(stderr) {
  setenv("D4R_SOCKET_DIR", daemon.socket_dir().c_str(), 1);
  setenv("D4R_FRAME_TIMEOUT_MS", "120000", 1);
  setenv("MESA_SHADER_CACHE_DIR", SHADER_CACHE, 1);
  unsetenv("D4R_NGX_MEMORY");
  // The descriptor stays as it is, for sanitizers.
  stderr = std::fopen((daemon.temp_dir() / "game-log").c_str(), "we");
  std::setvbuf(stderr, nullptr, _IONBF, 0);
  null_driver::Reset();
}

LayerTest::~LayerTest() {
  DestroyDevice();
  std::fclose(std::exchange(stderr, real_stderr_));
  if (!HasFailure()) return;
  for (const std::string& line : LogLines("")) std::cerr << line << "\n";
}

void LayerTest::StartLavapipe(std::vector<const char*> extensions, void* features) {
  // For the sanitizers: these two leak if they are unloaded, and lavapipe's rasterisers order themselves
  // unseen.
  for (const char* library : {"libvulkan_lvp.so", "libVkLayer_khronos_validation.so"}) {
    dlopen(library, RTLD_LAZY | RTLD_NODELETE);
  }
  setenv("LP_NUM_THREADS", "0", 1);
  gpu = std::make_unique<Gpu>(GpuOptions{.driver = Driver::kLavapipe,
                                         .validate = true,
                                         .extensions = std::move(extensions),
                                         .features = features});
}

void LayerTest::StartNullDriver() {
  gpu = std::make_unique<Gpu>(
      GpuOptions{.driver = Driver::kNull,
                 .queues = 4,
                 .instance_extensions = {"VK_KHR_surface", "VK_EXT_headless_surface"},
                 .extensions = {"VK_KHR_push_descriptor", "VK_KHR_swapchain", "VK_KHR_maintenance5",
                                "VK_KHR_maintenance6", "VK_EXT_shader_object", "VK_EXT_depth_bias_control",
                                "VK_EXT_descriptor_buffer", "VK_EXT_descriptor_heap", "VK_KHR_present_id",
                                "VK_KHR_present_wait"}});
}

void LayerTest::DestroyDevice() {
  if (!gpu) return;
  std::vector<std::string> complaints = gpu->Destroy();
  complaints.resize(std::min<size_t>(complaints.size(), 3));
  EXPECT_THAT(complaints, testing::IsEmpty());
  EXPECT_THAT(null_driver::Faults(), testing::IsEmpty());
  EXPECT_EQ(null_driver::LiveObjects(), 0);
  gpu.reset();
}

std::unique_ptr<View> LayerTest::OpenView(ViewOptions options) {
  options.engine = "Nearest";
  auto view = std::make_unique<View>(*gpu, options);
  EXPECT_EQ(view->Open(), D4R_LAYER_OK) << view->call.outcome.message;
  return view;
}

std::vector<std::string> LayerTest::LogLines(const std::string& text) const {
  std::ifstream log(daemon.temp_dir() / "game-log");
  std::vector<std::string> lines;
  for (std::string line; std::getline(log, line);) {
    if (line.find(text) != std::string::npos) lines.push_back(line);
  }
  return lines;
}

}  // namespace d4r::layer_test

// The validation layer leaks tables of its own. It reports the Vulkan objects that we leave.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() { return "leak:libVkLayer_khronos_validation"; }
extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }
// NOLINTEND(readability-identifier-naming)
