"""What training minimises, and the score on held-out scenes."""

from typing import NamedTuple

import torch
from torch import Tensor

from . import temporal
from .engine import Engine, Mosaic
from .scenes import Sequences

ABSOLUTE_WEIGHT = 0.15
FLICKER_WEIGHT = 0.2
HIGHLIGHT_WEIGHT = 0.02
GLOW_SIDE = 4  # of the blocks whose light is summed
GLOW_WEIGHT = 0.04
GLOW_FLICKER_WEIGHT = 0.2


def display(linear: Tensor) -> Tensor:
    """The curve under which pictures are scored, kept differentiable at black."""
    return (linear / (1 + linear) + 1e-5) ** (1 / 2.2)


class Errors(NamedTuple):
    """What a frame's loss leaves for the next, which counts their change as flicker."""

    shown: Tensor  # of each pixel, after the display curve
    glow: Tensor  # of each block


def _glow(linear: Tensor) -> Tensor:
    """What bloom makes of a block: it keeps the energy of small lights, which the display curve cuts off."""
    return temporal.fold(temporal.luma(linear)[..., None], GLOW_SIDE).mean(-1).log1p()


def no_errors(reference: Tensor) -> Errors:
    return Errors(torch.zeros_like(reference), torch.zeros_like(_glow(reference)))


def frame_loss(
    encoded: Tensor, reference: Tensor, output: Tensor, last: Errors, continuous: Tensor
) -> tuple[Tensor, Errors]:
    """Over each crop's `output` size."""
    inside = (temporal.positions(encoded) < output[:, None, None]).all(-1, keepdim=True)
    linear = encoded.square()
    errors = Errors(display(linear) - display(reference), _glow(linear * inside) - _glow(reference * inside))
    flicker = (errors.shown - last.shown).abs() * continuous[:, None, None, None]
    highlight = (linear.log1p() - reference.log1p()).abs()
    absolute = ABSOLUTE_WEIGHT * errors.shown.abs() + FLICKER_WEIGHT * flicker + HIGHLIGHT_WEIGHT * highlight
    pixels = output.prod(1)
    squares, rest = (
        (term * inside).sum((1, 2, 3)) / (3 * pixels) for term in (errors.shown.square(), absolute)
    )
    glow_flicker = (errors.glow - last.glow).abs() * continuous[:, None, None]
    glow = (GLOW_WEIGHT * errors.glow.abs() + GLOW_FLICKER_WEIGHT * glow_flicker).sum((1, 2))
    # A root for each crop, so that easy crops count too.
    return ((squares + 1e-5).sqrt() + rest + glow * GLOW_SIDE**2 / pixels).mean(), errors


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
