#include "proto/clip/exr_layers.h"

namespace d4r::clip {
namespace {

struct LayerNames {
  const char* ours;
  std::vector<Spelling> spellings;  // best first
};

LayerNames NamesOf(Layer layer) {
  switch (layer) {
    case Layer::kMotion:
      return {"motion.X and motion.Y",
              {{"motion", "xy"}, {"motion", "rg"}, {"vector", "xy"}, {"vector", "rg"}}};
    case Layer::kDepth:
      return {"depth.Z", {{"depth", "z"}, {"depth", "v"}, {"depth", "y"}, {"depth", "r"}, {"", "z"}}};
    case Layer::kNoisy:
      return {"noisy.R, noisy.G and noisy.B", {{"noisy", "rgb"}, {"noisy image", "rgb"}}};
    case Layer::kDiffuseAlbedo:
      return {"albedo.R, albedo.G and albedo.B",
              {{"albedo", "rgb"},
               {"diffuse_albedo", "rgb"},
               {"diffcol", "rgb"},
               {"diffuse color", "rgb"},
               {"denoising albedo", "rgb"}}};
    case Layer::kSpecularAlbedo:
      return {
          "specular.R, specular.G and specular.B",
          {{"specular", "rgb"}, {"specular_albedo", "rgb"}, {"glosscol", "rgb"}, {"glossy color", "rgb"}}};
    case Layer::kNormals:
      return {"normal.X, normal.Y and normal.Z",
              {{"normal", "xyz"}, {"normals", "xyz"}, {"normal", "rgb"}, {"denoising normal", "xyz"}}};
    case Layer::kRoughness:
      return {"roughness.Y",
              {{"roughness", "y"}, {"roughness", "v"}, {"roughness", "x"}, {"roughness", "r"}}};
    case Layer::kSpecularMotion:
      return {"specular_motion.X and specular_motion.Y",
              {{"specular_motion", "xy"}, {"specular_motion", "rg"}}};
    case Layer::kSpecularHitDistance:
      return {"specular_hit_distance.Z", {{"specular_hit_distance", "z"}, {"specular_hit_distance", "y"}}};
    case Layer::kReactive:
      return {"reactive.Y", {{"reactive", "y"}, {"reactive", "v"}, {"reactive", "x"}, {"reactive", "r"}}};
    case Layer::kColor:
      break;
  }
  return {"R, G and B",
          {{"", "rgb"}, {"combined", "rgb"}, {"image", "rgb"}, {"color", "rgb"}, {"rgba", "rgb"}}};
}

}  // namespace

const char* ChannelsOf(Layer layer) { return NamesOf(layer).ours; }

bool IsColor(Layer layer) {
  return layer == Layer::kColor || layer == Layer::kNoisy || layer == Layer::kDiffuseAlbedo ||
         layer == Layer::kSpecularAlbedo;
}

std::vector<Spelling> SpellingsOf(Layer layer) {
  std::vector<Spelling> spellings = NamesOf(layer).spellings;
  const size_t in_rgb = IsColor(layer) ? spellings.size() : 0;
  for (size_t i = 0; i < in_rgb; ++i) spellings.push_back({spellings[i].layer, "y"});
  return spellings;
}

}  // namespace d4r::clip
