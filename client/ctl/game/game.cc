#include "client/ctl/game/game.h"

#include <Imath/half.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "client/ctl/cli/console.h"
#include "proto/clip/errors.h"

namespace d4r::ctl {
namespace {

using Clock = std::chrono::steady_clock;
using clip::FramePixels;
using clip::Picture;

constexpr size_t kAlignment = 256;
constexpr std::chrono::milliseconds kWatchdogPeriod(20);
constexpr uint32_t kControlTimeoutMs = 30'000;

// Far above what a frame takes, even on a busy machine: these only end the wait for a daemon that hangs.
uint32_t FrameTimeoutMs(const Setup& setup) {
  constexpr uint32_t kCpuPixelsPerMs = 50;
  const bool on_cpu = setup.device.pci_address.empty();  // Vulkan's software drivers too
  return !on_cpu ? 20'000 : 20'000 + setup.output.pixels() / kCpuPixelsPerMs;
}

size_t AlignUp(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

struct PixelLayout {
  explicit PixelLayout(uint32_t format)
      : is_half(format == D4R_FORMAT_RGBA16F || format == D4R_FORMAT_RG16F || format == D4R_FORMAT_R16F),
        channels(format == D4R_FORMAT_R16F || format == D4R_FORMAT_R32F     ? 1
                 : format == D4R_FORMAT_RG16F || format == D4R_FORMAT_RG32F ? 2
                                                                            : 4) {}

  size_t value_bytes() const { return is_half ? 2 : 4; }
  size_t bytes() const { return channels * value_bytes(); }

  void Store(std::byte* pixel, int channel, float value) const {
    if (is_half) {
      const uint16_t bits = imath_float_to_half(value);
      std::memcpy(pixel + channel * sizeof(bits), &bits, sizeof(bits));
    } else {
      std::memcpy(pixel + channel * sizeof(value), &value, sizeof(value));
    }
  }

  float Load(const std::byte* pixel, int channel) const {
    if (is_half) {
      uint16_t bits = 0;
      std::memcpy(&bits, pixel + channel * sizeof(bits), sizeof(bits));
      return imath_half_to_float(bits);
    }
    float value = 0;
    std::memcpy(&value, pixel + channel * sizeof(value), sizeof(value));
    return value;
  }

  bool is_half;
  int channels;
};

absl::StatusOr<std::unique_ptr<Gpu>> OpenGpu(const DeviceInfo& device) {
  if (device.backend == "cuda") return OpenCudaGpu(device.pci_address);
  if (device.backend == "hip") return OpenHipGpu(device.pci_address);
  if (device.backend == "vulkan") return OpenVulkanGpu(device.pci_address, device.name);
  return absl::UnimplementedError(absl::StrCat("the daemon runs on the ", device.backend, " back end"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Game>> Game::Create(const Daemon& daemon, const GameDesc& desc) {
  D4R_TRY_ASSIGN(std::unique_ptr<Game> game, Prepare(daemon, desc));
  D4R_TRY(game->Join());
  return game;
}

absl::StatusOr<std::unique_ptr<Game>> Game::Prepare(const Daemon& daemon, const GameDesc& desc) {
  std::unique_ptr<Game> game(new Game(daemon, desc));
  if (desc.memory == "gpu" || (desc.memory == "auto" && daemon.device().is_gpu)) {
    D4R_TRY(game->FallBackToHost(game->PrepareGpuMemory()));
  }
  return game;
}

Game::Game(const Daemon& daemon, const GameDesc& desc)
    : setup_{.device = daemon.device(),
             .private_daemon = daemon.is_private(),
             .render = desc.max_render,
             .output = desc.output},
      socket_dir_(daemon.socket_dir()),
      default_engine_(daemon.engine()),
      insists_on_gpu_(desc.memory == "gpu"),
      measures_(desc.measures) {
  const bool half = desc.precision == clip::Precision::kHalf;
  const d4r_format color = half ? D4R_FORMAT_RGBA16F : D4R_FORMAT_RGBA32F;
  const d4r_format motion = half ? D4R_FORMAT_RG16F : D4R_FORMAT_RG32F;
  inputs_.resize(desc.input_sets);
  for (InputSet& set : inputs_) {
    const auto add = [&](auto picture, auto role, d4r_format format) {
      set.push_back({picture, role, Place(desc.max_render, format)});
    };
    add(&FramePixels::color, &d4r_frame::color, color);
    add(&FramePixels::motion, &d4r_frame::motion, motion);
    add(&FramePixels::depth, &d4r_frame::depth, D4R_FORMAT_R32F);
    if (desc.reactive) add(&FramePixels::reactive, &d4r_frame::reactive, D4R_FORMAT_R32F);
    if (!desc.guides) continue;
    add(&FramePixels::diffuse_albedo, &d4r_frame::diffuse_albedo, color);
    add(&FramePixels::specular_albedo, &d4r_frame::specular_albedo, color);
    add(&FramePixels::normals, &d4r_frame::normals, color);
    add(&FramePixels::roughness, &d4r_frame::roughness, half ? D4R_FORMAT_R16F : D4R_FORMAT_R32F);
    if (!desc.reflection_guides) continue;
    add(&FramePixels::specular_motion, &d4r_frame::specular_motion, motion);
    add(&FramePixels::specular_hit_distance, &d4r_frame::specular_hit_distance, D4R_FORMAT_R32F);
  }
  output_ = Place(desc.output, color);
}

d4r_image Game::Place(clip::Size size, d4r_format format) {
  const d4r_image image = {.offset = AlignUp(buffer_bytes_),
                           .pitch = static_cast<uint32_t>(AlignUp(size.width * PixelLayout(format).bytes())),
                           .format = format};
  buffer_bytes_ = image.offset + size_t{image.pitch} * size.height;
  return image;
}

absl::Status Game::Connect() {
  const d4r_client_desc desc = {.size = sizeof(desc),
                                .frame_timeout_ms = FrameTimeoutMs(setup_),
                                .name = measures_ ? "d4rctl" : nullptr,
                                .socket_dir = socket_dir_.c_str(),
                                .control_timeout_ms = kControlTimeoutMs};
  d4r_client* client = nullptr;
  if (const d4r_status status = d4r_client_create(&desc, &client); status != D4R_OK) {
    return absl::InternalError(absl::StrCat("cannot create a client: ", d4r_status_name(status)));
  }
  client_.reset(client);
  return Check(d4r_client_connect(client));
}

absl::Status Game::Join() {
  D4R_TRY(Connect());
  if (gpu_) {
    const std::string& uuids = gpu_memory_.vulkan_uuids;
    d4r_import_desc desc = {.size = sizeof(desc),
                            .kind = uuids.empty() ? D4R_MEMORY_GPU : D4R_MEMORY_GPU_VULKAN,
                            .bytes = gpu_memory_.bytes,
                            .fd = gpu_memory_.descriptor};
    std::ranges::copy(uuids, desc.vulkan_uuids);
    D4R_TRY(FallBackToHost(Check(d4r_buffer_import(client_.get(), &desc, &buffer_))));
  }
  setup_.memory = gpu_ ? "gpu" : "host";
  if (gpu_) return absl::OkStatus();
  void* shared = nullptr;
  D4R_TRY(Check(d4r_buffer_create(client_.get(), buffer_bytes_, &buffer_, &shared)));
  host_ = static_cast<std::byte*>(shared);
  return absl::OkStatus();
}

absl::Status Game::PrepareGpuMemory() {
  D4R_TRY_ASSIGN(gpu_, OpenGpu(setup_.device));
  D4R_TRY_ASSIGN(gpu_memory_, gpu_->AllocateShared(buffer_bytes_));
  // Whatever the driver allocates for a first launch is the game's, and must not count as the view's.
  D4R_TRY(gpu_->RunTinyKernel(gpu_memory_.address, gpu_memory_.address));
  D4R_TRY(gpu_->Synchronize());
  staging_.resize(buffer_bytes_);
  host_ = staging_.data();
  setup_.memory = "gpu";
  return absl::OkStatus();
}

absl::Status Game::FallBackToHost(const absl::Status& status) {
  absl::Status explained = clip::At("cannot keep frames in GPU memory", status);
  if (status.ok() || insists_on_gpu_) return explained;
  Note(absl::StrCat(explained.message(), "; using host memory"));
  gpu_.reset();
  staging_ = {};
  return absl::OkStatus();
}

absl::Status Game::CreateView(const std::string& engine, uint32_t flags) {
  const std::string& name = engine.empty() ? default_engine_ : engine;
  const d4r_view_desc desc = {.size = sizeof(desc),
                              .flags = flags,
                              .engine = name.empty() ? nullptr : name.c_str(),
                              .output_width = static_cast<uint32_t>(setup_.output.width),
                              .output_height = static_cast<uint32_t>(setup_.output.height),
                              .max_render_width = static_cast<uint32_t>(setup_.render.width),
                              .max_render_height = static_cast<uint32_t>(setup_.render.height)};
  D4R_TRY(Check(d4r_view_create(client_.get(), &desc, &view_)));
  D4R_TRY(Check(d4r_view_get_info(client_.get(), view_, &view_info_)));
  setup_.engine = view_info_.engine;
  return gpu_ ? MapWords() : absl::OkStatus();
}

absl::Status Game::MapWords() {
  d4r_view_words words = {.size = sizeof(words)};
  D4R_TRY(Check(d4r_view_get_words(client_.get(), view_, &words)));
  D4R_TRY_ASSIGN(const GpuAddress page, gpu_->MapWords(words.page, words.page_bytes));
  ready_word_ = page + words.ready_offset;
  done_word_ = page + words.done_offset;
  watchdog_ = std::jthread([client = client_.get()](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(kWatchdogPeriod)) d4r_client_watchdog(client);
  });
  return absl::OkStatus();
}

absl::Status Game::WriteInputs(int set, const FramePixels& pixels) {
  for (Input& input : inputs_[set]) {
    const Picture& picture = pixels.*input.picture;
    input.written = !picture.values.empty();
    if (input.written) D4R_TRY(Write(input.image, picture));
  }
  return gpu_ ? gpu_->Synchronize() : absl::OkStatus();
}

absl::Status Game::Write(const d4r_image& image, const Picture& picture) {
  const PixelLayout layout(image.format);
  for (int y = 0; y < picture.size.height; ++y) {
    std::byte* pixel = host_ + image.offset + size_t{image.pitch} * y;
    for (int x = 0; x < picture.size.width; ++x, pixel += layout.bytes()) {
      for (int c = 0; c < layout.channels; ++c)
        layout.Store(pixel, c, c < picture.channels ? picture.At(x, y)[c] : 1);
    }
  }
  if (!gpu_) return absl::OkStatus();
  return gpu_->Upload(gpu_memory_.address + image.offset, host_ + image.offset,
                      size_t{image.pitch} * picture.size.height);
}

absl::StatusOr<Picture> Game::ReadOutput() {
  if (gpu_) {
    D4R_TRY(gpu_->Download(host_ + output_.offset, gpu_memory_.address + output_.offset,
                           size_t{output_.pitch} * output_size_.height));
    D4R_TRY(gpu_->Synchronize());
  }
  const PixelLayout layout(output_.format);
  Picture picture(output_size_, 3);
  for (int y = 0; y < picture.size.height; ++y) {
    const std::byte* pixel = host_ + output_.offset + size_t{output_.pitch} * y;
    for (int x = 0; x < picture.size.width; ++x, pixel += layout.bytes()) {
      for (int c = 0; c < picture.channels; ++c) picture.At(x, y)[c] = layout.Load(pixel, c);
    }
  }
  return picture;
}

d4r_frame Game::Describe(int set, const clip::FrameInfo& info) const {
  // To the library a scale of 0 means 1, but in a clip it means no motion.
  const auto scale = [&](int axis) {
    return info.motion_scale[axis] == 0 ? 1e-30f : info.motion_scale[axis];
  };
  d4r_frame frame = {.size = sizeof(frame),
                     .render_width = static_cast<uint32_t>(info.render.width),
                     .render_height = static_cast<uint32_t>(info.render.height),
                     .jitter = {info.jitter[0], info.jitter[1]},
                     .motion_scale = {scale(0), scale(1)},
                     .pre_exposure = info.pre_exposure,
                     .exposure = info.exposure,
                     .output = output_,
                     .output_width = static_cast<uint32_t>(info.output.width),
                     .output_height = static_cast<uint32_t>(info.output.height),
                     .encoding = static_cast<uint32_t>(info.encoding),
                     .sharpness = info.sharpness};
  frame.output.buffer = buffer_;
  for (const Input& input : inputs_[set]) {
    if (!input.written) continue;
    frame.*input.role = input.image;
    (frame.*input.role).buffer = buffer_;
  }
  std::ranges::copy(info.world_to_view, frame.world_to_view);
  std::ranges::copy(info.view_to_clip, frame.view_to_clip);
  if (info.reset) frame.flags |= D4R_FRAME_RESET;
  if (gpu_) frame.flags |= D4R_FRAME_ORDER_BY_WORDS;
  return frame;
}

absl::StatusOr<FrameTimes> Game::Upscale(int set, const clip::FrameInfo& info, bool time_stages) {
  d4r_frame frame = Describe(set, info);
  if (time_stages) frame.flags |= D4R_FRAME_TIME_STAGES;
  uint32_t number = 0;
  d4r_frame_result result = {.size = sizeof(result)};

  const Clock::time_point start = Clock::now();
  D4R_TRY(Check(d4r_frame_submit(client_.get(), view_, &frame, &number)));
  if (gpu_) D4R_TRY(AwaitOnGpu(frame, number));
  const Clock::time_point gpu_end = Clock::now();
  D4R_TRY(Check(d4r_frame_wait(client_.get(), view_, number, &result)));
  const Clock::time_point end = gpu_ ? gpu_end : Clock::now();
  if (result.picture != D4R_PICTURE_NEURAL) {
    return absl::FailedPreconditionError("the engine is off; `d4rctl engine use auto` turns it on");
  }
  if (measures_) D4R_TRY(NoteMakers(result));
  output_size_ = info.output == clip::Size() ? setup_.output : info.output;

  return FrameTimes{.engine = result.engine,
                    .device_ms = result.device_ms,
                    .round_trip_ms = std::chrono::duration<double, std::milli>(end - start).count(),
                    .stage_ms = {result.stage_ms, result.stage_ms + result.stage_count}};
}

absl::Status Game::NoteMakers(const d4r_frame_result& result) {
  if (first_result_) return CheckSameMakers(*first_result_, result);
  first_result_ = result;
  setup_.engine = result.engine;
  if (result.weights == 0) return absl::OkStatus();
  D4R_TRY_ASSIGN(setup_.makers, Makers::Of(result, socket_dir_));
  return absl::OkStatus();
}

absl::Status Game::AwaitOnGpu(const d4r_frame& frame, uint32_t number) {
  D4R_TRY(gpu_->RunTinyKernel(gpu_memory_.address, gpu_memory_.address + frame.color.offset));
  D4R_TRY(gpu_->WriteWord(ready_word_, number));
  D4R_TRY(gpu_->WaitWord(done_word_, number));
  D4R_TRY(gpu_->RunTinyKernel(gpu_memory_.address, gpu_memory_.address + frame.output.offset));
  return gpu_->Synchronize();
}

absl::Status Game::Check(d4r_status status) const {
  return status == D4R_OK ? absl::OkStatus() : absl::UnknownError(d4r_client_error(client_.get()));
}

}  // namespace d4r::ctl
