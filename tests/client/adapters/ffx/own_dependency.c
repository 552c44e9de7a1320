// What own_library.c imports from another DLL in its folder.
#include "client/adapters/platform.h"

D4R_EXPORT int own_dependency(void) { return 0; }
