// The shim: hands frames in CUDA memory to d4rd, in the order of a CUDA stream. It is part of the bridge,
// lib/d4r/libcuda.so.1; link to that file, or open it by its path. It also works in a process that has loaded
// the backing driver itself. docs/integrating.md has an example.
//
//   d4r_cuda_create      for each stream of frames
//   d4r_cuda_evaluate    for each frame
//   d4r_cuda_destroy
//
// The daemon may be absent, stop or restart at any time: the output is then scaled plainly, on the GPU.
//
// Threading: any thread may call; calls take turns. While there are views, one thread of the shim releases
// the GPU waits of frames that are overdue. In a child forked after the first call, all calls fail.
//
// Structs follow the rules of d4r.h. Of that header, only the types are needed.
#ifndef D4R_CUDA_H_
#define D4R_CUDA_H_

#include "d4r.h"

#ifdef __cplusplus
extern "C" {
#endif

// Never 0 and never reused.
typedef uint64_t d4r_cuda_view;

typedef enum d4r_cuda_image_kind {
  D4R_CUDA_NO_IMAGE = 0,
  D4R_CUDA_POINTER = 1,  // a CUdeviceptr to pixel (0, 0); needs `pitch` and `format`
  D4R_CUDA_TEXTURE = 2,  // a CUtexObject over an array, level 0 of a mipmapped one, or pitched memory
  D4R_CUDA_SURFACE = 3,  // a CUsurfObject
  D4R_CUDA_ARRAY = 4,    // a CUarray
} d4r_cuda_image_kind;

// A rectangle of a texture. Its size follows from its role in the frame, as in d4r_frame. Any kind can have
// any role.
typedef struct d4r_cuda_image {
  uint32_t kind;  // a d4r_cuda_image_kind
  // A d4r_format. Objects and arrays know theirs: give one only to read their bytes as another of the same
  // size, such as D4R_FORMAT_R11G11B10F.
  uint32_t format;
  uint64_t handle;  // the value itself, not its address
  uint32_t pitch;   // of a pointer: bytes from one row to the next
  uint32_t x;       // the rectangle's top left pixel
  uint32_t y;
  uint32_t reserved;
} d4r_cuda_image;

enum {
  // `depth` holds distances along the view's axis, as halves or floats of either sign; 0 is sky. The shim
  // converts them, and `view_to_clip` with them. The view must have D4R_VIEW_DEPTH_INVERTED.
  D4R_CUDA_FRAME_LINEAR_DEPTH = 1 << 16,
};

// The fields are those of d4r_frame, and mean the same.
typedef struct d4r_cuda_frame {
  uint32_t size;
  uint32_t flags;  // D4R_FRAME_RESET, D4R_FRAME_ROUGHNESS_IN_NORMALS, D4R_CUDA_FRAME_LINEAR_DEPTH
  uint32_t render_width;
  uint32_t render_height;
  float jitter[2];
  float motion_scale[2];
  float pre_exposure;
  float exposure;
  float exposure_scale;
  uint32_t reserved;
  d4r_cuda_image color;
  d4r_cuda_image depth;  // optional
  d4r_cuda_image motion;
  d4r_cuda_image exposure_image;  // optional
  d4r_cuda_image output;
  d4r_cuda_image diffuse_albedo;  // this and all that follows: optional
  d4r_cuda_image specular_albedo;
  d4r_cuda_image normals;
  d4r_cuda_image roughness;
  d4r_cuda_image specular_motion;
  d4r_cuda_image specular_hit_distance;
  float world_to_view[16];
  float view_to_clip[16];
  d4r_cuda_image reactive;
  float reactive_limit;
  uint32_t output_width;
  uint32_t output_height;
  uint32_t encoding;
  float sharpness;
  uint32_t reserved2;
} d4r_cuda_frame;

typedef enum d4r_cuda_route {
  D4R_CUDA_ROUTE_SHARED = 1,  // pixels stay on the GPU, and the host never waits
  D4R_CUDA_ROUTE_HOST = 2,    // pixels are copied through the host, and d4r_cuda_evaluate waits for the frame
} d4r_cuda_route;

typedef struct d4r_cuda_info {
  uint32_t size;
  uint32_t route;          // a d4r_cuda_route, of the latest frame
  uint64_t neural_frames;  // of those that have ended
  uint64_t scaled_frames;
  uint64_t device_bytes;  // the shim's and the daemon's, for this view
  float device_ms;        // of the latest neural frame
  uint32_t reserved;
  char engine[32];          // that made it
  char scaled_reason[256];  // why the latest frame that has ended was scaled; empty if it was neural
  char route_reason[256];   // why the route is not the shared one
} d4r_cuda_info;

// `context` is the CUcontext of the images and streams; null means the calling thread's. It must outlive the
// view. `desc->engine` names the engine. Succeeds with no daemon too.
D4R_API d4r_status d4r_cuda_create(void* context, const d4r_view_desc* desc, d4r_cuda_view* view);
// Enqueues a frame on a CUstream: what follows on that stream sees the output, and may overwrite the inputs.
// After D4R_OK there will be a picture, neural or scaled. After an error the output is left alone.
//
// On the shared route the host waits only while D4R_MAX_FRAMES_IN_FLIGHT are under way, and when a frame's
// images need more memory than any before.
D4R_API d4r_status d4r_cuda_evaluate(d4r_cuda_view view, const d4r_cuda_frame* frame, void* stream);
// With `wait` not 0, first waits until the view's frames have ended, each until its deadline.
D4R_API d4r_status d4r_cuda_get_info(d4r_cuda_view view, int wait, d4r_cuda_info* info);
// Waits for the view's frames first.
D4R_API d4r_status d4r_cuda_destroy(d4r_cuda_view view);
// The cause of this thread's last call that failed. Never null.
D4R_API const char* d4r_cuda_error(void);

#ifdef __cplusplus
}
#endif

#endif  // D4R_CUDA_H_
