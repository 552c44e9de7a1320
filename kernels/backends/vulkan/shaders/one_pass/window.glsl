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

// A sample's place in the render, and its chunk of shared memory.
struct Site {
  ivec2 place;
  uint slot;
};

// `index` counts the window's samples in reading order.
Site SiteOf(Window window, int index) {
  const int y = int((float(index) + 0.5) * (1 / float(window.size.x)));
  const ivec2 inside = ivec2(index - y * window.size.x, y);
  return Site(Nearest(Size(op.sampling.render), window.first + inside), y * kWindowSide + inside.x);
}

ivec2 MotionPlace(ivec2 place) {
  const ivec2 render = Size(op.sampling.render);
  [[dont_flatten]] if (Size(op.motion_size) != render)
    place = ivec2(uvec2((2 * place + 1) * Size(op.motion_size)) / uvec2(2 * render));
  return place;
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

// Of a thread's samples.
struct Findings {
  float peak;
  bool good;
};

void AddSample(PixelConventions conventions, Site site, vec4 color, float depth, vec2 stored_motion,
               inout Findings findings) {
  color = LinearPixel(Encoding(), color);
  const RawPixel raw = {{color.r, color.g, color.b}, depth, stored_motion.x, stored_motion.y};
  const CleanPixel clean = IngestPixel(conventions, raw);
  findings = Findings(max(findings.peak, clean.peak), Both(findings.good, clean.good));
  vec2 motion = vec2(clean.motion_x, clean.motion_y);
  if (kOptions) {
    const uint note = NoteSample(site.place, Clamp(color.a, 0, 1), motion);
    group_memory[kNotesAt + site.slot / 4][site.slot % 4] = note;
  }
  const Texel texel = Texel(clean.color[0], clean.color[1], clean.color[2], clean.depth);
  group_memory[site.slot] = uvec4(PackHalves(texel), WordOf(motion));
}

const int kThreads = kGroupSide * kGroupSide;

void AddAnySamples(Window window, PixelConventions conventions, inout Findings findings) {
  const int samples = window.size.x * window.size.y;
  [[dont_unroll]] for (int first = 0; first < samples; first += kThreads) {
    if (first + int(Thread()) < samples) {
      const Site site = SiteOf(window, first + int(Thread()));
      const uvec4 color = FetchPixel(op.color, site.place);
      const uvec4 depth = FetchPixel(op.depth, site.place);
      const uvec4 motion = FetchPixel(op.motion, MotionPlace(site.place));
      AddSample(conventions, site, DecodePixel(op.color.format, color), DecodePixel(op.depth.format, depth).x,
                DecodePixel(op.motion.format, motion).xy, findings);
    }
  }
}

// Colour and motion are then one word a pixel or two, and depth is a float.
bool HasCommonFormats() {
  const bool color = op.color.format == kRgba16F || op.color.format == kR11G11B10F;
  const bool motion = op.motion.format == kRg16F || op.motion.format == kRg32F;
  return color && motion && op.depth.format == kR32F && !GoesByBytes(op.color) && !GoesByBytes(op.motion) &&
         !GoesByBytes(op.depth);
}

// A pixel's first word and its last. After a branch between two kinds of load, a compiler may wait for it.
uvec2 FetchEnds(Image image, bool two_words, ivec2 place) {
  const Image last = Image(image.address + (two_words ? 4 : 0), image.pitch, image.format);
  const uint in_row = place.x << (two_words ? 3 : 2);
  return uvec2(WordIn(AddressInRow(image, place.y, in_row)).value,
               WordIn(AddressInRow(last, place.y, in_row)).value);
}

struct CommonSample {
  Site site;
  uvec2 color, motion;
  float depth;
};

CommonSample FetchCommon(Site site) {
  const ivec2 motion_place = MotionPlace(site.place);
  return CommonSample(site, FetchEnds(op.color, op.color.format == kRgba16F, site.place),
                      FetchEnds(op.motion, op.motion.format == kRg32F, motion_place),
                      FloatOf(FetchAligned(WithFormat(op.depth, kR32F), site.place).x));
}

vec4 DecodeEither(uint format, uint one, uint other, uvec2 words) {
  [[dont_flatten]] if (format == one)
    return DecodePixel(one, words.xyxy);
  return DecodePixel(other, words.xyxy);
}

void AddCommon(PixelConventions conventions, CommonSample own, inout Findings findings) {
  AddSample(conventions, own.site, DecodeEither(op.color.format, kRgba16F, kR11G11B10F, own.color), own.depth,
            DecodeEither(op.motion.format, kRg16F, kRg32F, own.motion).xy, findings);
}

// Two samples of each thread are on their way at once. From a ratio of 1.6 on, that is the whole window.
void AddCommonSamples(Window window, PixelConventions conventions, inout Findings findings) {
  const int samples = window.size.x * window.size.y;
  int first = 0;
  [[dont_unroll]] do {
    const int index = first + int(Thread());
    if (index < samples) {
      const CommonSample earlier = FetchCommon(SiteOf(window, index));
      if (index + kThreads < samples)
        AddCommon(conventions, FetchCommon(SiteOf(window, index + kThreads)), findings);
      AddCommon(conventions, earlier, findings);
    }
    first += 2 * kThreads;
  } while (first < samples);
}

void FillWindow(Window window) {
  // Other groups may be raising `peak` and `repaired`. An older value of either only costs an atomic.
  const FrameState state = StateIn(op.state).value;
  const PixelConventions conventions = {
      state.gain,         op.motion_scale_x, op.motion_scale_y,      op.motion_offset_x,
      op.motion_offset_y, op.hdr != 0,       op.depth_inverted != 0, state.depth_is_distance != 0};
  Findings findings = {0, true};
  if (HasCommonFormats())
    AddCommonSamples(window, conventions, findings);
  else
    AddAnySamples(window, conventions, findings);
  if (findings.peak > state.peak) RaisePeak(findings.peak);
  if ((!findings.good || state.repaired != 0) && state.repaired != kRepairCounted) CountRepair();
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
