#include "engines/tools/capture/sandbox.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "proto/base/status.h"

namespace d4r::capture {
namespace {

constexpr size_t kAlignment = 256;

// In pieces, since a driver limits the length of a row.
absl::Status CopyAll(Stream& stream, const Buffer& to, const Buffer& from) {
  constexpr size_t kPiece = size_t{1} << 30;
  for (size_t done = 0; done < to.size(); done += kPiece) {
    const size_t bytes = std::min(kPiece, to.size() - done);
    D4R_TRY(stream.CopyRows(to.address() + done, bytes, from.address() + done, bytes, bytes, 1));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Sandbox> Sandbox::Create(Device& device, std::span<const Allocation> allocations) {
  Sandbox sandbox;
  size_t end = 0;
  for (const Allocation& allocation : allocations) {
    const size_t start =
        (end + kGuardBytes + kAlignment - 1) / kAlignment * kAlignment + allocation.base % kAlignment;
    sandbox.places_.push_back({start, allocation.before.size()});
    end = start + allocation.before.size() + kGuardBytes;
  }
  D4R_TRY_ASSIGN(sandbox.memory_, device.Allocate(end));
  D4R_TRY_ASSIGN(sandbox.initial_, device.AllocateHost(end));
  D4R_TRY_ASSIGN(sandbox.result_, device.AllocateHost(end));
  std::memset(sandbox.initial_->host(), kGuard, end);
  for (size_t i = 0; i < allocations.size(); ++i)
    std::ranges::copy(allocations[i].before, sandbox.initial(i).begin());
  return sandbox;
}

absl::Status Sandbox::Reset(Stream& stream) const { return CopyAll(stream, *memory_, *initial_); }

absl::Status Sandbox::Fetch(Stream& stream) const {
  absl::Status status = CopyAll(stream, *result_, *memory_);
  status.Update(stream.Synchronize());
  return status;
}

std::string Sandbox::CheckGuards(std::span<const std::string> names) const {
  const auto* bytes = static_cast<const uint8_t*>(result_->host());
  const auto count_broken = [&](size_t first, size_t end) {
    return end - first - std::count(bytes + first, bytes + end, kGuard);
  };
  const auto say = [](size_t count, const char* where, const std::string& name) {
    return absl::StrCat("wrote ", count, count == 1 ? " byte " : " bytes ", where, name);
  };
  size_t checked = 0;
  for (size_t i = 0; i < places_.size(); ++i) {
    const size_t end = places_[i].start + places_[i].bytes;
    if (const size_t count = count_broken(checked, places_[i].start))
      return say(count, "before the start of ", names[i]);
    checked = end + kGuardBytes;
    if (const size_t count = count_broken(end, checked)) return say(count, "past the end of ", names[i]);
  }
  return "";
}

}  // namespace d4r::capture
