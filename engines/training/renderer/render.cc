// The library that scenes.py builds and calls: with nvcc for a GPU, or as plain C++.
#include <cstddef>

#include "engines/training/renderer/tracer.h"

namespace d4r::scenes {

// Mirrored in scenes.py. Pointers are to memory of the device that renders.
struct Job {
  const int32_t* sequences;  // [count][seed, still, render width, render height]
  const float* jitter;       // [count][frames][2]
  float* samples;            // out [count][frames][side][side][6]; the render size is used, from the top left
  float* references;         // out [count][frames][side][side][3]
  Scene* scenes;             // scratch, [count]
  int32_t count, frames, side, taps;
};

namespace {

D4R_TRACE void Draw(const Job& job, int sequence) {
  const int32_t* row = job.sequences + 4 * sequence;
  DrawScene(static_cast<uint32_t>(row[0]), job.side, row[1] != 0, job.scenes[sequence]);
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

D4R_TRACE void RenderPixel(const Job& job, const Moment& moment, int frame, int x, int y) {
  const size_t pixel = (static_cast<size_t>(frame) * job.side + y) * job.side + x;
  reinterpret_cast<Vec*>(job.references)[pixel] = ReferencePixel(moment, x, y, job.taps);
  const int32_t* render = job.sequences + 4 * (frame / job.frames) + 2;
  if (x >= render[0] || y >= render[1]) return;
  const auto position = [&](int index, int axis) {
    return (static_cast<float>(index) + 0.5F - job.jitter[2 * frame + axis]) * static_cast<float>(job.side) /
           static_cast<float>(render[axis]);
  };
  reinterpret_cast<GameSample*>(job.samples)[pixel] = SampleAt(moment, position(x, 0), position(y, 1));
}

#ifdef __CUDACC__
constexpr int kPatchSide = 16;

__global__ void DrawKernel(Job job) { Draw(job, blockIdx.x); }

__global__ void RenderKernel(Job job) {
  __shared__ Moment moment;
  const int frame = blockIdx.z;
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
  if (x < job.side && y < job.side) RenderPixel(job, moment, frame, x, y);
}
#endif

}  // namespace

extern "C" int SceneBytes() { return sizeof(Scene); }

// Returns 0, or a CUDA error code.
extern "C" int Render(const Job* job) {
#ifdef __CUDACC__
  const unsigned patches = (job->side + kPatchSide - 1) / kPatchSide;
  DrawKernel<<<job->count, 1>>>(*job);
  RenderKernel<<<dim3(patches, patches, job->count * job->frames), kPatchSide * kPatchSide>>>(*job);
  const cudaError_t launch = cudaGetLastError();
  return launch != cudaSuccess ? launch : cudaDeviceSynchronize();
#else
  for (int frame = 0; frame < job->count * job->frames; ++frame) {
    if (frame % job->frames == 0) Draw(*job, frame / job->frames);
    Moment moment = {.scene = job->scenes[frame / job->frames]};
    for (int object = 0; object < kObjects; ++object) Place(*job, frame, object, moment);
    for (int i = 0; i < job->side * job->side; ++i)
      RenderPixel(*job, moment, frame, i % job->side, i / job->side);
  }
  return 0;
#endif
}

}  // namespace d4r::scenes
