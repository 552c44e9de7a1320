#include "kernels/backends/vulkan/instance.h"

#include <dlfcn.h>

#include "absl/strings/str_cat.h"
#include "proto/base/status.h"
#include "proto/gpu/cause.h"

namespace d4r::vulkan {
namespace {

const char* Describe(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
      return "out of host memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
      return "out of GPU memory";
    case VK_ERROR_TOO_MANY_OBJECTS:
      return "too many allocations";
    case VK_ERROR_DEVICE_LOST:
      return "the GPU is lost";
    default:
      return "the driver refuses";
  }
}

absl::Status Unavailable(const char* cause, const std::string& message) {
  return gpu::WithCause(cause, absl::UnavailableError(message));
}

}  // namespace

absl::Status Check(VkResult result, const char* doing) {
  if (result == VK_SUCCESS) return absl::OkStatus();
  const bool lacks_memory = result == VK_ERROR_OUT_OF_HOST_MEMORY ||
                            result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_TOO_MANY_OBJECTS;
  return {lacks_memory ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInternal,
          absl::StrCat("cannot ", doing, ": ", Describe(result), " (Vulkan error ", result, ")")};
}

absl::StatusOr<std::shared_ptr<const Instance>> Instance::Create() {
  // Never closed: drivers leave threads and exit handlers behind.
  void* library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      library != nullptr ? dlsym(library, "vkGetInstanceProcAddr") : nullptr);
  if (find == nullptr) return Unavailable("vulkan_missing", absl::StrCat("no Vulkan loader: ", dlerror()));

  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .pApplicationName = "d4r",
                                         .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
  VkInstance handle = VK_NULL_HANDLE;
  const VkResult result = reinterpret_cast<PFN_vkCreateInstance>(find(VK_NULL_HANDLE, "vkCreateInstance"))(
      &info, nullptr, &handle);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
    return Unavailable("vulkan_lists_no_gpu", "Vulkan has no driver");
  D4R_TRY(Check(result, "start Vulkan"));

  auto instance = std::make_shared<Instance>();
  instance->handle = handle;
  bool complete = true;
#define D4R_RESOLVE(name)                                                    \
  instance->name = reinterpret_cast<PFN_vk##name>(find(handle, "vk" #name)); \
  complete &= instance->name != nullptr;
  D4R_VULKAN_INSTANCE_CALLS(D4R_RESOLVE)
#undef D4R_RESOLVE
  if (!complete) return Unavailable("vulkan_old", "the Vulkan loader is older than 1.1");
  instance->list_matrix_shapes =
      reinterpret_cast<ListMatrixShapes>(find(handle, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  return instance;
}

Instance::~Instance() {
  if (DestroyInstance != nullptr) DestroyInstance(handle, nullptr);
}

}  // namespace d4r::vulkan
