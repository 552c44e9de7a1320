"""Renders seeded random sequences with renderer/, on the device that trains."""

import ctypes
import functools
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from .temporal import Frame

SOURCE = Path(__file__).parent / "renderer" / "render.cc"
INCLUDE_ROOT = Path(__file__).parents[2]
STILL_SHARE = 0.12
# Games' usual modes and how often each is drawn; the remaining share is spread from 1 to 3.
RATIOS = {1.0: 0.07, 1.3: 0.04, 1.5: 0.14, 1.72: 0.1, 2.0: 0.38, 3.0: 0.1}
CHUNK_SEQUENCES = 64


@dataclass
class Sequences:
    """Square sequences; `samples` holds each one's render size from the top left."""

    samples: Tensor  # [count, frames, side, side, 6]: colour, motion in output pixels, inverted depth
    references: Tensor  # [count, frames, side, side, 3]
    jitter: Tensor  # [count, frames, 2]
    render: Tensor  # [count, 2]: width, height
    still: list[bool]

    def frame(self, which: Tensor, time: Tensor) -> Frame:
        return Frame(self.samples[which, time].float(), self.render[which], self.jitter[which, time])


class _Job(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("sequences", "jitter", "samples", "references", "scenes")),
        *((name, ctypes.c_int32) for name in ("count", "frames", "side", "taps")),
    )


@functools.cache
def _renderer(device: torch.device) -> ctypes.CDLL:
    if device.type == "cuda":
        major, minor = torch.cuda.get_device_capability(device)
        compiler = ["nvcc", "-x", "cu", f"-arch=sm_{major}{minor}", "--use_fast_math", "-Xcompiler", "-fPIC"]
    else:
        compiler = ["g++", "-fPIC"]
    if not shutil.which(compiler[0]):
        raise FileNotFoundError(f"rendering scenes on the {device.type} device needs {compiler[0]} on PATH")
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/render.so"
        flags = ["-std=c++20", "-O2", "-shared", f"-I{INCLUDE_ROOT}"]
        subprocess.run([*compiler, *flags, SOURCE, "-o", library], check=True)
        return ctypes.CDLL(library)


def _halton(index: Tensor, base: int) -> Tensor:
    return torch.stack([index // base**k % base / base ** (k + 1) for k in range(10)]).sum(0)


def _draw_jitter(random: np.random.Generator, ratios: list[float], frames: int) -> Tensor:
    """Halton (2, 3) in either axis order and direction, mostly with NGX's advised number of phases."""
    rows = []
    for ratio in ratios:
        phases = round(8 * ratio**2) if random.random() < 0.7 else int(random.choice([8, 16, 32, 128]))
        index = (torch.arange(frames) + int(random.integers(phases))) % phases + 1
        jitter = torch.stack([_halton(index, int(base)) for base in random.permutation([2, 3])], -1) - 0.5
        rows.append(jitter * torch.tensor(random.choice([-1, 1], 2)))
    return torch.stack(rows).float()


def _draw_ratio(random: np.random.Generator) -> float:
    shares = [*RATIOS.values(), 1 - sum(RATIOS.values())]
    return float(random.choice([*RATIOS, 3 ** random.random()], p=shares))


def render_sequences(
    random: np.random.Generator,
    count: int,
    frames: int,
    side: int,
    device: torch.device,
    *,
    ratio: float | None = None,
) -> Sequences:
    """References are `side` pixels square. Without `ratio`, each sequence draws its own."""
    ratios = [ratio or _draw_ratio(random) for _ in range(count)]
    still = [bool(random.random() < STILL_SHARE) for _ in range(count)]
    rows = [
        (random.integers(2**31), s, round(side / r), round(side / r))
        for s, r in zip(still, ratios, strict=True)
    ]
    table = torch.tensor(rows, dtype=torch.int32, device=device)
    shape = (count, frames, side, side)
    result = Sequences(
        torch.empty(*shape, 6, dtype=torch.half, device=device),
        torch.empty(*shape, 3, dtype=torch.half, device=device),
        _draw_jitter(random, ratios, frames).to(device),
        table[:, 2:].long(),
        still,
    )
    renderer = _renderer(device)
    for first in range(0, count, CHUNK_SEQUENCES):
        part = slice(first, first + CHUNK_SEQUENCES)
        samples = torch.zeros_like(result.samples[part], dtype=torch.float)
        references = torch.zeros_like(result.references[part], dtype=torch.float)
        scratch = torch.empty(len(samples), renderer.SceneBytes(), dtype=torch.uint8, device=device)
        pointers = [t.data_ptr() for t in (table[part], result.jitter[part], samples, references, scratch)]
        taps = 4 if device.type == "cuda" else 2
        if error := renderer.Render(ctypes.byref(_Job(*pointers, len(samples), frames, side, taps))):
            raise RuntimeError(f"the scene renderer failed with CUDA error {error}")
        result.samples[part] = samples.nan_to_num_(0).clamp_(-6e4, 6e4)
        result.references[part] = references.nan_to_num_(0).clamp_(0, 6e4)
    return result
