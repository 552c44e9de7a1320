"""Trains an engine: python -m engines.training.train --engine K|M|RR|E|Q --out DIR

Training goes in rounds. Each trains on scenes that follow from (seed, round, rank), and saves
DIR/checkpoint.safetensors and the engine's weight file. The same command resumes after the last whole round.
Under torchrun each process renders its own scenes and gradients are averaged.
"""

import argparse
import dataclasses
import functools
import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import distributed
from tqdm import tqdm

from . import checkpoint, trials, weight_file
from .calibration import calibrate
from .checkpoint import Recipe
from .engine import Engine
from .engine_q import EngineQ
from .feed import Feed
from .loss import last_frame_psnr
from .optimizer import FlatOptimizer
from .scenes import Sequences, plan_sequences, render_sequences
from .schedule import Schedule
from .stepper import Stepper

HELD_OUT_SEED = (0xD4,)  # shorter than any round's seed
SETTLED_SHARE = 0.3  # of a run: at its end, FP8 matrices stay as they are


def parse_arguments() -> tuple[argparse.Namespace, Recipe]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--engine", type=str.upper, choices=weight_file.ENGINES, default=Recipe.engine)
    parser.add_argument("--out", type=Path, required=True, help="folder for the checkpoint and the weights")
    parser.add_argument(
        "--start-from",
        type=Path,
        help="a weight file: all of the same engine's, or the shared layers of another's",
    )
    parser.add_argument("--slim", action="store_true", help="for Q: half the channels a quad, for slow GPUs")
    length = parser.add_mutually_exclusive_group()
    length.add_argument(
        "--rounds", type=int, default=36, help="in all (default 36); 0 saves the first weights"
    )
    length.add_argument(
        "--budget-minutes", type=float, help="in all, compiling included; the last round is cut short"
    )
    parser.add_argument("--minutes", type=float, help="pause after the first round that ends later than this")
    parser.add_argument("--rate", type=float, default=1, help="scales the learning rate (default 1)")
    parser.add_argument(
        "--device", choices=["cuda", "cpu"], default="cuda" if torch.cuda.is_available() else "cpu"
    )
    parser.add_argument(
        "--no-compile", action="store_true", help="on a GPU, start in seconds and take slower steps"
    )
    parser.add_argument(
        "--trials", action=argparse.BooleanOptionalAction, help="after each round (default: on a GPU)"
    )
    numbers = [field for field in dataclasses.fields(Recipe) if field.metadata]
    for field in numbers:
        text = f"{field.metadata['help']} (default {field.default})"
        parser.add_argument("--" + field.name.replace("_", "-"), type=int, default=field.default, help=text)
    arguments = parser.parse_args()
    for name in ["rounds", *(field.name for field in numbers)]:
        if getattr(arguments, name) < (least := 0 if name in ("seed", "rounds") else 1):
            parser.error(f"--{name.replace('_', '-')} must be at least {least}")
    if arguments.budget_minutes is not None and not 0 < arguments.budget_minutes < np.inf:
        parser.error("--budget-minutes must be a number above 0")
    if not 0 < arguments.rate < np.inf:
        parser.error("--rate must be a number above 0")
    if arguments.slim and arguments.engine != EngineQ.NAME:
        parser.error("--slim is for --engine Q")
    if arguments.side % 4:
        parser.error("--side must be a multiple of 4")
    if arguments.device == "cuda" and not torch.cuda.is_available():
        parser.error("--device cuda: PyTorch sees no GPU")
    return arguments, Recipe(
        **{field.name: getattr(arguments, field.name) for field in dataclasses.fields(Recipe)}
    )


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


def largest_of_all(value: float, device: torch.device) -> float:
    """Processes' clocks differ, and they must all act alike."""
    if not distributed.is_initialized():
        return value
    tensor = torch.tensor(value, device=device)
    distributed.all_reduce(tensor, distributed.ReduceOp.MAX)
    return float(tensor)


def make_model(recipe: Recipe, start_from: Path | None) -> Engine:
    torch.manual_seed(recipe.seed)
    model = weight_file.ENGINES[recipe.engine]()
    if start_from:
        try:
            weight_file.start_from(model, weight_file.load(start_from))
        except ValueError as error:
            sys.exit(f"--start-from {error}")
    if recipe.slim and isinstance(model, EngineQ):
        model.make_slim()
    return model


class Run:
    def __init__(self, arguments: argparse.Namespace, recipe: Recipe) -> None:
        self.recipe, self.out, self.rate = recipe, arguments.out, arguments.rate
        self.compiled = not arguments.no_compile
        self.with_trials = arguments.device == "cuda" if arguments.trials is None else arguments.trials
        self.by_clock = arguments.budget_minutes is not None
        self.total = None if self.by_clock else arguments.rounds * recipe.round_steps
        self.schedule = Schedule(self.total or 0, 60 * arguments.budget_minutes if self.by_clock else None)
        self.device, self.rank = join_processes(arguments.device)
        self.model = make_model(recipe, arguments.start_from).to(self.device)
        self.optimizer = FlatOptimizer(self.model)
        self.out.mkdir(parents=True, exist_ok=True)
        self.checkpoint = self.out / "checkpoint.safetensors"
        self.weights = self.out / weight_file.file_name(recipe.engine)
        if self.checkpoint.exists():
            checkpoint.resume(self.checkpoint, self.model, self.optimizer, recipe, self.schedule)
        elif arguments.start_from and self.weights.exists() and self.weights.samefile(arguments.start_from):
            sys.exit(
                f"--start-from {arguments.start_from} would be replaced by the result; choose another --out"
            )
        self.step = int(self.optimizer.steps)

    def progress(self) -> float:
        progress = self.schedule.progress(self.step)
        return largest_of_all(progress, self.device) if self.by_clock else progress

    def round_index(self) -> int:
        return -(-self.step // self.recipe.round_steps)

    def plan_pool(self) -> tuple[Sequences, Callable[[], None]]:
        recipe = self.recipe
        random = np.random.default_rng([recipe.seed, self.round_index() // recipe.pool_rounds, self.rank, 1])
        return plan_sequences(
            random, recipe.sequences, recipe.frames, recipe.side, self.device, noisy=self.model.DENOISES
        )

    def make_feed(self, pool: Sequences) -> Feed:
        random = np.random.default_rng([self.recipe.seed, self.round_index(), self.rank, 2])
        return Feed(pool, random, self.recipe.batch, self.recipe.unroll, self.recipe.round_steps)

    def prepare(self) -> tuple[Sequences, Stepper]:
        """Renders the first pool while the step compiles, when the GPU has nothing else to do."""
        pool, render = self.plan_pool()
        example = self.make_feed(pool).batch(0)
        with ThreadPoolExecutor(1) as thread:
            rendering = thread.submit(render)
            stepper = Stepper(self.model, self.optimizer, example, rendering.result, compiled=self.compiled)
            rendering.result()
        return pool, stepper

    @functools.cached_property
    def held_out(self) -> Sequences:
        recipe = self.recipe
        sizes = 2 * recipe.batch, min(recipe.frames, 16), recipe.side
        return render_sequences(
            np.random.default_rng(HELD_OUT_SEED), *sizes, self.device, noisy=self.model.DENOISES, ratio=2
        )

    def train_round(self, pool: Sequences, stepper: Stepper, on_step: Callable[[], object]) -> float:
        """Returns the mean loss."""
        feed = self.make_feed(pool)
        stepper.forget()
        loss = torch.zeros((), device=self.device)
        settled = False
        for index in range(self.recipe.round_steps):
            progress = self.progress()
            if not settled and progress >= 1 - SETTLED_SHARE:
                self.optimizer.settle_fp8()
                settled = True
            stepper.step(feed.batch(index), self.rate * self.schedule.rate(self.step, progress))
            loss += stepper.loss
            self.step += 1
            on_step()
            if progress == 1:
                break
        return float(loss) / (index + 1)

    def save_weights(self) -> None:
        notes = {"steps": str(self.step), "rate": str(self.rate), "recipe": json.dumps(vars(self.recipe))}
        weight_file.save(self.model, self.weights, notes)

    def train(self, pause_at: float) -> None:
        """`pause_at` is of time.monotonic."""
        pool, stepper = self.prepare()
        self.schedule.begin_steps()
        with tqdm(
            total=self.total, initial=self.step, unit="step", disable=True if self.rank else None
        ) as bar:

            def report(text: str) -> None:
                bar.write(f"{self.model.NAME}, step {self.step}, {self.schedule.seconds():.0f} s: {text}")
                sys.stdout.flush()

            if self.rank == 0:
                report("ready")
            while True:
                loss = self.train_round(pool, stepper, bar.update)
                calibrate(self.model, self.held_out)
                if self.rank == 0:
                    checkpoint.save(self.checkpoint, self.model, self.optimizer, self.recipe, self.schedule)
                    self.save_weights()
                    score = last_frame_psnr(self.model, self.held_out)
                    report(f"loss {loss:.5f}, held-out PSNR {score:.2f} dB")
                    if self.with_trials:
                        report(trials.summary(trials.figures_of(self.model)))
                    if unmoved := self.optimizer.unmoved(self.model):
                        report(f"warning: no gradient reaches {len(unmoved)} tensors, such as {unmoved[0]}")
                if self.progress() == 1 or largest_of_all(float(time.monotonic() > pause_at), self.device):
                    return
                if self.round_index() % self.recipe.pool_rounds == 0:
                    del pool  # before the next takes as much memory
                    pool, render = self.plan_pool()
                    render()
                    del render  # it holds the pool too


def main() -> None:
    started = time.monotonic()
    arguments, recipe = parse_arguments()
    try:
        run = Run(arguments, recipe)
        if run.progress() < 1:
            run.train(started + 60 * (arguments.minutes or np.inf))
        elif run.rank == 0:
            calibrate(run.model, run.held_out)  # first weights and those of an older checkpoint are not yet
            run.save_weights()
    except OSError as error:
        sys.exit(str(error))
    if distributed.is_initialized():
        distributed.destroy_process_group()


if __name__ == "__main__":
    main()
