"""PyTorch and the C++ engine must make the same pictures from the same weights."""

import shutil

import numpy as np
import pytest
import torch

from engines.training import playback, weight_file
from engines.training.block import StoredTable
from engines.training.loss import display
from engines.training.scenes import render_sequences
from tests.support.raw_engine import run_engine
from tests.support.user import BUILD

CPU = torch.device("cpu")
FRAMES = 10
# No level of a network divides these evenly. RR's pictures are smaller under a ratio of 2.
SIDES = {"K": 90, "M": 90, "RR": 74, "E": 90, "Q": 90}


def write_weights(engine, path):
    """M and RR get K's back stage, and random layers that all matter. The others are the shipped ones."""
    shipped = BUILD / "weights/k.safetensors"
    if engine in ("K", "E", "Q"):
        shutil.copy(shipped.with_name(path.name), path)
        return
    torch.manual_seed(0)
    model = weight_file.ENGINES[engine]()
    weight_file.start_from(model, weight_file.load(shipped))
    for values in model.parameters():
        if not values.any():
            values.data.normal_(std=0.4 * values.shape[-1] ** -0.5)
    for name in model.block_names:  # any key may stand out, those of the border too
        block = getattr(model, name)
        block.table = StoredTable(4 * torch.randn_like(block.table()) - 4)
    weight_file.save(model, path, {})


def moving_frames(engine, ratio):
    random = np.random.default_rng(8)
    sequences = render_sequences(random, 1, FRAMES, SIDES[engine], CPU, noisy=engine == "RR", ratio=ratio)
    render = int(sequences.render[0])
    sequences.samples = sequences.samples[:, :, :render, :render].float()
    assert sequences.samples[..., 3:5].norm(dim=-1).median() > 0.5
    sequences.samples[:, 6:, ..., :3] *= 3  # moves the exposure
    sequences.samples[:, :, -12:-4, 4:20, 0] *= -0.3  # outside the gamut
    if engine == "RR":  # a mirror, whose reflection moves in its own way
        sequences.samples[:, :, 4:12, :, 9:12], sequences.samples[:, :, 4:12, :, 15] = 0.9, 0.1
        sequences.samples[:, :, 4:12, :, 16:] += 1.5
    return [sequences.frame(time) for time in range(FRAMES)]


needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@pytest.mark.parametrize("backend", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("ratio", [1, 1.7, 2, 3])
@pytest.mark.parametrize("engine", weight_file.ENGINES)
def test_they_agree_over_a_moving_sequence(engine, backend, ratio, tmp_path):
    weights = tmp_path / weight_file.file_name(engine)
    write_weights(engine, weights)
    frames = moving_frames(engine, ratio)
    expected = torch.cat([*playback.upscale(weight_file.load(weights), frames)])
    found = run_engine(engine, backend, frames, tmp_path, weights)
    assert expected.min() < 0
    error = display(found.abs()).copysign(found) - display(expected.abs()).copysign(expected)
    assert (-10 * error.square().mean((1, 2, 3)).log10()).min() > 52
