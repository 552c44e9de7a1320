"""What training minimises, and the score on held-out scenes."""

import torch
from torch import Tensor

from . import temporal
from .engine_k import EngineK
from .scenes import Sequences

ABSOLUTE_WEIGHT = 0.3
FLICKER_WEIGHT = 0.3
HIGHLIGHT_WEIGHT = 0.02


def display(linear: Tensor) -> Tensor:
    """The curve under which pictures are scored, kept differentiable at black."""
    return (linear / (1 + linear) + 1e-5) ** (1 / 2.2)


def frame_loss(
    encoded: Tensor, reference: Tensor, last_error: Tensor, continuous: Tensor
) -> tuple[Tensor, Tensor]:
    """Returns the loss and the error, to be passed in again with the next frame."""
    linear = encoded.square()
    error = display(linear) - display(reference)
    # A root for each crop, so that easy crops count too.
    loss = (error.square().mean((1, 2, 3)) + 1e-5).sqrt().mean() + ABSOLUTE_WEIGHT * error.abs().mean()
    flicker = ((error - last_error).abs() * continuous[:, None, None, None]).mean()
    # The display curve is blind above white, where bloom still looks.
    highlight = (linear.log1p() - reference.log1p()).abs().mean()
    return loss + FLICKER_WEIGHT * flicker + HIGHLIGHT_WEIGHT * highlight, error


@torch.no_grad()
def last_frame_psnr(model: EngineK, sequences: Sequences) -> float:
    count, frames, side = sequences.references.shape[:3]
    device = sequences.jitter.device
    which = torch.arange(count, device=device)
    gain = temporal.measure_exposure(sequences.references[:, -1])[:, None, None, None]
    history = temporal.empty_history(count, side, side, device)
    for time in range(frames):
        frame = temporal.ingest(sequences.frame(which, torch.full_like(which, time)), gain)
        history = model(frame, history, torch.full((count,), float(time > 0), device=device), (side, side))
    error = display(temporal.encoded_picture(history).square()) - display(sequences.references[:, -1] * gain)
    return float(-10 * error.square().mean().log10())
