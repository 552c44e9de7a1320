#include "daemon/cache/tuning.h"

#include <set>
#include <type_traits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "kernels/instances/instances.h"

namespace d4r {
namespace {

// It stands for the form of the lines.
constexpr char kVersion[] = "tuning 1";
constexpr size_t kShapeDigits = 32;

// A bias or a ReLU changes no winner.
std::string ShapeOf(ProductOp op) {
  static_assert(std::has_unique_object_representations_v<ProductOp>);
  op.left.address = op.right.address = op.result.address = op.bias = 0;
  op.relu = 0;
  op.tile = {};
  return Sha256({reinterpret_cast<const char*>(&op), sizeof op}).substr(0, kShapeDigits);
}

std::string LineOf(const std::string& shape, Element element, const ProductTile& tile) {
  return absl::StrCat(shape, " ", ProductKernelName(element, tile).data());
}

std::vector<std::string> Lines(const std::optional<std::string>& entry) {
  return absl::StrSplit(entry.value_or(""), '\n', absl::SkipEmpty());
}

}  // namespace

Tuning::Tuning(Cache cache, const DeviceInfo& device, const std::filesystem::path& kernel_dir)
    : cache_(std::move(cache)),
      target_(device.target),
      name_(absl::StrCat("tuning-", device.backend, "-",
                         absl::StrReplaceAll(device.pci_address, {{":", "_"}, {"/", "_"}}))) {
  key_.Add(kVersion)
      .Add(device.name)
      .Add(device.target)
      .Add(device.driver_version)
      .AddFolder(kernel_dir / device.target);
}

ProductTile Tuning::Choose(const ProductOp& op) const {
  const std::string shape = ShapeOf(op);
  for (const std::string& line : Lines(cache_.Get(name_, key_))) {
    if (!line.starts_with(shape)) continue;
    for (const Instance& instance : Instances()) {
      if (instance.element == op.element && IsBuiltFor(instance, target_) && Supports(instance.tile, op) &&
          line == LineOf(shape, op.element, instance.tile)) {
        return instance.tile;
      }
    }
  }
  return DefaultTile(op);
}

void Tuning::Keep(std::span<const ProductOp> winners) const {
  std::vector<std::string> lines;
  std::set<std::string> shapes;
  const auto add = [&](const std::string& line) {
    if (lines.size() < kMaxWinners && shapes.insert(line.substr(0, kShapeDigits)).second)
      lines.push_back(line);
  };
  for (auto op = winners.rbegin(); op != winners.rend(); ++op)
    add(LineOf(ShapeOf(*op), op->element, op->tile));
  for (const std::string& line : Lines(cache_.Get(name_, key_))) add(line);
  cache_.Put(name_, key_, absl::StrJoin(lines, "\n") + "\n");
}

}  // namespace d4r
