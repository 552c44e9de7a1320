"""Renders seeded random sequences with renderer/, on the device that trains."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from . import renderer_library
from .temporal import GUIDE_CHANNELS, SAMPLE_CHANNELS, Frame

STILL_SHARE = 0.08
UNJITTERED_SHARE = 0.01
# Games' usual modes and how often each is drawn; the remaining share is spread from 1 to 3.
RATIOS = {1.0: 0.07, 1.3: 0.04, 1.5: 0.14, 1.72: 0.1, 2.0: 0.38, 3.0: 0.1}
# Paths for each sample and how often that is drawn. With none, the scene is lit as by a rasteriser.
CLEAN_PATHS = {0: 0.92, 48: 0.08}
NOISY_PATHS = {1: 0.62, 2: 0.04, 4: 0.04, 0: 0.3}
# A reference pixel has the first number squared of rays, each with the second of paths.
REFERENCE_EFFORT = {"cuda": (4, 2), "cpu": (2, 2)}
SCENE_BYTES = 8192  # kSceneBytes in render.cc


@dataclass
class Sequences:
    """Square sequences. Each uses its own `render` and `output` side of the planes, from the top left."""

    samples: Tensor  # [count, frames, side, side, channels], as in temporal.Frame
    references: Tensor  # [count, frames, side, side, 3]
    jitter: Tensor  # [count, frames, 2]
    render: Tensor  # [count]
    output: Tensor  # [count]
    still: list[bool]
    paths: list[int]  # for each sample

    def sizes(self, which: Tensor | slice) -> tuple[Tensor, Tensor]:
        """A Frame's `render` and `output`."""
        return torch.stack([self.render[which]] * 2, -1), torch.stack([self.output[which]] * 2, -1)

    def frame(self, time: int) -> Frame:
        """Of every sequence."""
        jitters = self.jitter[:, time], self.jitter[:, time - 1]
        return Frame(self.samples[:, time].float(), *self.sizes(slice(None)), *jitters)


class _Job(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("sequences", "jitter", "samples", "references", "scenes")),
        *((name, ctypes.c_int32) for name in ("count", "frames", "render_side", "side", "channels")),
        *((name, ctypes.c_int32) for name in ("taps", "tap_paths", "gpu")),
    )


def halton(index: np.ndarray, bases: ArrayLike) -> np.ndarray:
    """[len(index), len(bases)], from 0 to 1."""
    powers = np.power(bases, np.arange(10)[:, None, None])
    return np.asarray((index[:, None] // powers % bases / (powers * bases)).sum(0))


def _draw_jitter(random: np.random.Generator, ratio: float, frames: int) -> np.ndarray:
    """Halton (2, 3) in either axis order and direction, mostly with NGX's advised number of phases."""
    phases = round(8 * ratio**2) if random.random() < 0.7 else int(random.choice([8, 16, 32, 128]))
    index = (np.arange(frames) + random.integers(phases)) % phases + 1
    signs = random.choice([-1, 1], 2) * (random.random() >= UNJITTERED_SHARE)
    return np.asarray((halton(index, random.permutation([2, 3])) - 0.5) * signs)


def _draw_ratio(random: np.random.Generator) -> float:
    shares = [*RATIOS.values(), 1 - sum(RATIOS.values())]
    return float(random.choice([*RATIOS, 3 ** random.random()], p=shares))


def plan_sequences(
    random: np.random.Generator,
    count: int,
    frames: int,
    side: int,
    device: torch.device,
    *,
    noisy: bool = False,
    ratio: float | None = None,
) -> tuple[Sequences, Callable[[], None]]:
    """Returns black sequences, and a function that renders them and may run on any thread.

    Reference planes are `side` pixels square. Without `ratio`, each sequence draws its own. `noisy` sequences
    are path-traced and have guides. Their sample planes have half the side, which bounds the work of an
    engine with a token for each sample; so under a ratio of 2 their pictures do not fill the planes.
    """
    render_side = side // 2 if noisy else side
    paths = NOISY_PATHS if noisy else CLEAN_PATHS
    rows, jitter = [], []
    for _ in range(count):
        drawn = ratio or _draw_ratio(random)
        output = min(side, round(render_side * drawn))
        still, path_count = random.random() < STILL_SHARE, random.choice([*paths], p=[*paths.values()])
        rows.append((random.integers(2**31), still, round(output / drawn), output, path_count))
        jitter.append(_draw_jitter(random, drawn, frames))
    table = torch.tensor(np.array(rows), dtype=torch.int32, device=device)
    channels = SAMPLE_CHANNELS + noisy * GUIDE_CHANNELS
    result = Sequences(
        torch.zeros(count, frames, render_side, render_side, channels, dtype=torch.half, device=device),
        torch.zeros(count, frames, side, side, 3, dtype=torch.half, device=device),
        torch.tensor(np.stack(jitter), dtype=torch.float, device=device),
        table[:, 2].long(),
        table[:, 3].long(),
        [bool(row[1]) for row in rows],
        [int(row[4]) for row in rows],
    )
    scratch = torch.empty(count, SCENE_BYTES, dtype=torch.uint8, device=device)
    if device.type == "cuda":
        torch.cuda.synchronize(device)  # the renderer has a stream of its own

    def render() -> None:
        pointers = [t.data_ptr() for t in (table, result.jitter, result.samples, result.references, scratch)]
        sizes = (count, frames, render_side, side, channels, *REFERENCE_EFFORT[device.type])
        renderer_library.call("render.cc", "Render", _Job(*pointers, *sizes, device.index or 0), device)

    return result, render


def render_sequences(
    random: np.random.Generator,
    count: int,
    frames: int,
    side: int,
    device: torch.device,
    *,
    noisy: bool = False,
    ratio: float | None = None,
) -> Sequences:
    sequences, render = plan_sequences(random, count, frames, side, device, noisy=noisy, ratio=ratio)
    render()
    return sequences
