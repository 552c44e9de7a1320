// RR's stages around its body.
#include "tests/kernels/conformance.h"

namespace d4r::test {
namespace {

using enum PixelFormat;

constexpr Tolerance kLightTolerance = {0.001F, 0.004F};

class DenoiseConformance : public ConformanceTest {
 protected:
  static std::vector<Sampling> Samplings() {
    return {MakeSampling({1, 1}, {2, 2}, 0.1F, -0.4F), MakeSampling({7, 5}, {13, 9}, -0.45F, 0.5F),
            MakeSampling({67, 10}, {200, 29}, 0.31F, 0.2F)};
  }

  static int Pixels(Extent size) { return size.width * size.height; }
  static LightLevel Level(Addresses& at, const std::string& name, Extent size) {
    return {at[name + " light"], at[name + " surface"], size};
  }

  void SetPlane(const std::string& name, Extent size, float low, float high) {
    SetHalves(name, 4 * Pixels(size), [&](int /*index*/) { return Uniform(low, high); });
  }

  void SetLevel(const std::string& name, Extent size) {
    SetPlane(name + " light", size, 0.01F, 3);
    SetPlane(name + " surface", size, 0.3F, 0.6F);
  }

  void SetControls(Extent size) {
    SetHalves("controls", kFilterControls * Pixels(size),
              [&](int /*index*/) { return Uniform(-1, 1) * Uniform(0, 5); });
  }

  void SetVectors(Extent size) {
    std::vector<float> vectors(2 * Pixels(size));
    for (float& value : vectors) value = Uniform(0, 1) < 0.02F ? Uniform(-16384, 16384) : Uniform(-4, 4);
    Set("vectors", vectors);
  }

  // One pixel in fifty is NaN.
  HostImage SetImage(const std::string& name, Extent size, PixelFormat format, int padding, float high) {
    std::vector<Float4> pixels(Pixels(size));
    for (Float4& pixel : pixels) {
      pixel = {Uniform(0, high), Uniform(0, high), Uniform(0, high), Uniform(0, high)};
      if (Uniform(0, 1) < 0.02F) pixel.x = NAN;
    }
    HostImage image(pixels, size, format, padding);
    Set(name, image.bytes);
    return image;
  }

  void CompareGuides(const Sampling& sampling, PixelFormat albedo, int padding,
                     const std::string& reflections, bool reset) {
    SCOPED_TRACE(testing::Message() << "width " << sampling.render.width << ", " << reflections);
    const Extent size = sampling.render;
    const Extent previous = {size.width + 3, size.height};
    std::map<std::string, HostImage> images;
    for (const char* name : {"diffuse", "specular"})
      images.emplace(name, SetImage(name, size, albedo, padding, 0.7F));
    for (const char* name : {"normals", "motion"})
      images.emplace(name, SetImage(name, size, kRgba16F, padding, 0.6F));
    for (const char* name : {"roughness", "distance", "depth"})
      images.emplace(name, SetImage(name, size, kR32F, padding, 0.5F));
    SetPlane("samples", size, 0, 1.5F);
    SetVectors(size);
    SetLevel("previous", previous);
    if (reset) Poison("previous light", 8 * Pixels(previous));
    Set("state", std::vector{FrameState{1, 1, 1.25F, 0}});
    for (const char* name : {"material", "own light", "own surface", "past"}) Poison(name, 8 * Pixels(size));
    RunOnBoth([&](Addresses& at) {
      const auto image = [&](const std::string& name, bool given = true) {
        return given ? images.at(name).At(at[name]) : Image();
      };
      return Op{GuidesOp{image("diffuse"),
                         image("specular"),
                         image("normals"),
                         image("roughness", padding != 0),
                         image("motion", reflections == "motion"),
                         image("distance", reflections == "distance"),
                         image("depth"),
                         at["state"],
                         at["samples"],
                         at["vectors"],
                         at["material"],
                         Level(at, "own", size),
                         at["past"],
                         Level(at, "previous", previous),
                         sampling,
                         0.2F,
                         -0.3F,
                         2,
                         -3,
                         0.5F,
                         0.25F,
                         {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0},
                         {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0.3F, -0.2F, 1, 0},
                         reset}};
    });
    for (const char* name : {"material", "own light", "own surface", "past"})
      ExpectHalvesNear(name, kLightTolerance);
    ExpectFloatsNear("vectors", {0.001F, 1e-5F});
    ExpectSameBytes("state");
  }
};

TEST_P(DenoiseConformance, Guides) {
  for (const Sampling& sampling : Samplings()) CompareGuides(sampling, kRgba16F, 0, "none", false);
  CompareGuides(Samplings()[2], kRgba8, 5, "motion", false);
  CompareGuides(Samplings()[2], kRgba16F, 3, "distance", false);
  CompareGuides(Samplings()[1], kR11G11B10F, 0, "none", true);
}

TEST_P(DenoiseConformance, Embed) {
  std::vector<Sampling> samplings = Samplings();
  // More strips than a large GPU has groups.
  if (device_->info().is_gpu) samplings.push_back(MakeSampling({640, 360}, {1280, 720}, 0.125F, -0.3F));
  for (const Sampling& sampling : samplings) {
    const Extent size = sampling.render;
    const Network network = RandomNetwork({EmbedWeights()});
    for (const char* name : {"samples", "material", "past"}) SetPlane(name, size, 0, 1.5F);
    SetVectors(size);
    SetLevel("own", size);
    SetPlane("color", {4 * sampling.tokens.width, 4 * sampling.tokens.height}, 0, 1.5F);
    SetPlane("memory", QuadGrid(sampling), -1, 1);
    Poison("tokens", BytesOf(TokenKind::kSamples) * Pixels(size));
    RunOnBoth(
        [&](Addresses& at) {
          return Op{EmbedOp{at["weights"],
                            at["samples"],
                            at["vectors"],
                            at["material"],
                            Level(at, "own", size),
                            at["past"],
                            {at["color"], at["memory"]},
                            at["tokens"],
                            sampling}};
        },
        &network);
    ExpectTokensNear("tokens", ChannelsOf(TokenKind::kSamples), true, kRoundedOnce);
  }
}

TEST_P(DenoiseConformance, Accumulate) {
  for (const Sampling& sampling : Samplings()) {
    const Extent size = sampling.render;
    SetControls(size);
    SetLevel("own", size);
    SetPlane("past", size, 0, 32);
    RunOnBoth(
        [&](Addresses& at) { return Op{AccumulateOp{at["controls"], at["past"], Level(at, "own", size)}}; });
    ExpectHalvesNear("own light", kLightTolerance);
  }
}

TEST_P(DenoiseConformance, Pool) {
  for (const Sampling& sampling : Samplings()) {
    const Extent size = Halved(sampling.render);
    SetLevel("finer", sampling.render);
    for (const char* name : {"own light", "own surface"}) Poison(name, 8 * Pixels(size));
    RunOnBoth([&](Addresses& at) {
      return Op{PoolOp{Level(at, "finer", sampling.render), Level(at, "own", size)}};
    });
    for (const char* name : {"own light", "own surface"}) ExpectHalvesNear(name, kLightTolerance);
  }
}

TEST_P(DenoiseConformance, Filter) {
  for (const Sampling& sampling : Samplings()) {
    for (const bool finest : {true, false}) {
      const Extent size = sampling.render;
      SetControls(size);
      SetLevel("own", size);
      SetLevel("coarser", Halved(size));
      SetPlane("material", size, 0.2F, 1);
      for (const char* name : {"filtered", "samples"}) Poison(name, 8 * Pixels(size));
      RunOnBoth([&](Addresses& at) {
        if (!finest) return Op{FilterOp{at["controls"], Level(at, "own", size), {}, at["filtered"]}};
        return Op{FilterOp{at["controls"], Level(at, "own", size), Level(at, "coarser", Halved(size)),
                           at["filtered"], at["material"], at["samples"]}};
      });
      ExpectHalvesNear("filtered", kLightTolerance);
      if (finest) ExpectHalvesNear("samples", kLightTolerance);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, DenoiseConformance, testing::ValuesIn(AllDeviceNames()), NameOfDevice);

}  // namespace
}  // namespace d4r::test
