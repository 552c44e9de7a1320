"""Saves and restores a run."""

import dataclasses
import json
import sys
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save as serialize
from torch import Tensor, nn

from .files import write_whole
from .optimizer import FlatOptimizer
from .schedule import Schedule

VERSION = "2"


@dataclasses.dataclass(frozen=True)
class Recipe:
    """What a checkpoint must share with the command that resumes it."""

    engine: str = "K"
    slim: bool = False
    seed: int = dataclasses.field(default=0, metadata={"help": "of the first weights and of every scene"})
    round_steps: int = dataclasses.field(default=1000, metadata={"help": "steps between checkpoints"})
    pool_rounds: int = dataclasses.field(default=3, metadata={"help": "rounds that share a pool of scenes"})
    sequences: int = dataclasses.field(default=768, metadata={"help": "in a pool"})
    frames: int = dataclasses.field(default=32, metadata={"help": "in a sequence"})
    side: int = dataclasses.field(
        default=128, metadata={"help": "of a crop, in output pixels; a multiple of 4"}
    )
    batch: int = dataclasses.field(default=32, metadata={"help": "crops in a step, for each process"})
    unroll: int = dataclasses.field(default=4, metadata={"help": "frames in a step"})


def _table_starts(model: nn.Module) -> dict[str, Tensor]:
    """They come from --start-from, and are not trained. Older checkpoints lack them."""
    return {name: buffer for name, buffer in model.named_buffers() if name.endswith(".table.start")}


def save(path: Path, model: nn.Module, optimizer: FlatOptimizer, recipe: Recipe, schedule: Schedule) -> None:
    notes = {
        "d4r_checkpoint": VERSION,
        "recipe": json.dumps(vars(recipe)),
        "clock": json.dumps(schedule.state()),
    }
    tensors = {
        name: tensor.cpu().clone() for name, tensor in (optimizer.state() | _table_starts(model)).items()
    }
    write_whole(path, serialize(tensors, notes))


def resume(
    path: Path, model: nn.Module, optimizer: FlatOptimizer, recipe: Recipe, schedule: Schedule
) -> None:
    try:
        with safe_open(path, "pt") as file:
            notes = file.metadata() or {}
            if notes.get("d4r_checkpoint") != VERSION:
                sys.exit(f"{path}: not a checkpoint of format {VERSION}")
            for name, value in json.loads(notes["recipe"]).items():
                if value != getattr(recipe, name):
                    option = f"--{name.replace('_', '-')}"
                    if isinstance(value, bool):
                        sys.exit(
                            f"{path}: trained {'with' if value else 'without'} {option}; use a new --out"
                        )
                    sys.exit(f"{path}: trained with {option} {value}; pass that or a new --out")
            stored = set(file.keys())
            starts = {name: start for name, start in _table_starts(model).items() if name in stored}
            for name, tensor in (optimizer.state() | starts).items():
                tensor.copy_(file.get_tensor(name))
            schedule.resume(json.loads(notes["clock"]))
    except SafetensorError as error:
        sys.exit(f"{path}: {error}")
