// A file of weights as the daemon has read it. Whatever needs the weights in service takes these bytes: the
// file may have changed since.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "engines/model/weight_file.h"

namespace d4r {

// Holds nothing of a device, so any thread may let go of it.
struct Weights {
  Weights(WeightFile read, bool is_own);

  const WeightFile file;
  const bool own;          // a module's, not the data folder's
  const std::string path;  // absolute, and made printable
  const std::string sha256;
  const uint64_t id;  // its first 16 digits
};

using SharedWeights = std::shared_ptr<const Weights>;

// The first 16 digits of a hash, or 0.
uint64_t ShortHash(const std::string& hexadecimal);

}  // namespace d4r
