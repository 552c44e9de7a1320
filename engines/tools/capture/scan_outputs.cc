#include "engines/tools/capture/scan_outputs.h"

#include "engines/tools/capture/operands.h"
#include "proto/base/status.h"

namespace d4r::capture {

absl::Status ScanOutputs(Stream& stream, const Op& op, DeviceAddress found, uint32_t mark) {
  using enum Element;
  for (const Operand& operand : OperandsOf(op)) {
    const bool one_piece = operand.pitch == operand.row_bytes();
    const bool aligned = operand.address % 4 == 0 && (one_piece || operand.pitch % 4 == 0);
    const auto words = static_cast<int32_t>((one_piece ? operand.bytes() : operand.row_bytes()) / 4);
    if (!operand.written || operand.element == kWord || operand.element == kByte || !aligned ||
        operand.bytes() < 4)
      continue;
    D4R_TRY(stream.Run({ScanOp{.values = operand.address,
                               .found = found,
                               .words = {words, one_piece ? 1 : operand.size.height},
                               .pitch = static_cast<uint32_t>(operand.pitch),
                               .not_finite = operand.element == kFp8    ? kNotFiniteFp8
                                             : operand.element == kHalf ? kNotFiniteHalves
                                                                        : kNotFiniteFloat,
                               .mark = mark}}));
  }
  return absl::OkStatus();
}

}  // namespace d4r::capture
