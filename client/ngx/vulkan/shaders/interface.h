// What the shaders and the host agree on. This file is both C and GLSL.
//
// A recording is what one evaluate call puts into a command buffer. It has one of NGX_SLOTS slots until that
// many later ones have been made. It may never run, so the GPU, not the host, counts frames: a recording that
// runs stages its inputs into the next of one or two sets of buffers, and writes a ticket. The courier takes
// tickets in order to the daemon, and writes a verdict on each. Where the GPU waits for the verdict, the
// ticket comes before the staging, which then hides the time that the daemon takes to wake and enqueue.
#ifndef NGX_SHADERS_INTERFACE_H_
#define NGX_SHADERS_INTERFACE_H_

#ifdef VULKAN
#define NGX_WORD uint
#else
#define NGX_WORD uint32_t
#endif

#define NGX_SLOTS 32U
#define NGX_NO_SET 2U
#define NGX_GROUP_WIDTH 32U
#define NGX_GROUP_HEIGHT 8U
#define NGX_ROWS_EACH 4U  // pixels of an invocation, so that it has several loads under way

// Tickets and verdicts are single words, so that neither side can see half of one. The upper 24 bits count
// tickets from 1, and wrap. The low byte of a ticket is its slot; that of a verdict is 1 for a neural
// picture.
#define NGX_ONE_TICKET 256U

// In host-coherent memory, zero at first.
#define NGX_MAILBOX_FIELDS                                                                                 \
  NGX_WORD tickets[NGX_SLOTS];  /* GPU: by count */                                                        \
  NGX_WORD executed[NGX_SLOTS]; /* GPU: the number of the slot's last recording that has run to its end */ \
  NGX_WORD issued;              /* GPU: the latest ticket, without its slot */                             \
  NGX_WORD staged;              /* GPU: the latest whose inputs are all staged, likewise */                \
  NGX_WORD padding[30];                                                                                    \
  NGX_WORD verdict; /* host: on the latest ticket that has ended */

#define NGX_BINDING_INPUTS 0
#define NGX_BINDING_OUTPUT 1
#define NGX_BINDING_STAGED 2
#define NGX_BINDING_UPSCALED 3
#define NGX_BINDING_MAILBOX 4
#define NGX_BINDING_PLAN 5
#define NGX_INPUT_COUNT 10

// Steps of the control shader.
#define NGX_STEP_CHOOSE 1U
#define NGX_STEP_PUBLISH 2U
#define NGX_STEP_STAGED 4U
#define NGX_STEP_END 8U

// Those of d4r_format that are staged.
#define NGX_RGBA16F 1U
#define NGX_RGBA32F 2U
#define NGX_RG16F 8U
#define NGX_RG32F 9U

#define NGX_KEEP_ALPHA 1U
#define NGX_INVERT_LINEAR_DEPTH 2U

// The push constants of every shader. The plane of set s begins at pixel first + s * set_stride of its
// buffer.
#define NGX_CONSTANT_FIELDS                                                       \
  NGX_WORD sets, steps, slot, number;                                             \
  NGX_WORD role, format, first, set_stride, pitch, options;                       \
  NGX_WORD x, y, width, height;                         /* in the game's image */ \
  NGX_WORD color_x, color_y, color_width, color_height; /* for plain scaling */   \
  float jitter_x, jitter_y;

#endif
