// libd4r: sends frames to d4rd, the upscaling daemon. client/lib/example/ is a whole program.
//
//   d4r_client_create, d4r_client_connect     once
//   d4r_buffer_create or d4r_buffer_import    for the memory that holds the images
//   d4r_view_create                           for each stream of frames
//   d4r_frame_submit, d4r_frame_wait          for each frame
//
// The daemon may be absent, stop or restart at any time. Buffers and views belong to the client and outlive
// it; frame calls reconnect as they go, spending at most 2 ms each on it.
//
// Threading: the library starts no thread. Use a client from one thread at a time; d4r_client_watchdog alone
// may run beside other calls. Clients share nothing. In a forked child, calls on the parent's client fail,
// and d4r_client_destroy frees only the child's copies. The child may create its own.
//
// Versions: structs that start with `size` may grow at the end. Zero one, set `size` to its sizeof, then fill
// in what you need: zero is the default of every optional field.
//
// Coordinates are NGX's: x right, y down, origin top left.
#ifndef D4R_H_
#define D4R_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define D4R_API __attribute__((visibility("default")))

#define D4R_MAX_FRAMES_IN_FLIGHT 8  // per view
#define D4R_MAX_STAGES 48

typedef enum d4r_status {
  D4R_OK = 0,
  D4R_PENDING = 1,  // from d4r_frame_poll only
  D4R_ERROR_INVALID_ARGUMENT = 2,
  D4R_ERROR_NOT_FOUND = 3,    // no such engine, or a handle that was released
  D4R_ERROR_NO_DAEMON = 4,    // not running, not reachable, or not yet reconnected
  D4R_ERROR_TIMEOUT = 5,      // the daemon did not answer in time
  D4R_ERROR_NOT_READY = 6,    // the `ready` word did not come in time
  D4R_ERROR_VERSION = 7,      // the message names the side to update
  D4R_ERROR_LIMIT = 8,        // a quota, or no memory
  D4R_ERROR_UNSUPPORTED = 9,  // such as GPU memory for a daemon that runs on the CPU
  D4R_ERROR_INTERNAL = 10,    // the device or the system failed
} d4r_status;

// Such as "0.2.0".
D4R_API const char* d4r_version(void);
// A few words, never null. d4r_client_error has the details.
D4R_API const char* d4r_status_name(d4r_status status);

// ---- Clients ----

typedef struct d4r_client d4r_client;

typedef struct d4r_client_desc {
  uint32_t size;
  // From d4r_frame_submit until the library gives a frame up. Default 1000, which is below the time after
  // which GPU drivers reset a waiting queue. Large frames on the CPU back end need more.
  uint32_t frame_timeout_ms;
  const char* name;  // shown by `d4rctl status`, cut to 63 bytes; default: the program's
  // Default: $D4R_SOCKET_DIR, else $XDG_RUNTIME_DIR/d4r, else /tmp/d4r-UID.
  const char* socket_dir;
  uint32_t control_timeout_ms;  // for connecting and for making a buffer or view; default 5000
  uint32_t reserved;
  // Optional: the GPU that the game renders on, as in "0000:03:00.0". A daemon with no other client moves
  // there, and is absent until it has. One that stays elsewhere refuses the client's GPU memory, and says
  // why.
  const char* pci_address;
} d4r_client_desc;

typedef struct d4r_daemon_info {
  uint32_t size;
  uint32_t is_gpu;
  char version[32];
  char backend[16];           // "cpu", "cuda", "hip", "vulkan"
  char device[128];           // the chip
  char pci_address[32];       // "0000:03:00.0"; empty for the CPU
  uint32_t fell_back_to_cpu;  // it runs on the CPU for want of a GPU, not because it was told to
  uint32_t lacks_denoiser;    // engine RR is withheld
} d4r_daemon_info;

// Does not contact the daemon. `desc` may be null.
D4R_API d4r_status d4r_client_create(const d4r_client_desc* desc, d4r_client** client);
// Releases every view and buffer, and every wait on a `done` word, without waiting for frames. Stop the
// watchdog first. Null is allowed.
D4R_API void d4r_client_destroy(d4r_client* client);
// Connects now and registers the client's buffers and views; fails at once if no daemon listens. A daemon
// that moves to `pci_address` is awaited for `control_timeout_ms`; after that the error is D4R_ERROR_TIMEOUT.
// After a failure the client still works: it scales frames plainly, and connects once a daemon appears.
D4R_API d4r_status d4r_client_connect(d4r_client* client);
// The cause of the last call on this client that failed. Valid until the next call.
D4R_API const char* d4r_client_error(const d4r_client* client);
// D4R_ERROR_NO_DAEMON unless connected.
D4R_API d4r_status d4r_client_daemon_info(d4r_client* client, d4r_daemon_info* info);
// Releases the `done` word of each frame that is past its deadline or whose daemon is gone, and returns the
// number of such frames. One that is on the GPU gets longer, as d4r_frame_wait says. Never waits for the
// daemon. A host that uses D4R_FRAME_ORDER_BY_WORDS calls this every 10 to 50 ms, from a thread that does not
// itself wait for the GPU.
D4R_API uint32_t d4r_client_watchdog(d4r_client* client);

// ---- Buffers ----

// Handles are never 0 and never reused.
typedef uint64_t d4r_buffer;

typedef enum d4r_memory_kind {
  D4R_MEMORY_HOST = 0,        // a memfd sealed with F_SEAL_SHRINK
  D4R_MEMORY_GPU = 1,         // from cuMemExportToShareableHandle or hipMemExportToShareableHandle
  D4R_MEMORY_GPU_VULKAN = 2,  // from vkGetMemoryFdKHR, opaque
} d4r_memory_kind;

typedef struct d4r_import_desc {
  uint32_t size;
  uint32_t kind;   // a d4r_memory_kind
  uint64_t bytes;  // for GPU memory, the size of the whole allocation
  int32_t fd;      // stays the caller's
  uint32_t reserved;
  // For D4R_MEMORY_GPU_VULKAN: deviceUUID, then driverUUID, of VkPhysicalDeviceIDProperties. A daemon that
  // runs on Vulkan refuses memory without its own. It takes the first device-local type that a storage buffer
  // may have.
  uint8_t vulkan_uuids[32];
} d4r_import_desc;

// Makes zeroed, page-aligned host memory that the daemon shares. `*memory` is valid until the release.
D4R_API d4r_status d4r_buffer_create(d4r_client* client, uint64_t bytes, d4r_buffer* buffer, void** memory);
// Shares memory that the caller made. GPU memory must be on the daemon's GPU.
D4R_API d4r_status d4r_buffer_import(d4r_client* client, const d4r_import_desc* desc, d4r_buffer* buffer);
// Does not wait. The daemon keeps the memory until frames already submitted have ended.
D4R_API d4r_status d4r_buffer_release(d4r_client* client, d4r_buffer buffer);

// ---- Views ----

// One stream of frames with its own history.
typedef uint64_t d4r_view;

enum {
  D4R_VIEW_LDR = 1 << 0,                    // colour is 0..1 and perceptually encoded, not linear
  D4R_VIEW_DEPTH_INVERTED = 1 << 1,         // 1 is near
  D4R_VIEW_MOTION_JITTERED = 1 << 2,        // vectors include the change of jitter
  D4R_VIEW_MOTION_AT_OUTPUT_SIZE = 1 << 3,  // the motion image has the output's size and pixels
  D4R_VIEW_ALPHA = 1 << 4,                  // upscale alpha too; otherwise it is written as 1
  // `engine` yields to an earlier `d4rctl engine use`, and to the daemon's own if it cannot be had.
  D4R_VIEW_ENGINE_IS_WISH = 1 << 5,
};

typedef struct d4r_view_desc {
  uint32_t size;
  uint32_t flags;         // D4R_VIEW_*
  const char* engine;     // default: the daemon's; the user may switch a running view to another
  uint32_t output_width;  // at most 8192 a side; a frame may have less
  uint32_t output_height;
  uint32_t max_render_width;  // no frame renders more; output / render is from 1 to 3
  uint32_t max_render_height;
} d4r_view_desc;

typedef struct d4r_view_info {
  uint32_t size;
  uint32_t stage_count;
  uint64_t device_bytes;  // history and scratch; the client's buffers and the weights are not counted
  char engine[32];
  char stage_names[D4R_MAX_STAGES][32];
} d4r_view_info;

// The words that order a view's frames on the GPU. Register `page` with your GPU runtime (cuMemHostRegister),
// and unregister it before the view is released. For each frame:
//
//   d4r_frame_submit(..., &n), with D4R_FRAME_ORDER_BY_WORDS; if that fails, enqueue none of the rest
//   on your stream: render; write n to `ready`; wait until (int32_t)(`done` - n) >= 0; use the output
//
// `done` comes even if the frame is refused or, through d4r_client_watchdog, if the daemon is gone.
// `written` then equals n only if the daemon wrote the output, so a shader can choose its own fallback.
typedef struct d4r_view_words {
  uint32_t size;
  uint32_t page_bytes;
  void* page;             // stays the same for the life of the view
  uint32_t ready_offset;  // each of a 32-bit word, in bytes from `page`
  uint32_t done_offset;
  uint32_t written_offset;
  uint32_t reserved;
} d4r_view_words;

// Makes every allocation that the view's frames need. With no daemon it succeeds, as making a buffer does;
// should a later daemon refuse the view, its frames carry the reason.
D4R_API d4r_status d4r_view_create(d4r_client* client, const d4r_view_desc* desc, d4r_view* view);
// Waits for the view's frames first, each until its deadline.
D4R_API d4r_status d4r_view_release(d4r_client* client, d4r_view view);
// Of the engine that runs the next frame, which `d4rctl engine use` may change at any time. Fails, with the
// reason, while no daemon holds the view.
D4R_API d4r_status d4r_view_get_info(d4r_client* client, d4r_view view, d4r_view_info* info);
D4R_API d4r_status d4r_view_get_words(d4r_client* client, d4r_view view, d4r_view_words* words);

// ---- Frames ----

// Packed formats list their channels from the lowest bit up.
typedef enum d4r_format {
  D4R_FORMAT_NONE = 0,
  // Colour and output.
  D4R_FORMAT_RGBA16F = 1,
  D4R_FORMAT_RGBA32F = 2,
  D4R_FORMAT_R11G11B10F = 3,
  D4R_FORMAT_RGB10A2 = 4,
  D4R_FORMAT_RGBA8 = 5,
  D4R_FORMAT_BGRA8 = 6,
  D4R_FORMAT_RGB9E5 = 7,
  // Motion.
  D4R_FORMAT_RG16F = 8,
  D4R_FORMAT_RG32F = 9,
  // Depth, exposure, masks and guides of one channel.
  D4R_FORMAT_R16F = 10,
  D4R_FORMAT_R32F = 11,
  D4R_FORMAT_R16_UNORM = 12,
  D4R_FORMAT_R24_UNORM_X8 = 13,
  D4R_FORMAT_R8_UNORM = 14,  // for `reactive`
} d4r_format;

// The transfer function of a frame's colour and output, in any format. A change drops the history.
typedef enum d4r_encoding {
  D4R_ENCODING_OF_VIEW = 0,  // linear, or as D4R_VIEW_LDR says
  D4R_ENCODING_SRGB = 1,
  D4R_ENCODING_PQ = 2,  // SMPTE ST 2084, as in HDR10
} d4r_encoding;

// A rectangle of a texture that lies row by row in a buffer. Its size follows from its role in the frame.
typedef struct d4r_image {
  d4r_buffer buffer;  // 0: no image
  uint64_t offset;    // of the texture's pixel (0, 0), in bytes
  uint32_t pitch;     // bytes from one row to the next; any works, multiples of 16 are fastest
  uint32_t format;    // a d4r_format
  uint32_t x;         // the rectangle's top left pixel
  uint32_t y;
} d4r_image;

enum {
  D4R_FRAME_RESET = 1 << 0,           // a camera cut: drop the history
  D4R_FRAME_ORDER_BY_WORDS = 1 << 1,  // see d4r_view_words; without it the inputs are ready at the submit
  D4R_FRAME_TIME_STAGES = 1 << 2,     // fill in `stage_ms`, which slows the frame a little
  D4R_FRAME_ROUGHNESS_IN_NORMALS = 1 << 3,  // as their fourth channel; `roughness` is then not needed
};

typedef struct d4r_frame {
  uint32_t size;
  uint32_t flags;         // D4R_FRAME_*
  uint32_t render_width;  // may change with each frame
  uint32_t render_height;
  float jitter[2];  // render pixel i shows the scene at i + 0.5 - jitter
  // previous position = position + vector * motion_scale, in pixels of the motion image. 0 counts as 1.
  float motion_scale[2];
  float pre_exposure;  // the factor that the colour is already multiplied by; 0 counts as 1
  // colour * exposure * exposure_scale / pre_exposure is what the game tone-maps. 0: measure it.
  float exposure;
  float exposure_scale;  // 0 counts as 1
  uint32_t reserved;
  d4r_image color;           // render size
  d4r_image depth;           // optional, render size
  d4r_image motion;          // render size, or the output's if the view says so
  d4r_image exposure_image;  // optional, one pixel; replaces `exposure`
  d4r_image output;          // bytes outside the rectangle are left alone

  // Guides describe the first surface in each pixel to a denoising engine, such as RR, which refuses a frame
  // that lacks one of the first four. Other engines ignore them, but a view can be switched to RR only while
  // its frames have them. All have the render size and the colour's jitter. Sky may be all zeros.
  d4r_image diffuse_albedo;   // linear R, G, B from 0 to 1, in any format of colour
  d4r_image specular_albedo;  // likewise: the reflectance at this angle of view
  d4r_image normals;          // unit x, y, z in world or view space; RGBA16F or RGBA32F
  // First channel, 0 to 1; GGX's alpha is its square. 16-bit or 32-bit floats, R16_UNORM or RGBA8.
  d4r_image roughness;
  d4r_image specular_motion;  // optional: how reflections move, in the formats and units of `motion`
  // Optional floats, first channel: world units from the surface to what it reflects. Needs both matrices,
  // and depth.
  d4r_image specular_hit_distance;
  // Row-major, for row vectors: view = (x, y, z, 1) * world_to_view, so elements 12 to 14 translate. No
  // jitter.
  float world_to_view[16];
  float view_to_clip[16];

  // Optional, render size, first channel: the share of the history to drop, from 0 to 1. It marks what has no
  // motion vectors, such as particles. R8_UNORM, R16_UNORM, RGBA8, or 16-bit or 32-bit floats.
  d4r_image reactive;
  float reactive_limit;  // larger values of the mask count as this; 0 counts as 1
  // Both 0: the view's. They may change with each frame, up to the view's, and the history is kept.
  uint32_t output_width;
  uint32_t output_height;
  uint32_t encoding;  // a d4r_encoding
  float sharpness;    // 0, for none, to 1
  uint32_t reserved2;
} d4r_frame;

typedef enum d4r_picture {
  D4R_PICTURE_NONE = 0,    // do not show the output
  D4R_PICTURE_NEURAL = 1,  // the engine's
  D4R_PICTURE_SCALED = 2,  // bilinear: the library's fallback, or the daemon's while its engine is off
} d4r_picture;

typedef struct d4r_frame_result {
  uint32_t size;
  uint32_t picture;      // a d4r_picture
  float device_ms;       // all stages of the engine; without waits, and copies of host memory to a GPU
  uint32_t stage_count;  // 0 without D4R_FRAME_TIME_STAGES
  float stage_ms[D4R_MAX_STAGES];
  char engine[32];  // that made a neural picture, or "off"
  // What else made it, as `d4rctl status` names them in hexadecimal. Both are 0 from a daemon of release 0.1.
  uint64_t weights;  // the first 16 digits of their file's SHA-256
  uint64_t modules;  // the XOR of the ids of those whose kernels ran
} d4r_frame_result;

// Hands a frame over and gives its number, which counts up from 1 in each view and wraps. Leave the frame's
// memory alone until it has ended. Succeeds with no daemon too; an error means that the frame is malformed
// and has no number. Waits only if D4R_MAX_FRAMES_IN_FLIGHT are under way, for the oldest.
D4R_API d4r_status d4r_frame_submit(d4r_client* client, d4r_view view, const d4r_frame* frame,
                                    uint32_t* number);
// Sleeps until one of the view's last D4R_MAX_FRAMES_IN_FLIGHT frames has ended or is past its deadline.
// Returns D4R_OK for a picture from the daemon, else the reason why there is none. Unless the frame itself
// was at fault, the library then scales `color` into `output`, if both are host memory and the frame is not
// ordered by words. After a timeout, frames fall back at once until the daemon answers again.
//
// From then on the output is the caller's: a late daemon leaves it alone. A GPU cannot be stopped, so a frame
// that is on one at its deadline is waited for, up to `control_timeout_ms` more, or 500 ms if it is ordered
// by words. Only a GPU that stands still for all that time can write later. `result` may be null.
D4R_API d4r_status d4r_frame_wait(d4r_client* client, d4r_view view, uint32_t number,
                                  d4r_frame_result* result);
// The same, but returns D4R_PENDING instead of sleeping.
D4R_API d4r_status d4r_frame_poll(d4r_client* client, d4r_view view, uint32_t number,
                                  d4r_frame_result* result);

#ifdef __cplusplus
}
#endif

#endif  // D4R_H_
