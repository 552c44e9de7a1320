#include "tests/kernels/conformance.h"

#include <cmath>
#include <numeric>

#include "engines/tools/scene/random_network.h"
#include "kernels/device/transfer.h"
#include "kernels/reference/reference.h"

namespace d4r::test {
namespace {

constexpr int kGuardBytes = 4096;
// As halves or floats it is NaN, so a read beyond a buffer shows too.
constexpr uint8_t kGuard = 0xff;

template <typename T, typename Widen>
std::vector<float> AsFloats(const std::vector<uint8_t>& bytes, Widen widen) {
  const auto* first = reinterpret_cast<const T*>(bytes.data());
  std::vector<float> values(bytes.size() / sizeof(T));
  std::transform(first, first + values.size(), values.begin(), widen);
  return values;
}

void ExpectNear(const std::string& name, const std::vector<float>& got, const std::vector<float>& wanted,
                Tolerance tolerance) {
  ASSERT_EQ(got.size(), wanted.size());
  size_t wrong = 0;
  size_t first = 0;
  float worst = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    const float share =
        std::abs(got[i] - wanted[i]) / (tolerance.absolute + tolerance.relative * std::abs(wanted[i]));
    worst = std::max(worst, share);
    if (!(share <= 1) && wrong++ == 0) first = i;
  }
  EXPECT_EQ(wrong, 0U) << name << ": of " << got.size() << " values, the first wrong one is number " << first
                       << ": " << got[first] << " for " << wanted[first] << "; the worst is " << worst
                       << " tolerances off";
}

template <typename... Kinds>
bool IsOneOf(const Op& op) {
  return (std::holds_alternative<Kinds>(op.kind) || ...);
}

// The Vulkan back end has what a frame of Q and its overlays run, and no more.
bool IsOfQ(const Op& op) {
  if (const auto* repeat = std::get_if<RepeatOp>(&op.kind)) return repeat->vectors == 0;
  return IsOneOf<ExposureOp, OnePassOp, PresentOp, ResampleOp, ScaleOp, LabelOp, ScanOp>(op);
}

// GTEST_SKIP alone would leave only the function that it is in.
[[noreturn]] void EndAsSkipped(const char* why) {
  [&] { GTEST_SKIP() << why; }();
  throw testing::AssertionException({testing::TestPartResult::kSkip, __FILE__, __LINE__, why});
}

}  // namespace

Network ConformanceTest::RandomNetwork(Network network) {
  return d4r::RandomNetwork(std::move(network), random_);
}

void ConformanceTest::SetBytes(const std::string& name, const void* bytes, size_t size) {
  const auto* first = static_cast<const uint8_t*>(bytes);
  before_[name].assign(first, first + size);
}

void ConformanceTest::SetHalves(const std::string& name, int count, const std::function<float(int)>& value) {
  std::vector<uint16_t> halves(count);
  for (int i = 0; i < count; ++i) halves[i] = FloatToHalf(value(i));
  Set(name, halves);
}

void ConformanceTest::SetFp8(const std::string& name, int count) {
  std::vector<uint8_t> codes(count);
  for (uint8_t& code : codes) code = FloatToFp8(Uniform(-1.7F, 1.7F));
  Set(name, codes);
}

ConformanceTest::Buffers ConformanceTest::RunOn(Device& device, const std::function<Op(Addresses&)>& make_op,
                                                const Network* network) const {
  const auto stream = Check(device.CreateStream());
  std::map<std::string, std::unique_ptr<Buffer>> buffers;
  Addresses addresses;
  for (const auto& [name, bytes] : before_) {
    std::vector<uint8_t> guarded(bytes.size() + 2 * kGuardBytes, kGuard);
    std::ranges::copy(bytes, guarded.begin() + kGuardBytes);
    buffers[name] = Check(Upload(device, *stream, guarded));
    addresses[name] = buffers[name]->address() + kGuardBytes;
  }
  if (device.info().backend == "vulkan" && !IsOfQ(make_op(addresses)))
    EndAsSkipped("this back end runs only the ops of Q");
  const auto weights = network != nullptr ? Check(device.PackWeights(*network)) : nullptr;
  if (weights != nullptr) addresses["weights"] = weights->address();
  Check(stream->Run(make_op(addresses)));

  Buffers after;
  for (const auto& [name, buffer] : buffers) {
    const auto guarded = Check(Download<uint8_t>(device, *stream, *buffer));
    EXPECT_EQ(std::count(guarded.begin(), guarded.begin() + kGuardBytes, kGuard), kGuardBytes)
        << "before " << name;
    EXPECT_EQ(std::count(guarded.end() - kGuardBytes, guarded.end(), kGuard), kGuardBytes)
        << "after " << name;
    after[name].assign(guarded.begin() + kGuardBytes, guarded.end() - kGuardBytes);
  }
  return after;
}

void ConformanceTest::RunOnBoth(const std::function<Op(Addresses&)>& make_op, const Network* network) {
  on_device_ = RunOn(*device_, make_op, network);
  on_reference_ = RunOn(*reference::MakeDevice(), make_op, network);
  for (const auto& [name, bytes] : before_) {
    if (on_reference_[name] == bytes) ExpectSameBytes(name);  // inputs stay as they were
  }
}

void ConformanceTest::ExpectHalvesNear(const std::string& name, Tolerance tolerance) {
  const auto widen = [](uint16_t bits) { return HalfToFloat(bits); };
  ExpectNear(name, AsFloats<uint16_t>(on_device_.at(name), widen),
             AsFloats<uint16_t>(on_reference_.at(name), widen), tolerance);
}

void ConformanceTest::ExpectFloatsNear(const std::string& name, Tolerance tolerance) {
  ExpectNear(name, AsFloats<float>(on_device_.at(name), std::identity()),
             AsFloats<float>(on_reference_.at(name), std::identity()), tolerance);
}

void ConformanceTest::ExpectTokensNear(const std::string& name, int channels, bool fp8,
                                       TokenTolerance tolerance) {
  const auto values = [&](const Buffers& buffers) {
    return fp8 ? AsFloats<uint8_t>(buffers.at(name), [](uint8_t code) { return Fp8ToFloat(code); })
               : AsFloats<uint16_t>(buffers.at(name), [](uint16_t bits) { return HalfToFloat(bits); });
  };
  const std::vector<float> got = values(on_device_);
  const std::vector<float> wanted = values(on_reference_);
  std::vector<double> errors(got.size() / channels);
  double size = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    errors[i / channels] += std::pow(got[i] - wanted[i], 2);
    size += std::pow(wanted[i], 2);
  }
  // A few tokens make no average.
  const float overall = errors.size() < 16 ? tolerance.worst : tolerance.overall;
  EXPECT_LE(std::sqrt(std::accumulate(errors.begin(), errors.end(), 0.0) / size), overall) << name;
  const auto worst = std::ranges::max_element(errors);
  EXPECT_LE(std::sqrt(*worst * static_cast<double>(errors.size()) / size), tolerance.worst)
      << name << ", token " << worst - errors.begin();
}

void ConformanceTest::ExpectImageNear(const std::string& name, const HostImage& layout, Tolerance tolerance,
                                      int offset) {
  const auto channels = [&](const Buffers& buffers) {
    HostImage image = layout;
    image.bytes.assign(buffers.at(name).begin() + offset, buffers.at(name).end());
    std::vector<float> values;
    for (const Float4& pixel : image.Pixels())
      values.insert(values.end(), {pixel.x, pixel.y, pixel.z, pixel.w});
    return values;
  };
  ExpectNear(name, channels(on_device_), channels(on_reference_), tolerance);
  const size_t row_bytes = static_cast<size_t>(layout.size.width) * BytesPerPixel(layout.format);
  for (int i = 0; i < std::ssize(before_.at(name)); ++i) {
    if (i >= offset && (i - offset) % layout.pitch < row_bytes) continue;
    ASSERT_EQ(on_device_.at(name)[i], before_.at(name)[i]) << "padding byte " << i << " of " << name;
  }
}

void ConformanceTest::ExpectSameBytes(const std::string& name) {
  EXPECT_TRUE(on_device_.at(name) == on_reference_.at(name)) << name << " differs from the reference's";
}

}  // namespace d4r::test
