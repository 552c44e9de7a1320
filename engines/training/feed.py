"""Plays a pool of rendered sequences into a batch, a few frames a step, with cuts, pauses and events."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from . import events, temporal
from .scenes import Sequences
from .temporal import SAMPLE_CHANNELS, Frame

UNANNOUNCED_CUT_SHARE = 0.35
LONGEST_REPLAY = 32  # times: most still shots are short, and a few histories grow very old
EXPOSURE_SPREAD = 0.85  # a small crop is often much brighter or darker than its frame
TINT_SPREAD = 0.2
SPECULAR_MOTION_SHARE = 0.4
SWITCH_SHARE = 0.005  # of frames: the history comes from another engine
SWITCH_WEIGHT_SPREAD = 0.7
DIM_SHARE, DIMMEST = 0.04, 1 / 300  # of shots: the game states an exposure, and the scene is dark
PAUSE_SHARE, LONGEST_PAUSE = 0.05, 48  # of shots: the game repeats one frame, with one jitter
STALE_MOTION_SHARE = 0.7  # of pauses: the frame keeps its vectors, which an engine follows once
DEPTHLESS_SHARE = 0.1  # of runs of shots, so that depth does not give every cut away
SHOTS_IN_A_RUN = 4
# How often a denoiser's shot gets resampling's noise, if its scene has no noise and if it has its own.
CLEAN_SCENE_NOISE_SHARE, NOISY_SCENE_NOISE_SHARE = 0.7, 0.1

# The columns of a plan, which has a row for each frame.
SEQUENCE, TIME, PREVIOUS_TIME, KEEP, CONTINUOUS, OWN, WEIGHT_GAIN, MOTION_GAIN, DEPTH_GAIN = range(9)
SPECULAR_MOTION, EVENT_SEED, EVENT_TIME, STILL, NOISE_CHANCE, TRANSPOSED = range(9, 15)
MIRRORED, GAIN = slice(15, 17), slice(17, 20)


class Batch(NamedTuple):
    """Each tensor is [unrolled frames, lanes, ...]. The first five are a Frame, through temporal.ingest."""

    samples: Tensor
    render: Tensor
    output: Tensor
    jitter: Tensor
    previous_jitter: Tensor
    references: Tensor  # linear, exposed
    keep: Tensor  # 0 on a reset
    still: Tensor  # 1 if only events change the picture
    continuous: Tensor  # 0 on a reset or a cut
    own: Tensor  # 0 after a switch of engines, which keeps only the picture and depth
    weight_gain: Tensor  # of the history; engines differ in how they count samples

    def at(self, time: int) -> "Batch":
        return Batch(*(tensor[time] for tensor in self))

    def frame(self) -> Frame:
        return Frame(*self[:5])


def _with_pause(random: np.random.Generator, shot: np.ndarray) -> np.ndarray:
    at = random.integers(len(shot))
    pause = np.repeat(shot[at : at + 1], round(LONGEST_PAUSE ** random.random()), 0)
    pause[:, PREVIOUS_TIME], pause[:, MOTION_GAIN] = shot[at, TIME], 0
    pause[0, MOTION_GAIN] = random.random() < STALE_MOTION_SHARE
    return np.insert(shot, at + 1, pause, 0)


def _plan_shot(random: np.random.Generator, pool: Sequences, *, first: bool) -> np.ndarray:
    count, frames = pool.jitter.shape[:2]
    which = int(random.integers(count))
    plays = round(LONGEST_REPLAY ** random.random() ** 2) if pool.still[which] else 1
    time = np.arange(random.integers(frames) if first else 0, plays * frames)
    shot = np.ones((len(time), GAIN.stop))
    shot[:, SEQUENCE], shot[:, TIME], shot[:, PREVIOUS_TIME] = which, time % frames, (time - 1) % frames
    shot[:, EVENT_SEED], shot[:, EVENT_TIME] = random.integers(events.SEEDS), time
    shot[:, STILL] = pool.still[which]
    noise_chance = NOISY_SCENE_NOISE_SHARE if pool.paths[which] else CLEAN_SCENE_NOISE_SHARE
    shot[:, NOISE_CHANCE] = noise_chance * (pool.samples.shape[-1] > SAMPLE_CHANNELS)
    if random.random() < PAUSE_SHARE:
        shot = _with_pause(random, shot)
    shot[0, KEEP], shot[0, CONTINUOUS] = not first and random.random() < UNANNOUNCED_CUT_SHARE, 0
    switched = random.random(len(shot)) < SWITCH_SHARE
    shot[switched, OWN] = 0
    shot[switched, WEIGHT_GAIN] = np.exp(random.normal(0, SWITCH_WEIGHT_SPREAD))
    shot[:, SPECULAR_MOTION] = random.random() < SPECULAR_MOTION_SHARE
    shot[:, TRANSPOSED], shot[:, MIRRORED] = random.random() < 0.5, random.random(2) < 0.5
    shot[:, GAIN] = np.exp(random.normal(0, EXPOSURE_SPREAD) + random.normal(0, TINT_SPREAD, 3))
    if random.random() < DIM_SHARE:
        shot[:, GAIN] *= DIMMEST ** random.uniform(0.2, 1)
    return shot


def _plan_lane(random: np.random.Generator, pool: Sequences, length: int) -> np.ndarray:
    shots: list[np.ndarray] = []
    planned = 0
    while planned < length:
        has_depth = random.random() >= DEPTHLESS_SHARE
        for _ in range(SHOTS_IN_A_RUN):
            shots.append(_plan_shot(random, pool, first=not shots))
            shots[-1][:, DEPTH_GAIN] = has_depth
            planned += len(shots[-1])
    return np.concatenate(shots)[:length]


def _turn_planes(planes: Tensor, used: Tensor, plan: Tensor) -> Tensor:
    """The planned frames, mirrored and then transposed. Beyond the `used` side their edges repeat."""
    which, time = (plan[..., column, None, None].long() for column in (SEQUENCE, TIME))
    last = used[which] - 1
    places = torch.minimum(torch.arange(planes.shape[2], device=plan.device), last)
    x, y = torch.where(plan[..., MIRRORED, None] > 0, last - places, places).unbind(-2)
    transposed = plan[..., TRANSPOSED, None, None] > 0
    x, y = (
        torch.where(transposed, x[..., None], x[..., None, :]),
        torch.where(transposed, y[..., None, :], y[..., None]),
    )
    return planes[which, time, y, x].float().contiguous()


def _turn_vectors(vectors: Tensor, plan: Tensor) -> Tensor:
    """`plan` broadcasts over the vectors."""
    mirrored = vectors * (1 - 2 * plan[..., MIRRORED])
    return torch.where(plan[..., TRANSPOSED, None] > 0, mirrored.flip(-1), mirrored)


def _replay(pool: Sequences, exposure: Tensor, plan: Tensor) -> tuple[Frame, Tensor]:
    """The planned frames and their references, turned and exposed."""
    which = plan[..., SEQUENCE].long()
    over_planes = plan[:, :, None, None]
    gain = over_planes[..., GAIN] * exposure[which, None, None, None]
    color, motion, rest = _turn_planes(pool.samples, pool.render, plan).tensor_split([3, 5], -1)

    def turned(vectors: Tensor) -> Tensor:
        return _turn_vectors(vectors, over_planes) * over_planes[..., MOTION_GAIN, None]

    channels = [color * gain, turned(motion), rest]
    if pool.samples.shape[-1] > SAMPLE_CHANNELS:
        given = over_planes[..., SPECULAR_MOTION, None] > 0
        channels[2:] = rest[..., :-2], turned(torch.where(given, rest[..., -2:], motion))
    jitters = (
        _turn_vectors(pool.jitter[which, plan[..., when].long()], plan) for when in (TIME, PREVIOUS_TIME)
    )
    references = _turn_planes(pool.references, pool.output, plan) * gain
    return Frame(torch.cat(channels, -1), *pool.sizes(which), *jitters), references


class Feed:
    """Lanes start at different times, so every step has young and old histories."""

    def __init__(
        self, pool: Sequences, random: np.random.Generator, lanes: int, unroll: int, steps: int
    ) -> None:
        self._pool = pool
        plan = np.stack([_plan_lane(random, pool, steps * unroll) for _ in range(lanes)], 1)
        self._plan = torch.tensor(plan, dtype=torch.float, device=pool.jitter.device).view(
            steps, unroll, lanes, -1
        )
        self._exposure = temporal.measure_exposure(pool.references[:, pool.jitter.shape[1] // 2])

    def batch(self, step: int) -> Batch:
        plan = self._plan[step]
        frame, references = _replay(self._pool, self._exposure, plan)
        shot = (plan[..., column] for column in (EVENT_SEED, EVENT_TIME, STILL, NOISE_CHANCE))
        cues = events.Cues._make(
            [*shot, frame.render[..., 0], frame.output[..., 0], *frame.jitter.unbind(-1)]
        )
        events.paint(frame.samples, references, cues)
        frame.samples[..., 5] *= plan[:, :, None, None, DEPTH_GAIN]
        return Batch(
            *temporal.ingest(frame, plan.new_ones(())),
            references,
            *(plan[..., column] for column in (KEEP, STILL, CONTINUOUS, OWN, WEIGHT_GAIN)),
        )
