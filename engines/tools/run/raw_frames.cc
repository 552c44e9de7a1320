#include <fstream>

#include "absl/strings/str_cat.h"
#include "engines/tools/run/engine_runs.h"
#include "kernels/device/transfer.h"
#include "proto/files/files.h"
#include "proto/files/input_files.h"

namespace d4r {

absl::Status RunRawFrames(Device& device, Engine& engine, const ViewDesc& desc, bool guided,
                          const std::filesystem::path& input, const std::filesystem::path& output) {
  using enum PixelFormat;
  constexpr size_t kJitterBytes = 2 * sizeof(float);
  D4R_TRY_ASSIGN(const auto view, engine.CreateView(desc));
  const auto pitch = [](Extent size, PixelFormat format) {
    return static_cast<uint32_t>(size.width * BytesPerPixel(format));
  };
  const auto plane_bytes = [&](Extent size, PixelFormat format) {
    return size_t{pitch(size, format)} * size.height;
  };
  const Extent render = desc.max_render;
  Frame frame = {.render = render, .guides = {.roughness_in_normals = true}};
  std::vector<std::pair<Image*, PixelFormat>> layout = {
      {&frame.color, kRgba32F}, {&frame.motion, kRg32F}, {&frame.depth, kR32F}};
  if (guided) {
    layout.insert(layout.end(), {{&frame.guides.diffuse_albedo, kRgba32F},
                                 {&frame.guides.specular_albedo, kRgba32F},
                                 {&frame.guides.normals, kRgba32F},
                                 {&frame.guides.specular_motion, kRg32F}});
  }
  std::vector<char> planes;
  for (const auto& [image, format] : layout) planes.resize(planes.size() + plane_bytes(render, format));

  D4R_TRY_ASSIGN(const size_t input_bytes, ReadableFileSize(input));
  InputFiles inputs;
  inputs.Add(input);
  D4R_TRY(inputs.CheckNotAmong(output));
  if (input_bytes == 0 || input_bytes % (kJitterBytes + planes.size()) != 0) {
    return absl::DataLossError(
        absl::StrCat(input.string(), ": not whole frames of ", kJitterBytes + planes.size(), " bytes"));
  }
  D4R_TRY_ASSIGN(const auto picture, device.Allocate(plane_bytes(desc.output, kRgba32F)));
  D4R_TRY_ASSIGN(const auto stream, device.CreateStream());
  frame.output = {picture->address(), pitch(desc.output, kRgba32F), kRgba32F};
  std::ifstream from(input, std::ios::binary);
  D4R_TRY_ASSIGN(FileDraft to, FileDraft::Open(output));
  for (size_t done = 0; done < input_bytes; done += kJitterBytes + planes.size()) {
    from.read(reinterpret_cast<char*>(frame.jitter.data()), kJitterBytes)
        .read(planes.data(), std::ssize(planes));
    if (!from) return absl::DataLossError(absl::StrCat(input.string(), ": cannot be read"));
    D4R_TRY_ASSIGN(const auto buffer, Upload(device, *stream, planes));
    DeviceAddress next = buffer->address();
    for (const auto& [image, format] : layout) {
      *image = {next, pitch(render, format), format};
      next += plane_bytes(render, format);
    }
    D4R_TRY(view->Enqueue(*stream, frame));
    D4R_TRY_ASSIGN(const auto result, Download<char>(device, *stream, *picture));
    D4R_TRY(to.Append({result.data(), result.size()}));
  }
  return to.Commit();
}

}  // namespace d4r
