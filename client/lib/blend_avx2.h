// The last step of the fallback picture, which is most of its time, for CPUs with AVX2 and F16C.
#pragma once

#include "client/lib/pixels.h"

// Mixes two rows, `weight` being that of `below`, and encodes them as d4r_encode_row does. Returns how many
// of the first pixels it has done: up to 7 are left over, and on another CPU all are.
uint32_t d4r_blend_avx2(d4r_format format, const d4r_rgba* above, const d4r_rgba* below, float weight,
                        uint32_t count, uint8_t* to);
