"""The training command, on tiny scenes on the CPU."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.utils._python_dispatch import TorchDispatchMode

from engines.training import calibration, playback, temporal, weight_file
from engines.training.engine import Mosaic
from engines.training.feed import Feed
from engines.training.files import write_whole
from engines.training.fp8 import Rounding
from engines.training.optimizer import FlatOptimizer
from engines.training.scenes import render_sequences
from engines.training.schedule import Schedule
from engines.training.stepper import Stepper

ROOT = Path(__file__).parents[3]
SHIPPED_K = ROOT / "engines/weights/k.safetensors"
CPU = torch.device("cpu")
TINY = [
    "--device=cpu",
    "--round-steps=2",
    "--pool-rounds=1",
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


def test_a_resumed_run_keeps_the_tables_that_it_started_from(tmp_path):
    trained_values(tmp_path, "--rounds=1", f"--start-from={SHIPPED_K}")
    first = (tmp_path / "k.safetensors").rename(tmp_path / "first")
    assert run(tmp_path, "--rounds=1").returncode == 0
    torch.testing.assert_close(load_file(tmp_path / "k.safetensors"), load_file(first), atol=0, rtol=0)


def test_a_slim_network_stays_slim(tmp_path):
    start = f"--start-from={SHIPPED_K.with_name('q.safetensors')}"
    trained_values(tmp_path, "--engine=Q", "--slim", "--rounds=1", start)
    tensors = load_file(tmp_path / "q.safetensors")
    for reader in ("down.0", "mix", "hidden"):
        used = tensors[f"{reader}.weight"].view(-1, 32).any(0)
        assert used.tolist() == [True] * 16 + [False] * 16, reader


def test_the_weights_to_start_from_are_never_replaced(tmp_path):
    start = shutil.copy(SHIPPED_K, tmp_path)
    result = run(tmp_path, "--rounds=0", f"--start-from={start}")
    assert result.returncode != 0 and "would be replaced" in result.stderr
    assert Path(start).read_bytes() == SHIPPED_K.read_bytes()


def test_a_file_is_written_through_a_link_with_its_mode_and_never_over_a_pipe(tmp_path):
    target, link, pipe = (tmp_path / name for name in ("target", "link", "pipe"))
    target.touch(0o600)
    link.symlink_to(target)
    write_whole(link, b"new")
    assert link.is_symlink() and target.read_bytes() == b"new" and target.stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe)
    with pytest.raises(OSError, match="not a plain file"):
        write_whole(pipe, b"new")
    assert pipe.is_fifo() and len([*tmp_path.iterdir()]) == 3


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


@pytest.mark.parametrize("engine", ["M", "RR"])
def test_a_budget_ends_the_run_with_the_engines_weights(engine, tmp_path):
    trained_values(tmp_path, f"--engine={engine}", "--round-steps=1000", "--budget-minutes=0.05")
    assert engine == weight_file.load(tmp_path / weight_file.file_name(engine)).NAME


def test_no_rounds_save_the_first_weights_with_another_engines_back_stage(tmp_path):
    result = run(tmp_path, "--engine=RR", "--rounds=0", f"--start-from={SHIPPED_K}")
    assert result.returncode == 0, result.stderr
    name = "back.controls.weight"
    assert torch.equal(load_file(tmp_path / "rr.safetensors")[name], load_file(SHIPPED_K)[name])


@pytest.mark.parametrize("engine", weight_file.ENGINES)
def test_a_start_from_the_same_engine_keeps_every_tensor(engine, tmp_path):
    shipped = SHIPPED_K.with_name(weight_file.file_name(engine))
    model = weight_file.ENGINES[engine]()
    weight_file.start_from(model, weight_file.load(shipped))
    weight_file.save(model, tmp_path / "again", {})
    torch.testing.assert_close(load_file(tmp_path / "again"), load_file(shipped), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(("engine", "source"), [("Q", "K"), ("K", "Q")])
def test_a_start_from_an_engine_with_no_layer_in_common_is_refused(engine, source):
    with pytest.raises(ValueError, match="shares no layer"):
        weight_file.start_from(weight_file.ENGINES[engine](), weight_file.ENGINES[source]())


@pytest.mark.parametrize("name", ["missing", "checkpoint.safetensors"])
def test_a_file_that_is_no_weights_is_named(name, two_rounds):
    with pytest.raises(ValueError, match=name):
        weight_file.load(two_rounds[0] / name)


def test_a_budgets_rate_falls_to_zero_over_the_time_left_for_steps():
    now = 0
    first = Schedule(0, 120, lambda: now)
    now = 20
    first.begin_steps()
    assert first.progress(0) == 0
    now = 70
    assert first.progress(500) == 0.5
    saved = first.state()

    now = 1000
    second = Schedule(0, 120, lambda: now)
    second.resume(saved)
    now = 1025
    second.begin_steps()
    assert second.progress(500) == pytest.approx(50 / 75)
    now = 1050
    assert second.rate(900, second.progress(900)) == 0
    assert second.rate(900, 0.7) == pytest.approx(0.3)


@pytest.mark.parametrize("engine", weight_file.ENGINES)
def test_steps_lower_the_loss_and_the_export_keeps_them(engine, tmp_path):
    torch.manual_seed(0)
    model = weight_file.ENGINES[engine]()
    random = np.random.default_rng(3)
    batch = Feed(render_sequences(random, 2, 4, 32, CPU, noisy=model.DENOISES), random, 2, 2, 1).batch(0)
    optimizer = FlatOptimizer(model)
    stepper = Stepper(model, optimizer, batch)
    assert any(name.endswith("controls.weight") for name in optimizer.unmoved(model))
    losses = []
    for _ in range(12):
        stepper.step(batch, 1)
        losses.append(float(stepper.loss))
        assert optimizer.gradient.isfinite().all()
    assert optimizer.unmoved(model) == []
    assert losses[-1] < 0.98 * losses[0]

    weight_file.save(model, tmp_path / "weights.safetensors", {})
    frame = batch.at(0).frame()
    inputs = (frame, model.empty_state(frame, 32, 32), torch.zeros(2), Mosaic())
    loaded = weight_file.load(tmp_path / "weights.safetensors")
    torch.testing.assert_close(loaded(*inputs)[0], model(*inputs)[0], atol=1e-2, rtol=1e-2)


@pytest.mark.parametrize("engine", weight_file.ENGINES)
def test_a_step_neither_reads_a_value_back_nor_uploads_one_so_a_graph_can_hold_it(engine):
    used = set()

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            used.add(operation.overloadpacket.__name__)
            return operation(*args, **kwargs or {})

    model = weight_file.ENGINES[engine]()
    random = np.random.default_rng(3)
    batch = Feed(render_sequences(random, 1, 2, 16, CPU, noisy=model.DENOISES), random, 1, 2, 1).batch(0)
    stepper = Stepper(model, FlatOptimizer(model), batch)
    with Recorder():
        stepper.step(batch, 1)
    assert "index" in used
    assert not used & {"_local_scalar_dense", "nonzero", "masked_select", "lift_fresh", "equal"}


@pytest.mark.parametrize("engine", weight_file.ENGINES)
def test_calibration_restores_the_shipped_scale_and_makes_up_for_it(engine):
    model = weight_file.load(SHIPPED_K.with_name(weight_file.file_name(engine)))
    scenes = render_sequences(np.random.default_rng(5), 4, 3, 32, CPU, noisy=model.DENOISES, ratio=2)
    usual = pytest.approx(calibration.FIRST_FRAME_WEIGHT, rel=0.2)
    assert calibration.first_frame_weight(model, scenes) == usual

    def picture(model):
        frames = [temporal.Frame(*(part[:1] for part in scenes.frame(time))) for time in range(3)]
        return list(playback.upscale(model, frames))[-1].sqrt()

    if hasattr(model, "rounding"):
        model.rounding.enabled = False  # its noise would hide the differences
    only_rescaled = picture(model)
    model.control_layer().bias.data[temporal.TRUST_CONTROL] -= 1
    assert calibration.first_frame_weight(model, scenes) != usual
    drifted = picture(model)
    calibration.calibrate(model, scenes)
    assert calibration.first_frame_weight(model, scenes) == usual
    assert (picture(model) - drifted).norm() < 0.9 * (only_rescaled - drifted).norm()
    once = model.control_layer().bias.clone()
    calibration.calibrate(model, scenes)
    assert torch.equal(model.control_layer().bias, once)


def test_a_run_ends_with_its_fp8_matrices_rounded_and_no_others(tmp_path):
    options = "--engine=M", "--rounds=4", f"--start-from={SHIPPED_K.with_name('m.safetensors')}"
    trained_values(tmp_path, *options)
    before, after = (load_file(folder / "m.safetensors") for folder in (SHIPPED_K.parent, tmp_path))
    for name, rounded in (("dec1.up.weight", True), ("back.hidden.weight", False)):
        assert torch.equal(Rounding()(after[name].float()), after[name].float()) == rounded
        assert not torch.equal(before[name], after[name])


def test_rounding_is_e4m3s_on_every_half():
    halves = torch.arange(-(2**15), 2**15).short().view(torch.half).float()
    halves = halves[halves.isfinite()].requires_grad_()
    rounded = Rounding()(halves)
    assert torch.equal(rounded, halves.clamp(-448, 448).to(torch.float8_e4m3fn).float())
    assert torch.autograd.grad(rounded.sum(), halves)[0].eq(1).all()
