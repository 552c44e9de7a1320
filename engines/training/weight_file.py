"""The safetensors file in which training meets the engine; engines/model/ reads it."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from .engine_k import BLOCKS, EngineK
from .swin import StoredTable

FORMAT_VERSION = "1"


@torch.no_grad()
def save(model: EngineK, path: Path, notes: dict[str, str]) -> None:
    """`notes` go into the metadata. The file appears whole or not at all."""
    tensors = {name: value for name, value in model.state_dict().items() if ".table." not in name}
    tensors |= {f"{name}.table": getattr(model, name).table() for name in BLOCKS}
    partial = path.with_suffix(".partial")
    halves = {name: value.half().contiguous().cpu() for name, value in tensors.items()}
    save_file(halves, partial, {**notes, "d4r_format": FORMAT_VERSION, "engine": "K"})
    partial.replace(path)


def load(path: Path) -> EngineK:
    tensors = {name: value.float() for name, value in load_file(path).items()}
    model = EngineK()
    for name in BLOCKS:
        table = tensors[f"{name}.table.values"] = tensors.pop(f"{name}.table")
        getattr(model, name).table = StoredTable(table)
    model.load_state_dict(tensors)
    return model
