"""Plays a pool of rendered sequences into a batch, a few frames a step, with resets, cuts and exposures."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from . import temporal
from .scenes import Sequences
from .temporal import Frame

UNANNOUNCED_CUT_SHARE = 0.35
STILL_REPLAY_SHARE = 0.7  # so that some histories grow far older than a sequence
EXPOSURE_SPREAD = 0.85  # a small crop is often much brighter or darker than its frame
TINT_SPREAD = 0.2


@dataclass
class Batch:
    """Each tensor is [unrolled frames, lanes, ...]."""

    samples: Tensor  # through temporal.ingest
    render: Tensor
    jitter: Tensor
    references: Tensor  # linear, exposed
    keep: Tensor  # 0 on a reset
    continuous: Tensor  # 0 on a reset or a cut

    def frame(self, time: int) -> Frame:
        return Frame(self.samples[time], self.render[time], self.jitter[time])


class Feed:
    """Lanes start at different times, so every step has young and old histories."""

    def __init__(
        self, pool: Sequences, random: np.random.Generator, lanes: int, unroll: int, steps: int
    ) -> None:
        self._pool = pool
        count, frames = pool.jitter.shape[:2]
        plan = np.stack([self._plan_lane(random, count, frames, steps * unroll) for _ in range(lanes)], 1)
        self._plan = torch.tensor(plan, dtype=torch.float, device=pool.jitter.device).view(
            steps, unroll, lanes, -1
        )
        self._exposure = temporal.measure_exposure(pool.references[:, frames // 2])

    def _plan_lane(self, random: np.random.Generator, count: int, frames: int, length: int) -> np.ndarray:
        """A row a frame: sequence, time, keep, continuous, and the gains of R, G and B."""
        shots: list[np.ndarray] = []
        planned = 0
        while planned < length:
            which = int(random.integers(count))
            plays = int(random.geometric(1 - STILL_REPLAY_SHARE)) if self._pool.still[which] else 1
            time = np.arange(0 if shots else random.integers(frames), plays * frames) % frames
            shot = np.ones((len(time), 7))
            shot[:, 0], shot[:, 1] = which, time
            shot[0, 2:4] = bool(shots) and random.random() < UNANNOUNCED_CUT_SHARE, 0
            shot[:, 4:] = np.exp(random.normal(0, EXPOSURE_SPREAD) + random.normal(0, TINT_SPREAD, 3))
            shots.append(shot)
            planned += len(shot)
        return np.concatenate(shots)[:length]

    def batch(self, step: int) -> Batch:
        plan = self._plan[step]
        which, time = plan[..., 0].long(), plan[..., 1].long()
        gain = (plan[..., 4:] * self._exposure[which, None])[:, :, None, None]
        frame = temporal.ingest(self._pool.frame(which, time), gain)
        return Batch(*frame, self._pool.references[which, time] * gain, plan[..., 2], plan[..., 3])
