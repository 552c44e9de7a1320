// Renders a moving disc at 160x90, has d4rd upscale it to 320x180, and writes the last frame as a new PPM
// file. With no daemon running, the picture is the library's plain fallback.
//
//   d4r-example disc.ppm
#include <d4r.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#define WIDTH 160
#define HEIGHT 90
#define RATIO 2
#define FRAMES 16
#define SPEED 1.5f  // render pixels a frame

// One buffer holds all the images.
typedef struct {
  uint8_t color[HEIGHT][WIDTH][4];
  float depth[HEIGHT][WIDTH];
  float motion[HEIGHT][WIDTH][2];
  uint8_t output[HEIGHT * RATIO][WIDTH * RATIO][4];
} images;

static float halton(int index, int base) {
  float value = 0;
  for (float digit = 1; index > 0; index /= base) {
    digit /= (float)base;
    value += digit * (float)(index % base);
  }
  return value;
}

static void render(images* to, int frame, const float jitter[2]) {
  for (int y = 0; y < HEIGHT; ++y) {
    for (int x = 0; x < WIDTH; ++x) {
      const float dx = (float)x + 0.5f - jitter[0] - (60 + SPEED * (float)frame);
      const float dy = (float)y + 0.5f - jitter[1] - 45;
      const bool on_disc = dx * dx + dy * dy < 30 * 30;
      to->color[y][x][0] = on_disc ? 240 : 30;
      to->color[y][x][1] = on_disc ? 160 : 40;
      to->color[y][x][2] = on_disc ? 40 : 70;
      to->depth[y][x] = on_disc ? 0.5f : 1;
      to->motion[y][x][0] = on_disc ? -SPEED : 0;  // toward where the point was
    }
  }
}

// Replaces no file, and leaves none if it fails.
static bool write_ppm(const char* path, const images* from) {
  FILE* file = fopen(path, "wbx");
  if (!file) {
    perror(path);
    return false;
  }
  fprintf(file, "P6\n%d %d\n255\n", WIDTH * RATIO, HEIGHT * RATIO);
  for (int y = 0; y < HEIGHT * RATIO; ++y) {
    for (int x = 0; x < WIDTH * RATIO; ++x) fwrite(from->output[y][x], 1, 3, file);
  }
  const bool written = !ferror(file);
  if (fclose(file) == 0 && written) return true;
  perror(path);
  remove(path);
  return false;
}

static void check(d4r_client* client, d4r_status status) {
  if (status == D4R_OK) return;
  fprintf(stderr, "%s: %s\n", d4r_status_name(status), d4r_client_error(client));
  exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
  if (argc != 2 || argv[1][0] == '-') {
    fprintf(stderr, "usage: %s NEW_FILE.ppm\n", argv[0]);
    return EXIT_FAILURE;
  }
  d4r_client* client = NULL;
  check(NULL, d4r_client_create(NULL, &client));
  if (d4r_client_connect(client) != D4R_OK) fprintf(stderr, "%s\n", d4r_client_error(client));

  d4r_buffer buffer = 0;
  void* memory = NULL;
  check(client, d4r_buffer_create(client, sizeof(images), &buffer, &memory));

  const d4r_view_desc desc = {.size = sizeof desc,
                              .flags = D4R_VIEW_LDR,
                              .output_width = WIDTH * RATIO,
                              .output_height = HEIGHT * RATIO,
                              .max_render_width = WIDTH,
                              .max_render_height = HEIGHT};
  d4r_view view = 0;
  check(client, d4r_view_create(client, &desc, &view));

  d4r_frame frame = {
      .size = sizeof frame,
      .render_width = WIDTH,
      .render_height = HEIGHT,
      .color = {buffer, offsetof(images, color), WIDTH * 4, D4R_FORMAT_RGBA8},
      .depth = {buffer, offsetof(images, depth), WIDTH * 4, D4R_FORMAT_R32F},
      .motion = {buffer, offsetof(images, motion), WIDTH * 8, D4R_FORMAT_RG32F},
      .output = {buffer, offsetof(images, output), WIDTH * RATIO * 4, D4R_FORMAT_RGBA8},
  };
  int neural_frames = 0;
  for (int i = 0; i < FRAMES; ++i) {
    frame.jitter[0] = halton(i + 1, 2) - 0.5f;
    frame.jitter[1] = halton(i + 1, 3) - 0.5f;
    render(memory, i, frame.jitter);

    uint32_t number = 0;
    check(client, d4r_frame_submit(client, view, &frame, &number));
    d4r_frame_result result = {.size = sizeof result};
    const d4r_status status = d4r_frame_wait(client, view, number, &result);
    // A game shows a scaled picture too, and carries on.
    if (result.picture == D4R_PICTURE_NONE) check(client, status);
    neural_frames += result.picture == D4R_PICTURE_NEURAL;
  }

  const bool written = write_ppm(argv[1], memory);
  if (written) printf("%s: %d of %d frames were neural\n", argv[1], neural_frames, FRAMES);
  d4r_client_destroy(client);
  return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
