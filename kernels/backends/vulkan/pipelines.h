// The shaders of one form, compiled for a device, and the file that spares the next process that work. For
// any thread.
#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <vector>

#include "kernels/backends/vulkan/context.h"

namespace d4r::vulkan {

class Pipelines {
 public:
  // Compiles nothing, so that a compiler that crashes does so in the self-test's process. With an empty
  // `cache_file`, or one that cannot be used, nothing is kept.
  static absl::StatusOr<std::unique_ptr<Pipelines>> Create(Context& gpu, ShaderForm form,
                                                           std::filesystem::path cache_file);

  Pipelines(const Pipelines&) = delete;
  Pipelines& operator=(const Pipelines&) = delete;
  ~Pipelines();

  // Keeps the compiler off the frame path.
  absl::Status CompileAll();
  // By its place in ListPipelines. Compiles it if need be.
  absl::StatusOr<VkPipeline> Get(size_t index);
  VkPipelineLayout layout() const { return layout_; }

 private:
  Pipelines(Context& gpu, ShaderForm form, std::filesystem::path cache_file);

  absl::Status Compile(size_t index);
  std::string CacheHeader(std::string_view data) const;
  void Save();

  Context& gpu_;
  const std::vector<PipelineSource> sources_;
  const std::filesystem::path cache_file_;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  std::vector<std::atomic<VkPipeline>> pipelines_;

  std::mutex compiling_;  // for what follows, and for storing a pipeline
  VkPipelineCache cache_ = VK_NULL_HANDLE;
  size_t bytes_on_disk_ = 0;
};

}  // namespace d4r::vulkan
