"""Starts Vulkan and opens NVIDIA's libraries. Prints the socket folder's files, and d4r's libraries."""

import contextlib
import ctypes
import os
import struct
from pathlib import Path

INSTANCE_CREATE_INFO = struct.pack("I60x", 1)

ctypes.CDLL("libvulkan.so.1").vkCreateInstance(INSTANCE_CREATE_INFO, None, ctypes.byref(ctypes.c_void_p()))
for name in ("libcuda.so.1", "libnvidia-ngx.so.1"):
    with contextlib.suppress(OSError):
        ctypes.CDLL(name)
print(*(path.name for path in Path(os.environ["D4R_SOCKET_DIR"]).iterdir()))
mapped = Path("/proc/self/maps").read_text().splitlines()
print(*sorted({line.split(maxsplit=5)[5] for line in mapped if "/lib/d4r/" in line}), sep="\n")
