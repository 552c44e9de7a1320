// What a daemon has to offer. All of it outlives the daemon.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engines/engine.h"

namespace d4r {

struct LoadedEngine {
  EngineInfo info;
  std::unique_ptr<Engine> engine;
};

struct Catalog {
  std::unique_ptr<Device> device;
  std::string backend_reason;
  std::vector<LoadedEngine> engines;  // at least one; the first is the default
};

}  // namespace d4r
