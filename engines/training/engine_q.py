"""Engine Q in PyTorch. OnePassWeights in kernels/ops/network.h states the network."""

import torch
from torch import Tensor, nn

from . import temporal
from .engine import Engine, Mosaic, State, low_precision
from .temporal import Frame, History, fold, unfold

WIDTH = 32
SLIM_WIDTH = 16
COARSE_LEVELS = 3
TILE_QUADS = 2**COARSE_LEVELS


class EngineQ(Engine):
    NAME = "Q"

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(temporal.QUAD_FEATURES, WIDTH)
        self.down = nn.ModuleList(nn.Linear(4 * WIDTH, WIDTH) for _ in range(COARSE_LEVELS))
        self.up = nn.ModuleList(nn.Linear(WIDTH, 4 * WIDTH) for _ in range(COARSE_LEVELS))
        self.again = nn.Linear(temporal.QUAD_FEATURES, WIDTH)
        self.mix = nn.Linear(WIDTH, WIDTH, bias=False)
        self.hidden = nn.Linear(2 * WIDTH, WIDTH)
        self.controls = nn.Linear(WIDTH, temporal.COLOR_CONTROLS)
        nn.init.constant_(self.hidden.bias, 0.1)
        nn.init.zeros_(self.controls.weight)
        nn.init.zeros_(self.controls.bias)

    @torch.no_grad()
    def make_slim(self) -> None:
        """Cuts a quad's upper channels off. No gradient reaches them then, so training leaves them zero."""
        for writer in (self.first, self.again, self.mix, self.up[0]):
            for tensor in writer.parameters():
                tensor.view(-1, WIDTH, *tensor.shape[1:])[:, SLIM_WIDTH:] = 0
        for reader in (self.down[0], self.mix, self.hidden):
            reader.get_parameter("weight").view(-1, WIDTH)[:, SLIM_WIDTH:] = 0

    def feature_layers(self) -> list[nn.Linear]:
        return [self.first, self.again]

    def control_layer(self) -> nn.Linear:
        return self.controls

    def predict(self, features: Tensor) -> Tensor:
        """The controls of a plane of whole tiles."""
        levels = [self.first(features).relu()]
        for down in self.down:
            levels.append(down(fold(levels[-1], 2)).relu())
        x = levels.pop()
        for up in reversed(self.up):
            x = (levels.pop() + unfold(up(x), 2)).relu()
        mixed = (self.again(features) + self.mix(x)).relu()
        controls: Tensor = self.controls(self.hidden(torch.cat([x, mixed], -1)).relu())
        return controls

    def forward(self, frame: Frame, state: State, keep: Tensor, _: Mosaic) -> State:
        history = History(*state)
        near = temporal.gather_neighborhood(frame, history.memory)
        warped = temporal.warp(history, near, frame.output, keep)
        features = temporal.quad_features(near, warped, keep)[0]
        rows, columns = features.shape[1:3]
        for axis, size in ((1, rows), (2, columns)):
            if size % TILE_QUADS:
                nearest = torch.arange(size + -size % TILE_QUADS, device=keep.device).clamp(max=size - 1)
                features = features.index_select(axis, nearest)
        with low_precision(keep):
            controls = self.predict(features)[:, :rows, :columns]
        return [*temporal.resolve(near, warped, controls)]
