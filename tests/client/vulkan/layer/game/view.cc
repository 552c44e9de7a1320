#include "tests/client/vulkan/layer/game/view.h"

namespace d4r::layer_test {
namespace {

constexpr VkDeviceSize kShift = 512;  // of a resource in the translator's buffer
constexpr VkDeviceSize kTexelsAt = kShift + D4R_MARKER_MAX_BYTES;
constexpr VkDeviceSize kTexelBytes = 512;
constexpr size_t kBufferBytes = kTexelsAt + kTexelBytes * D4R_RING_ROLES;

VkImageLayout CopyLayout(int role) {
  return role == D4R_RING_OUTPUT ? VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL
                                 : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
}

}  // namespace

View::View(Gpu& gpu, const ViewOptions& options)
    : route_(options.route),
      source_(gpu.MakeBuffer(kBufferBytes, 0, false)),
      target_(gpu.MakeBuffer(kBufferBytes, 0, false)),
      never_run_(gpu.MakeCommands(gpu.MakePool())) {
  d4r_vulkan_transport_init(&transport_, gpu.device(), reinterpret_cast<void*>(vkGetDeviceProcAddr));
  const auto input = [&](VkFormat format) {
    return gpu.MakeImage(format, options.render, VK_IMAGE_USAGE_SAMPLED_BIT,
                         VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
  };
  const VkFormat color = options.halves ? VK_FORMAT_R16G16B16A16_SFLOAT : VK_FORMAT_R32G32B32A32_SFLOAT;
  Use(D4R_RING_COLOR, input(color));
  Use(D4R_RING_DEPTH, input(VK_FORMAT_D32_SFLOAT));
  Use(D4R_RING_MOTION, input(options.halves ? VK_FORMAT_R16G16_SFLOAT : VK_FORMAT_R32G32_SFLOAT));
  Use(D4R_RING_OUTPUT,
      gpu.MakeImage(color, options.output, VK_IMAGE_USAGE_STORAGE_BIT, VK_IMAGE_LAYOUT_GENERAL));
  call.frame.render_width = options.render.width;
  call.frame.render_height = options.render.height;
  call.frame.exposure = 1;
  call.desc = {
      .output_width = options.output.width,
      .output_height = options.output.height,
      .max_render_width = options.render.width,
      .max_render_height = options.render.height,
      .roles = 1 << D4R_RING_COLOR | 1 << D4R_RING_DEPTH | 1 << D4R_RING_MOTION | 1 << D4R_RING_OUTPUT,
      .needs_daemon = options.needs_daemon,
      .game = "layer test"};
  options.engine.copy(call.desc.engine, sizeof call.desc.engine - 1);
}

void View::Use(int role, const Image& image) {
  images_[role] = image;
  call.images[role] = {.format = static_cast<uint32_t>(image.format)};
  // Direct3D's handles mean nothing to Vulkan.
  call.frame.images[role].buffer =
      route_ == Route::kVulkan ? reinterpret_cast<uint64_t>(image.handle) : role + 1;
  if (route_ == Route::kVulkan) call.images[role].layout = image.layout;
}

d4r_layer_status View::Open() {
  const d4r_layer_status status = Call(VK_NULL_HANDLE, D4R_LAYER_OPEN);
  open_ = status == D4R_LAYER_OK;
  return status;
}

d4r_layer_status View::Close() {
  if (!open_) return D4R_LAYER_OK;
  open_ = false;
  return Call(VK_NULL_HANDLE, D4R_LAYER_CLOSE);
}

d4r_layer_status View::Record(VkCommandBuffer commands) {
  const d4r_layer_status status = Call(commands, D4R_LAYER_RECORD);
  if (route_ == Route::kVulkan || status != D4R_LAYER_OK) return status;
  std::vector<int> inputs;
  for (int role = 0; role < D4R_RING_ROLES; ++role) {
    if (role != D4R_RING_OUTPUT && call.frame.images[role].buffer != 0) inputs.push_back(role);
  }
  PointAt(commands, inputs);
  PointAt(commands, {D4R_RING_OUTPUT});
  CopyBytes(commands, 4);
  return static_cast<d4r_layer_status>(call.outcome.status);
}

d4r_layer_status View::Call(VkCommandBuffer commands, d4r_layer_verb verb) {
  call.verb = verb;
  if (route_ == Route::kVulkan) return d4r_vulkan_transport_call(&transport_, commands, &call);
  if (commands != VK_NULL_HANDLE) {
    Spell(commands, verb);
  } else {
    Begin(never_run_);
    Spell(never_run_, verb);
    End(never_run_);
  }
  return static_cast<d4r_layer_status>(call.outcome.status);
}

void View::Spell(VkCommandBuffer commands, d4r_layer_verb verb, uint32_t copies) {
  call.magic = D4R_LAYER_MAGIC;
  call.verb = verb;
  call.outcome = {.status = D4R_LAYER_ABSENT, .role = -1};
  for (uint32_t i = 0; i < copies; ++i)
    CopyBytes(commands, d4r_marker_bytes(i, reinterpret_cast<uintptr_t>(&call)));
}

void View::CopyBytes(VkCommandBuffer commands, uint32_t bytes) const {
  // The copies overlap.
  const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                   VK_ACCESS_TRANSFER_WRITE_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1,
                       &barrier, 0, nullptr, 0, nullptr);
  if (route_ == Route::kProtonD3d12) {
    const VkBufferCopy2 region = {VK_STRUCTURE_TYPE_BUFFER_COPY_2, nullptr, kShift, kShift, bytes};
    const VkCopyBufferInfo2 copy = {
        VK_STRUCTURE_TYPE_COPY_BUFFER_INFO_2, nullptr, source_.handle, target_.handle, 1, &region};
    vkCmdCopyBuffer2(commands, &copy);
  } else {
    const VkBufferCopy region = {0, 0, bytes};
    vkCmdCopyBuffer(commands, source_.handle, target_.handle, 1, &region);
  }
}

void View::PointAt(VkCommandBuffer commands, const std::vector<int>& roles) const {
  for (const int role : roles) Transition(commands, images_[role], images_[role].layout, CopyLayout(role));
  for (const int role : roles) CopyTexel(commands, role);
  for (const int role : roles) Transition(commands, images_[role], CopyLayout(role), images_[role].layout);
}

void View::CopyTexel(VkCommandBuffer commands, int role) const {
  const Image& image = images_[role];
  const VkImageLayout layout = CopyLayout(role);
  const VkBufferImageCopy texel = {.bufferOffset = kTexelsAt + role * kTexelBytes,
                                   .imageSubresource = {image.aspect(), 0, 0, 1},
                                   .imageExtent = {1, 1, 1}};
  const VkBufferImageCopy2 texel2 = {.sType = VK_STRUCTURE_TYPE_BUFFER_IMAGE_COPY_2,
                                     .bufferOffset = texel.bufferOffset,
                                     .imageSubresource = texel.imageSubresource,
                                     .imageExtent = texel.imageExtent};
  if (route_ == Route::kWineD3d12 && role == D4R_RING_OUTPUT) {
    vkCmdCopyBufferToImage(commands, source_.handle, image.handle, layout, 1, &texel);
  } else if (route_ == Route::kWineD3d12) {
    vkCmdCopyImageToBuffer(commands, image.handle, layout, target_.handle, 1, &texel);
  } else if (role == D4R_RING_OUTPUT) {
    const VkCopyBufferToImageInfo2 copy = {VK_STRUCTURE_TYPE_COPY_BUFFER_TO_IMAGE_INFO_2,
                                           nullptr,
                                           source_.handle,
                                           image.handle,
                                           layout,
                                           1,
                                           &texel2};
    vkCmdCopyBufferToImage2(commands, &copy);
  } else {
    const VkCopyImageToBufferInfo2 copy = {VK_STRUCTURE_TYPE_COPY_IMAGE_TO_BUFFER_INFO_2,
                                           nullptr,
                                           image.handle,
                                           layout,
                                           target_.handle,
                                           1,
                                           &texel2};
    vkCmdCopyImageToBuffer2(commands, &copy);
  }
}

}  // namespace d4r::layer_test
