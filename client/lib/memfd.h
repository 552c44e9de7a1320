// Host memory that can be shared with the daemon.
#pragma once

#include "client/lib/error.h"

// Returns a zeroed memfd whose size is sealed, or -1.
int d4r_memfd_create(d4r_error* error, const char* name, uint64_t bytes);
// Returns a shared, writable mapping, or null.
void* d4r_memfd_map(d4r_error* error, int fd, uint64_t bytes);
