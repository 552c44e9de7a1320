// Renders sequences for scenes.py: with nvcc for a GPU, or as plain C++.
#include <algorithm>
#include <cstddef>
#include <cstring>

#include "engines/training/renderer/pixels.h"
#include "engines/training/renderer/random_scene.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
using Half = __half;
#else
using Half = _Float16;
#endif

namespace d4r::scenes {

constexpr size_t kSceneBytes = 8192;
static_assert(sizeof(Scene) <= kSceneBytes);

// This and Job are mirrored in scenes.py.
struct Sequence {
  int32_t seed, still;
  int32_t render, output;  // the sides that are used, from the top left
  int32_t paths;           // for each sample; 0 rasterises
};

// Pointers are to memory of the device that renders.
struct Job {
  const Sequence* sequences;  // [count]
  const float* jitter;        // [count][frames][2]
  Half* samples;              // out [count][frames][render_side][render_side][channels]
  Half* references;           // out [count][frames][side][side][3]
  Scene* scenes;              // scratch, kSceneBytes for each sequence
  int32_t count, frames, render_side, side;
  int32_t channels;         // of a GameSample, and of Guides if there is room
  int32_t taps, tap_paths;  // a reference pixel has taps x taps rays
  int32_t gpu;
};

namespace {

D4R_TRACE void Draw(const Job& job, int index) {
  const Sequence& sequence = job.sequences[index];
  DrawScene(sequence.seed, job.side, sequence.still != 0, sequence.paths > 0, job.scenes[index]);
}

// `frame` counts through all sequences. One call for each object completes the moment.
D4R_TRACE void Place(const Job& job, int frame, int object, Moment& moment) {
  const auto time = static_cast<float>(frame % job.frames);
  moment.poses[object] = moment.scene.objects[object].path.At(time);
  if (object > 0) return;
  moment.time = time;
  moment.side = job.side;
  moment.camera = moment.scene.camera.At(time);
}

// Writes a struct of floats as finite halves.
template <typename Floats>
D4R_TRACE void Store(const Floats& pixel, Half* to) {
  constexpr int kChannels = sizeof(Floats) / sizeof(float);
  float values[kChannels];
  memcpy(values, &pixel, sizeof(values));
  for (int i = 0; i < kChannels; ++i) {
    to[i] = static_cast<Half>(std::isnan(values[i]) ? 0 : fminf(fmaxf(values[i], -6e4F), 6e4F));
  }
}

D4R_TRACE size_t PixelIndex(int side, int frame, int x, int y) {
  return (static_cast<size_t>(frame) * side + y) * side + x;
}

D4R_TRACE uint32_t PixelSeed(const Sequence& sequence, int x, int y) {
  return Combine(sequence.seed, (y << 16) + x);
}

D4R_TRACE Vec NotNegative(Vec color) { return {fmaxf(color.x, 0), fmaxf(color.y, 0), fmaxf(color.z, 0)}; }

D4R_TRACE void RenderReference(const Job& job, const Moment& moment, int frame, int x, int y) {
  const Sequence sequence = job.sequences[frame / job.frames];
  if (x >= sequence.output || y >= sequence.output) return;
  const int alike = sequence.still != 0 ? job.frames : 1;
  if (frame % alike != 0) return;
  const int paths = sequence.paths > 0 ? job.tap_paths : 0;
  const Vec color = ReferencePixel(moment, x, y, job.taps, paths, PixelSeed(sequence, x, y));
  for (int i = frame; i < frame + alike; ++i) {
    Store(NotNegative(color), job.references + 3 * PixelIndex(job.side, i, x, y));
  }
}

D4R_TRACE void RenderSample(const Job& job, const Moment& moment, int frame, int x, int y) {
  const Sequence sequence = job.sequences[frame / job.frames];
  if (x >= sequence.render || y >= sequence.render) return;
  const auto position = [&](int index, int axis) {
    return (static_cast<float>(index) + 0.5F - job.jitter[2 * frame + axis]) *
           static_cast<float>(sequence.output) / static_cast<float>(sequence.render);
  };
  const Sight sight =
      Look(moment, position(x, 0), position(y, 1), DitherAt(moment, x, y), moment.scene.habits.mip_width);
  const uint32_t seed = Scramble(PixelSeed(sequence, x, y) + frame % job.frames + 1);
  GameSample sample = SampleAt(moment, sight, sequence.paths, seed);
  sample.color = NotNegative(sample.color);
  Half* to = job.samples + job.channels * PixelIndex(job.render_side, frame, x, y);
  Store(sample, to);
  if (job.channels > kSampleChannels) Store(GuidesAt(moment, sight), to + kSampleChannels);
}

#ifdef __CUDACC__
constexpr int kPatchSide = 16;

__global__ void DrawKernel(Job job) { Draw(job, blockIdx.x); }

template <bool kReference>
__global__ void __launch_bounds__(kPatchSide* kPatchSide, 2) RenderKernel(Job job, int first_frame) {
  __shared__ Moment moment;
  const int frame = first_frame + blockIdx.z;
  const auto* scene = reinterpret_cast<const int*>(job.scenes + frame / job.frames);
  for (int i = threadIdx.x; i < sizeof(Scene) / sizeof(int); i += blockDim.x) {
    reinterpret_cast<int*>(&moment.scene)[i] = scene[i];
  }
  __syncthreads();
  if (threadIdx.x < kObjects) Place(job, frame, threadIdx.x, moment);
  __syncthreads();
  // A warp takes 8x4 pixels, whose rays stay together.
  const int x = blockIdx.x * kPatchSide + threadIdx.x % 8 + threadIdx.x / 128 * 8;
  const int y = blockIdx.y * kPatchSide + threadIdx.x / 8 % kPatchSide;
  if constexpr (kReference) {
    RenderReference(job, moment, frame, x, y);
  } else {
    RenderSample(job, moment, frame, x, y);
  }
}

// In short pieces on a stream of its own, so that the process's other work never waits long.
cudaError_t RenderOnGpu(const Job& job) {
  constexpr int kFramesAtOnce = 256;
  cudaStream_t stream = nullptr;
  cudaError_t error = cudaSetDevice(job.gpu);
  if (error == cudaSuccess) error = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  if (error != cudaSuccess) return error;
  DrawKernel<<<job.count, 1, 0, stream>>>(job);
  for (int first = 0; first < job.count * job.frames && error == cudaSuccess; first += kFramesAtOnce) {
    const auto grid = [&](int side) {
      const unsigned patches = (side + kPatchSide - 1) / kPatchSide;
      return dim3(patches, patches, std::min(job.count * job.frames - first, int{kFramesAtOnce}));
    };
    RenderKernel<true><<<grid(job.side), kPatchSide * kPatchSide, 0, stream>>>(job, first);
    RenderKernel<false><<<grid(job.render_side), kPatchSide * kPatchSide, 0, stream>>>(job, first);
    error = cudaGetLastError();
    if (error == cudaSuccess) error = cudaStreamSynchronize(stream);
  }
  cudaStreamDestroy(stream);
  return error;
}
#endif

}  // namespace

// Returns 0, or a CUDA error code.
extern "C" int Render(const Job* job) {
#ifdef __CUDACC__
  return RenderOnGpu(*job);
#else
  for (int frame = 0; frame < job->count * job->frames; ++frame) {
    if (frame % job->frames == 0) Draw(*job, frame / job->frames);
    Moment moment = {.scene = job->scenes[frame / job->frames]};
    for (int object = 0; object < kObjects; ++object) Place(*job, frame, object, moment);
    for (int i = 0; i < job->side * job->side; ++i) {
      RenderReference(*job, moment, frame, i % job->side, i / job->side);
      RenderSample(*job, moment, frame, i % job->side, i / job->side);
    }
  }
  return 0;
#endif
}

}  // namespace d4r::scenes
