"""What training minimises, and the score on held-out scenes."""

from typing import NamedTuple

import torch
from torch import Tensor

from . import temporal
from .block import pad_to_multiple
from .engine import Engine, Mosaic
from .feed import Batch
from .scenes import Sequences

ABSOLUTE_WEIGHT = 0.15
FLICKER_WEIGHT = 0.2
HIGHLIGHT_WEIGHT = 0.02
GLOW_SIDE = 4  # of the blocks whose light is summed
GLOW_WEIGHT = 0.04
GLOW_FLICKER_WEIGHT = 0.2
AFTERIMAGE_WEIGHT = 0.3
TRAIL_DECAY = 15 / 16
FAINTEST_TRAIL = 0.004
ENERGY_SIDE = 16  # so wide that a lamp put out counts for much, and one slightly moved for nothing
ENERGY_WEIGHT = 0.02
DARKEST_ENERGY = 0.02


def display(linear: Tensor) -> Tensor:
    """The curve under which pictures are scored, kept differentiable at black."""
    return (linear / (1 + linear) + 1e-5) ** (1 / 2.2)


class Past(NamedTuple):
    """What a frame's loss leaves for the next."""

    error: Tensor  # of each pixel, after the display curve; its change counts as flicker
    glow_error: Tensor  # of each block, likewise
    trail: Tensor  # a running mean of the references as they are displayed


def _light(linear: Tensor, side: int) -> Tensor:
    """Of each block. Unlike the display curve, it keeps the energy of small lights."""
    return temporal.fold(pad_to_multiple(temporal.luma(linear)[..., None], side), side).mean(-1)


def no_past(reference: Tensor) -> Past:
    return Past(*map(torch.zeros_like, (reference, _light(reference, GLOW_SIDE), reference)))


def afterimage(error: Tensor, stale: Tensor) -> Tensor:
    """For each block, the part of the error that has the shape of `stale`: the old picture less the new.

    A faint ghost is a small error, but it stays in one place and players see it.
    """
    error, stale = (temporal.fold(plane, GLOW_SIDE) for plane in (error, stale))
    return (error * stale).mean(-1).abs() * (stale.square().mean(-1) + FAINTEST_TRAIL**2).rsqrt()


def frame_loss(encoded: Tensor, now: Batch, past: Past) -> tuple[Tensor, Past]:
    """Over each crop's `output` size."""
    inside = (temporal.positions(encoded) < now.output[:, None, None]).all(-1, keepdim=True)
    keep, still, continuous = (flag[:, None, None, None] for flag in (now.keep, now.still, now.continuous))
    linear, reference = encoded.square() * inside, now.references * inside
    shown = display(reference)
    error = display(linear) - shown
    flicker = (error - past.error).abs() * continuous * inside
    highlight = (linear.log1p() - reference.log1p()).abs()
    of_pixels = ABSOLUTE_WEIGHT * error.abs() + FLICKER_WEIGHT * flicker + HIGHLIGHT_WEIGHT * highlight

    glow = _light(linear, GLOW_SIDE).log1p() - _light(reference, GLOW_SIDE).log1p()
    glow_flicker = (glow - past.glow_error).abs() * continuous[..., 0]
    stale = (past.trail - shown) * keep
    ghost = afterimage(error, stale * still)
    of_blocks = GLOW_WEIGHT * glow.abs() + GLOW_FLICKER_WEIGHT * glow_flicker + AFTERIMAGE_WEIGHT * ghost

    found, due = (_light(picture, ENERGY_SIDE) + DARKEST_ENERGY for picture in (linear, reference))
    total = (
        of_pixels.sum((1, 2, 3)) / 3
        + of_blocks.sum((1, 2)) * GLOW_SIDE**2
        + (found / due).log().abs().sum((1, 2)) * ENERGY_SIDE**2 * ENERGY_WEIGHT
    )
    pixels = now.output.prod(1)
    # A root for each crop, so that easy crops count too.
    root = (error.square().sum((1, 2, 3)) / (3 * pixels) + 1e-5).sqrt()
    return (root + total / pixels).mean(), Past(error, glow, shown + TRAIL_DECAY * stale)


@torch.no_grad()
def last_frame_psnr(model: Engine, sequences: Sequences) -> float:
    """The sequences' pictures fill their planes."""
    count, frames, side = sequences.references.shape[:3]
    gain = temporal.measure_exposure(sequences.references[:, -1])[:, None, None, None]
    state = model.empty_state(sequences.frame(0), side, side)
    for time in range(frames):
        keep = gain.new_full((count,), float(time > 0))
        state = model(temporal.ingest(sequences.frame(time), gain), state, keep, Mosaic())
    error = display(temporal.encoded_picture(state[0]).square()) - display(sequences.references[:, -1] * gain)
    return float(-10 * error.square().mean().log10())
