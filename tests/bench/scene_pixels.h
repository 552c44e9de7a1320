// A MovingScene in the types of the client's tools.
#pragma once

#include <algorithm>
#include <vector>

#include "engines/tools/scene/moving_scene.h"
#include "proto/clip/frame_reader.h"

namespace d4r {

// Of `channels` channels from `first` on.
inline clip::Picture ToPicture(const std::vector<Float4>& pixels, Extent size, int channels, int first = 0) {
  clip::Picture picture({size.width, size.height}, channels);
  for (size_t i = 0; i < pixels.size(); ++i) {
    const std::array values = {pixels[i].x, pixels[i].y, pixels[i].z, pixels[i].w};
    std::copy_n(&values[first], channels, &picture.values[i * channels]);
  }
  return picture;
}

inline clip::FramePixels ToPixels(const SceneFrame& frame) {
  return {.color = ToPicture(frame.color, frame.render, 3),
          .motion = ToPicture(frame.motion, frame.render, 2),
          .depth = ToPicture(frame.depth, frame.render, 1),
          .diffuse_albedo = ToPicture(frame.diffuse_albedo, frame.render, 3),
          .specular_albedo = ToPicture(frame.specular_albedo, frame.render, 3),
          .normals = ToPicture(frame.normals, frame.render, 3),
          .roughness = ToPicture(frame.normals, frame.render, 1, /*first=*/3)};
}

}  // namespace d4r
