#include "daemon/view/plans.h"

#include <algorithm>

#include "daemon/loop/log.h"
#include "engines/temporal/temporal_stages.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

// A black frame, with each kind of command that a view enqueues.
absl::Status Rehearse(Device& device, const ViewDesc& desc, ViewParts& parts, Plans::Litter& litter) {
  using enum PixelFormat;
  const auto image = [&](Extent size) -> absl::StatusOr<Image> {
    const uint32_t pitch = size.width * BytesPerPixel(kRgba16F);
    D4R_TRY_ASSIGN(const std::shared_ptr<Buffer> buffer, device.Allocate(size_t{pitch} * size.height));
    litter.push_back(buffer);
    D4R_TRY(parts.stream->Zero(buffer->address(), buffer->size()));
    return Image{buffer->address(), pitch, kRgba16F};
  };
  D4R_TRY_ASSIGN(const Image black, image(desc.max_render));
  D4R_TRY_ASSIGN(const Image output, image(desc.output));
  D4R_TRY_ASSIGN(const std::shared_ptr<Buffer> word, device.AllocateHost(sizeof(uint32_t)));
  litter.push_back(word);
  const Frame frame = {
      .color = black,
      .depth = {black.address, black.pitch, kR32F},
      .motion = {black.address, black.pitch, kRg16F},
      .output = output,
      .render = desc.max_render,
      .guides = {
          .diffuse_albedo = black, .specular_albedo = black, .normals = black, .roughness_in_normals = true}};
  Stream& stream = *parts.stream;
  D4R_TRY(stream.WaitWord(word->address(), 0));
  D4R_TRY(stream.Record(*parts.start));
  D4R_TRY(parts.engine->view->Enqueue(stream, frame));
  D4R_TRY(stream.WriteWord(word->address(), 1));
  return stream.Notify([](void* /*argument*/) {}, nullptr);
}

}  // namespace

absl::Status Plans::Add(const EngineChoice& engine, const ViewDesc& desc, Litter& litter) {
  D4R_TRY(Validate(desc));
  const auto same = std::ranges::find_if(plans_, [&](const auto& plan) {
    return plan->engine.index == engine.index && plan->desc.output == desc.output;
  });
  if (same != plans_.end() && (*same)->desc == desc && (*same)->spare.engine) {
    plans_.splice(plans_.begin(), plans_, same);
    return absl::OkStatus();
  }

  D4R_TRY_ASSIGN(ViewParts parts, ViewParts::Create(device_, engine, desc));
  if (device_.info().is_gpu) {
    absl::Status status = Rehearse(device_, desc, parts, litter);
    status.Update(parts.stream->Synchronize());
    if (!status.ok()) {
      litter.push_back(std::make_shared<ViewParts>(std::move(parts)));
      return status;
    }
  }
  if (same != plans_.end()) Remove(same, litter);
  if (plans_.size() == kMaxPlans) Remove(std::prev(plans_.end()), litter);
  plans_.push_front(std::make_shared<Plan>(Plan{engine, desc, parts.engine->view->device_bytes()}));
  Stock(*plans_.front(), std::move(parts));
  return absl::OkStatus();
}

void Plans::Clear(Litter& litter) {
  while (!plans_.empty()) Remove(plans_.begin(), litter);
}

std::vector<Plans::Summary> Plans::List() const {
  std::vector<Summary> list;
  for (const auto& plan : plans_) {
    list.push_back(
        {plan->engine.info.name, plan->desc, plan->device_bytes, plan->spare.engine != nullptr, plan->hits});
  }
  return list;
}

absl::StatusOr<ViewParts> Plans::Take(const EngineChoice& engine, const ViewDesc& desc) {
  for (auto place = plans_.begin(); place != plans_.end(); ++place) {
    Plan& plan = **place;
    if (plan.engine.index != engine.index || !plan.spare.engine) continue;
    const std::shared_ptr<TemporalStages> temporal = plan.spare.engine->view->temporal();
    if (!temporal || !temporal->Restart(desc)) continue;
    ++plan.hits;
    metrics_.CountLookup(CacheKind::kPlans, /*hit=*/true);
    ViewParts parts = Unstock(plan);
    parts.lease = std::shared_ptr<void>(nullptr, [this, weak = std::weak_ptr(*place)](void* /*nothing*/) {
      const std::shared_ptr<Plan> kept = weak.lock();
      if (!kept) return;
      auto made = ViewParts::Create(device_, kept->engine, kept->desc);
      if (made.ok()) return Stock(*kept, *std::move(made));
      Log("warning: a plan is dropped, since it cannot be made again: ", made.status().message());
      plans_.remove(kept);
    });
    plans_.splice(plans_.begin(), plans_, place);
    return parts;
  }
  metrics_.CountLookup(CacheKind::kPlans, /*hit=*/false);
  auto made = ViewParts::Create(device_, engine, desc);
  const auto holds_memory = [](const auto& plan) { return plan->spare.engine != nullptr; };
  if (!absl::IsResourceExhausted(made.status()) || std::ranges::none_of(plans_, holds_memory)) return made;
  Log("warning: the plans are dropped, since a view needs their memory");
  Litter litter;
  Clear(litter);
  litter.clear();  // here and now, as the attempt's own memory was: this may delay a waiting frame
  return ViewParts::Create(device_, engine, desc);
}

void Plans::Stock(Plan& plan, ViewParts parts) {
  plan.spare = std::move(parts);
  metrics_.Add(Level::kPlanBytes, static_cast<double>(plan.device_bytes));
}

ViewParts Plans::Unstock(Plan& plan) {
  if (plan.spare.engine) metrics_.Add(Level::kPlanBytes, -static_cast<double>(plan.device_bytes));
  return std::move(plan.spare);
}

void Plans::Remove(PlanList::iterator place, Litter& litter) {
  litter.push_back(std::make_shared<ViewParts>(Unstock(**place)));
  plans_.erase(place);
}

}  // namespace d4r
