// The parts of the frame calls that views need too.
#pragma once

#include "client/lib/state.h"

// Refuses a render size that is empty or above the bound, which `bound_name` names.
d4r_status d4r_check_render_size(d4r_error* error, uint32_t width, uint32_t height, const char* bound_name,
                                 uint32_t bound_width, uint32_t bound_height);

// Sleeps, without the lock, until a submitted frame has ended one way or another.
void d4r_await_frame(d4r_client* client, d4r_view_state* view, uint32_t number);
