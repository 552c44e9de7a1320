"""Makes every engine count samples alike.

The picture depends only on the ratio of fresh weight to the history's, so training lets their common scale
drift down, away from the bound on the history. Then a still picture degrades over hundreds of frames, and
an engine that takes over misjudges the history that it finds. So every round ends by restoring the scale,
and the network learns to live with the bound.
"""

import math

import torch

from . import temporal
from .engine import Engine, Mosaic
from .scenes import Sequences

# The geometric mean over the pixels of a new history. At 1 a still picture drifts; more makes it softer.
FIRST_FRAME_WEIGHT = 1.4
NEAR_ENOUGH = 0.05  # doublings; so a second call changes nothing
MOST_PASSES = 4  # one falls short where the control is at its limit


@torch.no_grad()
def first_frame_weight(model: Engine, sequences: Sequences) -> float:
    count, _, side = sequences.references.shape[:3]
    gain = temporal.measure_exposure(sequences.references[:, 0])[:, None, None, None]
    frame = temporal.ingest(sequences.frame(0), gain)
    color, *_ = model(frame, model.empty_state(frame, side, side), gain.new_zeros(count), Mosaic())
    return float(color[..., 3].log().mean().exp())


@torch.no_grad()
def calibrate(model: Engine, sequences: Sequences) -> None:
    """Makes first frames weigh about FIRST_FRAME_WEIGHT, and leaves the pictures nearly the same."""
    for _ in range(MOST_PASSES):
        doublings = math.log2(FIRST_FRAME_WEIGHT / first_frame_weight(model, sequences))
        if abs(doublings) < NEAR_ENOUGH:
            return
        model.control_layer().bias[temporal.TRUST_CONTROL] += doublings
        # The network sees the logarithm of the weights, which must not seem to have moved.
        for layer in model.feature_layers():
            sensitivity = layer.weight[:, temporal.WEIGHT_FEATURES].sum(1)
            layer.bias.sub_(temporal.WEIGHT_FEATURE_SLOPE * doublings * sensitivity)
