#include "kernels/backends/cpu/cpu_device.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <mutex>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "kernels/backends/cpu/kernel_set.h"
#include "kernels/backends/cpu/library_kernel.h"
#include "kernels/backends/cpu/matrix_tasks.h"
#include "kernels/backends/cpu/packed_weights.h"
#include "kernels/backends/cpu/strip.h"
#include "kernels/backends/cpu/thread_pool.h"
#include "kernels/backends/host/host_device.h"
#include "kernels/ops/exposure_rule.h"
#include "kernels/ops/op.h"
#include "kernels/ops/optional_rules.h"
#include "proto/base/status.h"

namespace d4r {
namespace cpu {
namespace {

absl::Status CheckShape(const auto& shape) {
  const auto fits = [](int width) { return width >= 0 && width % 32 == 0; };
  if (shape.channels > 0 && shape.heads > 0 && fits(shape.channels) && fits(shape.merge_from) &&
      fits(shape.expand_to)) {
    return absl::OkStatus();
  }
  return absl::UnimplementedError(
      absl::StrCat("the cpu back end needs a head, and widths that are multiples of 32, but a block has ",
                   shape.heads, " heads and ", shape.channels, " channels, merges from ", shape.merge_from,
                   " and expands to ", shape.expand_to));
}

absl::Status CheckShape(const UpShape& shape) {
  if (IsValid(shape)) return absl::OkStatus();
  return absl::UnimplementedError(
      absl::StrCat("the cpu back end needs 1 or 2 layers, and widths that are multiples of 32 up to ",
                   kMaxUpChannels, ", but a stage has ", shape.layers, " layers from ", shape.channels,
                   " to ", shape.outputs, " channels"));
}

absl::Status CheckSampling(const Sampling& sampling) {
  if (sampling.scale_x <= 1 && sampling.scale_y <= 1 && Abs(sampling.jitter_x) <= 1 &&
      Abs(sampling.jitter_y) <= 1)
    return absl::OkStatus();
  return absl::UnimplementedError(absl::StrCat(
      "for one pass, the cpu back end needs a scale and a jitter of at most 1, but they are ",
      sampling.scale_x, " x ", sampling.scale_y, " and ", sampling.jitter_x, ", ", sampling.jitter_y));
}

int Batches(Extent grid) { return CeilDiv(grid.width * grid.height, kBatch); }

class Executor final : public HostExecutor {
 public:
  Executor(const KernelSet& kernels, int threads)
      : kernels_(kernels), pool_(threads), scratch_(pool_.size()) {}

  absl::StatusOr<std::vector<std::byte>> PackWeights(const Network& network) override {
    if (const auto* block = std::get_if<SwinWeights>(&network.kind)) D4R_TRY(Prepare(block->shape));
    if (const auto* block = std::get_if<Fp8BlockWeights>(&network.kind)) D4R_TRY(Prepare(block->shape));
    if (const auto* up = std::get_if<UpWeights>(&network.kind)) D4R_TRY(CheckShape(up->shape));
    if (std::holds_alternative<OnePassWeights>(network.kind)) Reserve(kStripScratchRows);
    const std::vector<float> packed = cpu::PackWeights(network);
    const auto bytes = std::as_bytes(std::span(packed));
    return std::vector(bytes.begin(), bytes.end());
  }

  absl::Status Check(const Op& op) override {
    if (const auto* block = std::get_if<SwinOp>(&op.kind)) return CheckShape(block->shape);
    if (const auto* block = std::get_if<Fp8BlockOp>(&op.kind)) return CheckShape(block->shape);
    if (const auto* pass = std::get_if<OnePassOp>(&op.kind)) return CheckSampling(pass->sampling);
    if (const auto* up = std::get_if<UpOp>(&op.kind)) return CheckShape(up->shape);
    return absl::OkStatus();
  }

  void Run(const Op& op) override {
    std::visit([this](const auto& kind) { this->RunKind(kind); }, op.kind);
  }

  absl::StatusOr<std::unique_ptr<LoadedKernel>> LoadKernel(const std::filesystem::path& file) override {
    return LibraryKernel::Load(file, pool_.size());
  }

  void RunWith(const LoadedKernel& kernel, const Op& op) override {
    static_cast<const LibraryKernel&>(kernel).Run(op, pool_);
  }

 private:
  absl::Status Prepare(const auto& shape) {
    D4R_TRY(CheckShape(shape));
    Reserve(ScratchRows(shape));
    return absl::OkStatus();
  }

  // An op's weights are packed before it runs, so frames find the scratch ready.
  void Reserve(size_t rows) {
    const std::scoped_lock lock(scratch_mutex_);
    for (std::vector<Row>& scratch : scratch_) scratch.resize(std::max(scratch.size(), rows));
  }

  template <typename Kind>
  void RunTasks(void (*task)(const Kind&, int), const Kind& op, int count) {
    pool_.ForEach(count, [&](int index, int /*thread*/) { task(op, index); });
  }

  template <typename Kind>
  void RunRepairing(bool (*row)(const Kind&, int), const Kind& op, int rows) {
    std::atomic<bool> repaired = false;
    pool_.ForEach(rows, [&](int y, int /*thread*/) {
      if (row(op, y)) repaired = true;
    });
    if (repaired) At<FrameState>(op.state)->repaired = 1;
  }

  template <typename Kind>
  void RunWindows(void (*task)(const Kind&, int, int, Row*), const Kind& op, Extent windows) {
    const std::scoped_lock lock(scratch_mutex_);
    pool_.ForEach(windows.width * windows.height, [&](int window, int thread) {
      task(op, window % windows.width, window / windows.width, scratch_[thread].data());
    });
  }

  static void RunKind(const ExposureOp& op) { MeasureExposure(op); }
  void RunKind(const IngestOp& op) { RunRepairing(kernels_.ingest_row, op, op.render.height); }
  void RunKind(const AlphaOp& op) { RunTasks(kernels_.alpha_row, op, GridOf(op).height); }
  void RunKind(const FrontOp& op) { RunTasks(kernels_.front_batch, op, Batches(op.sampling.tokens)); }
  void RunKind(const SwinOp& op) { RunWindows(kernels_.swin_window, op, WindowGrid(op)); }
  void RunKind(const Fp8BlockOp& op) { RunWindows(kernels_.fp8_square, op, WindowGrid(op)); }
  void RunKind(const OnePassOp& op) { RunWindows(kernels_.one_pass_strip, op, StripGrid(op)); }
  void RunKind(const Fp8ProbeOp& op) { RunTasks(kernels_.fp8_probe_batch, op, op.batches); }
  void RunKind(const GuidesOp& op) { RunRepairing(kernels_.guides_row, op, op.level.size.height); }
  void RunKind(const EmbedOp& op) { RunTasks(kernels_.embed_batch, op, Batches(op.sampling.render)); }
  void RunKind(const AccumulateOp& op) { RunTasks(kernels_.accumulate_row, op, op.level.size.height); }
  void RunKind(const PoolOp& op) { RunTasks(kernels_.pool_row, op, op.level.size.height); }
  void RunKind(const FilterOp& op) { RunTasks(kernels_.filter_row, op, op.level.size.height); }
  void RunKind(const StemOp& op) { RunTasks(kernels_.stem_batch, op, Batches(Halved(Halved(op.grid)))); }
  void RunKind(const MaxPoolOp& op) { RunTasks(kernels_.max_pool_row, op, Halved(op.finer_grid).height); }
  void RunKind(const UpOp& op) { RunTasks(kernels_.up_batch, op, Batches(op.grid)); }

  void RunKind(const ProductOp& op) { RunTasks(kernels_.product_task, op, ProductTasks(op)); }
  void RunKind(const SumOp& op) { RunTasks(SumTask, op, SumTasks(op)); }
  void RunKind(const TransposeOp& op) { RunTasks(TransposeTask, op, TransposeTasks(op)); }

  void RunKind(const OptionalOp auto& op) {
    const Extent grid = GridOf(op);
    pool_.ForEach(grid.height, [&](int y, int /*thread*/) {
      for (int x = 0; x < grid.width; ++x) RunPixel(op, x, y);
    });
  }

  void RunKind(const ScanOp& op) {
    std::atomic<bool> found = false;
    pool_.ForEach(RunsInRow(op) * op.words.height, [&](int run, int /*thread*/) {
      if (RunHasNotFinite<1>(op, run, 0)) found = true;
    });
    if (uint32_t none = 0; found)
      std::atomic_ref(*At<uint32_t>(op.found)).compare_exchange_strong(none, op.mark);
  }

  void RunKind(const BackOp& op) {
    RunTasks(kernels_.back_batch, op, Batches(op.sampling.tokens));
    if (At<const FrameState>(op.state)->repaired != 0) ++std::atomic_ref(*At<uint32_t>(op.repaired_frames));
  }

  const KernelSet& kernels_;
  ThreadPool pool_;
  std::mutex scratch_mutex_;               // weights may be packed while a frame runs
  std::vector<std::vector<Row>> scratch_;  // for each thread
};

int UsableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return static_cast<int>(std::thread::hardware_concurrency());
}

std::string ModelName() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name"))
      return std::string(absl::StripAsciiWhitespace(line.substr(line.find(':') + 1)));
  }
  return "unknown CPU";
}

}  // namespace
}  // namespace cpu

std::vector<std::string> CpuTargets() {
  std::vector<std::string> names;
  for (const cpu::KernelSet* kernels : cpu::SupportedKernelSets()) names.emplace_back(TargetName(*kernels));
  return names;
}

std::unique_ptr<Device> MakeCpuDevice(int threads, std::string_view target) {
  const std::vector<const cpu::KernelSet*> supported = cpu::SupportedKernelSets();
  const cpu::KernelSet* chosen = supported.front();
  for (const cpu::KernelSet* kernels : supported) {
    if (TargetName(*kernels) == target) chosen = kernels;
  }
  return MakeHostDevice({.backend = "cpu", .name = cpu::ModelName(), .target = TargetName(*chosen)},
                        std::make_unique<cpu::Executor>(*chosen, threads > 0 ? threads : cpu::UsableCores()));
}

}  // namespace d4r
