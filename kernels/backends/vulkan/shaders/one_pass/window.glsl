// The samples that a group's quads read, each ingested once. A sample is one chunk of shared memory: its
// Texel and its motion. With options it has a *note* too: its alpha as a half, then its drop, and in the
// lowest bit whether it keeps a quad from being held.

// It may reach beyond the render, where the nearest sample repeats.
struct Window {
  ivec2 first, size;
};

// What a quad takes from it.
struct Surroundings {
  Taps taps;
  vec2 motion;
  float alpha[9];
  int drop;
  bool held;
};

NearestSample NearestInX(int quad) {
  return FindNearestSample(quad, op.sampling.scale_x, op.sampling.jitter_x);
}
NearestSample NearestInY(int quad) {
  return FindNearestSample(quad, op.sampling.scale_y, op.sampling.jitter_y);
}
ivec2 CenterOf(ivec2 quad) { return ivec2(NearestInX(quad.x).index, NearestInY(quad.y).index); }

// The windows cover the render, even where no quad reads it: every sample has a mark, and may need a repair.
Window FindWindow() {
  const ivec2 last_quad = min(GroupCorner() + kGroupSide, QuadGrid()) - 1;
  ivec2 first = subgroupBroadcastFirst(CenterOf(GroupCorner())) - 1;
  ivec2 end = subgroupBroadcastFirst(CenterOf(last_quad)) + 2;
  first = mix(first, min(first, 0), equal(GroupCorner(), ivec2(0)));
  end = mix(end, max(end, Size(op.sampling.render)), equal(last_quad, QuadGrid() - 1));
  return Window(first, min(end - first, kWindowSide));
}

RawPixel ReadPixel(ivec2 place, out float alpha) {
  const ivec2 render = Size(op.sampling.render);
  ivec2 motion_place = place;
  [[dont_flatten]] if (Size(op.motion_size) != render)
    motion_place = ivec2(uvec2((2 * place + 1) * Size(op.motion_size)) / uvec2(2 * render));
  const uvec4 color_words = FetchPixel(op.color, place);
  const uvec4 depth_words = FetchPixel(op.depth, place);
  const uvec4 motion_words = FetchPixel(op.motion, motion_place);
  const vec4 color = LinearPixel(Encoding(), DecodePixel(op.color.format, color_words));
  const vec4 motion = DecodePixel(op.motion.format, motion_words);
  alpha = Clamp(color.w, 0, 1);
  const RawPixel raw = {
      {color.r, color.g, color.b}, DecodePixel(op.depth.format, depth_words).x, motion.x, motion.y};
  return raw;
}

// With constants in place of choices, for the usual frame.
CleanPixel IngestPixel(PixelConventions given, RawPixel raw) {
  [[dont_flatten]] if (kOptions || !given.hdr || given.depth_is_distance)
    return Ingest(given, raw);
  given.hdr = true;
  given.depth_is_distance = false;
  return Ingest(given, raw);
}

// Stores the sample's mark, and returns its drop.
int MarkSample(ivec2 place, vec2 motion) {
  const Sampling sampling = op.sampling;
  int mark = 0;
  if (op.mask.format != kNone) mark = MarkOfMask(LoadPixel(op.mask, place).x, op.limit);
  ByteOut(Element(op.marks, IndexOf(Size(sampling.render), place), 1)).value = uint8_t(mark);
  if (op.previous_marks == 0) return mark;
  const ivec2 was = {SampleBefore(place.x, Fma(motion.x, sampling.scale_x, -sampling.jitter_x),
                                  sampling.render.width, op.previous_size.width, op.previous_jitter_x),
                     SampleBefore(place.y, Fma(motion.y, sampling.scale_y, -sampling.jitter_y),
                                  sampling.render.height, op.previous_size.height, op.previous_jitter_y)};
  int before = 0;
  [[unroll]] for (int tap = 0; tap < 9; ++tap) {
    const int index = NearestIndex(Size(op.previous_size), was + ivec2(tap % 3, tap / 3) - 1);
    before = max(before, int(uint(ByteIn(Element(op.previous_marks, index, 1)).value)));
  }
  return DropAfter(mark, before);
}

// A sample that repeats loses its motion.
uint NoteSample(ivec2 place, float alpha, inout vec2 motion) {
  bool settled = false;
  if (op.repeats != 0) {
    const int square = IndexOf(RepeatGrid(op.sampling.render), place / kRepeatSide);
    const Repeats repeats = RepeatsIn(Element(op.repeats, square, 12)).value;
    if (repeats.same != 0) motion = vec2(0);
    settled = repeats.wait == 0 && motion == vec2(0);
  }
  int drop = 0;
  if (op.marks != 0) drop = MarkSample(place, motion);
  return FloatToHalf(alpha) << 16 | drop << 1 | (settled ? 0 : 1);
}

// Of all threads that call it in one frame, the first counts the frame.
void CountRepair() {
  if (atomicExchange(StateOut(op.state).value.repaired, kRepairCounted) != kRepairCounted)
    WordOut(op.repaired_frames).value += 1;
}

// The bits of floats that are not negative are in their order.
void RaisePeak(float peak) {
  const int kPeakWord = 4;
  atomicMax(WordOut(Element(op.state, kPeakWord, 4)).value, WordOf(peak));
}

void FillWindow(Window window) {
  // Other groups may be raising `peak` and `repaired`. An older value of either only costs an atomic.
  const FrameState state = StateIn(op.state).value;
  const PixelConventions conventions = {
      state.gain,         op.motion_scale_x, op.motion_scale_y,      op.motion_offset_x,
      op.motion_offset_y, op.hdr != 0,       op.depth_inverted != 0, state.depth_is_distance != 0};
  const int samples = window.size.x * window.size.y;
  const float inverse_width = 1 / float(window.size.x);
  float peak = 0;
  bool good = state.repaired == 0;
  [[dont_unroll]] for (int first = 0; first < samples; first += kGroupSide * kGroupSide) {
    const int own = first + int(Thread());
    if (own < samples) {
      const int y = int((float(own) + 0.5) * inverse_width);
      const ivec2 inside = ivec2(own - y * window.size.x, y);
      const ivec2 place = Nearest(Size(op.sampling.render), window.first + inside);
      float alpha;
      const CleanPixel clean = IngestPixel(conventions, ReadPixel(place, alpha));
      peak = max(peak, clean.peak);
      good = good && clean.good;
      vec2 motion = vec2(clean.motion_x, clean.motion_y);
      const uint slot = inside.y * kWindowSide + inside.x;
      if (kOptions) group_memory[kNotesAt + slot / 4][slot % 4] = NoteSample(place, alpha, motion);
      group_memory[slot] = uvec4(
          PackHalves(Texel(clean.color[0], clean.color[1], clean.color[2], clean.depth)), WordOf(motion));
    }
  }
  if (peak > state.peak) RaisePeak(peak);
  if (!good && state.repaired != kRepairCounted) CountRepair();
}

Surroundings ReadWindow(Window window, ivec2 quad) {
  Surroundings around;
  around.taps.x = NearestInX(quad.x);
  around.taps.y = NearestInY(quad.y);
  const ivec2 inside = ivec2(around.taps.x.index, around.taps.y.index) - 1 - window.first;
  const uint corner = inside.y * kWindowSide + inside.x;
  uint largest_note = 0;
  [[unroll]] for (int tap = 0; tap < 9; ++tap) {
    const uint slot = corner + (tap / 3 * kWindowSide + tap % 3);
    around.taps.at[tap] = UnpackHalves(group_memory[slot].xy);
    const uint note = kOptions ? group_memory[kNotesAt + slot / 4][slot % 4] : 1;
    around.alpha[tap] = HalfToFloat(note >> 16);
    largest_note = max(largest_note, note & 0xffff);
  }
  around.drop = int(largest_note >> 1);
  around.held = largest_note == 0;
  const TapStep leader = LeadingTap(around.taps);
  around.motion = FloatOf(group_memory[corner + (leader.y + 1) * kWindowSide + leader.x + 1].zw);
  return around;
}
