"""PyTorch and the C++ engine must make the same pictures from the shipped weights."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch

from engines.training import temporal, weight_file
from engines.training.loss import display
from engines.training.scenes import render_sequences

ROOT = Path(__file__).parents[3]
BUILD = Path(os.environ.get("D4R_BUILD_DIR", ROOT / "build"))
CPU = torch.device("cpu")
SIDE, FRAMES = 90, 10  # no level of the network divides evenly


def run_engine(backend, samples, jitter, folder):
    render = samples.shape[1]
    with (folder / "in").open("wb") as file:
        for frame, offset in zip(samples, jitter, strict=True):
            color = torch.nn.functional.pad(frame[..., :3], (0, 1))
            for plane in (offset, color, frame[..., 3:5] * render / SIDE, frame[..., 5]):
                file.write(plane.contiguous().numpy().tobytes())
    command = [BUILD / "bin/d4r-engine", "run", folder / "in", folder / "out", f"--backend={backend}"]
    subprocess.run(
        [*command, f"--render={render}x{render}", f"--output={SIDE}x{SIDE}"], check=True, timeout=120
    )
    return torch.from_numpy(np.fromfile(folder / "out", np.float32)).view(FRAMES, SIDE, SIDE, 4)[..., :3]


@torch.no_grad()
def run_pytorch(samples, jitter):
    model = weight_file.load(BUILD / "weights/k.safetensors")
    history = temporal.empty_history(1, SIDE, SIDE, CPU)
    render = torch.tensor([samples.shape[1:3]])
    exposure = float(temporal.measure_exposure(samples[:1, ..., :3]))
    pictures = []
    for time in range(FRAMES):
        frame = temporal.Frame(samples[time, None], render, jitter[time, None])
        measured = float(temporal.measure_exposure(frame.samples[..., :3]))
        if not 1 / 1.3 < measured / exposure < 1.3:
            history.color[..., :3] *= (measured / exposure) ** 0.5
            exposure = measured
        keep = torch.tensor([float(time > 0)])
        history = model(temporal.ingest(frame, torch.tensor(exposure)), history, keep, (SIDE, SIDE))
        pictures.append(temporal.encoded_picture(history)[0, :SIDE, :SIDE].square() / exposure)
    return torch.stack(pictures)


needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@pytest.mark.parametrize("backend", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("ratio", [1, 1.7, 2, 3])
def test_they_agree_over_a_moving_sequence(backend, ratio, tmp_path):
    sequences = render_sequences(np.random.default_rng(11), 4, FRAMES, SIDE, CPU, ratio=ratio)
    render = int(sequences.render[0, 0])
    samples = sequences.samples[:, :, :render, :render].float()
    speeds = samples[..., 3:5].norm(dim=-1).flatten(1).median(1).values
    which = int(speeds.argmax())
    assert speeds[which] > 0.5
    samples, jitter = samples[which], sequences.jitter[which]
    samples[6:, ..., :3] *= 3  # moves the exposure

    error = display(run_engine(backend, samples, jitter, tmp_path)) - display(run_pytorch(samples, jitter))
    assert (-10 * error.square().mean((1, 2, 3)).log10()).min() > 52
