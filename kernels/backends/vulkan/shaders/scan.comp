// ScanOp: a group for each run of a row.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
#include "planes.glsl"

ARGUMENTS(ScanOp)

void main() {
  ReadOp();
  const DeviceAddress row = op.values + uint64_t(gl_WorkGroupID.y) * op.pitch;
  const int first = int(gl_WorkGroupID.x) * kScanRunWords;
  const int end = min(first + kScanRunWords, op.words.width);
  // Adding 1 to a field of all ones carries into the sign bit above it.
  const uint lowest = op.not_finite & ~(op.not_finite << 1);
  uint sums = 0;
  for (int i = first + int(gl_LocalInvocationID.x); i < end; i += kGroupSide * kGroupSide)
    sums |= (WordIn(Element(row, i, 4)).value & op.not_finite) + lowest;
  if ((sums & ~op.not_finite) != 0) atomicCompSwap(WordOut(op.found).value, 0, op.mark);
}
