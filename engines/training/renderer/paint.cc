// Paints events over a batch of rendered frames, for events.py: with nvcc for a GPU, or as plain C++.
// What happens in a frame follows from its shot's seed and its time alone.
#include <cstddef>
#include <cstring>

#include "engines/training/renderer/pixels.h"
#include "engines/training/renderer/poster.h"
#include "engines/training/renderer/resampling.h"
#include "engines/training/renderer/weather.h"

namespace d4r::scenes {

// This and Canvas are mirrored in events.py.
struct Cue {
  float seed, time, still;
  float noise_chance;    // that the shot has resampling's noise
  float render, output;  // the sides that are used, from the top left
  Point jitter;
};

// Pointers are to memory of the device that paints. Colours are linear and exposed.
struct Canvas {
  const Cue* cues;    // [frames]
  float* samples;     // [frames][render_side][render_side][channels]: a GameSample, then any Guides
  float* references;  // [frames][side][side][3]
  void* stream;
  int32_t frames, render_side, side, channels;
  int32_t gpu;
};

namespace {

constexpr int kSprites = 10;
constexpr int kReferenceTaps = 4;  // along a side

struct Events {
  Vec light;
  Resampling noise, poster_noise;
  Poster poster;
  Field field;
  Sprite sprites[kSprites];
};

// One call for each index up to kSprites, inclusive, completes the events.
D4R_TRACE void Stage(const Canvas& canvas, int frame, int index, Events& events) {
  const Cue cue = canvas.cues[frame];
  const auto seed = static_cast<uint32_t>(cue.seed);
  const bool still = cue.still > 0;
  Dice dice(seed);
  if (index < kSprites) {
    const bool shown = static_cast<float>(index) < dice.Sometimes(still ? 0.85F : 0.2F, 2, 2 * kSprites);
    events.sprites[index] = shown ? SpriteAt(Combine(seed, index), cue.time, cue.output) : Sprite{};
    return;
  }
  events.field = FieldAt(Combine(seed, -1), cue.time, still);
  events.noise = DrawResampling(Combine(seed, -2), cue.noise_chance);
  // An exposure that is measured on rare, bright samples leaves the picture dim.
  const float dimness =
      events.noise.share == 1 ? powf(events.noise.hit_chance, fminf(dice.Uniform(0, 2), 1)) : 1;
  events.light = LightAt(Combine(seed, -3), cue.time, still) * (dimness / (1 + events.field.darkness));
  events.poster = still ? PosterAt(Combine(seed, -4), cue.time, cue.output) : Poster{};
  events.poster_noise = DrawResampling(Combine(seed, -5), canvas.channels > kSampleChannels ? 0.65F : 0);
}

// The mean over taps x taps places in the unit square around `middle`; with one tap, that place alone.
D4R_TRACE Vec Painted(const Events& events, Point middle, int taps, Vec scene, Vec poster_noise) {
  uint32_t near = 0;
  for (int i = 0; i < kSprites; ++i) near |= IsNear(events.sprites[i], middle) ? 1U << i : 0;
  if (near == 0 && events.field.density == 0 && events.poster.reach.x == 0) return scene * events.light;
  Vec sum = Grey(0);
  for (int tap = 0; tap < taps * taps; ++tap) {
    const Point offset = RotatedGrid(tap, taps);
    const Point place = {middle.x + offset.x - 0.5F, middle.y + offset.y - 0.5F};
    const Vec under = IsOn(events.poster, place) ? RadianceOf(events.poster, place, poster_noise) : scene;
    Vec color = WithField(events.field, place, under * events.light);
    for (int i = 0; near >> i != 0; ++i) {
      if ((near >> i & 1) != 0) color = WithSprite(events.sprites[i], place, color);
    }
    sum = sum + color;
  }
  return sum * (1 / static_cast<float>(taps * taps));
}

D4R_TRACE void PaintReference(const Canvas& canvas, const Events& events, int frame, int pixel) {
  float* to = canvas.references + 3 * (static_cast<size_t>(frame) * canvas.side * canvas.side + pixel);
  const int row = pixel / canvas.side;
  const Point middle = {static_cast<float>(pixel % canvas.side) + 0.5F, static_cast<float>(row) + 0.5F};
  const Vec color = Painted(events, middle, kReferenceTaps, {to[0], to[1], to[2]}, Grey(1));
  memcpy(to, &color, sizeof(color));
}

D4R_TRACE void PaintSample(const Canvas& canvas, const Events& events, int frame, int pixel) {
  const Cue cue = canvas.cues[frame];
  const auto inside = [&](int place) {  // beyond the used side the edge repeats
    return static_cast<int>(fminf(static_cast<float>(place), cue.render - 1));
  };
  const int x = inside(pixel % canvas.render_side);
  const int y = inside(pixel / canvas.render_side);
  const float scale = cue.output / cue.render;
  const Point place = {(static_cast<float>(x) + 0.5F - cue.jitter.x) * scale,
                       (static_cast<float>(y) + 0.5F - cue.jitter.y) * scale};
  float* to =
      canvas.samples +
      canvas.channels * (static_cast<size_t>(frame) * canvas.render_side * canvas.render_side + pixel);
  GameSample sample;
  memcpy(&sample, to, sizeof(sample));
  sample.color = Painted(events, place, 1, sample.color * NoiseAt(events.noise, x, y, cue.time),
                         NoiseAt(events.poster_noise, x, y, cue.time));
  if (IsOn(events.poster, place)) {
    sample.inverted_depth = 0.06F;  // nearer than any object
    const Guides guides = {
        .albedo = ColorOf(events.poster.albedo, place), .normal = {0, 0, -1}, .roughness = 1};
    if (canvas.channels > kSampleChannels) memcpy(to + kSampleChannels, &guides, sizeof(guides));
  }
  memcpy(to, &sample, sizeof(sample));
}

D4R_TRACE void PaintPixel(const Canvas& canvas, const Events& events, int frame, int pixel) {
  PaintReference(canvas, events, frame, pixel);
  if (pixel < canvas.render_side * canvas.render_side) PaintSample(canvas, events, frame, pixel);
}

#ifdef __CUDACC__
constexpr int kThreads = 256;
constexpr int kBlocksPerFrame = 8;

__global__ void __launch_bounds__(kThreads) PaintKernel(Canvas canvas) {
  __shared__ Events events;
  if (threadIdx.x <= kSprites) Stage(canvas, blockIdx.y, threadIdx.x, events);
  __syncthreads();
  for (int pixel = blockIdx.x * kThreads + threadIdx.x; pixel < canvas.side * canvas.side;
       pixel += kBlocksPerFrame * kThreads) {
    PaintPixel(canvas, events, blockIdx.y, pixel);
  }
}
#endif

}  // namespace

// Returns 0, or a CUDA error code. On a GPU the work is only queued.
extern "C" int Paint(const Canvas* canvas) {
#ifdef __CUDACC__
  if (const cudaError_t error = cudaSetDevice(canvas->gpu); error != cudaSuccess) return error;
  PaintKernel<<<dim3(kBlocksPerFrame, canvas->frames), kThreads, 0,
                static_cast<cudaStream_t>(canvas->stream)>>>(*canvas);
  return cudaGetLastError();
#else
  for (int frame = 0; frame < canvas->frames; ++frame) {
    Events events = {};
    for (int index = 0; index <= kSprites; ++index) Stage(*canvas, frame, index, events);
    for (int pixel = 0; pixel < canvas->side * canvas->side; ++pixel)
      PaintPixel(*canvas, events, frame, pixel);
  }
  return 0;
#endif
}

}  // namespace d4r::scenes
