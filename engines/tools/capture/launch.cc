#include "engines/tools/capture/launch.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "engines/tools/capture/migration.h"
#include "kernels/gpu/launch.h"
#include "kernels/gpu/pack_weights.h"
#include "kernels/module/code_object.h"
#include "proto/base/status.h"

namespace d4r::capture {
namespace {

namespace fs = std::filesystem;
using Kind = decltype(Op::kind);

constexpr char kAbout[] = "d4r.txt";
constexpr char kWeights[] = "weights.bin";
constexpr char kMagic[] = "d4r-launch";
// It stands for the layout of the ops and the order of their tensors too.
constexpr int kVersion = 2;
constexpr size_t kMaxName = 32;

Bytes FlattenWeights(Network network) {
  Bytes bytes;
  network.ForEachTensor([&](const auto& /*name*/, const auto& /*shape*/, std::vector<float>& values) {
    const auto* first = reinterpret_cast<const uint8_t*>(values.data());
    bytes.insert(bytes.end(), first, first + values.size() * sizeof(float));
  });
  return bytes;
}

absl::Status ReadWeights(const fs::path& file, Network& network) {
  const size_t size = FlattenWeights(network).size();
  D4R_TRY_ASSIGN(const Bytes bytes, ReadFile<Bytes>(file, size));
  if (bytes.size() != size) return BadFile(file, absl::StrCat("has ", bytes.size(), " bytes, not ", size));
  const uint8_t* next = bytes.data();
  network.ForEachTensor([&](const auto& /*name*/, const auto& /*shape*/, std::vector<float>& values) {
    std::memcpy(values.data(), next, values.size() * sizeof(float));
    next += values.size() * sizeof(float);
  });
  return absl::OkStatus();
}

absl::StatusOr<tile::LaunchInfo> ReadLaunchInfo(const fs::path& folder, const std::string& kernel) {
  fs::path file = folder / (kernel + ".hsaco");
  if (std::error_code ignored; !fs::exists(file, ignored)) file.replace_extension(".cubin");
  const absl::StatusOr<std::string> code = ReadCodeObject(file);
  if (!code.ok()) return BadFile(file, std::string(code.status().message()));
  const std::string_view bytes = FindSymbol(*code, kernel + "_launch").value_or("");
  tile::LaunchInfo info = {};
  if (bytes.size() != sizeof info) return BadFile(file, "it is from another build");
  std::memcpy(&info, bytes.data(), sizeof info);
  return info;
}

// An op's weights are its first field, so they become allocation 0.
absl::Status AddGpuParts(const Launch& launch, const fs::path& code_folder, Dump& dump) {
  D4R_TRY_ASSIGN(const tile::LaunchInfo info, ReadLaunchInfo(code_folder, launch.kernel));
  dump.geometry = {{static_cast<uint32_t>(gpu::PlanLaunch(launch.op).items), 1, 1},
                   {info.threads, 1, 1},
                   info.shared_bytes};
  if (!launch.weights) return absl::OkStatus();
  D4R_TRY_ASSIGN(const std::vector<std::byte> packed, gpu::PackWeights(*launch.weights, info));
  const auto* first = reinterpret_cast<const uint8_t*>(packed.data());
  Allocation& weights = dump.allocations.emplace_back(Allocation{.before = {first, first + packed.size()}});
  std::memcpy(&weights.base, dump.arguments.data(), sizeof weights.base);
  dump.pointers.push_back({0, 0, 0});
  return absl::OkStatus();
}

// Returns the version.
absl::StatusOr<int> ReadAbout(const fs::path& file, Launch& launch) {
  D4R_TRY_ASSIGN(const auto lines, ReadWords(file));
  std::map<std::string, std::string> fields;
  for (const auto& words : lines) {
    if (words.size() == 2) fields.emplace(words[0], words[1]);
  }
  int version = 0;
  if (!absl::SimpleAtoi(fields[kMagic], &version) || version < 1 || version > kVersion) {
    return BadFile(file,
                   absl::StrCat("lacks the line `", kMagic, " ", kVersion, "`; a later d4r may read it"));
  }
  const auto is_name = [](const std::string& name) {
    return !name.empty() && name.size() <= kMaxName &&
           std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
  };
  launch.engine = fields["engine"];
  launch.stage = fields["stage"];
  if (is_name(launch.engine) && is_name(launch.stage) && absl::SimpleAtoi(fields["frame"], &launch.frame)) {
    return version;
  }
  return BadFile(file, "needs the lines `engine NAME`, `stage NAME` and `frame N`");
}

// The op that has the dump's kernel and arguments. An op has no kernel until its fields have been checked.
template <size_t kIndex = 0>
absl::StatusOr<Op> FindOp(const Dump& dump) {
  if constexpr (kIndex == std::variant_size_v<Kind>) {
    return absl::NotFoundError("is not an argument of d4r's kernel " + dump.kernel);
  } else {
    std::variant_alternative_t<kIndex, Kind> kind = {};
    if (dump.arguments.size() != sizeof kind) return FindOp<kIndex + 1>(dump);
    std::memcpy(&kind, dump.arguments.data(), sizeof kind);
    const absl::Status fields = CheckFields({kind});
    if (fields.ok() && KernelOf({kind}) == dump.kernel) return Op{kind};
    absl::StatusOr<Op> later = FindOp<kIndex + 1>(dump);
    return later.ok() || fields.ok() ? later : fields;
  }
}

absl::Status CheckMemory(const Launch& launch) {
  for (const Operand& operand : UsedOperandsOf(launch.op)) {
    const size_t index = launch.IndexOf(operand);
    const std::string name(operand.name);
    if (index == launch.memory.size())
      return absl::InvalidArgumentError("no allocation holds `" + name + "`");
    if (operand.written && launch.memory[index].after.empty()) {
      return absl::InvalidArgumentError("expected/ lacks the allocation of `" + name + "`");
    }
  }
  return absl::OkStatus();
}

}  // namespace

size_t Launch::IndexOf(const Operand& operand) const {
  const auto holds = [&](const Allocation& allocation) {
    return allocation.Holds(operand.address) &&
           operand.bytes() <= allocation.before.size() - (operand.address - allocation.base);
  };
  return std::ranges::find_if(memory, holds) - memory.begin();
}

std::string KernelOf(const Op& op) { return gpu::PlanLaunch(op).kernel.c_str(); }

std::span<const uint8_t> ArgumentsOf(const Op& op) {
  return std::visit(
      [](const auto& kind) { return std::span(reinterpret_cast<const uint8_t*>(&kind), sizeof kind); },
      op.kind);
}

std::optional<Network> BlankWeightsOf(const Op& op) {
  if (const auto* block = std::get_if<Fp8BlockOp>(&op.kind)) return Network{Fp8BlockWeights(block->shape)};
  if (const auto* block = std::get_if<SwinOp>(&op.kind)) return Network{SwinWeights(block->shape)};
  if (const auto* back = std::get_if<BackOp>(&op.kind)) return Network{BackWeights(back->kind)};
  if (std::holds_alternative<EmbedOp>(op.kind)) return Network{EmbedWeights()};
  if (std::holds_alternative<OnePassOp>(op.kind)) return Network{OnePassWeights()};
  if (std::holds_alternative<StemOp>(op.kind)) return Network{StemWeights()};
  if (const auto* up = std::get_if<UpOp>(&op.kind)) return Network{UpWeights(up->shape)};
  const auto* front = std::get_if<FrontOp>(&op.kind);
  if (front != nullptr && front->kind != TokenKind::kSamples) return Network{FrontWeights(front->kind)};
  return std::nullopt;
}

absl::Status SaveLaunch(const fs::path& folder, Launch launch, const DeviceInfo& device,
                        const fs::path& kernel_dir) {
  const auto arguments = ArgumentsOf(launch.op);
  Dump dump = {.kernel = launch.kernel, .arguments = {arguments.begin(), arguments.end()}};
  // PTX and SPIR-V have no symbol table to read the launch from, so their dumps are like the CPU's.
  if (device.is_gpu && device.backend != "vulkan" && !device.target.starts_with("compute_"))
    D4R_TRY(AddGpuParts(launch, kernel_dir / device.target, dump));
  std::vector<size_t> order;
  for (const Operand& operand : UsedOperandsOf(launch.op)) {
    const size_t index = launch.IndexOf(operand);
    const size_t place = std::ranges::find(order, index) - order.begin();
    if (place == order.size()) order.push_back(index);
    dump.pointers.push_back(
        {operand.offset, dump.allocations.size() + place, operand.address - launch.memory[index].base});
  }
  for (const size_t index : order) dump.allocations.push_back(std::move(launch.memory[index]));

  if (launch.weights) D4R_TRY(WritePrivateFile(folder / kWeights, AsText(FlattenWeights(*launch.weights))));
  D4R_TRY(WritePrivateFile(
      folder / kAbout,
      absl::StrCat(kMagic, " ", kVersion, "\nengine ", launch.engine, "\nstage ", launch.stage, "\nframe ",
                   launch.frame, "\nbackend ", device.backend, "\ntarget ", device.target, "\n")));
  return WriteDump(folder, dump);
}

bool IsPortable(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / kAbout, ignored);
}

absl::StatusOr<Launch> LoadLaunch(const fs::path& folder) {
  D4R_TRY_ASSIGN(Dump dump, ReadDump(folder));
  if (!IsPortable(folder))
    return BadFile(folder, "has no d4r.txt, so it is not a launch of one of d4r's engines");
  Launch launch = {.kernel = dump.kernel};
  D4R_TRY_ASSIGN(const int version, ReadAbout(folder / kAbout, launch));
  if (version == 1) MigrateArguments(dump);
  const absl::StatusOr<Op> op = FindOp(dump);
  if (!op.ok()) return BadFile(folder / "args.bin", std::string(op.status().message()));
  launch.op = *op;
  launch.memory = std::move(dump.allocations);
  if (version == 1) MigrateMemory(launch);
  if (const absl::Status checked = CheckMemory(launch); !checked.ok())
    return BadFile(folder, std::string(checked.message()));

  if (std::optional<Network> weights = BlankWeightsOf(launch.op)) {
    D4R_TRY(ReadWeights(folder / kWeights, *weights));
    launch.weights = std::make_shared<Network>(*std::move(weights));
    if (!dump.pointers.empty() && dump.pointers[0].offset == 0) {  // another device's packing
      launch.memory.erase(launch.memory.begin() + static_cast<int>(dump.pointers[0].allocation));
      if (!CheckMemory(launch).ok())
        return BadFile(folder, "the weights share an allocation with an operand");
    }
  }
  return launch;
}

absl::StatusOr<std::vector<Launch>> LoadLaunches(const fs::path& folder) {
  D4R_TRY_ASSIGN(const std::vector<fs::path> dumps, ListDumps(folder));
  std::vector<Launch> launches;
  for (const fs::path& dump : dumps) {
    D4R_TRY_ASSIGN(launches.emplace_back(), LoadLaunch(dump));
  }
  return launches;
}

}  // namespace d4r::capture
