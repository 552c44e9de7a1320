#include "engines/tools/profile/job.h"

#include "absl/strings/str_cat.h"
#include "proto/base/status.h"

namespace d4r::profile {
namespace {

constexpr int kMaxPhases = 4096;

absl::Status TooLarge(const char* tensor) {
  return absl::InvalidArgumentError(
      absl::StrCat("the ", tensor, " tensor has over ", kMaxElements, " elements"));
}

// In doubles, which cannot overflow.
absl::Status CheckConvolution(const Convolution& convolution, Direction direction) {
  const double groups = convolution.groups;
  std::array elements = {groups * convolution.batch * convolution.inputs,
                         groups * convolution.outputs * convolution.inputs,
                         groups * convolution.batch * convolution.outputs};
  double phases = 1;
  for (const ConvolutionAxis& axis : convolution.axis) {
    const int64_t reach = int64_t{axis.filter - 1} * axis.dilation + 1;
    const int64_t padded = int64_t{axis.input} + axis.left_pad + axis.right_pad;
    if (reach > padded) {
      return absl::InvalidArgumentError(
          absl::StrCat("the filter reaches over ", reach, " places, but the padded input has ", padded));
    }
    if (padded > kMaxElements) return TooLarge("padded input");
    elements[0] *= axis.input;
    elements[1] *= axis.filter;
    elements[2] *= axis.output();
    phases *= std::min(axis.stride, axis.input);
  }
  for (int i = 0; i < 3; ++i) {
    if (elements[i] > kMaxElements) return TooLarge(NameOf(direction, i));
  }
  if (direction != Direction::kBackwardData || phases <= kMaxPhases) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the product of the strides is over ", kMaxPhases));
}

}  // namespace

reference::Tensors Job::Shapes() const {
  return direction == Direction::kGemm ? reference::LayOut(gemm)
                                       : reference::LayOut(convolution, channels_first);
}

int64_t Job::Terms() const {
  if (direction == Direction::kGemm) return gemm.inner;
  const reference::Tensors shapes = Shapes();
  const int64_t others = direction == Direction::kBackwardData ? convolution.inputs : convolution.outputs;
  return shapes[direction == Direction::kBackwardWeight ? 2 : 1].elements() / convolution.groups / others;
}

double Job::Operations() const {
  const reference::Tensors shapes = Shapes();
  const int64_t terms = direction == Direction::kGemm
                            ? gemm.inner
                            : shapes[1].elements() / convolution.groups / convolution.outputs;
  return 2 * static_cast<double>(shapes[2].elements()) * static_cast<double>(terms);
}

double Job::Bytes() const {
  const reference::Tensors shapes = Shapes();
  double bytes = 0;
  for (int i = 0; i < 3; ++i) bytes += static_cast<double>(shapes[i].elements() * BytesOf(ElementOf(i)));
  return bytes;
}

absl::Status CheckSizes(const Job& job) {
  if (job.direction != Direction::kGemm) D4R_TRY(CheckConvolution(job.convolution, job.direction));
  const reference::Tensors shapes = job.Shapes();
  for (int i = 0; i < 3; ++i) {
    if (shapes[i].span() > kMaxElements) return TooLarge(NameOf(job.direction, i));
  }
  if (job.parts * shapes[job.written()].span() <= kMaxElements) return absl::OkStatus();
  return TooLarge("split-K workspace");
}

const char* NameOf(Element element) {
  return std::array{"f32", "f16", "bf16", "fp8"}[static_cast<int>(element)];
}

const char* NameOf(Direction direction) {
  return std::array{"grouped_conv_fwd", "grouped_conv_bwd_data", "grouped_conv_bwd_weight",
                    "gemm"}[static_cast<int>(direction)];
}

const char* NameOf(Direction direction, int tensor) {
  return (direction == Direction::kGemm ? std::array{"a", "b", "c"}
                                        : std::array{"input", "weight", "output"})[tensor];
}

}  // namespace d4r::profile
