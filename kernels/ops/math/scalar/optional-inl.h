// The arithmetic of the ops in optional_ops.h. See ../constants.h.

const int kAll = 255;
// At full sharpness, a pixel's difference from the mean of its four neighbours grows by this multiple.
const float kSharpening = 1.5F;
// It may leave their range by this share of it. More would show as halos.
const float kOvershoot = 0.125F;

// One channel of a pixel, among its four neighbours.
D4R_RULE float Sharpen(float sharpness, float own, float a, float b, float c, float d) {
  const float value = own + kSharpening * sharpness * (own - 0.25F * ((a + b) + (c + d)));
  const float low = Min(own, Min(Min(a, b), Min(c, d)));
  const float high = Max(own, Max(Max(a, b), Max(c, d)));
  // Flat stays exactly flat, and nothing rings below half of the darkest.
  const float slack = kOvershoot * (high - low);
  return Clamp(value, low - Min(slack, 0.5F * Abs(low)), high + slack);
}

// Of an output pixel's centre along one axis. Samples are at whole numbers.
D4R_RULE float PositionInRender(int pixel, float scale, float jitter) {
  return Fma(float(pixel) + 0.5F, scale, jitter - 0.5F);
}

// Likewise in a picture with `from` pixels, for one with `to`.
D4R_RULE float PositionInSource(int pixel, int from, int to) {
  return float((2 * pixel + 1) * from - to) / float(2 * to);
}

D4R_RULE int MarkOfMask(float mask, float limit) { return int(Fma(Clamp(mask, 0.F, limit), kAll, 0.5F)); }

// The last frame's sample along one axis. `shift` is in this frame's render pixels.
D4R_RULE int SampleBefore(int place, float shift, int size, int previous_size, float previous_jitter) {
  return int(Floor(Fma(float(place) + 0.5F + shift, float(previous_size) / float(size), previous_jitter)));
}

// A fall counts twice. Games keep masks below 1 for the sake of what is marked, not of its trail.
D4R_RULE int DropAfter(int mark, int mark_before) { return Min(mark + 2 * Max(mark_before - mark, 0), kAll); }

// The share of its history that a quad keeps, from the largest drop of its samples.
D4R_RULE float KeptShare(int drop) { return float(kAll - drop) * (1.F / kAll); }

D4R_RULE uint32_t AddToHash(uint32_t hash, uint32_t word) {
  const uint32_t product = (hash ^ word) * 0x9e3779b1U;
  return product ^ product >> 15;
}

// What has just gone must leave the history first. A square that changes during a pause has had no jitter
// since, so it has little to lose by waiting longer.
const uint32_t kWaitAtPause = 4;
const uint32_t kWaitAfterChange = 32;

D4R_RULE Repeats FirstRepeats(uint32_t hash) {
  const Repeats first = {hash, kWaitAtPause, 0};
  return first;
}

D4R_RULE Repeats NextRepeats(D4R_IN(Repeats) before, uint32_t hash) {
  const Repeats changed = {hash, kWaitAfterChange, 0};
  const Repeats same = {hash, before.wait > 0 ? before.wait - 1 : 0, 1};
  return before.hash == hash ? same : changed;
}

D4R_RULE float Scalable(float value) {
  const float kLargest = 1e37F;  // leaves room to interpolate
  return Clamp(value, IsFinite(value) ? -kLargest : 0, kLargest);
}

D4R_RULE Float4 Scalable(Float4 pixel) {
  const Float4 clean = {Scalable(pixel.x), Scalable(pixel.y), Scalable(pixel.z), Max(Scalable(pixel.w), 0.F)};
  return clean;
}

// `column` counts from the op's first.
D4R_RULE bool IsOnLine(D4R_IN(ScaleOp) op, int column) {
  const int kColumnsPerLine = 1920;
  return op.first_column != 0 && column * kColumnsPerLine < op.sampling.output.width;
}
