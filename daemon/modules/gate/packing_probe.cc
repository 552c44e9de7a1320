#include "daemon/modules/gate/packing_probe.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "kernels/device/transfer.h"
#include "kernels/ops/op.h"

namespace d4r {
namespace {

// Each code comes to each channel of a token, since conversions work on several at once.
constexpr int kCount = 256 * kProbeChannels;
constexpr int kCodeOfOne = 0x38;

uint8_t CodeAt(int index) {
  const auto code = static_cast<uint8_t>(index / kProbeChannels + index % kProbeChannels);
  return std::isnan(Fp8ToFloat(code)) ? 0 : code;
}

const char* Diagnosis(float value, bool became_zero, bool as_fnuz) {
  if (as_fnuz) return ": that is FNUZ, and d4r's FP8 is OCP e4m3";
  return became_zero && value != 0 && std::abs(value) < kSmallestNormalFp8 ? ": it flushes denormals" : "";
}

absl::Status JudgeCodes(const std::vector<uint8_t>& packed, const char* from) {
  const bool fnuz = packed[kCodeOfOne * kProbeChannels] == kCodeOfOne + 8;
  for (int i = fnuz ? kCodeOfOne * kProbeChannels : 0; i < kCount; ++i) {
    if (packed[i] == CodeAt(i)) continue;
    const float value = Fp8ToFloat(CodeAt(i));
    return absl::DataLossError(absl::StrFormat("its probe packs the %s %g as 0x%02x, not 0x%02x%s", from,
                                               value, packed[i], CodeAt(i),
                                               Diagnosis(value, Fp8ToFloat(packed[i]) == 0, fnuz)));
  }
  return absl::OkStatus();
}

absl::Status JudgeHalves(const std::vector<uint16_t>& unpacked, const std::vector<uint16_t>& expected) {
  for (int i = 0; i < kCount; ++i) {
    if (unpacked[i] == expected[i]) continue;
    const float value = HalfToFloat(expected[i]);
    const float given = HalfToFloat(unpacked[i]);
    return absl::DataLossError(
        absl::StrFormat("its probe unpacks 0x%02x as %g, not %g%s", CodeAt(i), given, value,
                        Diagnosis(value, given == 0, value != 0 && given == value / 2)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckPacking(Device& device, Stream& stream, const LoadedKernel& probe) {
  std::vector<uint8_t> codes(kCount);
  std::vector<uint16_t> halves(kCount);
  for (int i = 0; i < kCount; ++i) {
    codes[i] = CodeAt(i);
    halves[i] = FloatToHalf(Fp8ToFloat(codes[i]));
  }
  const std::vector<uint8_t> poison(kCount, 0xff);
  D4R_TRY_ASSIGN(const auto halves_in, Upload(device, stream, halves));
  D4R_TRY_ASSIGN(const auto codes_in, Upload(device, stream, codes));
  D4R_TRY_ASSIGN(const auto from_floats, Upload(device, stream, poison));
  D4R_TRY_ASSIGN(const auto from_halves, Upload(device, stream, poison));
  D4R_TRY_ASSIGN(const auto decoded, Upload(device, stream, std::vector<uint16_t>(kCount, 0xffff)));
  D4R_TRY(stream.RunWith(probe,
                         {Fp8ProbeOp{halves_in->address(), codes_in->address(), from_floats->address(),
                                     from_halves->address(), decoded->address(), 1, kCount / kProbeBatch}}));
  D4R_TRY(stream.Synchronize());

  D4R_TRY_ASSIGN(const auto of_floats, Download<uint8_t>(device, stream, *from_floats));
  D4R_TRY_ASSIGN(const auto of_halves, Download<uint8_t>(device, stream, *from_halves));
  D4R_TRY_ASSIGN(const auto unpacked, Download<uint16_t>(device, stream, *decoded));
  D4R_TRY(JudgeCodes(of_floats, "float"));
  D4R_TRY(JudgeCodes(of_halves, "half"));
  return JudgeHalves(unpacked, halves);
}

}  // namespace d4r
