#include "daemon/view/frame_job.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "daemon/view/roles.h"
#include "proto/base/status.h"
#include "proto/bounds.h"
#include "proto/protocol.h"

namespace d4r {
namespace {

static_assert(kMaxOutputSide == D4R_MAX_SIDE);
static_assert(Encoding{D4R_RING_ENCODING_SRGB} == Encoding::kSrgb &&
              Encoding{D4R_RING_ENCODING_PQ} == Encoding::kPq);

// The wire's numbers are frozen; the engines' need not be.
constexpr std::array kWireFormats = {
    PixelFormat::kNone,     PixelFormat::kRgba16F,    PixelFormat::kRgba32F, PixelFormat::kR11G11B10F,
    PixelFormat::kRgb10A2,  PixelFormat::kRgba8,      PixelFormat::kBgra8,   PixelFormat::kRgb9E5,
    PixelFormat::kRg16F,    PixelFormat::kRg32F,      PixelFormat::kR16F,    PixelFormat::kR32F,
    PixelFormat::kR16Unorm, PixelFormat::kR24UnormX8, PixelFormat::kR8Unorm};

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// Everything but the addresses.
absl::Status Describe(const d4r_ring_request& request, Frame& frame) {
  frame.render = ExtentFromWire(request.render_width, request.render_height);
  frame.jitter = std::to_array(request.jitter);
  frame.motion_scale = std::to_array(request.motion_scale);
  frame.pre_exposure = request.pre_exposure;
  frame.exposure = request.exposure;
  frame.exposure_scale = request.exposure_scale;
  frame.reset = (request.flags & D4R_RING_RESET) != 0;
  frame.output_size = ExtentFromWire(request.output_width, request.output_height);
  frame.encoding = static_cast<Encoding>(request.encoding);
  frame.sharpness = request.sharpness;
  frame.reactive_limit = request.reactive_limit == 0 ? 1 : request.reactive_limit;
  frame.guides.world_to_view = std::to_array(request.world_to_view);
  frame.guides.view_to_clip = std::to_array(request.view_to_clip);
  frame.guides.roughness_in_normals = (request.flags & D4R_RING_ROUGHNESS_IN_NORMALS) != 0;
  for (int role = 0; role < D4R_RING_ROLES; ++role) {
    const d4r_ring_image& image = request.images[role];
    if (image.buffer == 0) continue;
    if (image.format == 0 || image.format >= kWireFormats.size()) {
      return Invalid(d4r_role_name(role), ": format ", image.format, " is unknown");
    }
    ImageOfRole(role, frame) = {.pitch = image.pitch, .format = kWireFormats[image.format]};
  }
  return absl::OkStatus();
}

absl::Status Pin(int role, const d4r_ring_image& wanted, Extent size, const BufferTable& buffers,
                 FrameJob& job) {
  const auto found = buffers.find(wanted.buffer);
  if (found == buffers.end()) {
    return absl::NotFoundError(
        absl::StrCat(d4r_role_name(role), ": buffer ", wanted.buffer, " is unknown or was released"));
  }
  Image& image = ImageOfRole(role, job.frame);
  const size_t pixel_bytes = BytesPerPixel(image.format);
  uint64_t start = 0;
  if (d4r_why why;
      !d4r_check_image(&wanted, pixel_bytes, size.width, size.height, found->second->size(), &start, &why)) {
    return Invalid(d4r_role_name(role), ": ", why.text);
  }
  const ClientBuffer& buffer = *found->second;
  image.address = (role == D4R_RING_OUTPUT ? buffer.output_address() : buffer.input_address()) + start;
  job.images[role] = {found->second,
                      {start, wanted.pitch, size.width * pixel_bytes, static_cast<size_t>(size.height)}};
  return absl::OkStatus();
}

absl::Status Fill(const d4r_ring_request& request, const ViewDesc& view, const BufferTable& buffers,
                  FrameJob& job) {
  if (request.frame != job.number) {
    return Invalid("the slot of frame ", job.number, " holds frame ", request.frame);
  }
  if (const uint32_t unknown = request.flags & ~D4R_RING_KNOWN_FLAGS; unknown != 0) {
    return Invalid("frame flags 0x", absl::Hex(unknown), " are unknown to d4rd " D4R_RELEASE);
  }
  D4R_TRY(Describe(request, job.frame));
  D4R_TRY(Validate(view, job.frame));
  for (int role = 0; role < D4R_RING_ROLES; ++role) {
    if (request.images[role].buffer == 0) continue;
    D4R_TRY(Pin(role, request.images[role], SizeOfRole(role, view, job.frame), buffers, job));
  }
  return absl::OkStatus();
}

}  // namespace

FrameJob MakeFrameJob(uint32_t number, const d4r_ring_request& request, const ViewDesc& view,
                      const BufferTable& buffers) {
  FrameJob job = {.number = number,
                  .by_words = (request.flags & D4R_RING_ORDER_BY_WORDS) != 0,
                  .time_stages = (request.flags & D4R_RING_TIME_STAGES) != 0};
  job.error = Fill(request, view, buffers, job);
  return job;
}

Extent ExtentFromWire(uint32_t width, uint32_t height) {
  return {static_cast<int32_t>(std::min<uint32_t>(width, INT32_MAX)),
          static_cast<int32_t>(std::min<uint32_t>(height, INT32_MAX))};
}

}  // namespace d4r
