"""What players notice of an upscaler, and PSNR does not: burn-in, blinking, ghosts and lost light.

python -m engines.training.trials WEIGHTS prints each figure beside its limit. Lower is better.
"""

import argparse
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from . import playback, weight_file
from .engine import Engine
from .loss import display
from .trial_clips import FRAMES, RATIO, SIDE, Clip, Drawing, as_frames, places, running_mean, tiles

CHANGE = FRAMES - 16  # the frame at which something goes, over an old history
PLAIN = Clip()
SPOTS = [(5.3 + 9.7 * i + 0.4 * j, 5.6 + 9.4 * j + 0.3 * i) for j in range(4) for i in range(4)]


class Trial(NamedTuple):
    name: str
    limit: float
    unit: str
    clips: tuple[Clip, ...]
    measure: Callable[..., float]  # of each clip's pictures
    for_denoisers: bool = False


def _psnr(pictures: Tensor, truth: Tensor) -> float:
    return -10 * math.log10((display(pictures) - display(truth)).square().mean())


def _percent(found: Tensor, effect: Tensor) -> float:
    """How much of a known difference between two pictures is in a measured one."""
    return 100 * abs(float((found * effect).sum() / effect.square().sum()))


def _near(spot: tuple[float, float], radius: float, x: Tensor, y: Tensor) -> Tensor:
    return torch.hypot(x - spot[0], y - spot[1]) < radius


def _afterimage(name: str, limit: float, glow: Drawing, pan: float = 0) -> Trial:
    """What is left of a glow 16 frames after it has gone."""
    lit, unlit = Clip(glow=glow, pan=pan), Clip(pan=pan)

    def measure(had: Tensor, never: Tensor) -> float:
        def moved(x: Tensor, y: Tensor, _: Tensor) -> Tensor:  # a ghost goes with the motion vectors
            return glow(x + 16 * pan, y, torch.tensor(CHANGE - 1))

        with_ghost, without = (clip.truth(FRAMES - 1) for clip in (lit._replace(glow=moved), unlit))
        return _percent(display(had[-1]) - display(never[-1]), display(with_ghost) - display(without))

    return Trial(name, limit, "% left", (lit, unlit), measure)


def _laser(x: Tensor, y: Tensor, time: Tensor) -> Tensor:
    return (((x - 27 + 0.45 * y).abs() < 0.55) & (time < CHANGE)) * torch.tensor([0.2, 0.6, 1.3])


def _cursor(x: Tensor, y: Tensor, time: Tensor) -> Tensor:
    across, down = (x - 11.3 - 1.2 * (time + 1 - CHANGE).clamp(min=0)).abs(), (y - 21.6).abs()
    return ((across + down - 5).abs() < 0.7) * torch.tensor([0.9, 0.7, 0.1])


def _subtitle(x: Tensor, y: Tensor, time: Tensor) -> Tensor:
    strokes = (2.1 * x).sin() * (1.7 * y + (0.9 * x).sin()).sin() > 0.35
    return (strokes & ((y - 30).abs() < 4) & (time < CHANGE)) * torch.tensor([0.7, 0.7, 0.7])


def _sparks() -> Trial:
    """The worst of 16, each of which flashes for two frames."""
    color = torch.tensor([9.0, 8.0, 3.0])

    def glow(x: Tensor, y: Tensor, time: Tensor) -> Tensor:
        flashes = (_near(spot, 0.9, x, y) & ((CHANGE - 1 - time) // 2 == n) for n, spot in enumerate(SPOTS))
        return sum(flashes) * color

    def measure(had: Tensor, never: Tensor) -> float:
        contrast = display(PLAIN.truth(0) + color) - display(PLAIN.truth(0))
        left = display(had[-1]) - display(never[-1])
        return max(_percent(left, contrast * _near(spot, 0.9, *places(RATIO))) for spot in SPOTS)

    return Trial("sparks", 10, "% left", (Clip(glow=glow), PLAIN), measure)


def _dawn() -> Trial:
    """The light rises by a quarter over 32 frames, and stays for 16."""
    rising = Clip(light=lambda x, y, time: 0.8 + 0.2 * ((time - CHANGE) / 32 + 1).clamp(0, 1))

    def measure(risen: Tensor, always: Tensor) -> float:
        return _percent(risen[-1] - always[-1], 0.2 * PLAIN.truth(0))

    return Trial("dawn", 10, "% missing", (rising, PLAIN), measure)


def _cut() -> Trial:
    """The fourth frame after a cut that the game does not declare, and that depth does not show."""

    def albedo(x: Tensor, y: Tensor, time: Tensor) -> Tensor:
        other = tiles(1.3 * y + 3, 40 - x, time) * torch.tensor([1.5, 0.8, 0.5])
        return torch.where(time < CHANGE, tiles(x, y, time), other)

    def measure(undeclared: Tensor, fresh: Tensor) -> float:
        truth = Clip(albedo).truth(CHANGE)
        return _psnr(fresh[3], truth) - _psnr(undeclared[CHANGE + 3], truth)

    return Trial("cut", 1, "dB under a reset", (Clip(albedo), Clip(albedo, first=CHANGE)), measure)


def _lamps() -> Trial:
    """How far the light of small, steady lamps swings over a cycle of jitter."""
    dusk = Clip(light=lambda x, y, time: torch.tensor(0.15))
    color = torch.tensor([450.0, 650.0, 750.0])
    lit = dusk._replace(glow=lambda x, y, time: sum(_near(spot, 0.73, x, y) for spot in SPOTS) * color)

    def measure(shown: Tensor, unlit: Tensor) -> float:
        added = (shown - unlit)[-32:]
        light = torch.stack([(added * _near(spot, 3, *places(RATIO))).sum((1, 2, 3)) for spot in SPOTS])
        if light.mean() < 0.25 * (lit.truth(0) - dusk.truth(0)).sum() / len(SPOTS):
            return math.inf  # putting them out is no cure
        return 100 * float(((light.amax(1) - light.amin(1)) / light.mean(1)).mean())

    return Trial("lamps", 30, "% swing", (lit, dusk), measure)


def _against_mean(name: str, limit: float, clip: Clip) -> Trial:
    def measure(pictures: Tensor) -> float:
        return _psnr(running_mean(clip)[-8:], clip.truth(0)) - _psnr(pictures[-8:], clip.truth(0))

    return Trial(name, limit, "dB under a running mean", (clip,), measure, for_denoisers=bool(clip.noise))


def _white(random: np.random.Generator) -> np.ndarray:
    return random.exponential(size=(FRAMES, SIDE, SIDE, 1))


def _blotches(random: np.random.Generator) -> np.ndarray:
    squares = _white(random).repeat(3, 1).repeat(3, 2)
    corners = random.integers(3, size=(FRAMES, 2))
    return np.stack(
        [plane[y : y + SIDE, x : x + SIDE] for plane, (x, y) in zip(squares, corners, strict=True)]
    )


def _lasting(random: np.random.Generator) -> np.ndarray:
    drawn = np.arange(FRAMES).reshape(-1, 1, 1, 1) * (random.random((FRAMES, SIDE, SIDE, 1)) < 1 / 6)
    return np.take_along_axis(_white(random), np.maximum.accumulate(drawn), 0)


def _sparse_light() -> Trial:
    clip = Clip(noise=lambda random: 40.0 * (random.random((FRAMES, SIDE, SIDE, 1)) < 1 / 40))

    def measure(pictures: Tensor) -> float:
        return 100 * abs(float(pictures[-48:].mean() / clip.samples()[-48:, ..., :3].mean()) - 1)

    return Trial("sparse_light", 10, "% lost", (clip,), measure, for_denoisers=True)


def _screen(x: Tensor, y: Tensor, _: Tensor) -> Tensor:
    return _subtitle(x, y % 8 + 26, torch.tensor(0)) * 2 + 0.1


TRIALS = (
    _against_mean("still", -5, PLAIN),  # it fails a cure that only drops the history
    _afterimage("laser", 5, _laser),
    _afterimage("laser_panning", 5, _laser, pan=0.3),
    _afterimage("subtitle", 5, _subtitle),
    _afterimage("cursor", 15, _cursor),
    _sparks(),
    _dawn(),
    _cut(),
    _lamps(),
    _against_mean("white_noise", -8, Clip(noise=_white)),
    _against_mean("blotches", 3, Clip(noise=_blotches)),
    _against_mean("lasting_noise", 0, Clip(noise=_lasting)),
    _sparse_light(),
    _against_mean("screen", 0, Clip(lambda x, y, _: 0.25 + 0 * tiles(x, y, _), glow=_screen, noise=_white)),
)


def figures(upscale: Callable[[list[Clip]], Iterable[Tensor]], *, denoises: bool) -> dict[Trial, float]:
    """`upscale` gives each clip's linear pictures."""
    trials = [trial for trial in TRIALS if denoises or not trial.for_denoisers]
    clips = list(dict.fromkeys(clip for trial in trials for clip in trial.clips))
    pictures = dict(zip(clips, upscale(clips), strict=True))
    return {trial: trial.measure(*(pictures[clip] for clip in trial.clips)) for trial in trials}


def figures_of(model: Engine) -> dict[Trial, float]:
    def upscale(clips: list[Clip]) -> Iterable[Tensor]:
        frames = as_frames(clips, model.control_layer().weight.device)
        return torch.stack([*playback.upscale(model, frames)], 1).cpu().unbind()

    return figures(upscale, denoises=model.DENOISES)


def summary(found: dict[Trial, float]) -> str:
    """One line. A figure that misses its limit is followed by it."""
    return ", ".join(
        f"{trial.name} {figure:.1f}" + ("" if figure <= trial.limit else f" (over {trial.limit:g})")
        for trial, figure in found.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path)
    try:
        model = weight_file.load(parser.parse_args().weights)
    except ValueError as error:
        parser.exit(1, f"{error}\n")
    found = figures_of(model.to("cuda" if torch.cuda.is_available() else "cpu"))
    for trial, figure in found.items():
        verdict = "pass" if figure <= trial.limit else "FAIL"
        print(f"{trial.name:14}{figure:7.1f} {trial.unit:24}limit {trial.limit:<4g}{verdict}")
    parser.exit(any(not figure <= trial.limit for trial, figure in found.items()))


if __name__ == "__main__":
    main()
