#include "engines/tools/capture/foreign_replay.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "engines/tools/capture/sandbox.h"
#include "proto/base/status.h"

namespace d4r::capture {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxPosts = 8;

// Preparing is skipped while a key in the arguments stays the same and is not 0.
bool HasPrepKey(const ForeignCode& code, const Bytes& arguments) {
  const uint32_t at = code.Global("d4r_prep_key_at");
  const size_t offset = at != 0 ? at - 1 : code.Global("d4r_prep_key_offset");
  uint64_t key = 0;
  if ((at != 0 || offset != 0) && offset + sizeof key <= arguments.size())
    std::memcpy(&key, &arguments[offset], sizeof key);
  return key != 0;
}

absl::StatusOr<fs::path> FindCode(const fs::path& code, const std::string& kernel) {
  std::error_code error;
  if (fs::is_regular_file(code, error)) return code;
  for (const char* extension : {".hsaco", ".cubin", ".ptx"}) {
    if (fs::path file = code / (kernel + extension); fs::is_regular_file(file, error)) return file;
  }
  return BadFile(code,
                 absl::StrCat("has no ", kernel, ".hsaco, .cubin or .ptx; name its code object with --code"));
}

}  // namespace

std::vector<ForeignLaunch> PlanForeign(const ForeignCode& code, const Dump& dump, bool again) {
  const auto global = [&](const std::string& name, uint32_t otherwise) {
    const uint32_t value = code.Global("d4r_" + name);
    return value != 0 ? value : otherwise;
  };
  const Geometry& given = dump.geometry;
  std::vector<ForeignLaunch> launches;
  const uint32_t prep_blocks = global("prep_blocks", 0);
  if (prep_blocks != 0 && code.HasKernel(dump.kernel + "_prep") &&
      !(again && HasPrepKey(code, dump.arguments))) {
    launches.push_back({dump.kernel + "_prep", {prep_blocks, 1, 1}, {128, 1, 1}});
  }
  ForeignLaunch& main =
      launches.emplace_back(ForeignLaunch{dump.kernel, given.grid, given.block, given.shared_bytes});
  main.block[2] = global("block_z", given.block[2]);
  if (const uint32_t blocks = global("grid_x", 0); blocks != 0) main.grid = {blocks, 1, 1};
  for (int number = 1; number <= kMaxPosts; ++number) {
    const std::string post = absl::StrCat("post", number);
    const std::string kernel = absl::StrCat(dump.kernel, "_", post);
    if (!code.HasKernel(kernel)) break;
    const uint32_t across = global(post + "_grid_x", 0);
    const uint32_t down = global(post + "_grid_y", 0);
    const std::array grid = {across != 0 ? across : given.grid[0], down != 0 ? down : given.grid[1],
                             across != 0 || down != 0 ? 1 : given.grid[2]};
    launches.push_back(
        {kernel,
         grid,
         {global(post + "_block_x", 32), global(post + "_block_y", 1), global(post + "_block_z", 1)}});
  }
  return launches;
}

absl::StatusOr<ForeignOutcome> ReplayForeign(Device& device, const Dump& dump, const fs::path& code,
                                             int timed_runs) {
  if (!dump.image_offsets.empty()) {
    return absl::UnimplementedError(absl::StrCat("the argument at byte ", dump.image_offsets[0],
                                                 " is a texture or surface, whose contents no dump holds"));
  }
  if (!device.info().is_gpu) {
    return absl::UnimplementedError(absl::StrCat("it has no d4r.txt, so only a GPU's code object can run ",
                                                 dump.kernel, ", and the back end is ",
                                                 device.info().backend));
  }
  D4R_TRY_ASSIGN(const fs::path file, FindCode(code, dump.kernel));
  const auto in_file = [&](const absl::Status& status) {
    return absl::Status(status.code(), absl::StrCat(file.string(), ": ", status.message()));
  };
  const auto loaded = ForeignCode::Load(device, file);
  if (!loaded.ok()) return in_file(loaded.status());
  ForeignCode& kernels = **loaded;

  D4R_TRY_ASSIGN(const Sandbox sandbox, Sandbox::Create(device, dump.allocations));
  D4R_TRY_ASSIGN(const auto stream, device.CreateStream());
  Bytes arguments = dump.arguments;
  for (const Pointer& pointer : dump.pointers) {
    const DeviceAddress address = sandbox.address(pointer.allocation) + pointer.delta;
    std::memcpy(&arguments[pointer.offset], &address, sizeof address);
  }
  D4R_TRY(sandbox.Reset(*stream));
  D4R_TRY(stream->Synchronize());
  if (const auto ran = kernels.Run(PlanForeign(kernels, dump, false), arguments); !ran.ok())
    return in_file(ran.status());
  D4R_TRY(sandbox.Fetch(*stream));

  ForeignOutcome outcome;
  std::vector<std::string> names;
  for (size_t i = 0; i < dump.allocations.size(); ++i) {
    outcome.memory.emplace_back(sandbox.result(i).begin(), sandbox.result(i).end());
    names.push_back(absl::StrCat("allocation ", i));
  }
  outcome.stray_write = sandbox.CheckGuards(names);
  const std::vector<ForeignLaunch> again = PlanForeign(kernels, dump, true);
  for (int run = 0; run < timed_runs; ++run) {
    D4R_TRY_ASSIGN(outcome.milliseconds.emplace_back(), kernels.Run(again, arguments));
  }
  return outcome;
}

}  // namespace d4r::capture
