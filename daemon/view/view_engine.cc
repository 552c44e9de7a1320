#include "daemon/view/view_engine.h"

#include <atomic>

#include "absl/strings/str_cat.h"
#include "engines/temporal/temporal_stages.h"
#include "proto/base/status.h"

namespace d4r {

absl::StatusOr<std::unique_ptr<ViewEngine>> ViewEngine::Create(Device& device, const EngineChoice& choice,
                                                               const ViewDesc& desc,
                                                               const ViewEngine* predecessor) {
  auto made = std::make_unique<ViewEngine>(ViewEngine{choice});
  D4R_TRY_ASSIGN(made->view, choice.engine.CreateView(desc, predecessor ? predecessor->view.get() : nullptr));
  const size_t stages = made->view->stage_names().size();
  if (stages > D4R_RING_STAGES) {
    return absl::InternalError(absl::StrCat("the engine has ", stages, " stages, more than a ring can time"));
  }
  made->stage_ends.resize(stages);
  for (auto& event : made->stage_ends) {
    D4R_TRY_ASSIGN(event, device.CreateEvent());
  }
  return made;
}

void ViewEngine::UseWeights(const Module* own) {
  const SharedWeights& next = own ? own->weights() : choice.weights;
  if (!next) return;
  (own ? *own->engine() : choice.engine).LendWeights(*view);
  if (!weights || weights->id != next->id) view->temporal()->ForgetFeatures();
  weights = next;
}

void ViewEngine::Publish(d4r_ring_engine& shared) const {
  d4r_ring_engine engine = {.version = d4r_word_load(&shared.version) | 1,
                            .device_bytes = view->device_bytes()};
  choice.info.name.copy(engine.name, D4R_RING_NAME_BYTES - 1);
  for (const std::string& name : view->stage_names()) {
    name.copy(engine.stage_names[engine.stage_count++], D4R_RING_NAME_BYTES - 1);
  }
  d4r_word_store(&shared.version, engine.version);
  std::atomic_thread_fence(std::memory_order_release);
  shared = engine;
  d4r_word_store(&shared.version, engine.version + 1);
}

}  // namespace d4r
