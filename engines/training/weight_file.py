"""The safetensors file in which training meets the engine; engines/model/ reads it."""

from collections.abc import Callable
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from safetensors.torch import save as serialize

from .block import StoredTable
from .engine import Engine, StagedEngine
from .engine_e import EngineE
from .engine_k import EngineK
from .engine_m import EngineM
from .engine_q import EngineQ
from .engine_rr import EngineRr
from .files import write_whole

FORMAT_VERSION = "1"
ENGINES: dict[str, Callable[[], Engine]] = {
    "K": EngineK,
    "M": EngineM,
    "RR": EngineRr,
    "E": EngineE,
    "Q": EngineQ,
}


def file_name(engine: str) -> str:
    return f"{engine.lower()}.safetensors"


@torch.no_grad()
def save(model: Engine, path: Path, notes: dict[str, str]) -> None:
    """`notes` go into the metadata."""
    tensors = {name: value for name, value in model.state_dict().items() if ".table." not in name}
    tensors |= {f"{name}.table": getattr(model, name).table() for name in model.block_names}
    halves = {name: value.half().contiguous().cpu() for name, value in tensors.items()}
    write_whole(path, serialize(halves, {**notes, "d4r_format": FORMAT_VERSION, "engine": model.NAME}))


def load(path: Path) -> Engine:
    """Raises ValueError, naming the file, if it does not hold an engine's weights."""
    try:
        with safe_open(path, "pt") as file:
            notes = file.metadata() or {}
        tensors = {name: value.float() for name, value in load_file(path).items()}
    except (OSError, SafetensorError) as error:
        raise ValueError(f"{path}: {error}") from error
    if notes.get("d4r_format") != FORMAT_VERSION or notes.get("engine") not in ENGINES:
        raise ValueError(f"{path}: not an engine's weights of format {FORMAT_VERSION}")
    model = ENGINES[notes["engine"]]()
    for name in model.block_names:
        table = tensors[f"{name}.table.values"] = tensors.pop(f"{name}.table")
        getattr(model, name).table = StoredTable(table)
    model.load_state_dict(tensors)
    return model


@torch.no_grad()
def start_from(model: Engine, source: Engine) -> None:
    """Takes over all of the same engine; of another, the layers that see a quad's features.

    Raises ValueError if the two share no layer.
    """
    if model.NAME == source.NAME:
        layers = {name: value for name, value in source.state_dict().items() if ".table." not in name}
        model.load_state_dict(layers, strict=False)
        for name in model.block_names:
            getattr(model, name).table.start_from(getattr(source, name).table())
        return
    if not isinstance(model, StagedEngine) or not isinstance(source, StagedEngine):
        raise ValueError(f"holds engine {source.NAME}, which shares no layer with {model.NAME}")
    for name in ("quad", "hidden", "controls"):
        getattr(model.back, name).load_state_dict(getattr(source.back, name).state_dict())
    if not model.DENOISES and not source.DENOISES:
        model.front.get_submodule("quad").load_state_dict(source.front.get_submodule("quad").state_dict())
    model.back.head.weight *= 0.25  # its tokens mean nothing yet
