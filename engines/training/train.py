"""Trains engine K: python -m engines.training.train --out DIR

Training goes in rounds. A round renders fresh scenes from (seed, round, rank), trains on them and saves
DIR/checkpoint.safetensors and DIR/k.safetensors. The same command resumes after the last whole round.
Under torchrun each process renders its own scenes and gradients are averaged.
"""

import argparse
import dataclasses
import json
import os
import sys
import time
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import distributed
from tqdm import tqdm

from . import weight_file
from .engine_k import EngineK
from .feed import Feed
from .loss import last_frame_psnr
from .optimizer import FlatOptimizer
from .scenes import render_sequences
from .stepper import Stepper

CHECKPOINT_VERSION = "1"
WARM_UP_STEPS = 100
DECAY_SHARE = 0.6
HELD_OUT_SEED = (0xD4,)  # shorter than any round's seed


@dataclasses.dataclass(frozen=True)
class Recipe:
    """What a checkpoint must share with the command that resumes it."""

    seed: int = dataclasses.field(default=0, metadata={"help": "of the first weights and of every scene"})
    round_steps: int = dataclasses.field(default=1000, metadata={"help": "steps between checkpoints"})
    sequences: int = dataclasses.field(default=768, metadata={"help": "rendered for each round"})
    frames: int = dataclasses.field(default=32, metadata={"help": "in a sequence"})
    side: int = dataclasses.field(
        default=128, metadata={"help": "of a crop, in output pixels; a multiple of 4"}
    )
    batch: int = dataclasses.field(default=32, metadata={"help": "crops in a step, for each process"})
    unroll: int = dataclasses.field(default=4, metadata={"help": "frames in a step"})


def parse_arguments() -> tuple[argparse.Namespace, Recipe]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, required=True, help="folder for the checkpoint and the weights")
    parser.add_argument("--rounds", type=int, default=36, help="in all (default 36); sets the rate's decay")
    parser.add_argument("--minutes", type=float, help="pause after the first round that ends later than this")
    parser.add_argument(
        "--device", choices=["cuda", "cpu"], default="cuda" if torch.cuda.is_available() else "cpu"
    )
    for field in dataclasses.fields(Recipe):
        text = f"{field.metadata['help']} (default {field.default})"
        parser.add_argument("--" + field.name.replace("_", "-"), type=int, default=field.default, help=text)
    arguments = parser.parse_args()
    recipe = Recipe(**{field.name: getattr(arguments, field.name) for field in dataclasses.fields(Recipe)})
    for name, value in {**vars(recipe), "rounds": arguments.rounds}.items():
        if value < (least := 0 if name == "seed" else 1):
            parser.error(f"--{name.replace('_', '-')} must be at least {least}")
    if recipe.side % 4:
        parser.error("--side must be a multiple of 4")
    if arguments.device == "cuda" and not torch.cuda.is_available():
        parser.error("--device cuda: PyTorch sees no GPU")
    return arguments, recipe


def join_processes(device_type: str) -> tuple[torch.device, int]:
    """Returns this process's device and rank."""
    device = torch.device("cpu")
    if device_type == "cuda":
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
        torch.cuda.set_device(device)
    if "WORLD_SIZE" not in os.environ:
        return device, 0
    distributed.init_process_group("nccl" if device_type == "cuda" else "gloo")
    return device, distributed.get_rank()


def save_checkpoint(path: Path, optimizer: FlatOptimizer, recipe: Recipe) -> None:
    partial = path.with_suffix(".partial")
    notes = {"d4r_checkpoint": CHECKPOINT_VERSION, "recipe": json.dumps(vars(recipe))}
    save_file({name: tensor.cpu().clone() for name, tensor in optimizer.state().items()}, partial, notes)
    partial.replace(path)


def resume(path: Path, optimizer: FlatOptimizer, recipe: Recipe) -> None:
    try:
        with safe_open(path, "pt") as file:
            notes = file.metadata() or {}
            if notes.get("d4r_checkpoint") != CHECKPOINT_VERSION:
                sys.exit(f"{path}: not a checkpoint of format {CHECKPOINT_VERSION}")
            for name, value in json.loads(notes["recipe"]).items():
                if value != getattr(recipe, name):
                    sys.exit(
                        f"{path}: trained with --{name.replace('_', '-')} {value}; pass that or a new --out"
                    )
            for name, tensor in optimizer.state().items():
                tensor.copy_(file.get_tensor(name))
    except SafetensorError as error:
        sys.exit(f"{path}: {error}")


def learning_rate(step: int, total: int) -> float:
    return min(1, (step + 1) / min(WARM_UP_STEPS, total), (1 - step / total) / DECAY_SHARE)


def make_feed(recipe: Recipe, round_index: int, rank: int, device: torch.device) -> Feed:
    random = np.random.default_rng([recipe.seed, round_index, rank, 1])
    pool = render_sequences(random, recipe.sequences, recipe.frames, recipe.side, device)
    return Feed(pool, random, recipe.batch, recipe.unroll, recipe.round_steps)


def main() -> None:
    started = time.monotonic()
    arguments, recipe = parse_arguments()
    device, rank = join_processes(arguments.device)
    torch.manual_seed(recipe.seed)
    model = EngineK().to(device)
    optimizer = FlatOptimizer(model)
    arguments.out.mkdir(parents=True, exist_ok=True)
    checkpoint = arguments.out / "checkpoint.safetensors"
    if checkpoint.exists():
        resume(checkpoint, optimizer, recipe)
    step, total = int(optimizer.steps), arguments.rounds * recipe.round_steps
    held_out = render_sequences(
        np.random.default_rng(HELD_OUT_SEED),
        2 * recipe.batch,
        min(recipe.frames, 16),
        recipe.side,
        device,
        ratio=2,
    )

    stepper = None
    progress = tqdm(total=total, initial=step, unit="step", disable=True if rank else None)
    while step < total:
        feed = make_feed(recipe, step // recipe.round_steps, rank, device)
        stepper = stepper or Stepper(model, optimizer, feed.batch(0))
        stepper.forget()
        loss = torch.zeros((), device=device)
        for index in range(recipe.round_steps):
            stepper.step(feed.batch(index), learning_rate(step, total))
            loss += stepper.loss / recipe.round_steps
            step += 1
            progress.update()
        del feed  # before the next pool is rendered
        if rank == 0:
            save_checkpoint(checkpoint, optimizer, recipe)
            notes = {"steps": str(step), "recipe": json.dumps(vars(recipe))}
            weight_file.save(model, arguments.out / "k.safetensors", notes)
            progress.write(
                f"step {step} of {total}, {time.monotonic() - started:.0f} s: loss {float(loss):.5f}, "
                f"held-out PSNR {last_frame_psnr(model, held_out):.2f} dB"
            )
            sys.stdout.flush()
        pause = torch.tensor(
            float(time.monotonic() - started > 60 * (arguments.minutes or np.inf)), device=device
        )
        if distributed.is_initialized():
            distributed.all_reduce(pause)
        if pause:
            break
    progress.close()
    if distributed.is_initialized():
        distributed.destroy_process_group()


if __name__ == "__main__":
    main()
