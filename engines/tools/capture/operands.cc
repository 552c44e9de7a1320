#include "engines/tools/capture/operands.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "engines/temporal/frame.h"

namespace d4r::capture {
namespace {

using enum Element;

constexpr int kMaxChannels = 512;
constexpr int kMaxHeads = 16;

struct Use {
  bool read, written;
};
constexpr Use kIn = {true, false};
constexpr Use kOut = {false, true};
constexpr Use kInOut = {true, true};
constexpr Use InUnless(uint32_t reset) { return {reset == 0, false}; }

bool IsSize(Extent size) {
  return std::min(size.width, size.height) > 0 && std::max(size.width, size.height) <= kMaxOutputSide;
}
Extent Times(Extent size, unsigned factor) {
  return {static_cast<int>(size.width * factor), static_cast<int>(size.height * factor)};
}
bool IsHalfOf(Extent half, Extent whole) {
  return IsSize(whole) && half == Extent{CeilDiv(whole.width, 2), CeilDiv(whole.height, 2)};
}

// Whether all that the gather reads lies in its rows: those of a plain matrix, or of one image.
bool IsOfOneImage(const Gather& matrix) {
  int64_t places = 1;
  for (int i = 0; i < kSpatialAxes; ++i) {
    for (const Divisor& radix : {matrix.place_radix[i], matrix.value_radix[i]}) {
      if (radix.value == 0 || radix.value > kMaxOutputSide) return false;
      const Divisor made = Divisor::Of(radix.value);
      if (radix.multiplier != made.multiplier || radix.shift != made.shift) return false;
    }
    places *= matrix.place_radix[i].value;
  }
  const auto& [z, y, x] = matrix.axis;
  const auto channels = static_cast<int64_t>(matrix.channels());
  if (matrix.transposed != 0 || matrix.places <= 0 || matrix.values <= 0 || z.size != 1) return false;
  if (matrix.plain != 0) {
    return places == 1 && y.size == 1 && x.size == 1 && matrix.values == channels &&
           matrix.image_stride >= channels && int64_t{matrix.places} * matrix.image_stride <= INT32_MAX;
  }
  return places == matrix.places && matrix.values % channels == 0 && IsSize({x.size, y.size}) &&
         x.stride == channels && y.stride >= x.size * channels && int64_t{y.size} * y.stride <= INT32_MAX;
}

// Lists one op's operands, and notes the first field that no engine would give. Fields are passed by
// reference, since their place in the op is their offset.
class Lister {
 public:
  explicit Lister(const Op& op) {
    std::visit(
        [this](const auto& kind) {
          op_ = AddressOf(&kind);
          this->List(kind);
        },
        op.kind);
    std::ranges::sort(operands, {}, &Operand::offset);
  }

  std::vector<Operand> operands;
  std::string_view bad_field;

 private:
  void Require(bool holds, std::string_view field) {
    if (!holds && bad_field.empty()) bad_field = field;
  }

  void Unused(std::string_view name, const DeviceAddress& field) {
    operands.push_back({.name = name, .offset = AddressOf(&field) - op_, .address = field});
  }

  void Plane(std::string_view name, const DeviceAddress& field, Extent size, int channels, Element element,
             Use use) {
    Require(IsSize(size), name);
    Operand& plane = operands.emplace_back(
        Operand{name, AddressOf(&field) - op_, field, size, channels, element, 0, use.read, use.written});
    plane.pitch = plane.row_bytes();
  }

  void Texels(std::string_view name, const DeviceAddress& field, Extent size, Use use) {
    Plane(name, field, size, 4, kHalf, use);
  }
  void Vectors(const DeviceAddress& field, Extent size, Use use) {
    Plane("vectors", field, size, 2, kFloat, use);
  }
  void State(const DeviceAddress& field, Use use) {
    Plane("state", field, {1, 1}, sizeof(FrameState) / sizeof(float), kFloat, use);
  }
  void Controls(const DeviceAddress& field, Extent size, Use use) {
    Plane("controls", field, size, kFilterControls, kHalf, use);
  }
  void Level(const LightLevel& level, Use light, Use surface) {
    Texels("level.light", level.light, level.size, light);
    Texels("level.surface", level.surface, level.size, surface);
  }
  void History(const HistoryPlanes& planes, const Sampling& sampling, Use use) {
    Texels("history.color", planes.color, Times(sampling.tokens, 4), use);
    Texels("history.memory", planes.memory, Times(sampling.tokens, 2), use);
  }
  void Warped(const HistoryPlanes& planes, const Sampling& sampling, Use use) {
    Texels("warped.color", planes.color, Times(sampling.tokens, 4), use);
    Texels("warped.memory", planes.memory, Times(sampling.tokens, 2), use);
  }
  void Tokens(const DeviceAddress& field, const Sampling& sampling, TokenKind kind, Use use) {
    Require(kind <= TokenKind::kNarrow, "kind");
    Plane("tokens", field, kind == TokenKind::kSamples ? sampling.render : sampling.tokens, ChannelsOf(kind),
          IsFp8(kind) ? kFp8 : kHalf, use);
  }

  void Picture(std::string_view name, const Image& image, Extent size, Use use = kIn) {
    using enum PixelFormat;
    const PixelFormat format = image.format;
    const bool halves = format == kRgba16F || format == kRg16F || format == kR16F || format == kR16Unorm;
    const bool floats = format == kRgba32F || format == kRg32F || format == kR32F;
    const Element element = halves ? kHalf : floats ? kFloat : format == kR8Unorm ? kByte : kWord;
    if (image.pitch == 0 && !use.written) size.height = Min(size.height, 1);  // one row stands for all
    Require(!use.written || format <= kRgb9E5, name);
    Plane(name, image.address, size, CeilDiv(BytesPerPixel(format), halves ? 2 : 4), element, use);
    Require(
        format != kNone && format <= kR8Unorm && (size.height == 1 || image.pitch >= operands.back().pitch),
        name);
    if (size.height > 1) operands.back().pitch = image.pitch;
  }
  void OptionalPicture(std::string_view name, const Image& image, Extent size, Use use = kIn) {
    image.format == PixelFormat::kNone ? Unused(name, image.address) : Picture(name, image, size, use);
  }

  void Check(const Sampling& given) {
    const bool sane = IsSize(given.render) && IsSize(given.output) &&
                      Validate(ViewDesc{given.output, given.render}).ok() && std::abs(given.jitter_x) <= 1 &&
                      std::abs(given.jitter_y) <= 1;
    const Sampling made = sane ? MakeSampling(given.render, given.output, 0, 0) : Sampling();
    Require(
        sane && given.tokens == made.tokens && given.scale_x == made.scale_x && given.scale_y == made.scale_y,
        "sampling");
  }

  void CheckBlock(const auto& op, int side) {
    const auto is_width = [](int width) {
      return width >= 0 && width <= kMaxChannels && width % kHeadChannels == 0;
    };
    const auto& shape = op.shape;
    Require(shape.channels > 0 && is_width(shape.channels) && is_width(shape.merge_from) &&
                is_width(shape.expand_to) && shape.heads > 0 && shape.heads <= kMaxHeads &&
                (shape.merge_from == 0 || shape.expand_to == 0 || shape.merge_from == shape.expand_to),
            "shape");
    Require(op.shift >= 0 && op.shift < side, "shift");
    Require(IsSize(op.grid), "grid");
    Require((shape.merge_from == 0 && shape.expand_to == 0) || IsHalfOf(op.grid, op.finer_grid),
            "finer_grid");
  }

  void List(const ExposureOp& op) {
    Require(op.encoding <= Encoding::kPq, "encoding");
    Picture("color", op.color, op.render);
    OptionalPicture("exposure_image", op.exposure_image, {1, 1});
    OptionalPicture("depth", op.depth, op.render);
    State(op.state, {op.reset == 0, true});
  }

  void List(const IngestOp& op) {
    Picture("color", op.color, op.render);
    Picture("depth", op.depth, op.render);
    Picture("motion", op.motion, op.motion_size);
    State(op.state, kInOut);
    Texels("samples", op.samples, op.render, kOut);
    Vectors(op.vectors, op.render, kOut);
  }

  void List(const AlphaOp& op) {
    Check(op.sampling);
    Picture("color", op.color, op.sampling.render);
    Vectors(op.vectors, op.sampling.render, kIn);
    Texels("samples", op.samples, op.sampling.render, kIn);
    Plane("previous", op.previous, op.sampling.output, 1, kHalf, InUnless(op.reset));
    Plane("alpha", op.alpha, op.sampling.output, 1, kHalf, kOut);
  }

  void List(const FrontOp& op) {
    Check(op.sampling);
    State(op.state, kIn);
    Texels("samples", op.samples, op.sampling.render, kIn);
    Vectors(op.vectors, op.sampling.render, kIn);
    History(op.history, op.sampling, InUnless(op.reset));
    Warped(op.warped, op.sampling, kOut);
    op.kind == TokenKind::kSamples ? Unused("tokens", op.tokens)
                                   : Tokens(op.tokens, op.sampling, op.kind, kOut);
  }

  void List(const BackOp& op) {
    Require(op.kind != TokenKind::kNarrow, "kind");
    Check(op.sampling);
    State(op.state, kIn);
    Texels("samples", op.samples, op.sampling.render, kIn);
    Warped(op.warped, op.sampling, kIn);
    Tokens(op.tokens, op.sampling, op.kind, kIn);
    op.alpha == 0 ? Unused("alpha", op.alpha) : Plane("alpha", op.alpha, op.sampling.output, 1, kHalf, kIn);
    History(op.history, op.sampling, kOut);
    Picture("output", op.output, op.sampling.output, kOut);
    Plane("repaired_frames", op.repaired_frames, {1, 1}, 1, kWord, kInOut);
  }

  void List(const OnePassOp& op) {
    Check(op.sampling);
    if (!bad_field.empty()) return;
    const Sampling& sampling = op.sampling;
    Require(op.encoding <= Encoding::kPq, "encoding");
    State(op.state, kInOut);
    Plane("repaired_frames", op.repaired_frames, {1, 1}, 1, kWord, kInOut);
    Picture("color", op.color, sampling.render);
    Picture("depth", op.depth, sampling.render);
    Picture("motion", op.motion, op.motion_size);
    OptionalPicture("output", op.output, sampling.output, kOut);
    Texels("previous.color", op.previous.color, HistorySize(sampling.output), InUnless(op.reset));
    Texels("previous.memory", op.previous.memory, QuadGrid(sampling), InUnless(op.reset));
    History(op.history, sampling, kOut);
    if (op.alpha != 0) {
      Plane("previous_alpha", op.previous_alpha, sampling.output, 1, kHalf, InUnless(op.reset));
      Plane("alpha", op.alpha, sampling.output, 1, kHalf, kOut);
    }
    if (op.repeats != 0) Plane("repeats", op.repeats, RepeatGrid(sampling.render), 3, kWord, kIn);
    if (op.marks == 0) return;
    Require(op.limit >= 0 && op.limit <= 1, "limit");
    OptionalPicture("mask", op.mask, sampling.render);
    if (op.previous_marks != 0) Plane("previous_marks", op.previous_marks, op.previous_size, 1, kByte, kIn);
    Plane("marks", op.marks, sampling.render, 1, kByte, kOut);
  }

  void List(const DecodeOp& op) {
    Picture("color", op.color, op.size);
    Texels("linear", op.linear, op.size, kOut);
  }

  void List(const ResampleOp& op) {
    const bool one_axis = op.from_size.width == op.to_size.width || op.from_size.height == op.to_size.height;
    if (!IsSize(op.from_size) || !IsSize(op.to_size) || !one_axis) return Require(false, "to_size");
    Texels("from.color", op.from.color, HistorySize(op.from_size), kIn);
    Texels("from.memory", op.from.memory, Halved(HistorySize(op.from_size)), kIn);
    Texels("to.color", op.to.color, HistorySize(op.to_size), kOut);
    Texels("to.memory", op.to.memory, Halved(HistorySize(op.to_size)), kOut);
    if (op.to_alpha == 0) return Unused("from_alpha", op.from_alpha);
    Plane("from_alpha", op.from_alpha, op.from_size, 1, kHalf, kIn);
    Plane("to_alpha", op.to_alpha, op.to_size, 1, kHalf, kOut);
  }

  void List(const ReactiveOp& op) {
    Check(op.sampling);
    Require(op.limit >= 0 && op.limit <= 1, "limit");
    const Extent size = op.sampling.render;
    OptionalPicture("mask", op.mask, size);
    Vectors(op.vectors, size, kIn);
    if (op.previous != 0) Plane("previous", op.previous, op.previous_size, 1, kByte, kIn);
    Plane("marks", op.marks, size, 1, kByte, kOut);
    Plane("drop", op.drop, size, 1, kByte, kOut);
    if (op.past != 0) Texels("past", op.past, size, kInOut);
  }

  void List(const ForgetOp& op) {
    Check(op.sampling);
    Plane("drop", op.drop, op.sampling.render, 1, kByte, kIn);
    Texels("samples", op.samples, op.sampling.render, kIn);
    Warped(op.warped, op.sampling, kInOut);
  }

  void List(const RepeatOp& op) {
    if (!IsSize(op.render)) return Require(false, "render");
    Picture("color", op.color, op.render);
    if (op.vectors != 0) Vectors(op.vectors, op.render, kInOut);
    Plane("repeats", op.repeats, RepeatGrid(op.render), 3, kWord, {op.first == 0, true});
  }

  void List(const HoldOp& op) {
    Check(op.sampling);
    if (!bad_field.empty()) return;
    const Sampling& sampling = op.sampling;
    Plane("repeats", op.repeats, RepeatGrid(sampling.render), 3, kWord, kIn);
    Vectors(op.vectors, sampling.render, kIn);
    if (op.drop != 0) Plane("drop", op.drop, sampling.render, 1, kByte, kIn);
    Texels("warped", op.warped, HistorySize(sampling.output), kIn);
    Texels("history", op.history, HistorySize(sampling.output), kInOut);
    if (op.alpha == 0) return Unused("previous_alpha", op.previous_alpha);
    Plane("previous_alpha", op.previous_alpha, sampling.output, 1, kHalf, kIn);
    Plane("alpha", op.alpha, sampling.output, 1, kHalf, kInOut);
  }

  void List(const PresentOp& op) {
    if (!IsSize(op.size)) return Require(false, "size");
    State(op.state, kIn);
    Texels("history", op.history, HistorySize(op.size), kIn);
    if (op.alpha != 0) Plane("alpha", op.alpha, op.size, 1, kHalf, kIn);
    Picture("output", op.output, op.size, kOut);
  }

  void List(const SwinOp& op) {
    CheckBlock(op, kWindowSide);
    Require(op.shape.attention <= Attention::kQueryKey, "shape");
    const bool merges = op.shape.merge_from != 0;
    const bool expands = op.shape.expand_to != 0;
    merges&& expands ? Unused("tokens", op.tokens)
                     : Plane("tokens", op.tokens, op.grid, op.shape.channels, kHalf, {!merges, !expands});
    if (!merges && !expands) return Unused("finer", op.finer);
    Plane("finer", op.finer, op.finer_grid, std::max(op.shape.merge_from, op.shape.expand_to), kHalf,
          {true, expands});
  }

  void List(const Fp8BlockOp& op) {
    const Fp8Shape& shape = op.shape;
    CheckBlock(op, shape.windows == Windows::kSmall ? kSmallWindowSide : kWindowSide);
    Require(shape.windows <= Windows::kBordered && shape.predicts <= 1, "shape");
    shape.merge_from != 0 ? Plane("input", op.input, op.finer_grid, shape.merge_from, kFp8, kIn)
                          : Plane("input", op.input, op.grid, shape.channels, kFp8, kIn);
    shape.expand_to != 0 ? Plane("output", op.output, op.finer_grid, shape.expand_to, kFp8, kInOut)
                         : Plane("output", op.output, op.grid, shape.channels, kFp8, kOut);
    shape.predicts != 0 ? Controls(op.controls, op.grid, kOut) : Unused("controls", op.controls);
  }

  void List(const Fp8ProbeOp& op) {
    const Extent size = {kProbeBatch / kProbeChannels, op.batches};
    Plane("halves", op.halves, size, kProbeChannels, kHalf, kIn);
    Plane("codes", op.codes, size, kProbeChannels, kFp8, kIn);
    Plane("from_floats", op.from_floats, size, kProbeChannels, kFp8, kOut);
    Plane("from_halves", op.from_halves, size, kProbeChannels, kFp8, kOut);
    Plane("decoded", op.decoded, size, kProbeChannels, kHalf, kOut);
  }

  // No engine runs these, so no capture has one.
  void List(const ScanOp& /*op*/) { Require(false, "kernel"); }
  void List(const SumOp& /*op*/) { Require(false, "kernel"); }
  void List(const TransposeOp& /*op*/) { Require(false, "kernel"); }
  void List(const ScaleOp& /*op*/) { Require(false, "kernel"); }
  void List(const LabelOp& /*op*/) { Require(false, "kernel"); }

  // An engine's products are forward convolutions of one image in one group.
  void List(const ProductOp& op) {
    Require(op.groups == 1 && op.parts == 1, "groups");
    Require(op.result_element == op.element || op.result_element == d4r::Element::kF32, "result_element");
    Require(op.result.plain == 1 && op.left.places == op.rows() && op.right.places == op.columns() &&
                op.right.values == op.inner(),
            "result");
    // A plain matrix has forgotten its width, but the left side's walk may know it.
    const auto width = static_cast<int>(op.left.place_radix[kSpatialAxes - 1].value);
    Matrix("left", op.left, op.element, 1, kIn);
    Matrix("right", op.right, op.element, 1, kIn);
    Matrix("result", op.result, op.result_element, width, kOut);
    op.bias == 0 ? Unused("bias", op.bias) : Plane("bias", op.bias, {1, 1}, op.columns(), kFloat, kIn);
  }

  void Matrix(std::string_view name, const Gather& matrix, d4r::Element type, int width, Use use) {
    using enum d4r::Element;
    const bool sane = (type == kF16 || type == kF32 || type == kFp8) && IsOfOneImage(matrix);
    Require(sane, name);
    if (!sane) return Unused(name, matrix.address);
    const Gather::Axis& down = matrix.axis[1];
    const auto channels = static_cast<int>(matrix.channels());
    Extent size = {matrix.axis[2].size, down.size};
    int64_t pitch = down.stride;
    if (matrix.plain != 0) {
      if (width <= 1 || matrix.places % width != 0) width = matrix.places;
      if (matrix.image_stride != channels) width = 1;
      size = {width, matrix.places / width};
      pitch = int64_t{width} * matrix.image_stride;
    }
    const Element element = type == kF16 ? kHalf : type == kF32 ? kFloat : Element::kFp8;
    operands.push_back({name, AddressOf(&matrix.address) - op_, matrix.address, size, channels, element,
                        static_cast<size_t>(pitch * BytesOf(type)), use.read, use.written});
  }

  void List(const StemOp& op) {
    if (!IsSize(op.grid)) return Require(false, "grid");
    Plane("tokens", op.tokens, op.grid, kStemInputs, kHalf, kIn);
    Plane("skip0", op.skip0, op.grid, kStemChannels0, kHalf, kOut);
    Plane("skip1", op.skip1, Halved(op.grid), kStemChannels1, kHalf, kOut);
    Plane("pooled", op.pooled, Halved(Halved(op.grid)), kStemChannels1, kHalf, kOut);
  }

  void List(const MaxPoolOp& op) {
    if (!IsSize(op.finer_grid)) return Require(false, "finer_grid");
    Require(op.channels > 0 && op.channels <= kMaxChannels && op.channels % 32 == 0, "channels");
    Plane("finer", op.finer, op.finer_grid, op.channels, kHalf, kIn);
    Plane("pooled", op.pooled, Halved(op.finer_grid), op.channels, kHalf, kOut);
  }

  void List(const UpOp& op) {
    if (!IsSize(op.grid)) return Require(false, "grid");
    Require(IsValid(op.shape), "shape");
    Plane("coarser", op.coarser, Halved(op.grid), op.shape.channels, kHalf, kIn);
    Plane("skip", op.skip, op.grid, op.shape.channels, kHalf, kIn);
    Plane("output", op.output, op.grid, op.shape.outputs, kHalf, kOut);
  }

  void List(const GuidesOp& op) {
    Check(op.sampling);
    const Extent size = op.sampling.render;
    Require(op.level.size == size, "level");
    Picture("diffuse_albedo", op.diffuse_albedo, size);
    Picture("specular_albedo", op.specular_albedo, size);
    Picture("normals", op.normals, size);
    OptionalPicture("roughness", op.roughness, size);
    OptionalPicture("specular_motion", op.specular_motion, size);
    OptionalPicture("hit_distance", op.hit_distance, size);
    Picture("depth", op.depth, size);
    State(op.state, kInOut);
    Texels("samples", op.samples, size, kIn);
    Vectors(op.vectors, size, kInOut);
    Texels("material", op.material, size, kOut);
    Level(op.level, kOut, kOut);
    Texels("past", op.past, size, kOut);
    Texels("previous.light", op.previous.light, op.previous.size, InUnless(op.reset));
    Texels("previous.surface", op.previous.surface, op.previous.size, InUnless(op.reset));
  }

  void List(const EmbedOp& op) {
    Check(op.sampling);
    const Extent size = op.sampling.render;
    Require(op.level.size == size, "level");
    Texels("samples", op.samples, size, kIn);
    Vectors(op.vectors, size, kIn);
    Texels("material", op.material, size, kIn);
    Level(op.level, kIn, kIn);
    Texels("past", op.past, size, kIn);
    Warped(op.warped, op.sampling, kIn);
    Tokens(op.tokens, op.sampling, TokenKind::kSamples, kOut);
  }

  void List(const AccumulateOp& op) {
    Controls(op.controls, op.level.size, kIn);
    Texels("past", op.past, op.level.size, kIn);
    Texels("level.light", op.level.light, op.level.size, kInOut);
    Unused("level.surface", op.level.surface);
  }

  void List(const PoolOp& op) {
    Require(IsHalfOf(op.level.size, op.finer.size), "finer");
    Texels("finer.light", op.finer.light, op.finer.size, kIn);
    Texels("finer.surface", op.finer.surface, op.finer.size, kIn);
    Level(op.level, kOut, kOut);
  }

  void List(const FilterOp& op) {
    Controls(op.controls, op.level.size, kIn);
    Level(op.level, kIn, kIn);
    Texels("filtered", op.filtered, op.level.size, kOut);
    if (op.coarser.light == 0) {
      Unused("coarser.surface", op.coarser.surface);
    } else {
      Require(IsHalfOf(op.coarser.size, op.level.size), "coarser");
      Texels("coarser.light", op.coarser.light, op.coarser.size, kIn);
      Texels("coarser.surface", op.coarser.surface, op.coarser.size, kIn);
    }
    if (op.samples == 0) return Unused("material", op.material);
    Texels("material", op.material, op.level.size, kIn);
    Texels("samples", op.samples, op.level.size, kOut);
  }

  DeviceAddress op_ = 0;
};

}  // namespace

std::vector<Operand> OperandsOf(const Op& op) { return Lister(op).operands; }

std::vector<Operand> UsedOperandsOf(const Op& op) {
  std::vector<Operand> operands = OperandsOf(op);
  std::erase_if(operands, [](const Operand& operand) { return operand.bytes() == 0; });
  return operands;
}

absl::Status CheckFields(const Op& op) {
  const std::string field(Lister(op).bad_field);
  if (field.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError("the size, shape or format of `" + field + "` is impossible");
}

}  // namespace d4r::capture
