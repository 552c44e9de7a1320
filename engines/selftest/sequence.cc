#include "engines/selftest/sequence.h"

#include <memory>

#include "engines/tools/scene/host_image.h"
#include "engines/tools/scene/moving_scene.h"
#include "kernels/device/transfer.h"

namespace d4r::selftest {
namespace {

using enum PixelFormat;

absl::StatusOr<std::vector<Float4>> PlayFrame(Device& device, EngineView& view, const SceneFrame& scene,
                                              bool with_mask, Stream& stream) {
  Frame frame = {.render = kRender, .jitter = scene.jitter, .guides = {.roughness_in_normals = true}};
  HostImage output(kOutput, kRgba16F);
  const std::pair<Image&, HostImage> images[] = {
      {frame.color, {scene.color, kRender, kRgba16F}},
      {frame.depth, {scene.depth, kRender, kR32F}},
      {frame.motion, {scene.motion, kRender, kRg16F}},
      {frame.guides.diffuse_albedo, {scene.diffuse_albedo, kRender, kRgba8}},
      {frame.guides.specular_albedo, {scene.specular_albedo, kRender, kR11G11B10F}},
      {frame.guides.normals, {scene.normals, kRender, kRgba16F}},
      {frame.reactive, {kRender, kR8Unorm, 0, 0}},
      {frame.output, output}};
  std::vector<std::unique_ptr<Buffer>> buffers;
  for (const auto& [image, pixels] : images) {
    D4R_TRY_ASSIGN(buffers.emplace_back(), Upload(device, stream, pixels.bytes));
    image = pixels.At(buffers.back()->address());
  }
  if (!with_mask) frame.reactive = {};
  // Even after a failure, what was enqueued must end before its buffers do.
  absl::Status status = view.Enqueue(stream, frame);
  status.Update(stream.Synchronize());
  D4R_TRY(status);
  D4R_TRY_ASSIGN(output.bytes, Download<uint8_t>(device, stream, *buffers.back()));
  return output.Pixels();
}

}  // namespace

absl::StatusOr<Pictures> PlaySequence(Device& device, Engine& engine, const EngineInfo& info) {
  D4R_TRY_ASSIGN(const auto stream, device.CreateStream());
  return PlaySequence(device, *stream, engine, info);
}

absl::StatusOr<Pictures> PlaySequence(Device& device, Stream& stream, Engine& engine, const EngineInfo& info,
                                      int frames) {
  const MovingScene scene = {.output = kOutput, .noisy = info.needs_guides};
  // Alpha or a mask takes a OnePassOp to a GPU's general kernel. So that both of its kernels run, such an
  // engine gets no alpha, and an empty mask in its last two frames.
  D4R_TRY_ASSIGN(
      const auto view,
      engine.CreateView(
          {.output = kOutput, .max_render = kRender, .depth_inverted = true, .alpha = !info.one_pass}));
  Pictures pictures(frames);
  for (int index = 0; index < frames; ++index) {
    const bool with_mask = info.one_pass && index + 2 >= frames;
    D4R_TRY_ASSIGN(pictures[index],
                   PlayFrame(device, *view, scene.Render(kRender, index), with_mask, stream));
  }
  return pictures;
}

}  // namespace d4r::selftest
