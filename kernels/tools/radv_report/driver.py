"""Has RADV compile Q's shader for a chip that is not there."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from kernels.tools.radeon_report.chips import Card
from kernels.tools.radeon_report.code_object import ReportError
from kernels.tools.radv_report.trace import Listing


@dataclass(frozen=True)
class Target:
    chip: str  # as Mesa's stand-in for the kernel's driver names it
    card: Card
    output: tuple[int, int]
    wmma_cycles: int = 0  # 0 for the form in packed halves
    ratio: float = 2


@dataclass(frozen=True)
class Shader:
    driver: str
    listing: Listing
    statistics: dict[str, int]
    lanes: int
    waves_in_group: int
    threads: int  # of the whole dispatch
    memories: dict[str, dict[int, bytes]]  # for each kind of network: what the shader branches on, by address


def compile_shader(build: Path, target: Target) -> Shader:
    mesa, program = build / "mesa", build / "test-bin/d4r-dump-shader"
    for path in (mesa / "run", program):
        if not path.exists():
            raise ReportError(f"{path} is missing; `tests/run kernels` makes it")
    width, height = target.output
    wanted = {"width": width, "height": height, "ratio": target.ratio, "matrices": target.wmma_cycles != 0}
    done = subprocess.run(
        [mesa / "run", "--preload", "libamdgpu_noop_drm_shim.so", program],
        input=json.dumps(wanted),
        env={
            "PATH": os.defpath,
            "AMDGPU_GPU_ID": target.chip,
            "VK_DRIVER_FILES": str(mesa.resolve() / "usr/share/vulkan/icd.d/radeon_icd.json"),
            "VK_LOADER_LAYERS_DISABLE": "*",
            "MESA_SHADER_CACHE_DISABLE": "true",
        },
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        raise ReportError(f"RADV for {target.chip}: {done.stderr.strip()}")
    dump = json.loads(done.stdout)
    return Shader(
        driver=dump["driver"],
        listing=Listing(dump["assembly"]),
        statistics=dump["statistics"],
        lanes=dump["lanes"],
        waves_in_group=dump["group_threads"] // dump["lanes"],
        threads=dump["groups"] * dump["group_threads"],
        memories={
            network: {address: bytes(data) for address, data in parts}
            for network, parts in dump["memories"].items()
        },
    )
