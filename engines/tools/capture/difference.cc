#include "engines/tools/capture/difference.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "absl/strings/str_format.h"

namespace d4r::capture {
namespace {

double ValueOf(Element element, uint32_t code) {
  switch (element) {
    case Element::kFp8:
      return Fp8ToFloat(static_cast<uint8_t>(code));
    case Element::kHalf:
      return HalfToFloat(static_cast<uint16_t>(code));
    case Element::kFloat:
      return BitCast<float>(code);
    default:
      return code;
  }
}

// Its place among the codes, in the order of their values.
int64_t RankOf(const Operand& operand, uint32_t code) {
  if (operand.element == Element::kWord || operand.element == Element::kByte) return code;
  const uint32_t sign = 1U << (8 * operand.element_bytes() - 1);
  return (code & sign) != 0 ? -int64_t{code - sign} : int64_t{code};
}

void Count(const Operand& operand, const WrongElement& element, Difference& difference) {
  const bool comparable = std::isfinite(element.value) && std::isfinite(element.expected_value);
  if (comparable) difference.squared_expected += element.expected_value * element.expected_value;
  if (element.value == element.expected_value ||
      (std::isnan(element.value) && std::isnan(element.expected_value)))
    return;
  if (difference.different++ == 0) difference.first = difference.worst = element;
  if (!comparable) {
    if (difference.not_finite++ == 0) difference.worst = element;
    return;
  }
  const double error = std::abs(element.value - element.expected_value);
  if (error > difference.max_error && difference.not_finite == 0) difference.worst = element;
  difference.max_error = std::max(difference.max_error, error);
  difference.squared_error += error * error;
  const int64_t steps = std::abs(RankOf(operand, element.code) - RankOf(operand, element.expected_code));
  difference.max_steps = std::max(difference.max_steps, static_cast<uint32_t>(steps));
}

template <typename Code>
void CountAll(const Operand& operand, const uint8_t* got, const uint8_t* expected, Difference& difference) {
  std::vector<std::pair<double, double>> wrong_places;  // squared error, squared expected
  for (int y = 0; y < operand.size.height; ++y) {
    size_t at = y * operand.pitch;
    for (int x = 0; x < operand.size.width; ++x) {
      const double error_before = difference.squared_error;
      const double expected_before = difference.squared_expected;
      for (int channel = 0; channel < operand.channels; ++channel, at += sizeof(Code)) {
        Code code = 0;
        Code wanted = 0;
        std::memcpy(&code, got + at, sizeof code);
        std::memcpy(&wanted, expected + at, sizeof wanted);
        const double value = ValueOf(operand.element, wanted);
        if (code != wanted) {
          Count(operand, {x, y, channel, code, wanted, ValueOf(operand.element, code), value}, difference);
        } else if (std::isfinite(value)) {
          difference.squared_expected += value * value;
        }
      }
      if (difference.squared_error == error_before) continue;
      wrong_places.emplace_back(difference.squared_error - error_before,
                                difference.squared_expected - expected_before);
    }
  }
  const double mean = difference.squared_expected / operand.size.width / operand.size.height;
  for (const auto& [error, own] : wrong_places) {
    difference.worst_place_error =
        std::max(difference.worst_place_error, std::sqrt(error / std::max(own, mean)));
  }
}

}  // namespace

double Difference::relative_error() const {
  if (squared_error == 0) return 0;
  return squared_expected > 0 ? std::sqrt(squared_error / squared_expected)
                              : std::numeric_limits<double>::infinity();
}

std::vector<Difference> Compare(const Launch& launch, const Outcome& outcome, const Outcome& expected) {
  std::vector<Difference> differences;
  for (Operand& operand : UsedOperandsOf(launch.op)) {
    if (!operand.written) continue;
    if (operand.name == "state")
      operand.channels = static_cast<int>(launch.recorded_state_bytes / sizeof(float));
    const size_t index = launch.IndexOf(operand);
    const size_t start = operand.address - launch.memory[index].base;
    Difference& difference = differences.emplace_back(
        Difference{std::string(operand.name), operand.element,
                   operand.row_bytes() / operand.element_bytes() * operand.size.height});
    const size_t bytes = operand.element_bytes();
    const auto count = bytes == 1 ? CountAll<uint8_t> : bytes == 2 ? CountAll<uint16_t> : CountAll<uint32_t>;
    count(operand, &outcome.memory[index][start], &expected.memory[index][start], difference);
  }
  return differences;
}

WrongBytes CompareBytes(const Bytes& bytes, const Bytes& expected) {
  WrongBytes wrong;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] != expected[i] && wrong.count++ == 0) wrong.first = i;
  }
  return wrong;
}

std::string Describe(const Difference& difference, const WrongElement& element) {
  return absl::StrFormat("`%s` at (%d, %d), channel %d, is 0x%02x (%g), not 0x%02x (%g)", difference.operand,
                         element.x, element.y, element.channel, element.code, element.value,
                         element.expected_code, element.expected_value);
}

}  // namespace d4r::capture
