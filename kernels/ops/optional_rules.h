// The ops of optional_ops.h for one place of their grids, the same code on every back end.
#pragma once

#include "kernels/ops/optional_ops.h"
#include "kernels/ops/temporal_rules.h"

namespace d4r {
namespace optional_detail {

#define D4R_RULE D4R_INLINE
#include "kernels/ops/math/scalar/optional-inl.h"
#undef D4R_RULE

template <typename Function, typename... Pixels>
D4R_INLINE Float4 EachChannel(Function function, Pixels... pixels) {
  return {function(pixels.x...), function(pixels.y...), function(pixels.z...), function(pixels.w...)};
}

D4R_INLINE Float4 Mix(Float4 from, Float4 to, float amount) { return AddScaled(from, to - from, amount); }

// Between `index` and the next, along one axis.
struct Between {
  D4R_INLINE explicit Between(float position)
      : index(static_cast<int>(Floor(position))), fraction(position - Floor(position)) {}

  int index;
  float fraction;
};

// This frame at the centre of an output pixel. `load(x, y)` is asked only for samples inside the render.
template <typename Load>
D4R_INLINE Float4 Interpolate(const Sampling& sampling, int x, int y, Load load) {
  const Between u(PositionInRender(x, sampling.scale_x, sampling.jitter_x));
  const Between v(PositionInRender(y, sampling.scale_y, sampling.jitter_y));
  const auto tap = [&](int right, int down) {
    return load(Clamp(u.index + right, 0, sampling.render.width - 1),
                Clamp(v.index + down, 0, sampling.render.height - 1));
  };
  return Mix(Mix(tap(0, 0), tap(1, 0), u.fraction), Mix(tap(0, 1), tap(1, 1), u.fraction), v.fraction);
}

// The largest of 3x3 bytes: a sample's colour reaches that far in the back stage's filter.
D4R_INLINE int LargestAround(DeviceAddress plane, Extent size, int x, int y) {
  int largest = 0;
  D4R_UNROLL_RULE for (int tap = 0; tap < 9; ++tap) {
    largest = Max(largest, At<const uint8_t>(plane)[NearestIndex(size, x + tap % 3 - 1, y + tap / 3 - 1)]);
  }
  return largest;
}

// Where a place of a ResampleOp's result lies in a plane that it reads.
struct Source {
  D4R_INLINE Source(const ResampleOp& op, int x, int y)
      : vertical(op.from_size.width == op.to_size.width),
        across(vertical ? x : y),
        along(vertical ? PositionInSource(y, op.from_size.height, op.to_size.height)
                       : PositionInSource(x, op.from_size.width, op.to_size.width)) {}

  D4R_INLINE uint32_t Index(Extent size, int tap) const {
    return vertical ? NearestIndex(size, across, along.index + tap)
                    : NearestIndex(size, along.index + tap, across);
  }

  bool vertical;
  int across;
  Between along;
};

// With the warp's filter, since a size that changes in each frame would pile up the blur of a shorter one.
D4R_INLINE Float4 ResampleColor(const ResampleOp& op, const Source& source) {
  const HistoryFilter filter = FilterAt(source.along.fraction);
  Float4 taps[kHistoryTaps];
  Float4 sum = {};
  D4R_UNROLL_RULE for (int tap = 0; tap < kHistoryTaps; ++tap) {
    taps[tap] = LoadTexel(op.from.color, source.Index(HistorySize(op.from_size), tap - 2));
    sum = AddScaled(sum, taps[tap], filter.weight[tap]);
  }
  return BoundWarped(sum, Lower(taps[2], taps[3]), Higher(taps[2], taps[3]), 1);
}

D4R_INLINE Float4 Sharpened(const PresentOp& op, int x, int y) {
  const auto load = [&](int right, int down) {
    return LoadTexel(op.history, Clamp(y + down, 0, op.size.height - 1) * HistorySize(op.size).width +
                                     Clamp(x + right, 0, op.size.width - 1));
  };
  if (op.sharpness == 0) return load(0, 0);
  const auto sharpen = [&](float own, float a, float b, float c, float d) {
    return Sharpen(op.sharpness, own, a, b, c, d);
  };
  return EachChannel(sharpen, load(0, 0), load(-1, 0), load(1, 0), load(0, -1), load(0, 1));
}

}  // namespace optional_detail

D4R_INLINE void RunPixel(const DecodeOp& op, int x, int y) {
  StoreTexel(op.linear, y * op.size.width + x, LinearPixel(op.encoding, LoadPixel(op.color, x, y)));
}

// The smaller planes are done by the places that they have too.
D4R_INLINE void RunPixel(const ResampleOp& op, int x, int y) {
  using namespace optional_detail;
  const Source source(op, x, y);
  const Extent from = HistorySize(op.from_size);
  const Extent to = HistorySize(op.to_size);
  StoreTexel(op.to.color, y * to.width + x, ResampleColor(op, source));
  if (x < to.width / 2 && y < to.height / 2) {
    const auto load = [&](int tap) {
      return LoadTexel(op.from.memory, source.Index({from.width / 2, from.height / 2}, tap));
    };
    StoreTexel(op.to.memory, y * (to.width / 2) + x, Mix(load(0), load(1), source.along.fraction));
  }
  if (op.to_alpha != 0 && x < op.to_size.width && y < op.to_size.height) {
    const auto load = [&](int tap) {
      return HalfToFloat(At<const uint16_t>(op.from_alpha)[source.Index(op.from_size, tap)]);
    };
    At<uint16_t>(op.to_alpha)[y * op.to_size.width + x] =
        FloatToHalf(Lerp(load(0), load(1), source.along.fraction));
  }
}

D4R_INLINE int MarkOf(const ReactiveOp& op, int x, int y) {
  const float given = op.mask.format == PixelFormat::kNone ? 0 : LoadPixel(op.mask, x, y).x;
  return optional_detail::MarkOfMask(given, op.limit);
}

// Of a sample that has this mark and this motion.
D4R_INLINE int DropOf(const ReactiveOp& op, int x, int y, int mark, Motion motion) {
  using namespace optional_detail;
  const Sampling& sampling = op.sampling;
  int drop = mark;
  if (op.previous != 0) {
    const int was_x = SampleBefore(x, Fma(motion.x, sampling.scale_x, -sampling.jitter_x),
                                   sampling.render.width, op.previous_size.width, op.previous_jitter_x);
    const int was_y = SampleBefore(y, Fma(motion.y, sampling.scale_y, -sampling.jitter_y),
                                   sampling.render.height, op.previous_size.height, op.previous_jitter_y);
    drop = DropAfter(mark, LargestAround(op.previous, op.previous_size, was_x, was_y));
  }
  return drop;
}

// Stores the mark of a sample that has this motion, and returns its drop.
D4R_INLINE int MarkSample(const ReactiveOp& op, int x, int y, Motion motion) {
  const int mark = MarkOf(op, x, y);
  At<uint8_t>(op.marks)[y * op.sampling.render.width + x] = static_cast<uint8_t>(mark);
  return DropOf(op, x, y, mark, motion);
}

using optional_detail::KeptShare;

D4R_INLINE void RunPixel(const ReactiveOp& op, int x, int y) {
  using namespace optional_detail;
  const uint32_t index = y * op.sampling.render.width + x;
  const int drop = MarkSample(op, x, y, At<const Motion>(op.vectors)[index]);
  At<uint8_t>(op.drop)[index] = static_cast<uint8_t>(drop);
  if (op.past == 0 || drop == 0) return;
  // Beside one new sample, this count has the share that is left.
  Float4 past = LoadTexel(op.past, index);
  past.w = Min(past.w, static_cast<float>(kAll - drop) / static_cast<float>(drop));
  StoreTexel(op.past, index, drop == kAll ? Float4{} : past);
}

D4R_INLINE void RunPixel(const ForgetOp& op, int quad_x, int quad_y) {
  const Sampling& sampling = op.sampling;
  const int drop = optional_detail::LargestAround(
      op.drop, sampling.render, FindNearestSample(quad_x, sampling.scale_x, sampling.jitter_x).index,
      FindNearestSample(quad_y, sampling.scale_y, sampling.jitter_y).index);
  if (drop == 0) return;
  const int across = GridOf(op).width;
  const auto index_of = [&](int p) { return (2 * quad_y + p / 2) * 2 * across + 2 * quad_x + p % 2; };
  QuadHistory quad = {.memory = LoadTexel(op.warped.memory, quad_y * across + quad_x)};
  D4R_UNROLL_RULE for (int p = 0; p < 4; ++p) quad.pixels[p] = LoadTexel(op.warped.color, index_of(p));
  quad = Forget(ReadTaps(op.samples, sampling, quad_x, quad_y), quad, KeptShare(drop));
  D4R_UNROLL_RULE for (int p = 0; p < 4; ++p) StoreTexel(op.warped.color, index_of(p), quad.pixels[p]);
  StoreTexel(op.warped.memory, quad_y * across + quad_x, quad.memory);
}

// Of the square that holds a sample.
D4R_INLINE const Repeats& RepeatsAt(DeviceAddress repeats, Extent render, int x, int y) {
  return At<const Repeats>(repeats)[y / kRepeatSide * RepeatGrid(render).width + x / kRepeatSide];
}

D4R_INLINE void RunPixel(const RepeatOp& op, int square_x, int square_y) {
  using namespace optional_detail;
  const auto each_sample = [&](auto visit) {
    for (int y = kRepeatSide * square_y; y < Min(kRepeatSide * (square_y + 1), op.render.height); ++y) {
      for (int x = kRepeatSide * square_x; x < Min(kRepeatSide * (square_x + 1), op.render.width); ++x)
        visit(x, y);
    }
  };
  uint32_t hash = 0;
  each_sample([&](int x, int y) {
    const Float4 pixel = LoadPixel(op.color, x, y);
    D4R_UNROLL_RULE for (int c = 0; c < 4; ++c) hash = AddToHash(hash, BitCast<uint32_t>(Channel(pixel, c)));
  });
  Repeats& own = At<Repeats>(op.repeats)[square_y * GridOf(op).width + square_x];
  own = op.first != 0 ? FirstRepeats(hash) : NextRepeats(own, hash);
  if (own.same == 0 || op.vectors == 0) return;
  each_sample([&](int x, int y) { At<Motion>(op.vectors)[y * op.render.width + x] = {0, 0}; });
}

D4R_INLINE void RunPixel(const HoldOp& op, int quad_x, int quad_y) {
  const Sampling& sampling = op.sampling;
  const int center_x = FindNearestSample(quad_x, sampling.scale_x, sampling.jitter_x).index;
  const int center_y = FindNearestSample(quad_y, sampling.scale_y, sampling.jitter_y).index;
  for (int tap = 0; tap < 9; ++tap) {
    const int x = Clamp(center_x + tap % 3 - 1, 0, sampling.render.width - 1);
    const int y = Clamp(center_y + tap / 3 - 1, 0, sampling.render.height - 1);
    const int index = y * sampling.render.width + x;
    // RR may have given a mirror the motion of its reflection.
    const Motion motion = At<const Motion>(op.vectors)[index];
    if (RepeatsAt(op.repeats, sampling.render, x, y).wait != 0 || motion.x != 0 || motion.y != 0) return;
    if (op.drop != 0 && At<const uint8_t>(op.drop)[index] != 0) return;
  }
  D4R_UNROLL_RULE for (int pixel = 0; pixel < 4; ++pixel) {
    const int x = 2 * quad_x + pixel % 2;
    const int y = 2 * quad_y + pixel / 2;
    const int index = y * 2 * GridOf(op).width + x;
    At<HalfWords<4>>(op.history)[index] = At<const HalfWords<4>>(op.warped)[index];
    if (op.alpha == 0 || x >= sampling.output.width || y >= sampling.output.height) continue;
    const int place = y * sampling.output.width + x;
    At<uint16_t>(op.alpha)[place] = At<const uint16_t>(op.previous_alpha)[place];
  }
}

D4R_INLINE void RunPixel(const PresentOp& op, int x, int y) {
  const float inverse_gain = 1 / At<const FrameState>(op.state)->gain;
  const auto decode = [&](float value) {
    return FromLinear(op.encoding, Decode(value, inverse_gain, op.hdr != 0));
  };
  const Float4 pixel = optional_detail::Sharpened(op, x, y);
  const float alpha = op.alpha == 0 ? 1 : HalfToFloat(At<const uint16_t>(op.alpha)[y * op.size.width + x]);
  StorePixel(op.output, x, y, {decode(pixel.x), decode(pixel.y), decode(pixel.z), alpha});
}

D4R_INLINE void RunPixel(const ScaleOp& op, int column, int y) {
  using namespace optional_detail;
  const int x = op.first_column + column;
  Float4 pixel =
      Interpolate(op.sampling, x, y, [&](int i, int j) { return Scalable(LoadPixel(op.color, i, j)); });
  if (IsOnLine(op, column)) pixel = {0, 0, 0, 1};
  if (op.alpha == 0) pixel.w = 1;
  StorePixel(op.output, x, y, pixel);
}

D4R_INLINE void RunPixel(const LabelOp& op, int x, int y) {
  const int dot = x / op.dot_side;
  const bool lit = (op.dots[y / op.dot_side][dot / 32] >> dot % 32 & 1) != 0;
  const float white = op.state == 0 ? op.white : op.white / At<const FrameState>(op.state)->gain;
  const float value = lit ? white : 0;
  StorePixel(op.output, x, y, {value, value, value, 1});
}

}  // namespace d4r
