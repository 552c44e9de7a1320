"""What the engines share in PyTorch. Module names are the tensor names of the weight file."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from . import temporal
from .block import Block
from .fp8 import Rounding
from .temporal import Frame, History, fold, unfold

FRONT_HIDDEN = 32
BACK_WIDE = 48
BACK_NARROW = 32

# What one frame leaves for the next: the planes of a History, then any of the engine's own.
State = list[Tensor]


def low_precision(like: Tensor) -> torch.autocast:
    return torch.autocast(like.device.type, torch.bfloat16, enabled=like.is_cuda)


class Mosaic(NamedTuple):
    """Lays a batch of small crops side by side, so that a network's deep levels see full windows."""

    rows: int = 1
    columns: int = 1

    def join(self, crops: Tensor) -> Tensor:
        _, height, width, channels = crops.shape
        grid = crops.reshape(-1, self.rows, self.columns, height, width, channels).transpose(2, 3)
        return grid.reshape(-1, self.rows * height, self.columns * width, channels)

    def split(self, plane: Tensor) -> Tensor:
        height, width = plane.shape[1] // self.rows, plane.shape[2] // self.columns
        grid = plane.reshape(len(plane), self.rows, height, self.columns, width, -1).transpose(2, 3)
        return grid.flatten(0, 2)


class Front(nn.Module):
    def __init__(self, token_channels: int) -> None:
        super().__init__()
        self.quad = nn.Linear(temporal.QUAD_FEATURES, FRONT_HIDDEN)
        self.embed = nn.Linear(4 * FRONT_HIDDEN, token_channels)

    def forward(self, features: Tensor) -> Tensor:
        tokens: Tensor = self.embed(fold(self.quad(features).relu(), 2))
        return tokens


class Back(nn.Module):
    """Sees each quad's features again, so that the tokens need not carry them."""

    def __init__(self, token_channels: int, token_side: int) -> None:
        """A token covers `token_side` squared quads."""
        super().__init__()
        self.token_side = token_side
        self.head = nn.Linear(token_channels, token_side**2 * BACK_WIDE, bias=False)
        self.quad = nn.Linear(temporal.QUAD_FEATURES, BACK_WIDE)
        self.hidden = nn.Linear(BACK_WIDE, BACK_NARROW)
        self.controls = nn.Linear(BACK_NARROW, temporal.QUAD_CONTROLS)
        nn.init.zeros_(self.controls.weight)
        for layer in (self.quad, self.hidden):
            nn.init.constant_(layer.bias, 0.1)
        nn.init.zeros_(self.controls.bias)

    def forward(self, tokens: Tensor, features: Tensor) -> Tensor:
        wide = (unfold(self.head(tokens), self.token_side) + self.quad(features)).relu()
        controls: Tensor = self.controls(self.hidden(wide).relu())
        return controls


class Engine(nn.Module):
    """Its `forward` takes a Frame that has been through `temporal.ingest`, a State, `keep` and a Mosaic.

    `keep` is [batch], 0 on a reset. It returns the next State.
    """

    NAME: ClassVar[str]
    DENOISES: ClassVar[bool] = False  # then it needs guides, and has a token for each render pixel
    block_names: tuple[str, ...] = ()

    def feature_layers(self) -> list[nn.Linear]:
        """Those that read a quad's features."""
        raise NotImplementedError

    def control_layer(self) -> nn.Linear:
        raise NotImplementedError

    def empty_state(self, frame: Frame, width: int, height: int) -> State:
        return [*temporal.empty_history(len(frame.samples), width, height, frame.samples.device)]


class StagedEngine(Engine):
    """A body between a front and a back stage."""

    TOKEN_CHANNELS: ClassVar[int]

    def __init__(self, front: nn.Module, blocks: Mapping[str, Block], back: Back, rounding: Rounding) -> None:
        """`rounding` is what the blocks use, and rounds the first tokens too."""
        super().__init__()
        self.front, self.back, self.rounding = front, back, rounding
        self.block_names = tuple(blocks)
        for name, block in blocks.items():
            self.add_module(name, block)

    def body(self, x: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The last block's tokens, and the controls of the blocks that predict, in their order."""
        skips, controls = [], []
        for name in self.block_names:
            block = getattr(self, name)
            if block.shape.merge_from:
                skips.append(x)
            x = block(x)
            if hasattr(block, "controls"):
                controls.append(block.controls(x))
            if block.shape.expand_to:
                x = block.add_to_finer(x, skips.pop())
        return x, controls

    def feature_layers(self) -> list[nn.Linear]:
        return [stage.quad for stage in (self.front, self.back) if isinstance(stage, Front | Back)]

    def control_layer(self) -> nn.Linear:
        return self.back.controls

    def forward(self, frame: Frame, state: State, keep: Tensor, mosaic: Mosaic) -> State:
        history = History(*state)
        near = temporal.gather_neighborhood(frame, history.memory)
        warped = temporal.warp(history, near, frame.output, keep)
        front_features, back_features = temporal.quad_features(near, warped, keep)
        with low_precision(keep):
            tokens, _ = self.body(mosaic.join(self.rounding(self.front(front_features))))
            controls = self.back(mosaic.split(tokens), back_features)
        return [*temporal.resolve(near, warped, controls)]
