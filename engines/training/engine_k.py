"""Engine K in PyTorch. Its module names are the tensor names of its weight file."""

import torch
from torch import Tensor, nn

from . import temporal
from .swin import BlockShape, SwinBlock
from .temporal import Frame, History, fold, unfold

TOKEN_CHANNELS = 32
FRONT_HIDDEN = 32
BACK_WIDE = 48
BACK_NARROW = 32

BLOCKS = {
    "enc0": BlockShape(32, 2, query_key=False, shift=4),
    "enc1": BlockShape(64, 2, query_key=False, shift=4, merge_from=32),
    "enc2": BlockShape(64, 2, query_key=True, shift=4, merge_from=64),
    "enc3": BlockShape(96, 4, query_key=True, shift=4, merge_from=64),
    "enc4": BlockShape(128, 4, query_key=True, shift=4, merge_from=96),
    "dec5": BlockShape(160, 8, query_key=True, shift=0, merge_from=128, expand_to=128),
    "dec4": BlockShape(128, 4, query_key=True, shift=0, expand_to=96),
    "dec3": BlockShape(96, 4, query_key=True, shift=0, expand_to=64),
    "dec2": BlockShape(64, 2, query_key=True, shift=0, expand_to=64),
    "dec1": BlockShape(64, 2, query_key=True, shift=0, expand_to=32),
    "dec0": BlockShape(32, 2, query_key=False, shift=0),
}


class Front(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.quad = nn.Linear(temporal.QUAD_FEATURES, FRONT_HIDDEN)
        self.embed = nn.Linear(4 * FRONT_HIDDEN, TOKEN_CHANNELS)

    def forward(self, features: Tensor) -> Tensor:
        tokens: Tensor = self.embed(fold(self.quad(features).relu(), 2))
        return tokens


class Back(nn.Module):
    """Sees each quad's features again, so that the tokens need not carry them."""

    def __init__(self) -> None:
        super().__init__()
        self.head = nn.Linear(TOKEN_CHANNELS, 4 * BACK_WIDE, bias=False)
        self.quad = nn.Linear(temporal.QUAD_FEATURES, BACK_WIDE)
        self.hidden = nn.Linear(BACK_WIDE, BACK_NARROW)
        self.controls = nn.Linear(BACK_NARROW, temporal.QUAD_CONTROLS)
        nn.init.zeros_(self.controls.weight)
        for layer in (self.quad, self.hidden):
            nn.init.constant_(layer.bias, 0.1)
        nn.init.zeros_(self.controls.bias)

    def forward(self, tokens: Tensor, features: Tensor) -> Tensor:
        wide = (unfold(self.head(tokens), 2) + self.quad(features)).relu()
        controls: Tensor = self.controls(self.hidden(wide).relu())
        return controls


class EngineK(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.front = Front()
        for name, shape in BLOCKS.items():
            self.add_module(name, SwinBlock(shape))
        self.back = Back()

    def body(self, x: Tensor) -> Tensor:
        skips = []
        for name, shape in BLOCKS.items():
            if shape.merge_from:
                skips.append(x)
            x = getattr(self, name)(x, skips.pop() if shape.expand_to else None)
        return x

    def _body_on_mosaic(self, tokens: Tensor, mosaic_rows: int) -> Tensor:
        """Lays small crops side by side, so that the deep levels see full windows."""
        batch, rows, columns, channels = tokens.shape
        grid = tokens.view(mosaic_rows, -1, rows, columns, channels).transpose(1, 2)
        result = self.body(grid.reshape(1, mosaic_rows * rows, -1, channels))
        return result.reshape(grid.shape).transpose(1, 2).reshape(batch, rows, columns, channels)

    def forward(
        self, frame: Frame, history: History, keep: Tensor, output: tuple[int, int], mosaic_rows: int = 0
    ) -> History:
        """`frame` has been through `temporal.ingest`. `keep` is [batch], 0 on a reset."""
        near = temporal.gather_neighborhood(frame, output, history.memory)
        warped = temporal.warp(history, near, keep)
        front_features, back_features = temporal.quad_features(near, warped, keep)
        with torch.autocast(keep.device.type, torch.bfloat16, enabled=keep.is_cuda):
            tokens = self.front(front_features)
            tokens = self._body_on_mosaic(tokens, mosaic_rows) if mosaic_rows else self.body(tokens)
            controls = self.back(tokens, back_features)
        return temporal.resolve(near, warped, controls.float())
