#include "daemon/view/warm_views.h"

#include <algorithm>

#include "daemon/loop/log.h"
#include "engines/temporal/temporal_stages.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

// A black frame, with each kind of command that a view enqueues.
absl::Status Rehearse(Device& device, const ViewDesc& desc, ViewParts& parts, WarmViews::Litter& litter) {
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

absl::Status WarmViews::Add(const EngineChoice& engine, const ViewDesc& desc, Litter& litter) {
  D4R_TRY(Validate(desc));
  const auto same = std::ranges::find_if(entries_, [&](const auto& entry) {
    return entry->engine.index == engine.index && entry->desc.output == desc.output;
  });
  if (same != entries_.end() && (*same)->desc == desc && (*same)->spare.engine) {
    entries_.splice(entries_.begin(), entries_, same);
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
  if (same != entries_.end()) Remove(same, litter);
  if (entries_.size() == kMaxViews) Remove(std::prev(entries_.end()), litter);
  entries_.push_front(std::make_shared<Entry>(Entry{engine, desc, parts.engine->view->device_bytes()}));
  Stock(*entries_.front(), std::move(parts));
  return absl::OkStatus();
}

void WarmViews::Clear(Litter& litter) {
  while (!entries_.empty()) Remove(entries_.begin(), litter);
}

std::vector<WarmViews::Summary> WarmViews::List() const {
  std::vector<Summary> list;
  for (const auto& entry : entries_) {
    list.push_back({entry->engine.info.name, entry->desc, entry->device_bytes, entry->spare.engine != nullptr,
                    entry->hits});
  }
  return list;
}

absl::StatusOr<ViewParts> WarmViews::Take(const EngineChoice& engine, const ViewDesc& desc) {
  for (auto place = entries_.begin(); place != entries_.end(); ++place) {
    Entry& entry = **place;
    if (entry.engine.index != engine.index || !entry.spare.engine) continue;
    const std::shared_ptr<TemporalStages> temporal = entry.spare.engine->view->temporal();
    if (!temporal || !temporal->Restart(desc)) continue;
    ++entry.hits;
    metrics_.CountLookup(CacheKind::kWarmViews, /*hit=*/true);
    ViewParts parts = Unstock(entry);
    parts.lease = std::shared_ptr<void>(nullptr, [this, weak = std::weak_ptr(*place)](void* /*nothing*/) {
      const std::shared_ptr<Entry> kept = weak.lock();
      if (!kept) return;
      auto made = ViewParts::Create(device_, kept->engine, kept->desc);
      if (made.ok()) return Stock(*kept, *std::move(made));
      Log("warning: a plan is dropped, since it cannot be made again: ", made.status().message());
      entries_.remove(kept);
    });
    entries_.splice(entries_.begin(), entries_, place);
    return parts;
  }
  metrics_.CountLookup(CacheKind::kWarmViews, /*hit=*/false);
  auto made = ViewParts::Create(device_, engine, desc);
  const auto holds_memory = [](const auto& entry) { return entry->spare.engine != nullptr; };
  if (!absl::IsResourceExhausted(made.status()) || std::ranges::none_of(entries_, holds_memory)) return made;
  Log("warning: the plans are dropped, since a view needs their memory");
  Litter litter;
  Clear(litter);
  litter.clear();  // here and now, as the attempt's own memory was: this may delay a waiting frame
  return ViewParts::Create(device_, engine, desc);
}

void WarmViews::Stock(Entry& entry, ViewParts parts) {
  entry.spare = std::move(parts);
  metrics_.Add(Level::kWarmViewBytes, static_cast<double>(entry.device_bytes));
}

ViewParts WarmViews::Unstock(Entry& entry) {
  if (entry.spare.engine) metrics_.Add(Level::kWarmViewBytes, -static_cast<double>(entry.device_bytes));
  return std::move(entry.spare);
}

void WarmViews::Remove(EntryList::iterator place, Litter& litter) {
  litter.push_back(std::make_shared<ViewParts>(Unstock(**place)));
  entries_.erase(place);
}

}  // namespace d4r
