// Views that are made before a game asks for them: memory, stream and events. A warm view that a game has
// taken is made again when that view ends, so it outlives every client, and no client ever sees another's
// history.
#pragma once

#include <list>
#include <memory>
#include <string_view>
#include <vector>

#include "daemon/view/view.h"

namespace d4r {

// For the worker's thread. Must outlive the views that it gives parts to.
class WarmViews {
 public:
  static constexpr size_t kMaxViews = 4;

  struct Summary {
    std::string_view engine;
    ViewDesc desc;
    size_t device_bytes;
    bool ready;  // rather than taken
    uint64_t hits;
  };
  // What the caller must hand to the reaper, since freeing may not overlap a waiting frame.
  using Litter = std::vector<std::shared_ptr<void>>;

  WarmViews(Device& device, Metrics& metrics) : device_(device), metrics_(metrics) {}

  // Replaces a warm view of the same engine and output, or at the limit the one that was used longest ago. On
  // a GPU it also runs a frame, so that no game pays for what a driver does at a first launch.
  absl::Status Add(const EngineChoice& engine, const ViewDesc& desc, Litter& litter);
  void Clear(Litter& litter);
  // The one used last comes first.
  std::vector<Summary> List() const;

  // From a warm view of that engine and output whose render size is no smaller; otherwise new ones, for which
  // the warm views give up their memory if need be.
  absl::StatusOr<ViewParts> Take(const EngineChoice& engine, const ViewDesc& desc);

 private:
  struct Entry {
    EngineChoice engine;
    ViewDesc desc;
    size_t device_bytes;
    ViewParts spare;  // without an engine while it is taken
    uint64_t hits = 0;
  };
  using EntryList = std::list<std::shared_ptr<Entry>>;

  void Stock(Entry& entry, ViewParts parts);
  ViewParts Unstock(Entry& entry);
  void Remove(EntryList::iterator place, Litter& litter);

  Device& device_;
  Metrics& metrics_;
  EntryList entries_;
};

}  // namespace d4r
