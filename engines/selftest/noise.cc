#include "engines/selftest/noise.h"

#include <algorithm>
#include <cmath>

#include "engines/selftest/tiles.h"
#include "engines/tools/capture/launch.h"
#include "engines/tools/scene/host_image.h"
#include "engines/tools/scene/random_network.h"
#include "kernels/device/transfer.h"

namespace d4r::selftest {
namespace {

using enum PixelFormat;

// Periods are primes, so that a kernel which reads from the wrong tile does not find the same there.
constexpr Extent kPatch = {61, 47};
constexpr size_t kStepBytes = 16;
constexpr size_t kPatternSteps = 1021;
constexpr size_t kPatternBytes = kStepBytes * kPatternSteps;
// A fill starts anywhere in the first quarter.
constexpr size_t kNoiseBytes = kPatternBytes + kPatternBytes / 4 + kStepBytes;

float Uniform(std::mt19937& random, float low, float high) {
  return std::uniform_real_distribution(low, high)(random);
}

// Each feature then fills channels of its own. Spread over all, it would be little more than FP8's rounding.
void PassFeaturesThrough(Linear& first, Linear& second) {
  for (Linear* layer : {&first, &second}) {
    const int period = std::min(layer->inputs, layer->outputs);
    const float share = static_cast<float>(period) / static_cast<float>(layer->inputs);
    for (int output = 0; output < layer->outputs; ++output) {
      for (int input = 0; input < layer->inputs; ++input) {
        float& weight = layer->weight[static_cast<size_t>(output) * layer->inputs + input];
        weight = HalfToFloat(FloatToHalf(weight / 4 + (input % period == output % period ? share : 0)));
      }
    }
  }
  // Lifts them over the ReLU, and takes that off again.
  std::ranges::fill(first.bias, 1);
  std::ranges::fill(second.bias, -1);
}

// Squares of 4x4 pixels differ more than their pixels do. So history lies outside the range of the samples,
// and filters meet both edges and like neighbours.
struct Patch {
  Patch(std::mt19937& random, float brightness) {
    constexpr int kSide = 4;
    const int across = CeilDiv(kPatch.width, kSide);
    const auto stops = [&](float reach) { return std::exp2(Uniform(random, -reach, reach)); };
    const auto between = [&](float low, float high) {
      return Float4{Uniform(random, low, high), Uniform(random, low, high), Uniform(random, low, high),
                    Uniform(random, low, high)};
    };
    struct Square {
      float light, depth;
    };
    std::vector<Square> squares(static_cast<size_t>(across) * CeilDiv(kPatch.height, kSide));
    for (Square& square : squares) square = {brightness * stops(2.5F), 0.05F * stops(0.5F)};
    for (int i = 0; i < kPatch.width * kPatch.height; ++i) {
      const Square& square = squares[i / kPatch.width / kSide * across + i % kPatch.width / kSide];
      const float light = square.light * stops(1);
      color.push_back({light * stops(1.5F), light * stops(1.5F), light * stops(1.5F), Uniform(random, 0, 1)});
      // Its root is a half, so that no device rounds it another way and picks another sample's motion.
      const float root = HalfToFloat(FloatToHalf(std::sqrt(square.depth * stops(0.15F))));
      depth.push_back({root * root});
      motion.push_back(between(-kLargestTileMotion, kLargestTileMotion));
      diffuse.push_back(between(0.02F, 0.6F));
      specular.push_back(between(0, 0.4F));
      const Float4 tilt = between(-0.35F, 0.35F);
      normals.push_back(
          {tilt.x, tilt.y, std::sqrt(1 - tilt.x * tilt.x - tilt.y * tilt.y), Uniform(random, 0, 1)});
    }
  }

  std::vector<Float4> color, depth, motion, diffuse, specular, normals;
};

HostImage Repeat(const std::vector<Float4>& pixels, PixelFormat format, Extent size) {
  const HostImage patch(pixels, kPatch, format);
  HostImage image(size, format);
  for (size_t y = 0; y < static_cast<size_t>(size.height); ++y) {
    for (size_t done = 0; done < image.pitch; done += patch.pitch) {
      std::copy_n(&patch.bytes[y % kPatch.height * patch.pitch],
                  std::min<size_t>(patch.pitch, image.pitch - done), &image.bytes[y * image.pitch + done]);
    }
  }
  return image;
}

template <typename Code>
absl::StatusOr<std::unique_ptr<Buffer>> UploadNoise(Device& device, Stream& stream, std::mt19937& random,
                                                    const auto& encode) {
  std::vector<Code> codes(kNoiseBytes / sizeof(Code));
  for (Code& code : codes) code = encode(Uniform(random, -1.7F, 1.7F));
  return Upload(device, stream, codes);
}

// Copies the pattern once, and then doubles what is there.
absl::Status Spread(Stream& stream, DeviceAddress pattern, const capture::Operand& operand) {
  for (size_t done = 0; done < operand.bytes();) {
    const size_t bytes = std::min(std::max(done, kPatternBytes), operand.bytes() - done);
    D4R_TRY(stream.CopyRows(operand.address + done, bytes, done == 0 ? pattern : operand.address, bytes,
                            bytes, 1));
    done += bytes;
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<Network> NoiseWeights(const Op& op, std::mt19937& random, bool slim) {
  std::optional<Network> blank = capture::BlankWeightsOf(op);
  if (!blank) return std::nullopt;
  Network network = RandomNetwork(*std::move(blank), random);
  if (auto* front = std::get_if<FrontWeights>(&network.kind)) PassFeaturesThrough(front->quad, front->embed);
  if (auto* embed = std::get_if<EmbedWeights>(&network.kind))
    PassFeaturesThrough(embed->hidden, embed->embed);
  if (auto* pass = std::get_if<OnePassWeights>(&network.kind); pass != nullptr && slim) MakeSlim(*pass);
  return network;
}

absl::StatusOr<NoiseFrame> MakeNoiseFrame(Device& device, Stream& stream, const ViewDesc& view, int index,
                                          bool options) {
  const bool first = index == 0;
  std::mt19937 random(first ? 0 : 1);
  const Patch patch(random, first ? 0.1F : 0.2F);  // the exposure changes
  // The jitter is exact in floats even at the far end of a large frame, so a tile finds the same samples.
  NoiseFrame noise = {{.render = view.max_render,
                       .jitter = {first ? -0.1875F : 0.3125F, first ? 0.4375F : -0.0625F},
                       .guides = {.roughness_in_normals = true}}};
  Frame& frame = noise.frame;
  absl::Status status;
  const auto add = [&](Image& image, const std::vector<Float4>& pixels, PixelFormat format) {
    const HostImage host = Repeat(pixels, format, frame.render);
    auto buffer = Upload(device, stream, host.bytes);
    status.Update(buffer.status());
    if (buffer.ok()) image = host.At(noise.images.emplace_back(*std::move(buffer))->address());
  };
  // A pause is found by the bits of the colour, which only a float format has alike on every device.
  add(frame.color, patch.color, options && first ? kRgba8 : kRgba16F);
  add(frame.depth, patch.depth, kR32F);
  add(frame.motion, patch.motion, kRg16F);
  add(frame.guides.diffuse_albedo, patch.diffuse, options ? kRgba8 : kRgba16F);
  add(frame.guides.specular_albedo, patch.specular, options ? kR11G11B10F : kRgba16F);
  add(frame.guides.normals, patch.normals, kRgba16F);
  if (options) {
    if (index <= 1) {
      add(frame.reactive, patch.diffuse, kR8Unorm);
      frame.sharpness = 0.5F;  // without it, a OnePassOp encodes the output itself
    }
    add(frame.guides.specular_motion, patch.normals, kRg16F);
    frame.encoding = Encoding::kSrgb;
    if (!first) frame.output_size = {view.output.width - 7, view.output.height - 3};
  }
  D4R_TRY(status);
  const size_t pitch = static_cast<size_t>(view.output.width) * BytesPerPixel(kRgba16F);
  D4R_TRY_ASSIGN(noise.images.emplace_back(), device.Allocate(pitch * view.output.height));
  frame.output = {noise.images.back()->address(), static_cast<uint32_t>(pitch), kRgba16F};
  return noise;
}

absl::StatusOr<Filler> Filler::Create(Device& device, Stream& stream) {
  using enum capture::Element;
  std::mt19937 random(kPatternSteps);
  Filler filler;
  D4R_TRY_ASSIGN(filler.noise_[kFp8],
                 UploadNoise<uint8_t>(device, stream, random, [](float x) { return FloatToFp8(x); }));
  D4R_TRY_ASSIGN(filler.noise_[kHalf],
                 UploadNoise<uint16_t>(device, stream, random, [](float x) { return FloatToHalf(x); }));
  D4R_TRY_ASSIGN(filler.noise_[kFloat], UploadNoise<float>(device, stream, random, std::identity()));
  D4R_TRY_ASSIGN(filler.poison_, Upload(device, stream, std::vector(kPatternBytes, capture::kPoison)));
  return filler;
}

absl::Status Filler::FillWithNoise(Stream& stream, const capture::Operand& operand,
                                   std::mt19937& random) const {
  const size_t start = random() % (kPatternSteps / 4) * kStepBytes;
  return Spread(stream, noise_.at(operand.element)->address() + start, operand);
}

absl::Status Filler::Poison(Stream& stream, const capture::Operand& operand) const {
  return Spread(stream, poison_->address(), operand);
}

}  // namespace d4r::selftest
