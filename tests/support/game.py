"""A small game on libd4r, for the Python tests. Its frames repeat, and each round starts with a reset."""

import ctypes as c
import threading
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ROUND = 3
RENDER = (20, 12)
OUTPUT = (34, 22)
DEPTH_INVERTED, MOTION_JITTERED, MOTION_AT_OUTPUT_SIZE = 2, 4, 8
RESET, ROUGHNESS_IN_NORMALS = 1, 8
RGBA16F, RG16F, R32F, R8 = 1, 8, 11, 14
PQ = 2
ROLES = ["color", "depth", "motion", "exposure", "output", "diffuse", "specular", "normals"]
PITCH = 512  # wider than any row
IMAGE_BYTES = PITCH * OUTPUT[1]


class ClientDesc(c.Structure):
    _fields_ = (
        ("size", c.c_uint32),
        ("frame_timeout_ms", c.c_uint32),
        ("name", c.c_char_p),
        ("socket_dir", c.c_char_p),
        ("control_timeout_ms", c.c_uint32),
        ("pci_address", c.c_char_p),
    )


class ViewDesc(c.Structure):
    _fields_ = (
        ("size", c.c_uint32),
        ("flags", c.c_uint32),
        ("engine", c.c_char_p),
        ("sizes", c.c_uint32 * 4),
    )


class Image(c.Structure):
    _fields_ = (
        ("buffer", c.c_uint64),
        ("offset", c.c_uint64),
        ("pitch", c.c_uint32),
        ("format", c.c_uint32),
        ("origin", c.c_uint32 * 2),
    )


class Frame(c.Structure):
    _fields_ = (
        ("size", c.c_uint32),
        ("flags", c.c_uint32),
        ("render", c.c_uint32 * 2),
        ("jitter", c.c_float * 2),
        ("motion_scale", c.c_float * 2),
        ("exposures", c.c_float * 3),
        ("images", Image * 11),
        ("matrices", c.c_float * 32),
        ("reactive", Image),
        ("reactive_limit", c.c_float),
        ("output_size", c.c_uint32 * 2),
        ("encoding", c.c_uint32),
        ("sharpness", c.c_float),
    )


class Request(c.Structure):
    """d4r_ring_request, in which the layer hands frames over."""

    _fields_ = (
        ("frame", c.c_uint32),
        ("flags", c.c_uint32),
        ("submit_ns", c.c_int64),
        ("missed", c.c_uint32),
        ("render", c.c_uint32 * 2),
        ("jitter", c.c_float * 2),
        ("motion_scale", c.c_float * 2),
        ("exposures", c.c_float * 3),
        ("matrices", c.c_float * 32),
        ("missed_late", c.c_uint32),
        ("pause_ms", c.c_float),
        ("reserved", c.c_uint32 * 80),
        ("images", Image * 11),
        ("unknown_images", Image * 5),
    )


class Game:
    """With `awkward`, it has what a clip cannot hold: motion at the output size, and an exposure image."""

    def __init__(
        self,
        library: Path,
        sockets: Path,
        engine: str = "",
        awkward: bool = False,
        name: bytes = b"game",
        gpu: bytes | None = None,
    ) -> None:
        self.lib = c.CDLL(str(library))
        self.lib.d4r_client_error.restype = c.c_char_p
        self.awkward = awkward
        self.with_options = False  # a mask in place of depth, PQ, sharpness and a changing output size
        self.pause_ms: float | None = None  # to report with each frame, as the layer does
        self.client, self.buffer, self.view = c.c_void_p(), c.c_uint64(), c.c_uint64()
        desc = ClientDesc(c.sizeof(ClientDesc), 120_000, name, bytes(sockets), 120_000, gpu)
        self.check(self.lib.d4r_client_create(c.byref(desc), c.byref(self.client)))
        self.call("client_connect")
        memory = c.POINTER(c.c_uint8)()
        self.call(
            "buffer_create", c.c_uint64(IMAGE_BYTES * len(ROLES)), c.byref(self.buffer), c.byref(memory)
        )
        self.memory = np.ctypeslib.as_array(memory, (len(ROLES), OUTPUT[1], PITCH))
        flags = DEPTH_INVERTED | (MOTION_JITTERED | MOTION_AT_OUTPUT_SIZE if awkward else 0)
        view = ViewDesc(c.sizeof(ViewDesc), flags, engine.encode(), (*OUTPUT, *RENDER))
        self.call("view_create", c.byref(view), c.byref(self.view))
        self.pictures: list[bytes] = []
        self.failures: list[str] = []
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self.play)

    def check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.lib.d4r_client_error(self.client).decode())

    def call(self, name: str, *arguments: object) -> None:
        self.check(getattr(self.lib, "d4r_" + name)(self.client, *arguments))

    def put(self, frame: Frame, role: str, pixels: NDArray[np.floating], pixel_format: int) -> None:
        index = ROLES.index(role)
        rows = pixels.astype(np.float32 if pixel_format == R32F else np.float16).reshape(len(pixels), -1)
        self.memory[index, : len(rows), : rows[0].nbytes] = rows.view(np.uint8)
        frame.images[index] = Image(self.buffer.value, index * IMAGE_BYTES, PITCH, pixel_format)

    def run_frame(self) -> bytes:
        """Returns the output's rows of RGBA halves."""
        step = len(self.pictures) % ROUND
        random = np.random.default_rng(step)
        width, height = (RENDER[0] - 3, RENDER[1] - 1) if self.awkward and step == 1 else RENDER
        flags = ROUGHNESS_IN_NORMALS | (RESET if step == 0 else 0)
        frame = Frame(
            c.sizeof(Frame), flags, (width, height), (step / 4, -step / 8), (1, -1), (1 + step, 0, 1)
        )
        for role in ("color", "diffuse", "specular", "normals"):
            self.put(frame, role, random.random((height, width, 4)), RGBA16F)
        self.put(frame, "depth", random.random((height, width)), R32F)
        self.put(frame, "motion", random.random((*OUTPUT[::-1], 2)), RG16F)
        if self.awkward:
            self.put(frame, "exposure", np.full((1, 1), 3.0), R32F)
        self.put(frame, "output", np.zeros((*OUTPUT[::-1], 4)), RGBA16F)
        if self.with_options:
            frame.reactive, frame.images[ROLES.index("depth")] = frame.images[ROLES.index("depth")], Image()
            frame.reactive.format, frame.reactive_limit = R8, 0.3
            frame.output_size = (OUTPUT[0], OUTPUT[1] - 3 * (step == 1))
            frame.encoding, frame.sharpness = PQ, step / 4
        number = c.c_uint32()
        if self.pause_ms is None:
            self.call("frame_submit", self.view, c.byref(frame), c.byref(number))
        else:
            shared = {name: getattr(frame, name) for name, *_ in Frame._fields_ if hasattr(Request, name)}
            request = Request(pause_ms=self.pause_ms, **shared)
            self.call("frame_submit_request", self.view, c.byref(request), c.byref(number))
        self.call("frame_wait", self.view, number, None)
        self.pictures.append(self.memory[ROLES.index("output"), :, : 8 * OUTPUT[0]].tobytes())
        return self.pictures[-1]

    def play(self) -> None:
        try:
            while not self.stopping.wait(0.005):
                self.run_frame()
        except RuntimeError as error:
            self.failures.append(str(error))

    def start(self) -> "Game":
        self.thread.start()
        return self

    def pause(self) -> None:
        self.stopping.set()
        if self.thread.is_alive():
            self.thread.join()

    def close(self) -> None:
        self.pause()
        self.lib.d4r_client_destroy(self.client)
        self.client = c.c_void_p()
