"""Drives probe.c as a game that uses the FidelityFX API. Descriptors are packed here, by their offsets."""

import os
import shutil
import struct
import subprocess
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

BUILD = Path(os.environ.get("D4R_BUILD_DIR", Path(__file__).parents[4] / "build")).resolve()
FILES = BUILD / "test-bin/ffx"
PATIENCE_SECONDS = 240

OK, ERROR, UNKNOWN_TYPE, RUNTIME_ERROR, NO_PROVIDER, NO_MEMORY, BAD_PARAMETER = range(7)
UPSCALER, FRAME_GENERATION, SWAP_CHAIN, DENOISER = 0x10000, 0x20001, 0x30001, 0x50001
HDR, AUTO_EXPOSURE = 0x01, 0x20
RENDER, OUTPUT = (24, 16), (48, 32)
WILD = 0x7000_0000_1230  # nothing is mapped there
DX12, VULKAN_DLL = "amd_fidelityfx_dx12.dll", "amd_fidelityfx_vk.dll"
LOADER_DLL, UPSCALER_DLL = "amd_fidelityfx_loader_dx12.dll", "amd_fidelityfx_upscaler_dx12.dll"
LINUX = "libamd_fidelityfx_vk.so"
EXPORTS = {
    "configure": "ffxConfigure",
    "create": "ffxCreateContext",
    "destroy": "ffxDestroyContext",
    "dispatch": "ffxDispatch",
    "query": "ffxQuery",
}
RESOURCE_OFFSETS = {"color": 24, "depth": 72, "motionVectors": 120, "exposure": 168, "output": 312}

Size = tuple[int, int]


def ship(path: Path, tag: str = "own") -> Path:
    """Gives the game a library of its own, whose lines start with `tag`."""
    is_dll = path.suffix == ".dll"
    placeholder = b"own-tag-goes-here"
    code = (FILES / ("own_library.dll" if is_dll else "libffx-own.so")).read_bytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(code.replace(placeholder, tag.encode().ljust(len(placeholder), b"\0")))
    if is_dll:
        shutil.copy(FILES / "own_dependency.dll", path.parent)
    return path


def resource(handle: int, state: int = 4, format_number: int = 0) -> bytes:
    return struct.pack("<Q9I", handle, 2, format_number, 0, 0, 1, 1, 0, 0, state)


class Probe:
    def __init__(self, command: Sequence[object], environment: Mapping[str, str], folder: Path) -> None:
        self.process = subprocess.Popen(
            [str(word) for word in command],
            env=environment,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        self.all_lines: list[str] = []
        self.lines: list[str] = []  # what the last command printed
        self.functions: dict[str, int] = {}
        self.library = 0
        self.is_vulkan = True

    def ask(self, *words: object) -> int:
        assert self.process.stdout
        print(*words, file=self.process.stdin, flush=True)
        self.lines = []
        watchdog = threading.Timer(PATIENCE_SECONDS, self.process.kill)
        watchdog.start()
        try:
            for line in self.process.stdout:
                if line.startswith("= "):
                    return int(line[2:])
                self.lines.append(line.rstrip())
                self.all_lines.append(line.rstrip())
        finally:
            watchdog.cancel()
        raise RuntimeError(f"the probe ended with {self.process.wait()} at {words}: {self.all_lines}")

    def quit(self) -> int:
        assert self.process.stdin
        assert self.process.stdout
        self.process.stdin.close()
        code = self.process.wait(PATIENCE_SECONDS)
        # Wine's desktop keeps the pipe open for a while.
        os.set_blocking(self.process.stdout.fileno(), False)
        with self.process.stdout:
            self.all_lines += [line.rstrip() for line in self.process.stdout]
        return code

    def load(self, name: object) -> None:
        self.library = library = self.ask("load", name)
        assert library, f"{name} does not load"
        self.functions = {verb: self.ask("find", library, export) for verb, export in EXPORTS.items()}
        self.is_vulkan = "_vk." in str(name)

    def call(self, verb: str, *arguments: int) -> int:
        return self.ask("call", self.functions[verb], *arguments)

    def put(self, data: bytes = bytes(16)) -> int:
        return self.ask("put", data.hex())

    def get(self, address: int, layout: str = "Q") -> int | float:
        value: int | float = struct.unpack_from(f"<{layout}", struct.pack("<Q", self.ask("get", address)))[0]
        return value

    def get_text(self, address: int) -> str:
        self.ask("print", address)
        return self.lines[0]

    def desc(self, kind: int, layout: str = "", *fields: object, then: int = 0) -> int:
        """Fields have C's alignment. There is room for more."""
        return self.put(struct.pack(f"@QQ{layout}", kind, then, *fields) + bytes(32))

    def d3d12(self, what: str, *numbers: int) -> int:
        return self.ask("d3d12", *(numbers or [0]), what)

    def backend(self, then: int = 0) -> int:
        if self.is_vulkan:
            return self.desc(3, "3Q", self.ask("vulkan device"), 0, self.ask("vulkan find"), then=then)
        return self.desc(2, "Q", self.d3d12("device"), then=then)

    def create_desc(
        self,
        render: Size = RENDER,
        output: Size = OUTPUT,
        flags: int = HDR,
        callback: int = 0,
        then: int | None = None,
    ) -> int:
        chain = self.backend() if then is None else then
        return self.desc(UPSCALER, "5IQ", flags, *render, *output, callback, then=chain)

    def create(self, desc: int = 0, allocator: int = 0) -> int:
        """Gives the context's address."""
        context = self.put()
        assert self.call("create", context, desc or self.create_desc(), allocator) == OK, self.lines
        return context

    def commands(self) -> int:
        return self.ask("vulkan commands") if self.is_vulkan else self.d3d12("list", 0)

    def upscale_desc(
        self,
        commands: int,
        resources: Mapping[str, bytes],
        render: Size = RENDER,
        output: Size = (0, 0),
        jitter: tuple[float, float] = (0.25, -0.25),
        motion_scale: tuple[float, float] = (1, 1),
        pre_exposure: float = 1,
    ) -> int:
        data = bytearray(432)
        struct.pack_into("<3Q", data, 0, 0x10001, 0, commands)
        for name, packed in resources.items():
            struct.pack_into("48s", data, RESOURCE_OFFSETS[name], packed)
        struct.pack_into("<4f4I", data, 360, *jitter, *motion_scale, *render, *output)
        struct.pack_into("<f", data, 404, pre_exposure)
        return self.put(bytes(data))

    def our_version(self) -> int:
        ids = self.put()
        assert (
            self.call("query", 0, self.desc(4, "5Q", UPSCALER, 0, self.put(b"\1" + bytes(7)), ids, 0)) == OK
        )
        return int(self.get(ids))

    def is_ours(self, context: int) -> bool:
        query = self.desc(6)
        assert self.call("query", context, query) == OK
        return self.get(query + 16) == self.our_version()
