// Paints events over a batch of rendered frames, for events.py: with nvcc for a GPU, or as plain C++.
// What happens in a frame follows from its shot's seed and its time alone.
#include <cstddef>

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
  float* samples;     // [frames][render_side][render_side][channels], colour first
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
  Resampling noise;
  Field field;
  Sprite sprites[kSprites];
};

// One call for each index up to kSprites, inclusive, completes the events.
D4R_TRACE void Stage(const Cue& cue, int index, Events& events) {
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
  events.light = LightAt(Combine(seed, -3), cue.time, still) * dimness;
}

// The mean over taps x taps places in the unit square around `middle`; with one tap, that place alone.
D4R_TRACE Vec Painted(const Events& events, Point middle, int taps, Vec under) {
  uint32_t near = 0;
  for (int i = 0; i < kSprites; ++i) near |= IsNear(events.sprites[i], middle) ? 1U << i : 0;
  if (near == 0 && events.field.density == 0) return under;
  Vec sum = Grey(0);
  for (int tap = 0; tap < taps * taps; ++tap) {
    const Point offset = RotatedGrid(tap, taps);
    const Point place = {middle.x + offset.x - 0.5F, middle.y + offset.y - 0.5F};
    Vec color = WithField(events.field, place, under);
    for (int i = 0; near >> i != 0; ++i) {
      if ((near >> i & 1) != 0) color = WithSprite(events.sprites[i], place, color);
    }
    sum = sum + color;
  }
  return sum * (1 / static_cast<float>(taps * taps));
}

D4R_TRACE void PaintPixel(const Canvas& canvas, const Events& events, int frame, int pixel) {
  const Cue cue = canvas.cues[frame];
  const auto paint = [&](float* rgb, Vec factor, Point middle, int taps) {
    const Vec color = Painted(events, middle, taps, Vec{rgb[0], rgb[1], rgb[2]} * events.light * factor);
    rgb[0] = color.x;
    rgb[1] = color.y;
    rgb[2] = color.z;
  };
  const auto index = [&](int side) { return static_cast<size_t>(frame) * side * side + pixel; };
  const int row = pixel / canvas.side;
  const Point middle = {static_cast<float>(pixel % canvas.side) + 0.5F, static_cast<float>(row) + 0.5F};
  paint(canvas.references + 3 * index(canvas.side), Grey(1), middle, kReferenceTaps);

  if (pixel >= canvas.render_side * canvas.render_side) return;
  const auto inside = [&](int place) {  // beyond the used side the edge repeats
    return static_cast<int>(fminf(static_cast<float>(place), cue.render - 1));
  };
  const int x = inside(pixel % canvas.render_side);
  const int y = inside(pixel / canvas.render_side);
  const float scale = cue.output / cue.render;
  const Point place = {(static_cast<float>(x) + 0.5F - cue.jitter.x) * scale,
                       (static_cast<float>(y) + 0.5F - cue.jitter.y) * scale};
  paint(canvas.samples + canvas.channels * index(canvas.render_side), NoiseAt(events.noise, x, y, cue.time),
        place, 1);
}

#ifdef __CUDACC__
constexpr int kThreads = 256;
constexpr int kBlocksPerFrame = 8;

__global__ void __launch_bounds__(kThreads) PaintKernel(Canvas canvas) {
  __shared__ Events events;
  if (threadIdx.x <= kSprites) Stage(canvas.cues[blockIdx.y], threadIdx.x, events);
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
    for (int index = 0; index <= kSprites; ++index) Stage(canvas->cues[frame], index, events);
    for (int pixel = 0; pixel < canvas->side * canvas->side; ++pixel)
      PaintPixel(*canvas, events, frame, pixel);
  }
  return 0;
#endif
}

}  // namespace d4r::scenes
