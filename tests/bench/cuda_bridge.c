// A plain CUDA program on the bridge and its shim. It prints one JSON object:
//
//   forward                 added_ns: what the bridge adds to cuCtxGetCurrent
//   pointers or arrays W H  round_trip_ms from the evaluate to the stream's end, and the picture's checksum
//   survive W H SECONDS     frames_without_picture, returns_to_neural and worst_ms, while you restart d4rd
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cuda_bridge/api.h"
#include "client/lib/clock.h"
#include "d4r_cuda.h"

#define USAGE                                                                                               \
  "Usage: d4r-cuda-bench forward                        the cost of a forwarded call\n"                     \
  "       d4r-cuda-bench pointers|arrays WIDTH HEIGHT   round trips to this output size, from half of it\n" \
  "       d4r-cuda-bench survive WIDTH HEIGHT SECONDS   checks every frame, while you kill and start d4rd\n"

#define CALLS 50000
#define ROUNDS 200
#define WARM_FRAMES 20
#define FRAMES 200
#define HALF_ONE_HALF 0x3800
#define SURFACE_ACCESS 2

// NOLINTBEGIN(readability-identifier-naming)
int cuInit(unsigned);
int cuGetErrorString(int, const char**);
int cuGetProcAddress_v2(const char*, void**, int, uint64_t, int*);
int cuDevicePrimaryCtxRetain(d4r_cu_handle*, int);
int cuCtxSetCurrent(d4r_cu_handle);
int cuCtxGetCurrent(d4r_cu_handle*);
int cuStreamCreate(d4r_cu_handle*, unsigned);
int cuStreamSynchronize(d4r_cu_handle);
int cuMemAlloc_v2(d4r_cu_address*, size_t);
int cuMemcpy2DAsync_v2(const d4r_cu_copy*, d4r_cu_handle);
int cuArray3DCreate_v2(d4r_cu_handle*, const d4r_cu_array_desc*);
int cuTexObjectCreate(uint64_t*, const d4r_cu_resource*, const void*, const void*);
int cuSurfObjectCreate(uint64_t*, const d4r_cu_resource*);
// NOLINTEND(readability-identifier-naming)

static void check_cuda(int result, const char* call) {
  const char* text = "";
  if (result == 0) return;
  cuGetErrorString(result, &text);
  (void)fprintf(stderr, "%s: %s (%d)\n", call, text, result);
  exit(1);
}
#define CUDA(call) check_cuda(call, #call)

static void check_shim(d4r_status status) {
  if (status == D4R_OK) return;
  (void)fprintf(stderr, "%s\n", d4r_cuda_error());
  exit(1);
}

// Keeps the best round's time for one call, in nanoseconds.
static void time_round(int (*call)(d4r_cu_handle*), double* best) {
  d4r_cu_handle context = NULL;
  const int64_t start = d4r_now();
  for (int i = 0; i < CALLS; ++i) call(&context);
  const double time = (double)(d4r_now() - start) / CALLS;
  if (time < *best) *best = time;
}

static void time_forwarding(void) {
  void* drivers = NULL;
  CUDA(cuGetProcAddress_v2("cuCtxGetCurrent", &drivers, 12000, 0, NULL));
  double direct = D4R_SECOND;
  double bridged = D4R_SECOND;
  for (int round = 0; round < ROUNDS; ++round) {
    time_round((int (*)(d4r_cu_handle*))drivers, &direct);
    time_round(cuCtxGetCurrent, &bridged);
  }
  printf("{\"direct_ns\": %.2f, \"bridged_ns\": %.2f, \"added_ns\": %.2f}\n", direct, bridged,
         bridged - direct);
}

// ---- Frames ----

typedef struct {
  d4r_cuda_image image;
  d4r_cu_copy_side side;
  size_t row_bytes;
  size_t rows;
} picture;

typedef struct {
  d4r_cuda_view view;
  d4r_cu_handle stream;
  d4r_cuda_frame frame;
  picture output;
} game;

// Every image is of halves.
static picture make_picture(d4r_cuda_image_kind kind, d4r_format format, unsigned channels, size_t width,
                            size_t height) {
  picture made = {{kind}, .row_bytes = width * channels * sizeof(uint16_t), .rows = height};
  if (kind == D4R_CUDA_POINTER) {
    made.side = (d4r_cu_copy_side){.memory = D4R_CU_DEVICE_MEMORY, .pitch = made.row_bytes};
    CUDA(cuMemAlloc_v2(&made.side.device, made.row_bytes * height));
    made.image = (d4r_cuda_image){kind, format, made.side.device, (uint32_t)made.row_bytes};
    return made;
  }
  d4r_cu_resource resource = {0};
  const d4r_cu_array_desc desc = {width,       height,   0,
                                  D4R_CU_HALF, channels, kind == D4R_CUDA_SURFACE ? SURFACE_ACCESS : 0};
  CUDA(cuArray3DCreate_v2(&resource.array, &desc));
  made.side = (d4r_cu_copy_side){.memory = D4R_CU_ARRAY_MEMORY, .array = resource.array};
  // As games make them: clamped, filtered, and with coordinates from 0 to 1.
  static const int sampler[64] = {1, 1, 1, 1, 2};
  CUDA(kind == D4R_CUDA_SURFACE ? cuSurfObjectCreate(&made.image.handle, &resource)
                                : cuTexObjectCreate(&made.image.handle, &resource, sampler, NULL));
  return made;
}

static void transfer(const picture* on_gpu, void* on_host, bool upload) {
  const d4r_cu_copy_side host = {.memory = D4R_CU_HOST_MEMORY, .host = on_host, .pitch = on_gpu->row_bytes};
  const d4r_cu_copy copy = {upload ? host : on_gpu->side, upload ? on_gpu->side : host, on_gpu->row_bytes,
                            on_gpu->rows};
  CUDA(cuMemcpy2DAsync_v2(&copy, NULL));
  CUDA(cuStreamSynchronize(NULL));
}

// Fills it with `base` and a noise below `spread`, both as a half's bits.
static d4r_cuda_image fill(picture target, uint16_t base, uint32_t spread) {
  const size_t count = target.row_bytes * target.rows / sizeof(uint16_t);
  uint16_t* values = malloc(count * sizeof *values);
  for (uint32_t i = 0; i < count; ++i) values[i] = (uint16_t)(base + (i * 2654435761U >> 16) % spread);
  transfer(&target, values, true);
  free(values);
  return target.image;
}

static game start_game(bool arrays, uint32_t width, uint32_t height) {
  game made = {
      .frame = {
          .size = sizeof made.frame, .render_width = width / 2, .render_height = height / 2, .exposure = 1}};
  const d4r_view_desc desc = {sizeof desc, 0, NULL, width, height, width / 2, height / 2};
  check_shim(d4r_cuda_create(NULL, &desc, &made.view));
  CUDA(cuStreamCreate(&made.stream, /*non-blocking*/ 1));
  const d4r_cuda_image_kind kind = arrays ? D4R_CUDA_TEXTURE : D4R_CUDA_POINTER;
  made.frame.color =
      fill(make_picture(kind, D4R_FORMAT_RGBA16F, 4, width / 2, height / 2), HALF_ONE_HALF, 64);
  made.frame.depth = fill(make_picture(kind, D4R_FORMAT_R16F, 1, width / 2, height / 2), HALF_ONE_HALF, 8);
  made.frame.motion = fill(make_picture(kind, D4R_FORMAT_RG16F, 2, width / 2, height / 2), HALF_ONE_HALF, 8);
  made.output =
      make_picture(arrays ? D4R_CUDA_SURFACE : D4R_CUDA_POINTER, D4R_FORMAT_RGBA16F, 4, width, height);
  made.frame.output = made.output.image;
  return made;
}

// In milliseconds.
static double round_trip(game* playing, uint32_t number) {
  playing->frame.jitter[0] = (float)(number % 4) / 4 - 0.375F;
  playing->frame.jitter[1] = (float)(number / 4 % 4) / 4 - 0.375F;
  const int64_t start = d4r_now();
  check_shim(d4r_cuda_evaluate(playing->view, &playing->frame, playing->stream));
  CUDA(cuStreamSynchronize(playing->stream));
  return (double)(d4r_now() - start) / D4R_MILLISECOND;
}

static d4r_cuda_info info_of(const game* playing) {
  d4r_cuda_info info = {.size = sizeof info};
  check_shim(d4r_cuda_get_info(playing->view, 1, &info));
  return info;
}

static void end_game(const game* playing) {
  const d4r_cuda_info info = info_of(playing);
  printf("\"route\": \"%s\", \"neural_frames\": %" PRIu64 ", \"scaled_frames\": %" PRIu64
         ", \"device_ms\": %.4f, \"device_bytes\": %" PRIu64 "}\n",
         info.route == D4R_CUDA_ROUTE_SHARED ? "shared" : "host", info.neural_frames, info.scaled_frames,
         info.device_ms, info.device_bytes);
  check_shim(d4r_cuda_destroy(playing->view));
}

static int compare(const void* first, const void* second) {
  return (*(const double*)first > *(const double*)second) - (*(const double*)first < *(const double*)second);
}

static void time_frames(game* playing) {
  double times[FRAMES];
  for (uint32_t i = 0; i < WARM_FRAMES; ++i) round_trip(playing, i);
  for (uint32_t i = 0; i < FRAMES; ++i) times[i] = round_trip(playing, WARM_FRAMES + i);
  qsort(times, FRAMES, sizeof *times, compare);
  const size_t bytes = playing->output.row_bytes * playing->output.rows;
  uint64_t* pixels = malloc(bytes);
  transfer(&playing->output, pixels, false);
  uint64_t checksum = 0;
  for (size_t i = 0; i < bytes / sizeof *pixels; ++i) checksum = checksum * 1000003 + pixels[i];
  free(pixels);
  printf("{\"round_trip_ms\": {\"p50\": %.4f, \"p99\": %.4f}, \"checksum\": \"%016" PRIx64 "\", ",
         times[FRAMES / 2], times[FRAMES * 99 / 100], checksum);
}

// The last row is cleared before each frame, and must then be near the input's grey.
static void survive(game* playing, int64_t seconds) {
  picture last_row = playing->output;
  last_row.side.y = last_row.rows - 1;
  last_row.rows = 1;
  uint16_t* row = malloc(last_row.row_bytes);
  double worst = 0;
  unsigned bad = 0;
  unsigned returns = 0;
  bool was_neural = true;
  round_trip(playing, 0);
  const int64_t end = d4r_now() + seconds * D4R_SECOND;
  for (uint32_t number = 1; d4r_now() < end; ++number) {
    memset(row, 0, last_row.row_bytes);
    transfer(&last_row, row, true);
    const double time = round_trip(playing, number);
    if (time > worst) worst = time;
    transfer(&last_row, row, false);
    bool grey = true;
    for (size_t i = 0; i < last_row.row_bytes / sizeof *row; i += 4)
      grey &= abs(row[i] - HALF_ONE_HALF) < 512;
    bad += !grey;
    const bool neural = info_of(playing).scaled_reason[0] == 0;
    returns += neural && !was_neural;
    was_neural = neural;
  }
  free(row);
  printf("{\"frames_without_picture\": %u, \"returns_to_neural\": %u, \"worst_ms\": %.2f, ", bad, returns,
         worst);
}

int main(int count, char** words) {
  const char* mode = count > 1 ? words[1] : "";
  const bool forwards = count == 2 && strcmp(mode, "forward") == 0;
  const bool survives = count == 5 && strcmp(mode, "survive") == 0;
  const bool arrays = count == 4 && strcmp(mode, "arrays") == 0;
  if (!forwards && !survives && !arrays && (count != 4 || strcmp(mode, "pointers") != 0)) {
    (void)fputs(USAGE, stderr);
    return 2;
  }
  d4r_cu_handle context = NULL;
  CUDA(cuInit(0));
  CUDA(cuDevicePrimaryCtxRetain(&context, 0));
  CUDA(cuCtxSetCurrent(context));
  if (forwards) {
    time_forwarding();
    return 0;
  }
  static game playing;  // its images last as long as the process
  playing = start_game(arrays, strtoul(words[2], NULL, 10), strtoul(words[3], NULL, 10));
  survives ? survive(&playing, strtol(words[4], NULL, 10)) : time_frames(&playing);
  end_game(&playing);
  return 0;
}
