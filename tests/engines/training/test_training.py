"""The training command, on tiny scenes on the CPU."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from engines.training import temporal, train, weight_file
from engines.training.engine_k import EngineK
from engines.training.optimizer import FlatOptimizer
from engines.training.scenes import render_sequences
from engines.training.stepper import Stepper

ROOT = Path(__file__).parents[3]
CPU = torch.device("cpu")
TINY = [
    "--device=cpu",
    "--round-steps=2",
    "--sequences=2",
    "--frames=4",
    "--side=16",
    "--batch=2",
    "--unroll=2",
]


def run(out, *arguments, launcher=()):
    command = [sys.executable, *launcher, "-m", "engines.training.train", f"--out={out}", *TINY, *arguments]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=280)


def trained_values(out, *arguments, launcher=()):
    result = run(out, *arguments, launcher=launcher)
    assert result.returncode == 0, result.stderr
    assert "held-out PSNR" in result.stdout
    return load_file(out / "checkpoint.safetensors")["values"].clone()


@pytest.fixture(scope="module")
def two_rounds(tmp_path_factory):
    out = tmp_path_factory.mktemp("two_rounds")
    return out, trained_values(out, "--rounds=2")


def test_a_paused_run_resumes_to_the_same_weights(two_rounds, tmp_path):
    paused = trained_values(tmp_path, "--rounds=2", "--minutes=1e-9")
    assert not torch.equal(paused, two_rounds[1])
    assert torch.equal(trained_values(tmp_path, "--rounds=2"), two_rounds[1])


def test_resuming_with_another_recipe_is_refused(two_rounds):
    result = run(two_rounds[0], "--rounds=3", "--seed=5")
    assert result.returncode != 0
    assert "trained with --seed 0" in result.stderr


def test_a_cut_checkpoint_is_named(two_rounds, tmp_path):
    checkpoint = tmp_path / "checkpoint.safetensors"
    checkpoint.write_bytes((two_rounds[0] / checkpoint.name).read_bytes()[:5000])
    result = run(tmp_path, "--rounds=3")
    assert result.returncode != 0
    assert result.stderr.startswith(str(checkpoint))


def test_torchrun_averages_over_other_scenes(two_rounds, tmp_path):
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    torchrun += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    values = trained_values(tmp_path, "--rounds=2", launcher=torchrun)
    assert values.isfinite().all()
    assert not torch.equal(values, two_rounds[1])


def test_steps_lower_the_loss_and_the_export_keeps_them(tmp_path):
    torch.manual_seed(0)
    model = EngineK()
    batch = train.make_feed(train.Recipe(0, 1, 2, 4, 32, 2, 2), 0, 0, CPU).batch(0)
    stepper = Stepper(model, FlatOptimizer(model), batch)
    losses = []
    for _ in range(12):
        stepper.step(batch, 0.5)
        losses.append(float(stepper.loss))
    assert losses[-1] < 0.97 * losses[0]

    weight_file.save(model, tmp_path / "k.safetensors", {})
    inputs = (batch.frame(0), temporal.empty_history(2, 32, 32, CPU), torch.zeros(2), (32, 32))
    loaded = weight_file.load(tmp_path / "k.safetensors")
    torch.testing.assert_close(loaded(*inputs).color, model(*inputs).color, atol=2e-3, rtol=2e-3)


def test_rendered_motion_and_jitter_have_the_documented_signs():
    sequences = render_sequences(np.random.default_rng(2), 24, 2, 48, CPU, ratio=1)
    references = temporal.squash(sequences.references.float().sqrt())
    samples = sequences.samples[:, 1].float()
    centres = torch.stack(torch.meshgrid(torch.arange(48.0), torch.arange(48.0), indexing="xy"), -1) + 0.5

    def error(frame, motion_sign, jitter_sign):
        places = centres + jitter_sign * sequences.jitter[:, 1, None, None] + motion_sign * samples[..., 3:5]
        image = references[:, frame].permute(0, 3, 1, 2)
        fetched = torch.nn.functional.grid_sample(image, places / 24 - 1, "bilinear", "border", False)
        return (fetched.permute(0, 2, 3, 1) - temporal.squash(samples[..., :3].sqrt())).square().mean()

    assert error(1, 0, -1) < error(1, 0, 0) < error(1, 0, 1)
    assert error(0, 1, -1) < error(0, 0, -1) < error(0, -1, -1)
