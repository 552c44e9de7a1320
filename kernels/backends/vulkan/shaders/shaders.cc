#include "kernels/backends/vulkan/shaders/shaders.h"

#include "kernels/ops/op.h"
#include "kernels/ops/pixel_formats.h"

namespace d4r::vulkan {
namespace {

#include "kernels/backends/vulkan/shaders/layout.h"

static_assert(kGroupThreads == kGroupSide * kGroupSide && kGroupSide == 2 * kTileQuads);

constexpr uint32_t kOnePassCode[] = {
#include "one_pass.inc"
};
#ifdef D4R_MATRIX_SHADERS
constexpr uint32_t kOnePassMatricesCode[] = {
#include "one_pass_matrices.inc"
};
constexpr uint32_t kOnePassFragmentsCode[] = {
#include "one_pass_fragments.inc"
};
#else
constexpr std::span<const uint32_t> kOnePassMatricesCode;
constexpr std::span<const uint32_t> kOnePassFragmentsCode;
#endif
constexpr uint32_t kExposureCode[] = {
#include "exposure.inc"
};
constexpr uint32_t kPresentCode[] = {
#include "present.inc"
};
constexpr uint32_t kResampleCode[] = {
#include "resample.inc"
};
constexpr uint32_t kRepeatCode[] = {
#include "repeat.inc"
};
constexpr uint32_t kScaleCode[] = {
#include "scale.inc"
};
constexpr uint32_t kLabelCode[] = {
#include "label.inc"
};
constexpr uint32_t kScanCode[] = {
#include "scan.inc"
};

// In the order of ListPipelines.
enum Pipeline : size_t {
  kOnePass,
  kOnePassOptions,
  kExposure,
  kPresent,
  kResample,
  kRepeat,
  kScale,
  kLabel,
  kScan
};

PipelineSource OnePassSource(std::string name, bool options, ShaderForm form) {
  std::vector<uint32_t> constants = {form.software, options, form.scalar_loads};
  if (form.matrix_side == 0) return {std::move(name), kOnePassCode, constants};
  if (form.fragments) return {name + "_fragments", kOnePassFragmentsCode, constants, form.subgroup_size};
  constants.insert(constants.end(), {form.matrix_side, form.subgroup_size});
  return {name + "_matrices", kOnePassMatricesCode, constants, form.subgroup_size};
}

template <typename Kind>
Dispatch Cover(Pipeline pipeline, const Kind& op, Extent grid) {
  static_assert(sizeof op <= kLargestArguments);
  const auto groups = [](int places) { return static_cast<uint32_t>(CeilDiv(Max(places, 0), kGroupSide)); };
  return {pipeline, groups(grid.width), groups(grid.height), std::as_bytes(std::span(&op, 1))};
}

// Its pixels are aligned, and 32 bits reach them all.
bool IsUsual(const Image& image, Extent size) {
  if (image.format == PixelFormat::kNone) return true;
  const uint64_t bytes = BytesPerPixel(image.format);
  return IsAligned(image, bytes) && uint64_t{image.pitch} * size.height + bytes * size.width <= UINT32_MAX;
}

struct Dispatcher {
  using Result = absl::StatusOr<Dispatch>;

  Result operator()(const OnePassOp& op) const {
    const bool plain = !HasOptions(op) && IsUsual(op.color, op.sampling.render) &&
                       IsUsual(op.depth, op.sampling.render) && IsUsual(op.motion, op.motion_size) &&
                       IsUsual(op.output, op.sampling.output);
    return Cover(plain ? kOnePass : kOnePassOptions, op, QuadGrid(op.sampling));
  }
  Result operator()(const ExposureOp& op) const { return Cover(kExposure, op, {1, 1}); }
  Result operator()(const PresentOp& op) const { return Cover(kPresent, op, GridOf(op)); }
  Result operator()(const ResampleOp& op) const { return Cover(kResample, op, GridOf(op)); }
  Result operator()(const RepeatOp& op) const {
    return op.vectors == 0 ? Cover(kRepeat, op, GridOf(op)) : Refuse();
  }
  Result operator()(const ScaleOp& op) const { return Cover(kScale, op, GridOf(op)); }
  Result operator()(const LabelOp& op) const { return Cover(kLabel, op, GridOf(op)); }
  Result operator()(const ScanOp& op) const {
    return Cover(kScan, op, {kGroupSide * RunsInRow(op), kGroupSide * op.words.height});
  }
  Result operator()(const auto& /*op*/) const { return Refuse(); }

  static Result Refuse() { return absl::UnimplementedError("the Vulkan back end runs only engine Q's ops"); }
};

}  // namespace

bool HasMatrixShaders() { return !std::empty(kOnePassMatricesCode); }

std::vector<PipelineSource> ListPipelines(ShaderForm form) {
  return {OnePassSource("one_pass", false, form),       OnePassSource("one_pass_options", true, form),
          {"exposure", kExposureCode, {form.software}}, {"present", kPresentCode, {form.software}},
          {"resample", kResampleCode, {form.software}}, {"repeat", kRepeatCode, {form.software}},
          {"scale", kScaleCode, {form.software}},       {"label", kLabelCode, {form.software}},
          {"scan", kScanCode, {form.software}}};
}

absl::StatusOr<Dispatch> DispatchOf(const Op& op) { return std::visit(Dispatcher(), op.kind); }

}  // namespace d4r::vulkan
