"""Q sees nothing beyond a tile, yet no grid may show."""

import numpy as np
import pytest
import torch

from engines.training import scenes, temporal
from engines.training.engine_q import TILE_QUADS
from engines.training.loss import display
from tests.support.raw_engine import run_engine
from tests.support.user import BUILD

SIDE, FRAMES, SETTLED = 96, 12, 6
TILE = 2 * TILE_QUADS


def border_excess(errors):
    """Of the mean error in a tile's outermost pixels, and in the step across its border, over the rest."""
    place = torch.arange(SIDE) % TILE
    outermost = (place == 0) | (place == TILE - 1)
    border = outermost | outermost[:, None]
    size = errors.abs().mean((0, 3))
    steps = errors.diff(dim=1).abs().mean((0, 2, 3)) + errors.diff(dim=2).abs().mean((0, 1, 3))
    across = place[1:] == 0
    between_quads = (place[1:] % 2 == 0) & ~across
    return torch.stack(
        [size[border].mean() / size[~border].mean(), steps[across].mean() / steps[between_quads].mean()]
    )


@pytest.mark.parametrize("still", [0, 1])
def test_tile_borders_are_as_good_as_the_inside(still, tmp_path, monkeypatch):
    monkeypatch.setattr(scenes, "STILL_SHARE", still)
    monkeypatch.setattr(scenes, "CLEAN_PATHS", {0: 1})
    random = np.random.default_rng(21)
    errors = {"Q": [], "K": []}
    for _ in range(3):
        shot = scenes.render_sequences(random, 1, FRAMES, SIDE, torch.device("cpu"), ratio=2)
        shot.samples = shot.samples[:, :, : SIDE // 2, : SIDE // 2]
        gain = temporal.measure_exposure(shot.references[:, -1])
        frames = [shot.frame(time) for time in range(FRAMES)]
        for engine, found in errors.items():
            pictures = run_engine(engine, "cpu", frames, tmp_path, BUILD / "weights/q.safetensors")
            found.append((display(pictures * gain) - display(shot.references[0] * gain))[SETTLED:])
    # K has no such tiles, so it shows what these scenes happen to have there.
    excess = border_excess(torch.cat(errors["Q"])) / border_excess(torch.cat(errors["K"]))
    assert excess.max() < 1.05
