// The protocol's version and its limits. One version covers d4r.proto, packet.h and ring.h. It rises when
// one side must know that the other understands something new; the oldest rises only if support is dropped.
#pragma once

#define D4R_PROTOCOL 1
#define D4R_OLDEST_PROTOCOL 1

#define D4R_MAX_VIEWS 64     // per client
#define D4R_MAX_BUFFERS 512  // per client
#define D4R_MAX_BUFFER_BYTES (4ULL << 30)
#define D4R_MAX_SIDE 8192  // of an output
