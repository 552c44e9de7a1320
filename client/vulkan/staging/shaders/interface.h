// What the shaders and the host agree on. This file is both C and GLSL.
#ifndef D4R_STAGING_INTERFACE_H_
#define D4R_STAGING_INTERFACE_H_

#ifdef VULKAN
#define D4R_WORD uint
#else
#define D4R_WORD uint32_t
#endif

#define D4R_GROUP_WIDTH 32U
#define D4R_GROUP_HEIGHT 8U
#define D4R_ROWS_EACH 4U  // pixels of an invocation, so that it has several loads under way

#define D4R_BINDING_INPUT 0
#define D4R_BINDING_OUTPUT 1
#define D4R_BINDING_PLANE 2  // of the image that is read or written
#define D4R_BINDING_COLOR_PLANE 3
#define D4R_BINDING_NEURAL_FLAG 4

// Those of d4r_format that planes have, beside R32F.
#define D4R_PLANE_RGBA16F 1U
#define D4R_PLANE_RGBA32F 2U
#define D4R_PLANE_RG16F 8U
#define D4R_PLANE_RG32F 9U

#define D4R_INVERT_LINEAR_DEPTH 1U
#define D4R_KEEP_ALPHA 2U
#define D4R_ENCODE_SRGB 4U
#define D4R_SCALE_PLAINLY 8U  // whatever the neural flag

// The push constants of every shader. Pitches are in pixels.
#define D4R_CONSTANT_FIELDS                                                                \
  D4R_WORD options, format, pitch;                                                         \
  D4R_WORD x, y, width, height;                                  /* in the game's image */ \
  D4R_WORD color_format, color_pitch, color_width, color_height; /* for plain scaling */   \
  float jitter_x, jitter_y;

#endif
