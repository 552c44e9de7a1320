#include "engines/selftest/launch_error.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "absl/strings/str_format.h"

namespace d4r::selftest {
namespace {

// Each is several times what the GPU kernels' own rounding gives; docs/performance.md has the figures.
constexpr LaunchError kHalves = {0.005, 0.05};
// The warp filters in halves, and magnifies the change of depth eightfold.
constexpr LaunchError kWarped = {0.015, 0.05};
// Layers in halves whose result is FP8: a few values round the other way, by a sixteenth to an eighth.
constexpr LaunchError kRoundedOnce = {0.08, 0.3};
// Every layer's input is FP8, so such a step reaches all channels of its token.
constexpr LaunchError kFp8Layers = {0.2, 0.5};

// Where the reference has nothing but zeros.
constexpr double kTiny = 1e-20;

template <typename Code>
Code CodeAt(const uint8_t* place, int channel) {
  Code code = {};
  std::memcpy(&code, place + channel * sizeof code, sizeof code);
  return code;
}

double ValueAt(capture::Element element, const uint8_t* place, int channel) {
  using enum capture::Element;
  if (element == kFp8) return Fp8ToFloat(place[channel]);
  if (element == kHalf) return HalfToFloat(CodeAt<uint16_t>(place, channel));
  if (element == kFloat) return CodeAt<float>(place, channel);
  return element == kWord ? CodeAt<uint32_t>(place, channel) : place[channel];
}

double SumOfExpected(const auto& channels) {
  double sum = kTiny;
  for (const auto& channel : channels) sum += channel.expected;
  return sum;
}

}  // namespace

LaunchError LimitOf(const Op& op) {
  if (std::holds_alternative<Fp8BlockOp>(op.kind)) return kFp8Layers;
  const auto is_fp8_output = [](const capture::Operand& operand) {
    return operand.written && operand.element == capture::Element::kFp8;
  };
  if (std::ranges::any_of(capture::UsedOperandsOf(op), is_fp8_output)) return kRoundedOnce;
  return std::holds_alternative<FrontOp>(op.kind) ? kWarped : kHalves;
}

void ErrorTally::AddPlace(const capture::Operand& output, Offset place, const uint8_t* got,
                          const uint8_t* expected) {
  Output& sums = outputs_[output.name];
  sums.channels.resize(output.channels);
  Squares& own = sums.places.emplace_back(place, Squares()).second;
  for (int channel = 0; channel < output.channels; ++channel) {
    const double wanted = ValueAt(output.element, expected, channel);
    const double error = ValueAt(output.element, got, channel) - wanted;
    if (std::isfinite(error)) {
      for (Squares* squares : {&own, &sums.channels[channel]}) {
        squares->error += error * error;
        squares->expected += wanted * wanted;
      }
    } else if (not_finite_.empty()) {
      not_finite_ = absl::StrFormat("(%d, %d) of `%s`", place.x, place.y, std::string(output.name));
    }
  }
}

// A channel's own size is padded with some average values, so that rounding does not look large where the
// channel is nearly zero or has few places.
ErrorTally::Finding ErrorTally::WorstChannel() const {
  Finding worst;
  for (const auto& [name, output] : outputs_) {
    const auto places = static_cast<double>(output.places.size());
    const double average =
        SumOfExpected(output.channels) / places / static_cast<double>(output.channels.size());
    const double padding = (places / 16 + 16) * average;
    for (size_t channel = 0; channel < output.channels.size(); ++channel) {
      const Squares& own = output.channels[channel];
      const double error = std::sqrt(own.error / (own.expected + padding));
      if (error > worst.error)
        worst = {error, absl::StrFormat("channel %d of `%s`", channel, std::string(name))};
    }
  }
  return worst;
}

ErrorTally::Finding ErrorTally::WorstPlace() const {
  Finding worst;
  for (const auto& [name, output] : outputs_) {
    const double average = SumOfExpected(output.channels) / static_cast<double>(output.places.size());
    for (const auto& [place, own] : output.places) {
      const double error = std::sqrt(own.error / std::max(own.expected, average));
      if (error > worst.error)
        worst = {error, absl::StrFormat("(%d, %d) of `%s`", place.x, place.y, std::string(name))};
    }
  }
  return worst;
}

LaunchError ErrorTally::Worst() const { return {WorstChannel().error, WorstPlace().error}; }

std::string ErrorTally::FindFault(LaunchError limit) const {
  if (!not_finite_.empty()) return not_finite_ + " is unwritten or not finite";
  for (const auto& [worst, most] : {std::pair(WorstChannel(), limit.channel), {WorstPlace(), limit.place}}) {
    if (worst.error <= most) continue;
    return absl::StrFormat("%s is off by %.3g%%, and may be by %g%%", worst.where, 100 * worst.error,
                           100 * most);
  }
  return "";
}

}  // namespace d4r::selftest
