// The part of a view that a switch replaces. Making and destroying one may block: leave both to the worker.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/modules/stack/module.h"
#include "engines/engine.h"
#include "proto/ring.h"

namespace d4r {

// One of the daemon's engines.
struct EngineChoice {
  Engine& engine;
  const EngineInfo& info;
  size_t index;           // as Metrics counts them
  SharedWeights weights;  // the data folder's; null for an engine that has no file
};

struct ViewEngine {
  // Shares the history of a `predecessor`, which may be running meanwhile.
  static absl::StatusOr<std::unique_ptr<ViewEngine>> Create(Device& device, const EngineChoice& choice,
                                                            const ViewDesc& desc,
                                                            const ViewEngine* predecessor);

  // Tells the view's client of this engine.
  void Publish(d4r_ring_engine& shared) const;

  // Before each frame. `own` is the module that has this engine's weights, if any. The view keeps its history
  // through a change, but for the recurrent features, which mean nothing to other weights.
  void UseWeights(const Module* own);

  const EngineChoice choice;
  std::unique_ptr<EngineView> view;
  std::vector<std::unique_ptr<Event>> stage_ends;
  SharedWeights weights;  // of the latest frame
};

}  // namespace d4r
